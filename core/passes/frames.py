"""A frame of the user's scene, on its way to the worker. Standard library and numpy only: Blender imports it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Frame:
    """Its world is that of the static Gaussians, wherever the user has put them."""

    row: int
    """The nearest of the result's."""
    T_world_camera: np.ndarray
    focal_px: float
    size: np.ndarray
    """The picture's width and height."""
    moving_parts: np.ndarray
    """[parts] The fields of `Surroundings` that show, besides the static one."""
    moving_rows: np.ndarray
    """[parts] The row that each plays, which may be a fraction."""
    Ts_world_moving: np.ndarray
    """[parts, 4, 4]"""
    vertices: np.ndarray
    """[vertices, 3] Of the posed horses that show."""
    faces: np.ndarray
    """[faces, 3]"""


def save_frame(frame: Frame, path: Path) -> None:
    np.savez(path, **vars(frame))


def load_frame(path: Path) -> Frame:
    with np.load(path) as arrays:
        return Frame(**{name: array[()] for name, array in arrays.items()})
