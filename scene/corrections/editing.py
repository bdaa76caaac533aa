"""Add and remove corrections. The horse follows them at the next re-solve."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix, Quaternion

from ...core.body.skeleton import JOINT_NAMES, PARENTS
from ...core.correction.corrections import BonePin, Correction, Corrections, LandmarkPin, Swap
from ...core.errors import HoofprintError
from ..poses import at_rest
from ..rig import ROOT
from ..roles import armature_of
from ..solves import Solve, solve_of
from ..takes import SOLVED


def corrections_of(horse: bpy.types.Collection) -> Corrections:
    """Those of the take that it plays. Their frames count from 0 at the video's start."""
    stored = solve_of(horse).holder.get("corrections")
    return Corrections.from_json(stored) if stored else Corrections()


def set_corrections(horse: bpy.types.Collection, corrections: Corrections) -> None:
    corrections.check_within(solve_of(horse).raw().footage)
    solve_of(horse).holder["corrections"] = corrections.to_json()


def is_solved(horse: bpy.types.Collection) -> bool:
    """Whether the last re-solve had all of the present corrections."""
    return corrections_of(horse).to_json() == solve_of(horse).holder.get("solved", Corrections().to_json())


def check_plays_its_solve(horse: bpy.types.Collection) -> None:
    animation = armature_of(horse).animation_data
    if not (animation and animation.action and animation.action.get(SOLVED)):
        raise HoofprintError(f"{horse.name} does not play its solve. To correct that, switch to its action.")


def pin_landmark(horse: bpy.types.Collection, landmark: str, frame: float, pixel: Sequence[float]) -> None:
    """`pixel` counts from the top left of the upright footage."""
    pin = LandmarkPin(video_frame(horse, frame), landmark, float(pixel[0]), float(pixel[1]))
    set_corrections(horse, corrections_of(horse).adding(pin))


def pin_bones(horse: bpy.types.Collection, bones: Sequence[str]) -> list[str]:
    """Keep these bones as they are posed now, in the current frame. The root stands for the pelvis."""
    armature, corrections = armature_of(horse), corrections_of(horse)
    frame = video_frame(horse, bpy.context.scene.frame_current)
    joints = list(dict.fromkeys(JOINT_NAMES[0] if bone == ROOT else bone for bone in bones))
    if others := [name for name in joints if name not in JOINT_NAMES]:
        raise HoofprintError(f"{others[0]} is no bone that {horse.name} was solved for. Key it instead.")
    if not joints:
        raise HoofprintError(f"No bone of {horse.name} is chosen. In Pose Mode, pose some and select them.")
    posed = armature.evaluated_get(bpy.context.evaluated_depsgraph_get()).pose.bones
    Ts = np.array([posed[name].matrix for name in JOINT_NAMES])
    turns = [Matrix(T).to_quaternion() for T in (Ts @ np.linalg.inv(at_rest(armature, JOINT_NAMES))).tolist()]
    parents = [Quaternion(), *(turns[parent] for parent in PARENTS[1:])]
    local = {
        name: list(parent.inverted() @ turn) for name, parent, turn in zip(JOINT_NAMES, parents, turns, strict=True)
    }
    for name in joints:
        bone = armature.data.bones[name]
        line = [each.name for each in (bone, *bone.parent_recursive, *bone.children_recursive)]
        quats = {each: local[each] for each in line if each in local}
        corrections = corrections.adding(BonePin(frame, name, quats, Ts[0, :3, 3].tolist()))
    set_corrections(horse, corrections)
    return joints


def swap_sides(horse: bpy.types.Collection, first: float, last: float, legs: str = "all") -> None:
    """Exchange the left and right "fore", "hind" or "all" legs, from frame `first` to `last`."""
    swap = Swap(video_frame(horse, first), video_frame(horse, last) + 1, legs)
    set_corrections(horse, corrections_of(horse).adding(swap))


def use_files(horse: bpy.types.Collection, **files: Path | str | int | None) -> None:
    """Set `masks`, `masks_start` or `landmarks`, as in `Settings`. Each re-solve reads the files afresh."""
    paths = {name: os.path.abspath(value) for name, value in files.items() if isinstance(value, Path | str)}
    set_corrections(horse, replace(corrections_of(horse), **files | paths))


def remove_correction(horse: bpy.types.Collection, correction: Correction) -> None:
    set_corrections(horse, corrections_of(horse).without(correction))


def video_frame(horse: bpy.types.Collection, frame: float) -> int:
    """The one that the scene shows at its own `frame`."""
    solve = solve_of(horse)
    check_plays_its_solve(horse)
    first, last = round(solve.frames[0]), round(solve.frames[-1])
    if not first <= frame <= last:
        raise HoofprintError(f"{horse.name} was solved from scene frame {first} to {last}, not {frame:g}. Go there.")
    return solve.raw().footage.first_frame + int(np.abs(solve.frames - frame).argmin())


def scene_frame(solve: Solve, frame: int) -> int:
    """The nearest to a frame of the video."""
    return round(solve.frames[np.clip(frame - solve.raw().footage.first_frame, 0, len(solve.frames) - 1)])
