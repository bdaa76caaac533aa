"""A camera that can be aimed, and moved between frames."""

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.camera.pinhole import Pinhole
from .surfaces import unit


class View(Pinhole):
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
