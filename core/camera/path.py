"""What is known of the camera before the horse is fitted."""

from dataclasses import dataclass, field

import numpy as np

SENSOR_MM = 36.0
"""A full-frame sensor, along the picture's longer side."""


@dataclass(frozen=True)
class CameraPath:
    """From the background, it lies in the first camera's axes at an unknown scale. The fit finds up and the scale."""

    focal_px: np.ndarray
    """[frames]"""
    focal_known: bool
    """If not, the fit may scale all focal lengths together."""
    rotations: np.ndarray
    """[frames, 3, 3] The camera's axes as columns: x right, y down, z forward."""
    positions: np.ndarray
    """[frames, 3] All zero for a camera that stays in one place."""
    tracked: bool = False
    """Whether this is the user's own track. It then lies in their world: metres, Z up, the floor at z = 0."""
    sure: np.ndarray = field(default_factory=lambda: np.ones(0, bool))
    """[frames] False where the step into that frame was not measured, only bridged. All True unless given."""
    ground: np.ndarray | None = None
    """[4] The unit up normal n and the d of n . x + d = 0, where parallax shows the ground around the hooves."""
    hoof_nearness: np.ndarray | None = None
    """[frames] Failing that, the inverse depth of the background that is level with the hooves in the picture."""

    def __post_init__(self) -> None:
        if not len(self.sure):
            object.__setattr__(self, "sure", np.ones(len(self.focal_px), bool))

    @classmethod
    def still(cls, frames: int, focal_px: float, focal_known: bool) -> "CameraPath":
        return cls(np.full(frames, focal_px), focal_known, np.tile(np.eye(3), (frames, 1, 1)), np.zeros((frames, 3)))
