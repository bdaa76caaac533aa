"""The footage, behind the camera's view."""

import re
from collections import defaultdict
from pathlib import Path

import bpy
import numpy as np

from ..core.errors import HoofprintError
from ..core.result import Footage
from .keys import CONSTANT, Keys
from .solves import Solve

SOURCES = {"video": "MOVIE", "photo": "FILE", "sequence": "SEQUENCE"}
EXIF_TURNS = {3: 2, 4: 2, 5: 3, 6: 1, 7: 1, 8: 3}
"""Clockwise quarter turns that set a photo upright, after those in `EXIF_MIRRORED` are mirrored."""
EXIF_MIRRORED = (2, 4, 5, 7)
STAMP_ROUNDING_S = 0.0006
"""Matroska rounds its timestamps to milliseconds."""
FIND_IT = "Put it back, name it with --footage, or use File > External Data > Find Missing Files."


def show_footage(optics: bpy.types.Camera, footage: Footage, frames: np.ndarray, keys: Keys) -> None:
    """Show each picture at the scene frame of its pose. Footage that has moved is left for Find Missing Files."""
    path, rows = Path(footage.path), slice(footage.first_frame, footage.first_frame + len(frames))
    numbers = np.arange(rows.start, rows.stop) + 1
    if footage.kind == "video" and path.is_file():
        numbers = _by_the_clock(path, footage.times_s, numbers)
    elif footage.kind == "sequence":
        files = _numbered_files(path)
        if len(files) < rows.stop:  # Blender cannot play pictures that share no numbered name
            return
        numbers = np.array(sorted(files)[rows])
        path = files[numbers[0]]
    image = bpy.data.images.new(path.name, footage.width, footage.height)
    image.source, image.filepath = SOURCES[footage.kind], str(path)
    background = optics.background_images.new()
    background.image, background.alpha, background.frame_method = image, 1.0, "FIT"
    turns = EXIF_TURNS.get(footage.exif_orientation, 0)
    background.rotation, background.use_flip_x = turns * np.pi / 2, footage.exif_orientation in EXIF_MIRRORED
    if turns % 2:  # Blender fits the picture to the view before it turns it
        background.scale = max(footage.width, footage.height) / min(footage.width, footage.height)
    optics.show_background_images = True
    if footage.kind != "photo":
        _play(background.image_user, numbers, frames, keys)


def nearest_rows(shown_at: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The row that each of these scene frames shows, where the rows lie at `frames`."""
    return np.interp(shown_at, frames, np.arange(len(frames))).round().astype(int)


def footage_path(solve: Solve, moved: Path | None = None) -> Path:
    """Where it is now: at `moved`, where its camera shows it from, or where it was reconstructed from."""
    if moved:
        return moved.absolute()
    footage, camera = solve.raw().footage, solve.holder.get("camera")
    shown = [path_of(each.image) for each in camera.data.background_images if each.image][:1] if camera else []
    if shown and shown[0].is_file():
        return shown[0].parent if footage.kind == "sequence" else shown[0]
    if not Path(footage.path).exists():
        raise HoofprintError(f"The footage {footage.path} has moved. {FIND_IT}")
    return Path(footage.path)


def path_of(image: bpy.types.Image) -> Path:
    return Path(bpy.path.abspath(image.filepath)).resolve()


def _by_the_clock(video: Path, times_s: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Blender numbers a video's pictures by their times, so its numbers run ahead after a dropped frame."""
    try:
        clip = bpy.data.movieclips.load(str(video))
    except RuntimeError:
        return counted
    fps = clip.fps
    bpy.data.movieclips.remove(clip)
    return np.ceil((times_s - STAMP_ROUNDING_S) * fps).astype(int) + 1


def _play(player: bpy.types.ImageUser, numbers: np.ndarray, frames: np.ndarray, keys: Keys) -> None:
    """Blender shows picture `frame - frame_start + 1 + frame_offset`; where the rates differ, the offset is keyed."""
    shown_at = np.arange(round(frames[0]), round(frames[-1]) + 1)
    offsets = numbers[nearest_rows(shown_at, frames)] - 1 - np.arange(len(shown_at))
    player.frame_start, player.frame_duration, player.frame_offset = shown_at[0], len(shown_at), offsets[0]
    if np.ptp(offsets):
        keys.add(player, "frame_offset", shown_at, offsets, CONSTANT)


def _numbered_files(folder: Path) -> dict[int, Path]:
    """The largest set of files whose names differ only in their last number."""
    sequences: dict[tuple[str, ...], dict[int, Path]] = defaultdict(dict)
    for path in folder.glob("[!.]*"):
        if path.suffix.lower() in bpy.path.extensions_image and (name := re.fullmatch(r"(.*?)(\d+)(\D*)", path.stem)):
            sequences[name[1], name[3], path.suffix][int(name[2])] = path
    return max(sequences.values(), key=len, default={})
