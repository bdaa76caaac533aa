"""Find a clip's best stride, and close it."""

from dataclasses import replace

import numpy as np

from ...core.body.skeleton import JOINT_NAMES
from ...core.errors import HoofprintError
from .clip import Clip
from .locking import has_contacts, locked
from .straightening import straightened, upright
from .timing import resampled
from .travel import in_place, travelling, trunk_of

SHORTEST_STRIDE_ROWS, LONGEST_STRIDE_S = 5, 8.0
"""The second allows for slow motion."""
SHORTEST_SWING = 0.12
"""In heights of the trunk. A hoof that moves less from front to back has taken no step."""
ONE_SWING = (1.7, 2.6)
"""A hoof that swings forth and back once covers twice its range."""
WORST_SEAM = 0.3
"""In ranges of the hooves. Ends that differ by more belong to no stride."""
DOUBT_COST, TURN_COST = 0.15, 0.1
"""For no confidence at all, and for a radian of turning, beside the seam."""
BLEND = 0.25
"""The share of the stride, on each side of the seam, over which speeds are matched."""


def looped(clip: Clip) -> Clip:
    """One straight stride, whose last row repeats its first. It travels or plays in place as the clip did."""
    if clip.is_loop:
        return clip
    whole = in_place(resampled(clip, clip.fps))
    first, last = best_stride(whole)
    stride = whole.at(np.arange(first, last + 1))
    curves = {
        curve: np.r_[each[first:last], each[first]] if curve.stepped else _closed(each, first, last)
        for curve, each in whole.curves.items()
    }
    values, frames = _closed(whole.values, first, last), whole.frames[: len(stride.frames)]
    loop = upright(straightened(replace(stride, frames=frames, values=values, curves=curves, is_loop=True)))
    if has_contacts(loop):  # closing and straightening moved the hooves
        loop = locked(loop)
    return travelling(loop) if clip.travel is None else loop


def best_stride(clip: Clip) -> tuple[int, int]:
    """The first and last rows, of a clip that plays in place on even frames.

    Each hoof swings once, and the horse is seen throughout. The best ends as it began, is sure, and goes straight.
    """
    assert clip.travel is not None
    skeleton, confidence = clip.skeleton, clip.confidence
    tips = skeleton.tips(clip.poses)
    centre, heading = trunk_of(skeleton, skeleton.rests)
    hooves = tips[:, skeleton.legs[:, -1]] @ [np.cos(heading), np.sin(heading), 0]
    body = tips[:, [skeleton.index(name) for name in JOINT_NAMES]].reshape(len(tips), -1)
    covered = np.abs(np.diff(hooves, axis=0, prepend=hooves[:1])).cumsum(0)
    speeds, doubt = _slopes(body), (1 - confidence).cumsum()
    front, back, least_sure, strides = hooves, hooves, confidence, []
    for period in range(1, min(len(tips), round(LONGEST_STRIDE_S * clip.fps))):
        front, back = np.maximum(front[:-1], hooves[period:]), np.minimum(back[:-1], hooves[period:])
        least_sure, swings = np.minimum(least_sure[:-1], confidence[period:]), front - back
        ways = covered[period:] - covered[:-period]
        once = (swings > SHORTEST_SWING * centre[2]) & (ways > ONE_SWING[0] * swings) & (ways < ONE_SWING[1] * swings)
        firsts = np.flatnonzero(once.all(1) & (least_sure > 0) & (period >= SHORTEST_STRIDE_ROWS))
        lasts = firsts + period
        gaps = np.c_[body[lasts] - body[firsts], (speeds[lasts] - speeds[firsts]) * period / (2 * np.pi)]
        seams = np.linalg.norm(gaps, axis=1) / np.sqrt(len(JOINT_NAMES)) / swings[firsts].mean(1)
        costs = seams + DOUBT_COST * (doubt[lasts] - doubt[firsts]) / period
        costs += TURN_COST * np.abs(clip.travel[lasts, 2] - clip.travel[firsts, 2])
        strides += np.c_[costs, firsts, lasts][seams < WORST_SEAM].tolist()
    if not strides:
        raise HoofprintError(
            f"{clip.name} has no whole stride in which the horse was seen, so it cannot loop. "
            "Choose footage in which every hoof steps, for a stride or more."
        )
    _, first, last = min(strides)
    return int(first), int(last)


def _closed(array: np.ndarray, first: int, last: int) -> np.ndarray:
    """Those rows, bent so that both ends have the same value and the same slope."""
    period, part, slopes = last - first, array[first : last + 1], _slopes(array)
    rows = np.arange(period + 1)
    ease = rows * (1 - rows / max(BLEND * period, 2)).clip(0) ** 2
    closed = part - np.multiply.outer(rows / period - 0.5, part[-1] - part[0])
    closed += np.multiply.outer((ease + ease[::-1]) / 2, slopes[last] - slopes[first])
    closed[-1] = closed[0]
    return closed


def _slopes(array: np.ndarray) -> np.ndarray:
    return np.gradient(array, axis=0) if len(array) > 1 else np.zeros_like(array)
