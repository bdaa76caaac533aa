"""Video files, decoded by FFmpeg through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Interpolation, VideoReformatter
from av.video.stream import VideoStream

from ..errors import HoofprintError

INDEXED_FORMATS = {"mov", "matroska"}
"""Containers in which a seek is exact. Others are decoded from their start."""
MISSING_END_S = 0.25
"""How much earlier than its header says a whole file may end."""
SCALER = Interpolation.AREA | Interpolation.FULL_CHR_H_INT


class Movie:
    """A video's first picture and the timestamps of its packets: opening one decodes nothing else."""

    kind = "video"

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as (container, stream):
            first = next(container.decode(stream), None)
            if first is None:
                raise self._unreadable("it holds no pictures")
            self._quarter_turns = round(first.rotation / 90) % 4
            self.size = self._turned((round(first.width * (stream.sample_aspect_ratio or 1)), first.height))
            self._seekable = not INDEXED_FORMATS.isdisjoint(container.format.name.split(","))
            nominal_fps, tick_s = float(stream.guessed_rate or 25), float(stream.time_base or 0)
        with self._opened() as (container, stream):
            stamps, self.truncated = _scan(container, stream)
        if None in stamps:  # a bare stream has a rate but no timestamps
            self._stamps, tick_s, self._seekable = np.arange(len(stamps)), 1 / nominal_fps, False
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
            if seeks := self._seekable and frames[0] > 0:
                container.seek(int(self._stamps[frames[0]]), stream=stream)
            number = -1
            for frame in container.decode(stream):
                number = int(np.searchsorted(self._stamps, frame.pts or 0)) if seeks else number + 1
                if number in wanted:
                    wanted.remove(number)
                    rgb = scaler.reformat(frame, *self._turned(size), format="rgb24", interpolation=SCALER)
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
                if not isinstance(stream, VideoStream):
                    raise self._unreadable("it holds no pictures")
                yield container, stream
        except av.FFmpegError as error:
            cause = error.strerror if isinstance(error, OSError) else "it is damaged, cut short or of an unknown format"
            raise self._unreadable(str(cause)) from error


def _scan(container: InputContainer, stream: VideoStream) -> tuple[list[int | None], bool]:
    """The timestamp of each shown frame, and whether the file ends before it should."""
    stamps, end_s, torn = [], 0.0, False
    for packet in container.demux():
        if not packet.size:
            continue
        torn = packet.is_corrupt
        end_s = max(end_s, float(((packet.pts or packet.dts or 0) + (packet.duration or 0)) * packet.time_base))
        if packet.stream is stream and not packet.is_discard:
            stamps.append(packet.pts)
    promised_s = (container.duration or 0) / av.time_base
    truncated = torn or (None not in stamps and end_s < promised_s - MISSING_END_S)
    return (stamps[:-1] if truncated else stamps), truncated
