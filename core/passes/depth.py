"""The depth pass."""

import numpy as np

from ..raster import NEAREST_DEPTH
from ..result import Surroundings
from .drawing import camera_of, drawn, mesh_depths, splats_of
from .frames import Frame

NOTHING = 1e10
"""The depth where nothing shows, as in Blender's own pass."""
LEAST_ALPHA = 0.5


def depth_of(surroundings: Surroundings, frame: Frame, hide_below: float = 0.0, metres: float = 1.0) -> np.ndarray:
    """[height, width] Along the camera's axis. `metres` is the length of the surroundings' unit in the scene."""
    camera, splats = camera_of(frame), splats_of(surroundings, frame, hide_below)
    # Inverse depths are blended, or a faint trace of the sky would carry a fence far away.
    nearness, alpha = drawn(splats, camera, 1 / camera.project(splats.means)[:, 2:].clip(NEAREST_DEPTH))
    depths = np.where(alpha >= LEAST_ALPHA, 1 / nearness[..., 0].clip(1 / NOTHING), np.inf)
    depths = np.minimum(depths, mesh_depths(frame.vertices, frame.faces, camera))
    return np.minimum(metres * depths, NOTHING).astype(np.float32)
