"""The right panel: the horse on the floor, from a raised camera that follows it at another angle."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from ..raster import project
from ..result import Result
from .floor import Floor
from .footage_view import UNSEEN_OPACITY
from .looks import clay_look, coat_look
from .shading import draw_mesh

TURN, TILT = np.radians(48), np.radians(19)
"""Round from the filming camera, and down from the horizontal."""
FOLLOW_S = 0.12
DISTANCE, FIELD = 3.6, 1.55
"""In heights of the resting horse, so that a foal and a shire fill the panel alike."""


class WorldView:
    def __init__(self, result: Result, size: tuple[int, int]) -> None:
        horse, motion = result.horse, result.motion
        self.result, self.size = result, size
        self.look = coat_look(horse, result.avatar) if result.avatar else clay_look(horse)
        lowest, highest = horse.vertices.min(axis=0), horse.vertices.max(axis=0)
        self.distance, self.focal_px = DISTANCE * highest[2], min(size) * DISTANCE / FIELD
        self.floor = Floor(horse, size)

        pelvis = Rotation.from_quat(motion.quats_parent_joint[:, 0], scalar_first=True)
        centres = motion.pelvis_positions + pelvis.apply((lowest + highest) * [0.5, 0.5, 0.47] - horse.joints[0])
        self.targets = _smoothed(centres, FOLLOW_S * result.footage.fps)
        self.R_world_camera = _aim(result.camera.T_world_camera[:, :3, 3] - centres, pelvis.apply([1, 0, 0]))

    def draw(self, row: int, vertices: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """Call it for each row in turn: the floor keeps the hoofprints."""
        T_world_camera = np.eye(4, dtype=np.float32)
        T_world_camera[:3, :3] = self.R_world_camera
        T_world_camera[:3, 3] = self.targets[row] - self.distance * self.R_world_camera[:, 2]
        seen = bool(self.result.motion.confidence[row] > 0)
        if seen:
            self.floor.take_prints(vertices)
        panel = self.floor.draw(vertices, lambda points: project(points, T_world_camera, self.focal_px, self.size))
        draw_mesh(panel, self.look, vertices, normals, T_world_camera, self.focal_px, 1.0 if seen else UNSEEN_OPACITY)
        return panel


def _smoothed(path: np.ndarray, sigma: float) -> np.ndarray:
    """Continued straight past both ends, so that the camera does not lag behind a horse that starts at speed."""
    margin = int(4 * sigma) + 1
    padded = np.pad(path, ((margin, margin), (0, 0)), mode="reflect", reflect_type="odd")
    return gaussian_filter1d(padded, sigma, axis=0)[margin:-margin]


def _aim(to_filmer: np.ndarray, forwards: np.ndarray) -> np.ndarray:
    """One orientation for the whole clip, so that all that moves in the panel is the horse's own motion."""
    filmer, heading = (np.exp(1j * np.arctan2(axis[:, 1], axis[:, 0])) for axis in (to_filmer, forwards))
    choices = np.angle(filmer.sum()) + np.array([TURN, -TURN])
    bearings = np.exp(1j * choices)[:, None] / heading
    azimuth = choices[np.argmax((np.abs(bearings.imag) + 0.2 * bearings.real).sum(axis=1))]  # flank, then face
    forward = -np.array([np.cos(azimuth) * np.cos(TILT), np.sin(azimuth) * np.cos(TILT), np.sin(TILT)])
    right = np.array([-np.sin(azimuth), np.cos(azimuth), 0])
    return np.stack([right, np.cross(forward, right), forward], axis=1)
