"""A camera that the user has tracked. Standard library and numpy only: Blender imports it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeGuard

import numpy as np

from ..errors import HoofprintError
from ..result import Footage
from ..result_file import RESULT_SUFFIX, load_result
from ..settings import Settings
from .path import SENSOR_MM, CameraPath

TRACK_SUFFIX = ".camera.npz"
SCENE_SUFFIXES = (".blend", ".fbx", ".abc", ".usd", ".usda", ".usdc", ".usdz", ".glb", ".gltf")
"""Files that only Blender reads. `scene.tracked_camera` turns them into a `CameraTrack`."""
BLENDER_AXES = np.diag([1.0, -1.0, -1.0])
"""In Blender and in Nuke, a camera's y is up and it looks along -z."""
R_ZUP_YUP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])


@dataclass(frozen=True)
class CameraTrack:
    """One row for each video frame from `first_frame` on, in the user's world: metres, Z up."""

    source: str
    """What to call it in a message."""
    first_frame: int
    focal_px: np.ndarray
    """[frames]"""
    T_world_camera: np.ndarray
    """[frames, 4, 4] The camera's axes are x right, y down, z forward."""
    notice: str = ""
    """What had to be guessed."""

    def __post_init__(self) -> None:
        rotations, heights = self.T_world_camera[:, :3, :3], self.T_world_camera[:, 2, 3]
        if not (
            np.isfinite(self.T_world_camera).all() and np.isfinite(self.focal_px).all() and self.focal_px.min() > 0
        ):
            raise HoofprintError(f"{self.source} has a pose or a lens that is not a number. Export it again.")
        if np.abs(rotations @ rotations.swapaxes(1, 2) - np.eye(3)).max() > 0.01 or np.linalg.det(rotations).min() < 0:
            raise HoofprintError(f"{self.source} is mirrored or sheared. Give it and its parents an even scale.")
        if np.median(heights) <= 0:
            raise HoofprintError(f"{self.source} is not above the floor. Orient the track so that the floor is z = 0.")

    def path_for(self, footage: Footage) -> CameraPath:
        self.check_covers(footage)
        rows = np.arange(len(footage.times_s)) + footage.first_frame - self.first_frame
        poses = self.T_world_camera[rows]
        return CameraPath(self.focal_px[rows], True, poses[:, :3, :3], poses[:, :3, 3], tracked=True)

    def covers(self, footage: Footage) -> bool:
        return 0 <= footage.first_frame - self.first_frame <= len(self.focal_px) - len(footage.times_s)

    def check_covers(self, footage: Footage) -> None:
        if not self.covers(footage):
            raise HoofprintError(
                f"{self.source} is tracked for frames {self.first_frame}:{self.first_frame + len(self.focal_px)} of "
                f"{footage.path}, not for all of {footage.frame_range}. Reconstruct only tracked frames with --frames, "
                "or give the camera's number for the footage's first frame with --camera-start."
            )


def needs_blender(camera: str | None) -> TypeGuard[str]:
    return bool(camera and camera.lower().endswith(SCENE_SUFFIXES))


@contextmanager
def handed_over(track: CameraTrack, settings: Settings) -> Iterator[Settings]:
    """Settings whose camera is this track, in a temporary file that needs no Blender."""
    with TemporaryDirectory(prefix="hoofprint-") as folder:
        path = Path(folder) / f"tracked{TRACK_SUFFIX}"
        np.savez(path, **vars(track))
        yield replace(settings, camera=str(path))


def load_track(path: Path, footage: Footage, start: int | None, focal_mm: float | None) -> CameraTrack:
    """`footage` is all of the footage. The camera's frame `start` is its first, and `focal_mm` is for a bare .chan."""
    name = path.name.lower()
    if name.endswith(RESULT_SUFFIX):
        return _of_result(path, footage)
    if name.endswith(".chan"):
        return _of_chan(path, footage, start, focal_mm)
    if name.endswith(TRACK_SUFFIX):
        with np.load(path, allow_pickle=False) as arrays:
            return CameraTrack(**{key: array if array.ndim else array.item() for key, array in arrays.items()})
    if needs_blender(name):
        raise HoofprintError(f"{path} needs Blender to be read. Use job.run_job or operators.api.reconstruct.")
    raise HoofprintError(
        f"{path} is no camera file that Hoofprint reads. Give {', '.join(SCENE_SUFFIXES)}, .chan or {RESULT_SUFFIX}."
    )


def find_start(source: str, numbers: range, footage: Footage, start: int | None) -> tuple[int, str]:
    """Which of a track's frame numbers is the first frame of the footage, and a notice if that is in doubt.

    Footage counts from 1, unless the track does not fit that count, as a plate's from 0 or from 1001 does not.
    """
    if start is not None:
        return start, ""
    count = len(footage.times_s)
    start = 1 if numbers[0] >= 1 and numbers[-1] <= count else numbers[0]
    notice = (
        f"{source} has {len(numbers)} frames and the footage {count}. Its frame {start} was taken as the footage's "
        "first. If another is, give that with --camera-start."
    )
    return start, notice if len(numbers) > count > 1 else ""


def poses_of(matrices: np.ndarray, metres_per_unit: float = 1.0) -> np.ndarray:
    """[frames, 4, 4] Object matrices of a camera that looks along -z, at any scale, as `T_world_camera`."""
    poses, axes = np.array(matrices, float), matrices[:, :3, :3]
    poses[:, :3, :3] = axes / np.linalg.norm(axes, axis=1, keepdims=True).clip(1e-12) @ BLENDER_AXES
    poses[:, :3, 3] *= metres_per_unit
    return poses


def _of_result(path: Path, footage: Footage) -> CameraTrack:
    result = load_result(path)
    earlier, scale = result.footage, footage.height / result.footage.height
    if abs(earlier.width * scale / footage.width - 1) > 0.01:
        raise HoofprintError(
            f"{path} is of footage of {earlier.width}x{earlier.height}, and {footage.path} is "
            f"{footage.width}x{footage.height}. Give a result of the same footage."
        )
    return CameraTrack(str(path), earlier.first_frame, result.camera.focal_px * scale, result.camera.T_world_camera)


def _of_chan(path: Path, footage: Footage, start: int | None, focal_mm: float | None) -> CameraTrack:
    """Nuke's rows: frame, position, degrees about x, y and z, and the vertical field of view. Y is up."""
    try:
        with warnings.catch_warnings(action="error"), path.open() as file:  # numpy only warns of an empty file
            rows = np.loadtxt(file, ndmin=2)
        if rows.shape[1] not in (7, 8) or not np.isfinite(rows).all() or (np.diff(rows[:, 0]) != 1).any():
            raise ValueError
    except OSError as error:
        raise HoofprintError(f"{path} cannot be opened: {error.strerror}. Check the path.") from error
    except (ValueError, UserWarning) as error:
        raise HoofprintError(f"{path} lacks a row of 7 or 8 numbers for each frame. Export it again.") from error
    if rows.shape[1] == 8:
        focal_px = footage.height / 2 / np.tan(np.radians(rows[:, 7]) / 2).clip(1e-9)
    elif focal_mm:
        focal_px = np.full(len(rows), focal_mm / SENSOR_MM * max(footage.width, footage.height))
    else:
        raise HoofprintError(f"{path} holds no lens. Give it with --focal-mm.")
    about_x, about_y, about_z = (_turns(axis, np.radians(rows[:, 4 + axis])) for axis in range(3))
    matrices = np.tile(np.eye(4), (len(rows), 1, 1))
    matrices[:, :3] = R_ZUP_YUP @ np.concatenate([about_y @ about_x @ about_z, rows[:, 1:4, None]], axis=2)
    numbers = range(int(rows[0, 0]), int(rows[0, 0]) + len(rows))
    start, notice = find_start(str(path), numbers, footage, start)
    return CameraTrack(str(path), numbers[0] - start, focal_px, poses_of(matrices), notice)


def _turns(axis: int, angles: np.ndarray) -> np.ndarray:
    cross = np.cross(np.eye(3), np.eye(3)[axis])
    return np.eye(3) + np.sin(angles)[:, None, None] * cross + (1 - np.cos(angles))[:, None, None] * (cross @ cross)
