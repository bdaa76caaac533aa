"""The horse as a probe of depth: what it hides lies behind it, and what hides it lies in front."""

from dataclasses import replace

import cv2
import numpy as np

from ..avatar.colour import difference, to_linear
from .cleaning import witnesses_of
from .ground import ground_depths
from .keyframes import Keyframe
from .pictures import blurred, grown, looked_up
from .relief import Relief

CLEARANCE = 0.12
"""From the horse's near side, in withers heights."""
ALIKE, UNLIKE = 0.05, 0.12
"""Differences between a keyframe and the clean picture."""
LEAST_DETAIL = 0.035
"""Plain things do not count as seen through the horse, which may have their colour."""


def ordered_by_horse(
    relief: Relief, clean: np.ndarray, known: np.ndarray, keyframes: list[Keyframe], gains: np.ndarray
) -> Relief:
    surface = relief.surface
    points, soft = relief.camera.points(surface), blurred(clean, 0.8)
    detailed = blurred(difference(soft, blurred(clean, 3)), 2) > LEAST_DETAIL
    votes, nearest, farthest = np.zeros((2, *surface.shape), np.float32), np.full_like(surface, np.inf), 0 * surface
    for index in witnesses_of(relief, keyframes):
        other = keyframes[index]
        places, depths = other.camera.map_of(points)
        inside = grown(np.isfinite(other.horse_depths), -max(0.015 * other.horse_px, 1))
        if not (crossed := looked_up(inside, places, outside=0) > 0.99).any():
            continue
        reached = looked_up(other.horse_depths.clip(max=1e4), places) * surface / depths
        unlike = np.zeros_like(surface)
        unlike[crossed] = difference(to_linear(looked_up(other.picture, places))[crossed] / gains[index], soft[crossed])
        unlike = blurred(unlike, 2) / blurred(crossed, 2).clip(1e-3)
        shows = looked_up(other.horse | other.rider, places) > 0.5
        hides = crossed & known & (unlike < ALIKE) & detailed
        hidden = crossed & ((unlike > UNLIKE) | ~known & shows)
        votes += hides, hidden
        nearest, farthest = (
            np.where(hides, np.minimum(nearest, reached), nearest),
            np.where(crossed, np.maximum(farthest, reached), farthest),
        )

    before, behind = (blurred(each, 1.5) for each in votes)
    in_front, margin = grown(grown(before > behind + 0.2, -1), 2), CLEARANCE * keyframes[0].withers_height
    nearest = cv2.erode(nearest, np.ones((9, 9))) - margin
    in_front &= np.isfinite(nearest) & (nearest > margin)
    pushed = np.maximum(relief.depths, cv2.dilate(farthest, np.ones((7, 7))) + 3 * margin)
    depths = np.where(in_front, np.minimum(surface, nearest), np.where(behind > before, pushed, relief.depths))
    stands = in_front & (depths < ground_depths(relief.camera))
    return replace(relief, depths=depths.astype(np.float32), grounds=relief.grounds * ~stands)
