"""The surroundings' steps, in order."""

import numpy as np

from ..perception.backbone import load_backbone
from ..perception.network import load_network
from ..progress import Progress, silent
from ..result import Result, Surroundings
from ..video import Video, check_appearance_frames
from .confidence import with_confidence
from .keyframes import choose_rows, read_keyframes
from .moving import make_moving
from .people import with_people
from .prior.flow import load_prior
from .static import make_static
from .work import STAGE, Work, counted

__all__ = ["STAGE", "fitted", "make_surroundings"]

STEPS_PER_KEYFRAME = 6
SHORT_CLIP_STEPS, PHOTO_STEPS = 200, 40
"""Few keyframes get the second each, up to the first in all."""
SPAN_STEPS = 60


def make_surroundings(
    video: Video,
    result: Result,
    appearance_frames: slice | None = None,
    progress: Progress = silent,
    device: str = "cpu",
) -> Surroundings:
    """From the video that the result's horse and camera were fitted to. It needs no avatar."""
    check_appearance_frames(video, appearance_frames)
    rows = choose_rows(result.footage.times_s, video.rows_of(appearance_frames))
    keyframes = list(counted(read_keyframes(video, result, rows), len(rows), "keyframes", progress))
    keyframes = list(counted(with_people(keyframes, load_network(device)), len(rows), "people", progress))
    steps = max(STEPS_PER_KEYFRAME * len(rows), min(PHOTO_STEPS * len(rows), SHORT_CLIP_STEPS))
    work = Work(keyframes, result, load_backbone().to(device), load_prior(device), steps, SPAN_STEPS, device, progress)
    return with_confidence(fitted(work), work.prior, keyframes)


def fitted(work: Work) -> Surroundings:
    """With spreads in place of confidence."""
    static, rows = make_static(work), [keyframe.row for keyframe in work.keyframes]
    frames = np.arange(len(work.result.footage.times_s))
    exposures, shades = (
        np.apply_along_axis(lambda column: np.interp(frames, rows, column), 0, values).astype(np.float32)
        for values in (static.exposures, static.shades)
    )
    return Surroundings(static.splats, exposures, static.towards_sun, shades, *make_moving(work, static))
