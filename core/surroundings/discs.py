"""Flat Gaussians that lie on a surface and cover a given patch of a picture."""

import numpy as np
from scipy.spatial.transform import Rotation

from ..camera.pinhole import Pinhole

THICKNESS = 0.1
"""Of a disc's width."""
LEAST_FACING = 0.04
"""The cosine between a disc's normal and its line of sight, which limits its length."""


def level_frame(camera: Pinhole) -> np.ndarray:
    """[3, 3] Columns to the right, ahead and up: the camera's axes without its pitch and roll."""
    right = camera.T_world_camera[:3, 0]
    return Rotation.from_euler("z", np.arctan2(right[1], right[0])).as_matrix().astype(np.float32)


def discs(normals: np.ndarray, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[n, 4] quaternions and [n, 3] scales that look like a round dot of scale 1 along these rays."""
    rays = rays / np.linalg.norm(rays, axis=1, keepdims=True)
    level = np.cross(rays, (0, 1e-6, 1))
    across = np.cross(rays, normals) + 1e-3 * level
    across -= normals * (across * normals).sum(1, keepdims=True)
    across /= np.linalg.norm(across, axis=1, keepdims=True).clip(1e-12)
    across *= np.where((across * level).sum(1, keepdims=True) < 0, -1, 1)
    quats = Rotation.from_matrix(np.stack([across, np.cross(normals, across), normals], axis=2))
    facing, ones = abs((normals * rays).sum(1)).clip(LEAST_FACING), np.ones(len(rays))
    scales = np.c_[ones, 1 / facing, THICKNESS * ones]
    return quats.as_quat(canonical=True, scalar_first=True).astype(np.float32), scales.astype(np.float32)
