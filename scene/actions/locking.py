"""Hold each hoof still while it is planted."""

from dataclasses import replace

import numpy as np

from ...core.body.skeleton import LEGS
from ...core.errors import HoofprintError
from ...core.notices import runs_of
from ..reach import reach
from .clip import Clip, Curve
from .travel import placements

EASE = np.array([1.0, 1.0, 0.3, 1.0])
"""How readily each joint gives. The knee of a standing leg stays nearly as it is."""
LIFTED = 0.012
"""In lengths of the leg. A toe that is this far above its stance has left the floor, whatever its contact says."""
CONTACTS = [Curve(f'["contact_{leg}"]') for leg in LEGS]


def has_contacts(clip: Clip) -> bool:
    return all(contact in clip.curves for contact in CONTACTS)


def locked(clip: Clip) -> Clip:
    """The toe stays at one point, over which the hoof may roll. Only the legs change."""
    if not has_contacts(clip):
        raise HoofprintError(
            f"{clip.name} does not say when its hooves are planted. Key the armature's contact_LF, contact_RF, "
            "contact_LB and contact_RB, or choose an action from a solve."
        )
    skeleton, curves, steps = clip.skeleton, dict(clip.curves), []
    Ts = placements(np.zeros((len(clip.frames), 3)) if clip.travel is None else clip.travel)
    tips = skeleton.tips(Ts[:, None] @ clip.poses)
    for bones, contact in zip(skeleton.legs, CONTACTS, strict=True):
        lifted = LIFTED * skeleton.lengths[bones].sum()
        step, held = _steps(tips[:, bones[-1]], curves[contact] > 0.5, lifted, clip.is_loop)
        curves[contact] = held.astype(float)
        steps.append(step)
    return replace(with_hooves_moved(clip, np.stack(steps, 1) @ Ts[:, :3, :3]), curves=curves)


def with_hooves_moved(clip: Clip, steps: np.ndarray) -> Clip:
    """By [rows, legs, 3], without turning them."""
    poses, values, legs = clip.poses, clip.values.copy(), clip.skeleton.legs
    heads = poses[..., :3, 3]
    for leg, bones in enumerate(legs):
        joints = heads[:, bones]
        turns = reach(joints, poses[:, bones[1], :3, 0], joints[:, -1] + steps[:, leg], EASE)
        poses[:, bones[:-1], :3, :3] = turns @ poses[:, bones[:-1], :3, :3]
        heads[:, bones[1:]] = joints[:, :1] + (turns @ np.diff(joints, axis=1)[..., None])[..., 0].cumsum(1)
    values[:, legs] = clip.skeleton.values(poses)[:, legs]
    return replace(clip, values=values)


def _steps(toe: np.ndarray, planted: np.ndarray, lifted: float, is_loop: bool) -> tuple[np.ndarray, np.ndarray]:
    """[rows, 3] to the middle of each stance, and [rows] whether it is held there. A swing blends its two steps."""
    if is_loop:  # a stance may lie across the seam
        period, stride = len(toe) - 1, toe[-1] - toe[0]
        thrice = np.concatenate([toe[:-1] + lap * stride for lap in range(3)])
        steps, held = _steps(thrice, np.tile(planted[:-1], 3), lifted, False)
        return steps[period : 2 * period + 1], held[period : 2 * period + 1]
    if not len(rows := np.flatnonzero(planted)):
        return np.zeros_like(toe), planted
    stances = [toe[start:stop] for start, stop in runs_of(planted)]
    steps = np.concatenate([np.median(stance, axis=0) - stance for stance in stances])
    rows, steps, all_rows = rows[steps[:, 2] > -lifted], steps[steps[:, 2] > -lifted], np.arange(len(toe))
    return np.stack([np.interp(all_rows, rows, axis) for axis in steps.T], axis=1), np.isin(all_rows, rows)
