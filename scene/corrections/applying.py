"""Put a re-solve into the corrected twin of the raw action."""

import bpy
import numpy as np

from ...core.correction.corrections import Corrections
from ...core.result import Motion, Result
from ...core.result_file import result_from_bytes
from ..actions.muscles import play_muscles
from ..keys import keys_of, playing_curves
from ..motion_keys import channels_of
from ..rig import ROOT
from ..roles import NOTICES, SOLVE, armature_of
from ..solves import Solve
from ..takes import SOLVED, actions_of, key_motion, play, stash
from .markers import mark_doubts

SAME_VALUE, SAME_FRAME = 1e-5, 1e-3


def apply_solved(horse: bpy.types.Collection, solve: Solve, corrections: Corrections, content: bytes) -> int:
    """`content` is the new result's file. Returns how many keys were left because the user has changed them."""
    armature, new = armature_of(horse), result_from_bytes(content, horse.name)
    old = _play_corrected(armature, solve)
    play_muscles(horse, armature.animation_data.action)
    first = new.footage.first_frame
    pinned = {(bone, pin.frame - first) for pin in corrections.bone_pins for bone in (ROOT, *pin.quats)}
    kept = _update_keys(armature, old, new, solve.frames, pinned)
    solve.holder.pop("corrected", None)  # Blender spoils bytes that are assigned over others
    solve.holder["corrected"], solve.holder["solved"] = content, corrections.to_json()
    if horse[SOLVE] == solve.holder or new.notices:
        horse[NOTICES] = "\n".join(new.notices)
    scene = bpy.context.scene
    mark_doubts(horse, scene)
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return kept


def _play_corrected(armature: bpy.types.Object, solve: Solve) -> Motion:
    """Returns the motion that this action was last given."""
    playing = armature.animation_data_create().action
    ours = [each for each in (playing, *actions_of(armature)) if each and each.get(SOLVE) == solve.holder]
    raw, corrected = (next((each for each in ours if each.get(SOLVED) == kind), None) for kind in ("raw", "corrected"))
    if corrected:
        play(armature, corrected)
        return solve.latest().motion
    if raw:
        play(armature, corrected := raw.copy())
    else:
        stash(armature)
        corrected = key_motion(armature, solve.raw(), solve.frames)
    corrected.name = f"{raw.name if raw else corrected.name} Corrected"
    corrected[SOLVE], corrected[SOLVED] = solve.holder, "corrected"
    return solve.raw().motion


def _update_keys(
    armature: bpy.types.Object, old: Motion, new: Result, frames: np.ndarray, pinned: set[tuple[str, int]]
) -> int:
    """A key that no longer holds the old motion's value is the user's, and stays unless its pose is pinned."""
    curves, kept = {(each.data_path, each.array_index): each for each in playing_curves(armature)}, 0
    for before, after in zip(*(channels_of(armature, new.horse, each) for each in (old, new.motion)), strict=True):
        olds, news = (np.reshape(each.values, (len(frames), -1)).astype(np.float32) for each in (before, after))
        found = [curves.get((after.part.path_from_id(after.name), index)) for index in range(news.shape[1])]
        keys = [_keys_at(curve, frames) for curve in found]
        present = np.stack([points[places, 1] for points, places in keys], axis=1)
        untouched = np.isclose(present, olds, SAME_VALUE, SAME_VALUE).all(1)
        forced = np.isin(np.arange(len(frames)), [row for bone, row in pinned if bone == after.part.name])
        changed = (news != olds).any(1)
        kept += int((changed & ~untouched & ~forced).sum())
        for curve, (points, places), values in zip(found, keys, news.T, strict=True):
            rows = ((changed & untouched) | forced) & (places >= 0)
            if curve and rows.any():
                points[places[rows], 1] = values[rows]
                curve.keyframe_points.foreach_set("co", points[:-1].ravel())
                curve.update()
    return kept


def _keys_at(curve: bpy.types.FCurve | None, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[keys + 1, 2] Its keys and a last row of NaN, and which of these lies at each frame."""
    points = np.vstack([*([keys_of(curve)] if curve else []), np.full((1, 2), np.nan, np.float32)])
    places = np.searchsorted(points[:-1, 0], frames - SAME_FRAME)
    return points, np.where(np.abs(points[places, 0] - frames) <= SAME_FRAME, places, -1)
