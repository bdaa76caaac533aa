"""Hold each hoof still while it is planted."""

from dataclasses import replace

import numpy as np

from ...core.body.skeleton import LEGS
from ...core.errors import HoofprintError
from ...core.notices import runs_of
from ..reach import reach
from .clip import Clip, Curve
from .skeleton import LEG_BONES, LEG_PARTS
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
    skeleton, poses, curves = clip.skeleton, clip.poses, dict(clip.curves)
    Ts = placements(np.zeros((len(poses), 3)) if clip.travel is None else clip.travel)
    toes, heads = skeleton.tips(Ts[:, None] @ poses), poses[..., :3, 3]
    for leg, contact in zip(LEGS, CONTACTS, strict=True):
        bones = [skeleton.index(leg + part) for part in LEG_PARTS]
        lifted = LIFTED * skeleton.lengths[bones].sum()
        steps, held = _steps(toes[:, bones[-1]], curves[contact] > 0.5, lifted, clip.is_loop)
        joints, curves[contact] = heads[:, bones], held.astype(float)
        goals = joints[:, -1] + (steps[:, None] @ Ts[:, :3, :3])[:, 0]
        turns = reach(joints, poses[:, bones[1], :3, 0], goals, EASE)
        poses[:, bones[:-1], :3, :3] = turns @ poses[:, bones[:-1], :3, :3]
        heads[:, bones[1:]] = joints[:, :1] + (turns @ np.diff(joints, axis=1)[..., None])[..., 0].cumsum(1)
    values, legs = clip.values.copy(), [skeleton.index(name) for name in LEG_BONES]
    values[:, legs] = skeleton.values(poses)[:, legs]
    return replace(clip, values=values, curves=curves)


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
