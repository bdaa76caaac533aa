"""The keyframes from which the static Gaussians are seeded."""

import numpy as np

from ..camera.pinhole import Pinhole
from .ground import ground_depths
from .keyframes import Keyframe

ROUNDS = (0.7, 1.5), (0.93, 3.0)
"""A keyframe becomes an anchor unless the others see this share of it, at most this many times smaller.

The second round finds the places at which the camera turned back.
"""


def choose_anchors(keyframes: list[Keyframe]) -> list[int]:
    """Together they see all that the keyframes do. The first, middle and last show the horse in different places."""
    anchors, last = [middle := len(keyframes) // 2], len(keyframes) - 1
    for overlap, zoom in ROUNDS:
        for index in (*range(middle + 1, last + 1), *reversed(range(middle))):
            camera = keyframes[index].camera.with_width(24)
            probes = camera.points(ground_depths(camera).clip(max=2 * keyframes[index].distance)).reshape(-1, 3)
            own, *others = (_pixel_sizes(keyframes[each].camera, probes) for each in (index, *anchors))
            if index not in anchors and (index in (0, last) or np.mean(np.min(others, 0) < zoom * own) < overlap):
                anchors.append(index)
    return anchors


def _pixel_sizes(camera: Pinhole, points: np.ndarray) -> np.ndarray:
    return np.where(camera.sees(points), camera.project(points)[:, 2] / camera.focal_px, np.inf)
