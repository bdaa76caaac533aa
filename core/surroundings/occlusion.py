"""The horse as a probe of depth: what it hides lies behind it, and what hides it lies in front."""

from dataclasses import replace

import cv2
import numpy as np

from ..avatar.colour import difference, to_linear
from .cleaning import witnesses_of
from .ground import ground_depths
from .keyframes import MISFIT, Keyframe
from .pictures import blurred, grown, looked_up
from .relief import Relief

CLEARANCE = 0.12
"""From the horse's near side, in withers heights."""
LEAST_DETAIL = 0.02
"""Plain things do not count as seen before the horse, which may have their colour."""
ALIKE, UNLIKE = 0.75, 1.3
"""Differences between a keyframe and the clean picture, over that picture's own detail."""


def ordered_by_horse(
    relief: Relief, clean: np.ndarray, known: np.ndarray, keyframes: list[Keyframe], gains: np.ndarray
) -> Relief:
    surface = relief.surface
    points, soft = relief.camera.points(surface), blurred(clean, 1.2)
    detail = blurred(difference(soft, blurred(clean, 6)), 2)
    votes, nearest, farthest = np.zeros((2, *surface.shape), np.float32), np.full_like(surface, np.inf), 0 * surface
    for index in witnesses_of(relief, keyframes):
        other = keyframes[index]
        places, depths = other.camera.map_of(points)
        inside = grown(np.isfinite(other.horse_depths), -max(MISFIT * other.horse_px, 1))
        if not (crossed := looked_up(inside, places, outside=0) > 0.99).any():
            continue
        filmed, unlike = to_linear(cv2.GaussianBlur(looked_up(other.picture, places), (0, 0), 1.2)), 0 * surface
        unlike[crossed] = difference(filmed[crossed] / gains[index], soft[crossed])
        unlike = blurred(unlike, 2) / blurred(crossed, 2).clip(1e-3) / detail.clip(LEAST_DETAIL)
        hides = crossed & known & (unlike < ALIKE) & (detail > LEAST_DETAIL)
        votes += hides, crossed & np.where(known, unlike > UNLIKE, looked_up(other.horse, places) > 0.5)
        reached = looked_up(other.horse_depths.clip(max=1e4), places) * surface / depths
        np.minimum(nearest, reached, nearest, where=hides)
        np.maximum(farthest, reached, farthest, where=crossed)

    before, behind = (blurred(each, 1.5) for each in votes)
    in_front, margin = grown(grown(before > 2 * behind + 0.3, -1), 2), CLEARANCE * keyframes[0].withers_height
    nearest = cv2.erode(nearest, np.ones((9, 9))) - margin
    in_front &= np.isfinite(nearest) & (nearest > margin)
    pushed = np.maximum(relief.depths, cv2.dilate(farthest, np.ones((7, 7))) + 3 * margin)
    depths = np.where(in_front, np.minimum(surface, nearest), np.where(behind > 0.1, pushed, relief.depths))
    stands = in_front & (depths < ground_depths(relief.camera))
    return replace(relief, depths=depths.astype(np.float32), grounds=relief.grounds * ~stands)
