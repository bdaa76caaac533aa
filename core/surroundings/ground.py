"""The floor as a camera sees it, and how far the world reaches."""

import numpy as np

from ..camera.pinhole import Pinhole

FARTHEST_M, SKY = 300.0, 0.7
"""The sky is put here, and whatever lies beyond this share of that is taken for sky."""
LOWEST_EYE_M = 0.1


def ground_depths(camera: Pinhole) -> np.ndarray:
    """[height, width] At which each pixel meets z = 0, or else the sky."""
    return floor_along(camera, camera.rays())


def floor_along(camera: Pinhole, rays: np.ndarray) -> np.ndarray:
    """Likewise, for [..., 3] rays of unit depth."""
    return np.minimum(eye_height(camera) / (-rays[..., 2]).clip(1e-6), FARTHEST_M / np.linalg.norm(rays, axis=-1))


def on_floor(camera: Pinhole, depths: np.ndarray, tolerance: float = 0.01) -> np.ndarray:
    """[height, width] True for what lies no higher than this share of the camera's height."""
    return -camera.rays()[..., 2] * depths > (1 - tolerance) * eye_height(camera)


def eye_height(camera: Pinhole) -> float:
    """A poor solve may put the camera under the floor, which it is then taken to see from just above."""
    return max(float(camera.eye[2]), LOWEST_EYE_M)
