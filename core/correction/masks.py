"""The user's own roto masks, in the place of perception's."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import HoofprintError
from ..perception.crops import box_of, onto_window, warp, window_around
from ..result import Evidence, Footage
from ..video import open_video
from ..video.stills import PHOTO_SUFFIXES, pictures_in, read_picture

LEAST_SHARE = 0.02
"""Of a crop. A matte of this horse covers more."""
INVERTED_EDGE = 0.8
"""No horse covers so much of the picture's edge."""


def with_masks(evidence: Evidence, footage: Footage, path: Path, start: int | None) -> tuple[Evidence, np.ndarray]:
    """Also returns which rows have the user's masks. `start` is their number for the footage's first frame."""
    masks, crops, given = evidence.masks.copy(), evidence.crops.copy(), np.zeros(len(evidence.masks), bool)
    for row, matte in read_masks(path, footage, start):
        scale = footage.width / matte.shape[1], footage.height / matte.shape[0]
        if not evidence.presence[row] and (matte > 127).any():
            crops[row] = window_around(box_of(matte > 127) * scale)
        masks[row] = warp(matte, onto_window(crops[row], masks.shape[1]) * (*scale, 1), masks.shape[1], (0,))
        given[row] = True
    if not masks[given].mean((1, 2)).max() > 255 * LEAST_SHARE:
        raise HoofprintError(f"{path} covers no part of this horse. Give masks that are white or opaque on it.")
    hidden = None if evidence.hidden is None else np.minimum(evidence.hidden, 255 - masks * given[:, None, None])
    return replace(evidence, masks=masks, hidden=hidden, crops=crops), given


def read_masks(path: Path, footage: Footage, start: int | None) -> Iterator[tuple[int, np.ndarray]]:
    """Rows with their [height, width] uint8 mattes, from a folder of numbered pictures, one picture or a video."""
    frames = range(footage.first_frame, footage.first_frame + len(footage.times_s))
    if path.is_dir() or (path.is_file() and path.suffix.lower() in PHOTO_SUFFIXES):
        files = _by_frame(pictures_in(path) if path.is_dir() else _sequence_of(path, footage), footage, start)
        chosen = [frame for frame in frames if frame in files]
        mattes = (_matte_of(read_picture(files[frame])) for frame in chosen)
    else:
        video, shift = open_video(path), 0 if start is None else start
        chosen = [frame for frame in frames if 0 <= frame + shift < len(video.footage.times_s)]
        mattes = (picture.max(2) for picture in video.pictures(frame + shift for frame in chosen))
    if not chosen:
        raise HoofprintError(
            f"{path} has no mask for frames {footage.frame_range}. "
            "Give their number for the footage's first frame with --masks-start."
        )
    for frame, matte in zip(chosen, mattes, strict=True):
        shape = matte.shape[1] / matte.shape[0] / (footage.width / footage.height)
        if min(abs(shape - 1), abs(shape * footage.pixel_aspect - 1)) > 0.02:
            raise HoofprintError(
                f"{path} has a mask of {matte.shape[1]}x{matte.shape[0]}, and the footage is "
                f"{footage.width}x{footage.height}. Give masks of the whole upright picture, at any scale."
            )
        if np.r_[matte[0], matte[-1], matte[:, 0], matte[:, -1]].mean() > 255 * INVERTED_EDGE:
            raise HoofprintError(f"{path} is white around the horse. Invert the masks, so that the horse is white.")
        yield frame - footage.first_frame, matte


def _sequence_of(path: Path, footage: Footage) -> list[Path]:
    """The pictures that differ from this one only in their numbers."""
    alike = (each for each in pictures_in(path.parent) if re.split(r"\d+", each.name) == re.split(r"\d+", path.name))
    return [path] if footage.kind == "photo" else list(alike)


def _by_frame(paths: list[Path], footage: Footage, start: int | None) -> dict[int, Path]:
    if footage.kind == "photo" and len(paths) == 1:
        return {0: paths[0]}
    files: dict[int, Path] = {}
    for path in paths:
        if not (numbers := re.findall(r"\d+", path.stem)):
            raise HoofprintError(f"{path} has no frame number in its name. Number it, or move it away.")
        if (other := files.setdefault(int(numbers[-1]), path)) != path:
            raise HoofprintError(
                f"{path} and {other.name} are of one frame. Keep each horse's masks in its own folder."
            )
    if start is None:
        start, needed = min(files), footage.first_frame + len(footage.times_s)
        if start and not (len(files) >= needed and max(files) - start == len(files) - 1):
            raise HoofprintError(
                f"{paths[0].parent} has masks of only some frames, so it is unclear where their numbers start. "
                "Give their number for the footage's first frame, such as 0, 1 or 1001, with --masks-start."
            )
    return {number - start: path for number, path in files.items()}


def _matte_of(image: Image.Image) -> np.ndarray:
    """Its alpha, or else its brightest channel. Labels such as 0 and 1 are stretched to white."""
    if image.has_transparency_data and (alpha := np.asarray(image.convert("RGBA"))[..., 3]).min() < 255:
        return alpha
    values = np.asarray(image if image.mode in ("L", "I", "F", "I;16") else image.convert("RGB"), np.float32)
    values = values.max(2) if values.ndim == 3 else values
    return (values * (255 / max(values.max(), 1e-6))).round().astype(np.uint8)
