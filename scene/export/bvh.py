"""BVH, in metres with Y up. Blender's own exporter writes Z up, which every importer lays on its back."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from mathutils import Euler, Matrix

from ...core.body.skeleton import JOINT_NAMES
from ...core.camera.tracked import R_ZUP_YUP
from ..actions.clip import Clip
from ..actions.skeleton import Skeleton
from ..rig import ROOT

STILL_M = 1e-4


def write_bvh(clip: Clip, path: Path) -> None:
    """The root and the 38 joints. Each has the world's axes at rest, and positions only if it moves."""
    skeleton, poses = clip.skeleton, clip.poses
    turns = poses[..., :3, :3] @ np.linalg.inv(skeleton.rests[:, :3, :3])
    turns, heads = R_ZUP_YUP.T @ turns @ R_ZUP_YUP, poses[..., :3, 3] @ R_ZUP_YUP
    rest_heads, rest_tips = skeleton.rests[:, :3, 3] @ R_ZUP_YUP, skeleton.tips(skeleton.rests) @ R_ZUP_YUP
    columns = []

    def joint(bone: int, parent: int | None) -> Iterator[str]:
        offset, positions, rotations = rest_heads[bone], heads[:, bone], turns[:, bone]
        if parent is not None:
            undone = np.linalg.inv(turns[:, parent])
            offset, rotations = offset - rest_heads[parent], undone @ rotations
            positions = (undone @ (positions - heads[:, parent])[..., None])[..., 0]
        moves = parent is None or np.abs(positions - offset).max() > STILL_M
        columns.extend([positions, _angles(rotations)] if moves else [_angles(rotations)])
        channels = "6 Xposition Yposition Zposition" if moves else "3"
        lines = [f"OFFSET {_numbers(offset)}", f"CHANNELS {channels} Zrotation Xrotation Yrotation"]
        children = _children(skeleton, bone)
        lines += [line for child in children for line in joint(child, bone)]
        if not children:
            lines += _block("End Site", [f"OFFSET {_numbers(rest_tips[bone] - rest_heads[bone])}"])
        yield from _block(f"{'ROOT' if parent is None else 'JOINT'} {skeleton.names[bone]}", lines)

    lines = ["HIERARCHY", *joint(skeleton.index(ROOT), None)]
    lines += ["MOTION", f"Frames: {len(poses)}", f"Frame Time: {1 / clip.fps:.8f}", *map(_numbers, np.hstack(columns))]
    path.write_text("\n".join([*lines, ""]))


def _children(skeleton: Skeleton, bone: int) -> list[int]:
    """The joints next below it, past any bones that the user has put between."""
    below = np.flatnonzero(skeleton.parents == bone).tolist()
    return [j for each in below for j in ([each] if skeleton.names[each] in JOINT_NAMES else _children(skeleton, each))]


def _angles(rotations: np.ndarray) -> np.ndarray:
    """[rows, 3] Degrees about Z, X and Y, without jumps. The middle one is the roll, which stays far from a lock."""
    eulers = [Euler((0, 0, 0), "YXZ")]
    for rotation in rotations.tolist():
        eulers.append(Matrix(rotation).to_euler("YXZ", eulers[-1]))
    return np.degrees(eulers[1:])[:, [2, 0, 1]]


def _block(title: str, lines: list[str]) -> list[str]:
    return [title, "{", *(f"\t{line}" for line in lines), "}"]


def _numbers(values: np.ndarray) -> str:
    return " ".join(f"{value:.6f}" for value in values.tolist())
