"""The depth pass."""

import numpy as np

from ..result import Surroundings
from ..surroundings.drawing import drawn_with_depths
from .drawing import camera_of, splats_of
from .frames import Frame

NOTHING = 1e10
"""The depth where nothing shows, as in Blender's own pass."""
LEAST_ALPHA = 0.5


def depth_of(surroundings: Surroundings, frame: Frame, hide_below: float = 0.0, metres: float = 1.0) -> np.ndarray:
    """[height, width] Along the camera's axis. `metres` is the length of the surroundings' unit in the scene."""
    camera, splats = camera_of(frame), splats_of(surroundings, frame, hide_below)
    _, alpha, depths = drawn_with_depths(splats, camera, splats.colours[:, :0])
    depths = np.minimum(np.where(alpha >= LEAST_ALPHA, depths, np.inf), camera.mesh_depths(frame.vertices, frame.faces))
    return np.minimum(metres * depths, NOTHING).astype(np.float32)
