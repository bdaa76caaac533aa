"""One moment of a camera, with the axes of `core.result.Camera`."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..raster import NEAREST_DEPTH, project, rasterise
from ..result import Result


@dataclass(frozen=True)
class Pinhole:
    T_world_camera: np.ndarray
    focal_px: float
    size: tuple[int, int]
    """Width and height."""

    @classmethod
    def of(cls, result: Result, row: int) -> "Pinhole":
        """The camera that filmed this row, at the footage's size."""
        size = result.footage.width, result.footage.height
        return cls(result.camera.T_world_camera[row], float(result.camera.focal_px[row]), size)

    @property
    def eye(self) -> np.ndarray:
        return self.T_world_camera[:3, 3]

    def resized(self, size: tuple[int, int]) -> "Pinhole":
        """The same width of view."""
        return Pinhole(self.T_world_camera, self.focal_px * size[0] / self.size[0], size)

    def with_width(self, width: int) -> "Pinhole":
        """About the same view."""
        return self.resized((width, max(round(width * self.size[1] / self.size[0]), 1)))

    def project(self, points: np.ndarray) -> np.ndarray:
        return project(points, self.T_world_camera.astype(points.dtype), self.focal_px, self.size)

    def sees(self, points: np.ndarray, radii: np.ndarray | float = 0.0) -> np.ndarray:
        """[points] Whether each, or a ball of this radius around it, lies in the picture, hidden or not."""
        inverse = np.linalg.inv(self.T_world_camera).astype(points.dtype)
        x, y, depths = inverse[:3, :3] @ points.T + inverse[:3, 3:]
        across, down = (radii + side / 2 / self.focal_px * depths for side in self.size)
        return (depths > NEAREST_DEPTH) & (abs(x) < across) & (abs(y) < down)

    def ray(self, pixel: np.ndarray) -> np.ndarray:
        """The direction in the world through a pixel, of unit depth."""
        return self.T_world_camera[:3, :3] @ np.append((pixel - np.divide(self.size, 2)) / self.focal_px, 1)

    def rays(self) -> np.ndarray:
        """[height, width, 3] `ray` through every pixel's centre."""
        right, down = self.T_world_camera[:3, :2].T / self.focal_px
        columns, rows = (np.arange(count)[:, None] for count in self.size)
        first_row = (self.ray(np.full(2, 0.5)) + columns * right).astype(np.float32)
        return first_row[None].repeat(len(rows), 0) + (rows * down).astype(np.float32)[:, None].repeat(len(columns), 1)

    def points(self, depths: np.ndarray) -> np.ndarray:
        """[height, width] -> [height, width, 3] in the world."""
        return self.rays() * depths[..., None] + self.eye.astype(np.float32)

    def points_at(self, pixels: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """[n, 2] and [n] -> [n, 3] in the world."""
        local = np.c_[(pixels - np.divide(self.size, 2)) / self.focal_px, np.ones(len(pixels))] * depths[:, None]
        return local @ self.T_world_camera[:3, :3].T + self.eye

    def mesh_depths(self, vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
        """[height, width] Infinite beside the mesh."""
        nearest, _, depths = rasterise(self.project(vertices), faces, *self.size)
        return np.where(nearest >= 0, depths, np.float32(np.inf))

    def map_of(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where [height, width, 3] points lie in this picture, as `cv2.remap` takes it, and their depths."""
        to_picture = np.diag([self.focal_px, self.focal_px, 1.0])
        to_picture[:2, 2] = np.divide(self.size, 2) - 0.5
        x, y, depths = cv2.split(cv2.transform(points, to_picture @ np.linalg.inv(self.T_world_camera)[:3]))
        ahead = depths > NEAREST_DEPTH
        depths = np.maximum(depths, np.float32(NEAREST_DEPTH))
        return cv2.merge([np.where(ahead, each / depths, -1e4).clip(-1e4, 1e4) for each in (x, y)]), depths
