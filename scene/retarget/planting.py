"""Where each hoof goes: it stands when the source's does, on the floor and without slipping, and swings in between."""

from dataclasses import dataclass

import numpy as np

from ...core.notices import runs_of
from .body import Leg
from .geometry import moved, nearest_rotations
from .performance import Performance

TOUCHING, NEAR, CLEAR, STILL, STEADY = 0.02, 0.05, 0.2, 0.4, 0.15
"""In lengths of the leg. Three heights: a hoof may stand, may be keyed as standing, and is free of the floor. A speed
a second at which it may stand. How far it may drift in one stance, before that is taken to be meant."""


@dataclass(frozen=True)
class Footfalls:
    """Of one of the source's hooves."""

    heights: np.ndarray
    """[frames] Of its lowest point, in lengths of the leg."""
    slips: np.ndarray
    """[frames - 1, 2] How far that point goes over the floor, in the same unit."""
    planted: np.ndarray
    """[frames]"""


def footfalls_of(source: Performance) -> list[Footfalls]:
    """An action may be played in place. The floor then runs by as its low hooves do."""
    length, steps_s = source.body.leg_length, np.diff(source.times_s)[:, None]
    soles = [moved(source.moves[leg.foot], leg.sole) / length for leg in source.body.legs]
    heights, slips = np.array([sole[..., 2].min(1) for sole in soles]), np.array([_slips(sole) for sole in soles])
    heights -= min(np.percentile(heights.min(0), 50), 0)  # some actions stand a little below the rest pose's floor
    low = np.maximum(heights[:, 1:], heights[:, :-1]) < TOUCHING
    velocities = slips / steps_s
    floor = np.median(velocities[low], axis=0) if low.any() else np.zeros(2)
    still = low & (np.linalg.norm(velocities - floor, axis=2) < STILL + 0.3 * np.linalg.norm(floor))
    planted = np.pad(still, ((0, 0), (1, 0))) | np.pad(still, ((0, 0), (0, 1))) | source.contacts.T & (heights < NEAR)
    return [Footfalls(*each) for each in zip(heights, slips, planted, strict=True)]


def steadied(turns: np.ndarray, planted: np.ndarray, times_s: np.ndarray, share: float) -> np.ndarray:
    """[frames, 3, 3] A hoof's turns, with only this share of its rocking in each stance."""
    if not planted.any():
        return turns
    middles = turns.copy()
    for start, stop in runs_of(planted):
        middles[start:stop] = nearest_rotations(np.median(turns[start:stop], axis=0))
    kept = nearest_rotations(share * turns + (1 - share) * middles)
    return turns @ nearest_rotations(
        _bridged((turns.swapaxes(1, 2) @ kept).reshape(-1, 9), planted, times_s).reshape(-1, 3, 3)
    )


def hoof_path(
    leg: Leg, moves: np.ndarray, falls: Footfalls, times_s: np.ndarray, length: float, scale: float
) -> np.ndarray:
    """[frames, 3] What to add to the path of a foot, which `moves` as the leg's directions alone would have it.

    The leg's `length` is `scale` times the source's.
    """
    sole, shifts = moved(moves, leg.sole), np.zeros((len(moves), 3))
    lowest, slips = sole[..., 2].min(1), _slips(sole)
    for start, stop in runs_of(falls.planted):
        meant = np.r_[[[0, 0]], falls.slips[start : stop - 1].cumsum(0)]
        meant *= length * (np.linalg.norm(meant, axis=1).max() > STEADY)
        held = meant - np.r_[[[0, 0]], slips[start : stop - 1].cumsum(0)]
        shifts[start:stop] = np.c_[held - (held.max(0) + held.min(0)) / 2, -lowest[start:stop]]
    if falls.planted.any():
        shifts = _bridged(shifts, falls.planted, times_s)
    heights = np.where(falls.planted, 0, falls.heights.clip(0))
    heights += heights.clip(max=NEAR) * np.clip(1 / scale - 1, 0, 1.5)  # or a small animal would scuff the floor
    free = (heights / CLEAR).clip(0, 1) ** 2
    shifts[:, 2] = free * np.maximum(lowest + shifts[:, 2], CLEAR * length / 2) + (1 - free) * heights * length - lowest
    return shifts


def _slips(sole: np.ndarray) -> np.ndarray:
    """[frames, points, 3] -> [frames - 1, 2] A hoof rolls, so each step follows the point that is lowest in it."""
    pivots = np.maximum(sole[1:, :, 2], sole[:-1, :, 2]).argmin(1)
    return np.diff(sole, axis=0)[np.arange(len(pivots)), pivots, :2]


def _bridged(values: np.ndarray, known: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """[frames, columns] From each known row to the next, easing out and in."""
    whole, fraction = np.divmod(np.interp(times_s, times_s[known], np.arange(known.sum())), 1)
    rows = whole + fraction**2 * (3 - 2 * fraction)
    return np.array([np.interp(rows, np.arange(known.sum()), column) for column in values[known].T]).T
