"""The surroundings' steps, in order."""

from dataclasses import replace

import numpy as np
import torch

from ..errors import HoofprintError
from ..perception.backbone import load_backbone
from ..perception.network import load_network
from ..progress import Progress, silent
from ..result import MovingSplats, Result, Splats, Surroundings
from ..settings import format_frames
from ..video import Video
from .keyframes import choose_rows, read_keyframes
from .moving import make_moving
from .parallax import partners_of
from .people import with_people
from .prior.flow import load_prior
from .static import make_static
from .work import STAGE, Counted, Work

__all__ = ["STAGE", "make_surroundings", "surroundings_of"]

STEPS_PER_KEYFRAME, FEWEST_STEPS, MOVING_STEPS = 7, 40, 60
SHORT_CLIP_STEPS = 300
NO_PARALLAX = (
    "The camera stays in one place, so the footage does not show depth. The surroundings' ground is the horse's floor, "
    "and the depth of all else is a guess, as its confidence says."
)


def make_surroundings(
    video: Video,
    result: Result,
    appearance_frames: slice | None = None,
    progress: Progress = silent,
    device: str = "cpu",
) -> Surroundings:
    """From the video that the result's horse and camera were fitted to. It needs no avatar."""
    if not (allowed := video.rows_of(appearance_frames)):
        raise HoofprintError(
            f"{video.footage.path} has no frames in the appearance frames "
            f"{format_frames(appearance_frames or slice(None))}. Choose a range within {video.footage.frame_range}."
        )
    rows = choose_rows(result.footage.times_s, allowed)
    keyframes = [
        each for each, _ in zip(read_keyframes(video, result, rows), Counted(rows, "keyframes", progress), strict=True)
    ]
    keyframes = [
        each
        for each, _ in zip(with_people(keyframes, load_network(device)), Counted(rows, "people", progress), strict=True)
    ]
    steps = max(STEPS_PER_KEYFRAME * len(rows), min(FEWEST_STEPS * len(rows), SHORT_CLIP_STEPS))
    networks = load_backbone().to(device), load_prior(device)
    return surroundings_of(Work(keyframes, result, *networks, steps, MOVING_STEPS, device, progress))


def surroundings_of(work: Work) -> Surroundings:
    static = make_static(work)
    rider, others = make_moving(work, static)

    def sure(splats: Splats) -> Splats:
        return replace(splats, confidence=work.prior.confidence(torch.from_numpy(splats.confidence)).numpy())

    def sure_moving(moving: MovingSplats | None) -> MovingSplats | None:
        return moving and replace(moving, first=sure(moving.first), last=sure(moving.last))

    def on_each_frame(values: np.ndarray) -> np.ndarray:
        rows = [keyframe.row for keyframe in work.keyframes]
        frames = np.arange(len(work.result.footage.times_s))
        return np.apply_along_axis(lambda each: np.interp(frames, rows, each), 0, values).astype(np.float32)

    travels = any(partners_of(work.keyframes, index) for index in range(len(work.keyframes)))
    exposures, shades = on_each_frame(static.exposures), on_each_frame(static.shades)
    moving, notices = (sure_moving(rider), sure_moving(others)), () if travels else (NO_PARALLAX,)
    return Surroundings(sure(static.splats), exposures, static.towards_sun, shades, *moving, notices)
