"""Video files, decoded by FFmpeg through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.error import FFmpegError
from av.video.reformatter import ColorPrimaries, ColorTrc, Interpolation, VideoReformatter
from av.video.stream import VideoStream

from ..errors import HoofprintError

INDEXED_FORMATS = {"mov", "matroska"}
"""Containers in which a seek is exact. Others are decoded from their start."""
MISSING_END_S = 0.25
"""How much earlier than its header says a whole file may end."""
HDR_TRANSFERS = (ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084)
SDR_SCALING: dict[str, Any] = {"interpolation": Interpolation.AREA | Interpolation.FULL_CHR_H_INT}
HDR_SCALING: dict[str, Any] = {
    "interpolation": Interpolation.AREA,  # with FULL_CHR_H_INT, tone mapping shifts the hues
    "dst_color_trc": ColorTrc.BT709,
    "dst_color_primaries": ColorPrimaries.BT709,
}


class Movie:
    """A video's first picture and the timestamps of its packets: opening one decodes nothing else."""

    kind = "video"
    exif_orientation = 1

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as (container, stream):
            first = next(container.decode(stream), None)
            if first is None:
                raise self._unreadable("it holds no pictures")
            self._scaling = HDR_SCALING if first.color_trc in HDR_TRANSFERS else SDR_SCALING
            self._quarter_turns = round(first.rotation / 90) % 4
            width, height = self._turned((first.width, first.height))
            stretch = float(stream.sample_aspect_ratio or 1) ** (-1 if self._quarter_turns % 2 else 1)
            self.size = round(width * stretch), height
            self.pixel_aspect = self.size[0] / width
            seekable = not INDEXED_FORMATS.isdisjoint(container.format.name.split(","))
            nominal_fps, tick_s = float(stream.guessed_rate or 25), float(stream.time_base or 0)
        with self._opened() as (container, stream):
            stamps, keyframes, self.truncated = _scan(container, stream)
        self._keyframes = keyframes if seekable else []
        if None in stamps:  # a bare stream has a rate but no timestamps
            self._stamps, tick_s, self._keyframes = np.arange(len(stamps)), 1 / nominal_fps, []
        else:  # a clip that was cut between keyframes starts with packets that give no picture
            self._stamps = np.sort([stamp for stamp in stamps if stamp is not None and stamp >= (first.pts or 0)])
        if not len(self._stamps):
            raise self._unreadable("it holds no whole picture")
        self.times_s = (self._stamps - self._stamps[0]) * tick_s
        mean_fps = (len(self.times_s) - 1) / self.times_s[-1] if self.times_s[-1] > 0 else nominal_fps
        self.fps = nominal_fps if abs(mean_fps / nominal_fps - 1) < 0.01 else float(mean_fps)

    def read(self, frames: list[int], size: tuple[int, int]) -> Iterator[np.ndarray]:
        wanted, scaler = set(frames), VideoReformatter()
        with self._opened() as (container, stream):
            stream.thread_type = "AUTO"
            # To the keyframe's own time: asked for any other, FFmpeg may land after the frame.
            starts = [stamp for stamp in self._keyframes if self._stamps[0] < stamp <= self._stamps[frames[0]]]
            if starts:
                container.seek(starts[-1], stream=stream)
            number = -1
            for frame in container.decode(stream):
                number = int(np.searchsorted(self._stamps, frame.pts or 0)) if starts else number + 1
                if number in wanted:
                    wanted.remove(number)
                    rgb = scaler.reformat(frame, *self._turned(size), format="rgb24", **self._scaling)
                    yield np.ascontiguousarray(np.rot90(rgb.to_ndarray(), self._quarter_turns))
                if not wanted:
                    return
        raise self._unreadable(f"frame {min(wanted)} is damaged")

    def _turned(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self._quarter_turns % 2 else size

    def _unreadable(self, cause: str) -> HoofprintError:
        return HoofprintError(f"{self.path} cannot be read as a video: {cause}. Copy it again, or export it as MP4.")

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        try:
            with av.open(str(self.path), metadata_errors="ignore") as container:
                stream = container.streams.best("video")
                if not isinstance(stream, VideoStream) or container.format.name == "tty":  # FFmpeg plays text files
                    raise self._unreadable("it holds no pictures")
                yield container, stream
        except FFmpegError as error:
            cause = error.strerror if isinstance(error, OSError) else "it is damaged, cut short or of an unknown format"
            raise self._unreadable(str(cause)) from error


def _scan(container: InputContainer, stream: VideoStream) -> tuple[list[int | None], list[int], bool]:
    """The timestamp of each shown frame and of each keyframe, and whether the file ends before it should."""
    stamps, keyframes, end_s, torn = [], [], 0.0, False
    for packet in container.demux():
        if not packet.size:
            continue
        torn = packet.is_corrupt
        end_s = max(end_s, float(((packet.pts or packet.dts or 0) + (packet.duration or 0)) * packet.time_base))
        if packet.stream is stream and not packet.is_discard:
            stamps.append(packet.pts)
            if packet.is_keyframe:
                keyframes.append(packet.pts)
    promised_s = (container.duration or 0) / av.time_base
    truncated = torn or (None not in stamps and end_s < promised_s - MISSING_END_S)
    return (stamps[:-1] if truncated else stamps), keyframes, truncated
