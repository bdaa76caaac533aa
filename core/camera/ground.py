"""The ground's plane, or at least its distance, from the points around the hooves."""

import numpy as np

from .bundle import Bundle
from .sightings import Sightings
from .transfer import PLACE, ZOOM

PARALLAX_PX = 15.0
"""A point's depth counts if travel has shifted it this far."""
FEWEST_POINTS, SHARE_ON_PLANE, THICKNESS = 40, 0.7, 0.04
"""The thickness is a share of the camera's height."""
BREADTH = 0.15
"""The least deviation of the points across the plane, in camera heights."""
STEEPEST = np.radians(60)
"""A plane that leans further from the picture's up is a wall."""
LEVEL_WITH_HOOVES, FEWEST_LEVEL_POINTS = 0.15, 3
"""In heights of the horse's box; and in a keyframe, both above the hooves and below them."""


def fit_ground(bundle: Bundle, seen: Sightings, boxes: np.ndarray) -> np.ndarray | None:
    """[4] n and d of n . x + d = 0, or None unless one plane holds throughout.

    [cameras, 2, 2] `boxes` are the corners of the horse in the sightings' pixels, NaN where it was not seen.
    """
    first, last = seen.starts[:-1], seen.starts[1:] - 1
    rays, places = bundle.rays(seen)[first], bundle.values[seen.cameras, PLACE]
    sideways = np.linalg.norm(np.cross(places[last] - places[first], rays), axis=1)
    measured = sideways * bundle.nearness * np.exp(bundle.values[seen.cameras[first], ZOOM]) > PARALLAX_PX
    across, down = _from_hooves(seen, boxes)
    beside = seen.sum((np.abs(across) < 1.5) & (down > -0.15) & (down < 0.6)) > 0
    chosen = measured & beside & (seen.sum(bundle.errors(seen)) < seen.lengths)
    if chosen.sum() < FEWEST_POINTS:
        return None
    eyes = places[first][chosen]
    points = eyes + rays[chosen] / bundle.nearness[chosen, None]
    up = -bundle.rotations[:, :, 1].mean(0)
    centre, normal, heights, variances = np.median(points, axis=0), up, np.zeros(len(points)), np.zeros(3)
    for _ in range(12):
        heights = (points - centre) @ normal
        weights = 1 / (1 + (heights / (2 * np.median(np.abs(heights)) + 1e-9)) ** 2) ** 2
        centre = np.average(points, 0, weights)
        variances, axes = np.linalg.eigh(np.cov(points.T, aweights=weights))
        normal = axes[:, 0] * np.sign(axes[:, 0] @ up)
    height = np.median((eyes - centre) @ normal)
    flat = np.mean(np.abs(heights) < THICKNESS * height) >= SHARE_ON_PLANE
    if flat and variances[1] > (BREADTH * height) ** 2 and normal @ up > np.cos(STEEPEST):
        return np.append(normal, -normal @ centre)
    return None


def hoof_nearness(bundle: Bundle, seen: Sightings, boxes: np.ndarray, frames: np.ndarray) -> np.ndarray | None:
    """At all of the clip's frames, from the cameras at these. It needs far less parallax than a plane does."""
    (across, down), nearness = _from_hooves(seen, boxes), bundle.nearness_of_sightings(seen)
    level = (np.abs(across) < 2.5) & (np.abs(down) < LEVEL_WITH_HOOVES)
    sides = [level & (down < 0), level & (down >= 0)]
    known = np.all([seen.count(side) >= FEWEST_LEVEL_POINTS for side in sides], axis=0)
    middles = np.mean([seen.quantile(nearness, 0.5, side) for side in sides], axis=0)
    if (known := known & (middles > 0)).sum() < 2:
        return None
    return np.interp(np.arange(frames[-1] + 1), frames[known], middles[known], np.nan, np.nan)


def _from_hooves(seen: Sightings, boxes: np.ndarray) -> np.ndarray:
    """[2, sightings] Across and down from the middle of the box's lower edge, in its heights."""
    (left, top), (right, bottom) = boxes[seen.cameras].transpose(1, 2, 0)
    return (seen.pixels - np.c_[(left + right) / 2, bottom]).T / (bottom - top)
