"""From a file of footage to a result, stage by stage."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from .errors import HoofprintError
from .progress import Progress, silent
from .result import Result
from .settings import Settings, format_frames
from .video import Video, open_video

STAGES = {
    "Reading the footage": 0.04,
    "Finding the horse": 0.74,
    "Following the camera": 0.01,
    "Fitting the horse": 0.18,
    "Painting the coat": 0.03,
}
"""Each stage's label, in order, and its rough share of the time."""


def reconstruct(
    path: Path, settings: Settings = Settings(), progress: Progress = silent
) -> tuple[Result, dict[str, float]]:
    """Reconstruct one horse from a video, a photo or a folder of pictures. Also returns the seconds per stage."""
    seconds: dict[str, float] = {}
    with timed("Reading the footage", seconds, progress):
        video = open_video(path, settings.frames)
        _check_against_footage(settings, video)
        # These take seconds to import, which a bad file should not wait for.
        from .avatar import make_avatar
        from .camera.solve import solve_camera
        from .motion.solve import solve_motion
        from .perception.tracking import gather_evidence

        _check_device(settings.device, path)
    with timed("Finding the horse", seconds, progress):
        evidence = gather_evidence(video, settings, progress)
    with timed("Following the camera", seconds, progress):
        camera_path = solve_camera(video, evidence, settings.focal_mm, progress)
    with timed("Fitting the horse", seconds, progress):
        horse, motion, camera = solve_motion(video.footage, evidence, camera_path, settings, progress)
    result = Result(video.footage, evidence, horse, motion, camera, avatar=None)
    if settings.avatar:
        with timed("Painting the coat", seconds, progress):
            result = replace(result, avatar=make_avatar(video, result, settings.appearance_frames, progress))
    return result, seconds


@contextmanager
def timed(stage: str, seconds: dict[str, float], progress: Progress) -> Iterator[None]:
    """Announce a stage's start and end, and note in `seconds` how long it took."""
    start = time.perf_counter()
    progress(stage, 0, 1)
    yield
    progress(stage, 1, 1)
    seconds[stage] = time.perf_counter() - start


def _check_against_footage(settings: Settings, video: Video) -> None:
    footage = video.footage
    opened = f"{footage.first_frame}:{footage.first_frame + len(footage.times_s)}"
    if settings.horse:
        x, y, frame = settings.horse
        if x > footage.width or y > footage.height:
            raise HoofprintError(
                f"{footage.path} is {footage.width}x{footage.height}, so the point {x:g},{y:g} lies outside it. "
                "Give a point on the horse, in pixels from the top left."
            )
        if not 0 <= frame - footage.first_frame < len(footage.times_s):
            raise HoofprintError(
                f"{footage.path}: the point on the horse is in frame {frame}. Give one in frames {opened}."
            )
    if settings.avatar and settings.appearance_frames and not video.rows_of(settings.appearance_frames):
        raise HoofprintError(
            f"{footage.path} has no frames in the appearance frames {format_frames(settings.appearance_frames)}. "
            f"Choose a range within {opened}."
        )


def _check_device(device: str | None, path: Path) -> None:
    import torch

    if device and device != "cpu" and (torch.device(device).index or 0) >= torch.cuda.device_count():
        raise HoofprintError(f"{path} cannot be reconstructed on {device}: torch finds no such GPU. Use the cpu.")
