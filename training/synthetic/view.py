"""One moment of a pinhole camera, with the axes of `core.result.Camera`."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.raster import project
from .surfaces import unit


@dataclass(frozen=True)
class View:
    T_world_camera: np.ndarray
    focal_px: float
    size: tuple[int, int]
    """Width and height."""

    @classmethod
    def aimed(
        cls, eye: np.ndarray, target: np.ndarray, focal_px: float, size: tuple[int, int], roll: float = 0
    ) -> "View":
        forward = unit(target - eye)
        right = unit(np.array([forward[1], -forward[0], 0]))
        transform = np.eye(4)
        transform[:3, :3] = np.column_stack([right, np.cross(forward, right), forward])
        transform[:3, :3] = transform[:3, :3] @ Rotation.from_euler("z", roll).as_matrix()
        transform[:3, 3] = eye
        return cls(transform, focal_px, size)

    def towards(self, other: "View", share: float) -> "View":
        """This share of the way to a view that is nearly the same."""
        transform = self.T_world_camera + share * (other.T_world_camera - self.T_world_camera)
        return View(transform, self.focal_px + share * (other.focal_px - self.focal_px), self.size)

    @property
    def eye(self) -> np.ndarray:
        return self.T_world_camera[:3, 3]

    def project(self, points: np.ndarray) -> np.ndarray:
        return project(points, self.T_world_camera.astype(points.dtype), self.focal_px, self.size)

    def ray(self, pixel: np.ndarray) -> np.ndarray:
        """The direction in the world through a pixel, of unit depth."""
        return self.T_world_camera[:3, :3] @ np.append((pixel - np.divide(self.size, 2)) / self.focal_px, 1)

    def rays(self) -> np.ndarray:
        """[height, width, 3] `ray` through every pixel's centre."""
        right, down = self.T_world_camera[:3, :2].T / self.focal_px
        columns, rows = (np.arange(count)[:, None] for count in self.size)
        first_row = (self.ray(np.full(2, 0.5)) + columns * right).astype(np.float32)
        return first_row[None].repeat(len(rows), 0) + (rows * down).astype(np.float32)[:, None].repeat(len(columns), 1)
