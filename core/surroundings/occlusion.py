"""The horse as a probe of depth: what it hides lies behind it, and what hides it lies in front."""

from dataclasses import replace

import cv2
import numpy as np

from ..avatar.colour import to_linear
from .cleaning import witnesses_of
from .ground import ground_depths
from .keyframes import MISFIT, Keyframe
from .pictures import blurred, grown, looked_up
from .relief import Relief

CLEARANCE = 0.12
"""From the horse's near side, in withers heights."""
LEAST_DETAIL, WINDOW_PX = 0.02, 3
"""A plain thing may have the horse's colour, so only one with detail can be told from it."""
KEPT, LOST = 0.6, 0.3
"""The share of that detail which a keyframe shows where the horse is, if the thing hides the horse or is hidden."""
ALIKE = 0.12
"""Their colours must agree too, in the square root of linear light."""


def ordered_by_horse(
    relief: Relief, clean: np.ndarray, known: np.ndarray, keyframes: list[Keyframe], gains: np.ndarray
) -> Relief:
    surface = relief.surface
    points, (look, detail) = relief.camera.points(surface), _look_and_detail(clean)
    votes, nearest, farthest = np.zeros((2, *surface.shape), np.float32), np.full_like(surface, np.inf), 0 * surface
    for index in witnesses_of(relief, keyframes):
        other = keyframes[index]
        places, depths = other.camera.map_of(points)
        inside = grown(np.isfinite(other.horse_depths), -max(MISFIT * other.horse_px, 1))
        left, top, width, height = cv2.boundingRect((looked_up(inside, places, outside=0) > 0.99).astype(np.uint8))
        if not width:
            continue
        box = np.s_[top : top + height, left : left + width]
        places = places[box].copy()
        crossed = looked_up(inside, places, outside=0) > 0.99
        filmed, theirs = _look_and_detail(to_linear(looked_up(other.picture, places)) / gains[index])
        products = theirs * detail[box], detail[box] ** 2, (filmed - look[box]) ** 2
        share = blurred(crossed, WINDOW_PX).clip(1e-3)
        shared, own, unlike = (blurred(each.mean(2) * crossed, WINDOW_PX) / share for each in products)
        hides = crossed & known[box] & (own > LEAST_DETAIL**2) & (shared > KEPT * own) & (unlike < ALIKE**2)
        hidden = (shared < LOST * own) & (own > LEAST_DETAIL**2) | (unlike > 2 * ALIKE**2) | ~known[box]
        votes[0][box] += hides
        votes[1][box] += crossed & hidden
        reached = looked_up(other.horse_depths.clip(max=1e4), places) * surface[box] / depths[box]
        np.minimum(nearest[box], reached, out=nearest[box], where=hides)
        np.maximum(farthest[box], reached, out=farthest[box], where=crossed)

    (before, behind), margin = (blurred(each, 1.5) for each in votes), CLEARANCE * keyframes[0].withers_height
    nearest = cv2.erode(nearest, np.ones((9, 9))) - margin
    in_front = grown(grown(before > 2 * behind + 0.3, -1), 2) & np.isfinite(nearest) & (nearest > margin)
    beyond = cv2.dilate(farthest, np.ones((11, 11))) + 3 * margin
    pushed = np.where(grown(behind > before, 3), np.maximum(relief.depths, beyond), relief.depths)
    depths = np.where(in_front, np.minimum(surface, nearest), pushed).astype(np.float32)
    return replace(
        relief, depths=depths, grounds=relief.grounds * ~(in_front & (depths < ground_depths(relief.camera)))
    )


def _look_and_detail(linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    look = blurred(np.sqrt(linear.clip(0)), 1.2)
    return look, look - blurred(look, 4)
