"""One interface to every kind of footage."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..errors import HoofprintError
from ..result import Footage
from ..settings import format_frames
from .movie import Movie
from .stills import PHOTO_SUFFIXES, Stills


@dataclass(frozen=True)
class Video:
    """A range of frames of some footage. It keeps no file open and no picture in memory."""

    footage: Footage
    source: Movie | Stills

    def rows_of(self, frames: slice | None) -> list[int]:
        """The rows that lie in a range of the whole footage's frames."""
        rows = (frame - self.footage.first_frame for frame in range(len(self.source.times_s))[frames or slice(None)])
        return [row for row in rows if 0 <= row < len(self.footage.times_s)]

    def part(self, rows: range) -> "Video":
        first_frame, times_s = self.footage.first_frame + rows.start, self.footage.times_s[rows.start : rows.stop]
        return Video(replace(self.footage, first_frame=first_frame, times_s=times_s), self.source)

    def whole(self) -> "Video":
        """All the frames of the same footage."""
        return Video(replace(self.footage, first_frame=0, times_s=self.source.times_s), self.source)

    def pictures(self, rows: Iterable[int] | None = None, longest_side: int | None = None) -> Iterator[np.ndarray]:
        """Stream upright [height, width, 3] uint8 RGB for ascending rows; row 0 is `footage.first_frame`.

        Pictures larger than `longest_side` are shrunk to it.
        """
        footage, count = self.footage, len(self.footage.times_s)
        frames = [footage.first_frame + int(row) for row in (range(count) if rows is None else rows)]
        if any(a >= b for a, b in pairwise([footage.first_frame - 1, *frames, footage.first_frame + count])):
            raise IndexError(f"rows must ascend within 0:{count}")
        scale = min(1.0, longest_side / max(footage.width, footage.height)) if longest_side else 1.0
        size = max(round(footage.width * scale), 1), max(round(footage.height * scale), 1)
        return self.source.read(frames, size) if frames else iter(())


def open_video(path: Path, frames: slice | None = None, capture_fps: float | None = None) -> Video:
    """Open a video, a photo or a folder of numbered pictures, or raise a `HoofprintError` that says why not."""
    try:
        source = _open_source(path.absolute())
    except FileNotFoundError as error:
        raise HoofprintError(f"{path} does not exist. Check the path.") from error
    except OSError as error:
        raise HoofprintError(f"{path} cannot be opened: {error.strerror}. Check the path and its rights.") from error
    count, frames = len(source.times_s), frames or slice(None)
    chosen = range(count)[frames.start : frames.stop]
    if source.truncated and (frames.stop is None or frames.stop > count):
        raise HoofprintError(
            f"{path} is cut short after {count} frames. Copy or export it again, or ask for frames 0:{count}."
        )
    if not chosen:
        raise HoofprintError(f"{path} has no frames in {format_frames(frames)}. Choose a range within 0:{count}.")
    times_s = source.times_s[chosen.start : chosen.stop]
    extras = source.pixel_aspect, source.exif_orientation, capture_fps
    footage = Footage(os.path.abspath(path), source.kind, *source.size, source.fps, chosen.start, times_s, *extras)
    return Video(footage, source)


def reopen_video(footage: Footage, path: Path) -> Video:
    """The frames of a result, from where its footage is now."""
    count = len(footage.times_s)
    video = open_video(path, slice(footage.first_frame, footage.first_frame + count), footage.capture_fps)
    if (video.footage.width, video.footage.height, len(video.footage.times_s)) != (
        footage.width,
        footage.height,
        count,
    ):
        raise HoofprintError(f"{path} has another size or length than the horse's footage. Give that with --footage.")
    return video


def check_appearance_frames(video: Video, frames: slice | None) -> None:
    if frames and not video.rows_of(frames):
        raise HoofprintError(
            f"{video.footage.path} has no frames in the appearance frames {format_frames(frames)}. "
            f"Choose a range within {video.footage.frame_range}."
        )


def _open_source(path: Path) -> Movie | Stills:
    if path.is_dir():
        return Stills.of_folder(path)
    if path.stat().st_size == 0:
        raise HoofprintError(f"{path} is empty. Copy or export it again.")
    return Stills("photo", [path]) if path.suffix.lower() in PHOTO_SUFFIXES else Movie(path)
