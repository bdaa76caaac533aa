"""The floor as a camera sees it, and how far the world reaches."""

import numpy as np

from ..camera.pinhole import Pinhole

FARTHEST_M = 300.0
"""The sky lies here."""
LOWEST_EYE_M = 0.1


def ground_depths(camera: Pinhole) -> np.ndarray:
    """[height, width] At which each ray meets z = 0, or else the sky."""
    rays = camera.rays()
    return np.minimum(eye_height(camera) / (-rays[..., 2]).clip(1e-6), FARTHEST_M / np.linalg.norm(rays, axis=2))


def eye_height(camera: Pinhole) -> float:
    """A poor solve may put the camera under the floor, which it is then taken to see from just above."""
    return max(float(camera.eye[2]), LOWEST_EYE_M)
