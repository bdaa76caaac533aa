"""Where the legs are not seen for longer than AniMoFormer can bridge, the horse repeats the nearest stride that was."""

from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..animoformer.predict import Guess
from ..body.model import load_body
from ..body.skeleton import FREEDOMS
from ..notices import runs_of
from .timeline import Timeline

BRIDGED_S = 0.3
LONGEST_STRIDE_S = 4.0
"""It allows for slow motion."""
LONGER_COST = 0.1
"""So that one stride is looped, not two."""
STANDING_SPREAD = 0.03
_LEG_ANGLES = [index for index, freedom in enumerate(FREEDOMS[1:]) if "Leg" in freedom.joint]


def fill_gaps(guess: Guess, seen: np.ndarray, timeline: Timeline) -> Guess:
    """`seen` is [frames] bool."""
    window = timeline.frames_in(BRIDGED_S)
    seen = ndimage.minimum_filter1d(ndimage.maximum_filter1d(seen, window, mode="nearest"), window, mode="nearest")
    runs = [np.arange(start, stop) for start, stop in runs_of(seen) if stop - start >= window]
    if not runs:
        return guess
    sources = np.arange(len(seen))
    sources[: runs[0][0]] = _repeats(guess.pose, runs[0][::-1], runs[0][0], timeline)[::-1]
    sources[runs[-1][-1] + 1 :] = _repeats(guess.pose, runs[-1], len(seen) - 1 - runs[-1][-1], timeline)
    for before, after in zip(runs, runs[1:], strict=False):
        count = after[0] - before[-1] - 1
        onwards = _repeats(guess.pose, before, count, timeline)
        backwards = _repeats(guess.pose, after[::-1], count, timeline)[::-1].copy()
        meeting = int((guess.pose[onwards] - guess.pose[backwards]).norm(dim=1).argmin())
        sources[before[-1] + 1 : after[0]] = np.r_[onwards[:meeting], backwards[meeting:]]
    repeated = ("pose", "pose_spreads", "pelvis_heights", "velocities", "contacts")
    return replace(guess, **{name: getattr(guess, name)[sources] for name in repeated})


def standing(guess: Guess) -> Guess:
    """For a horse whose legs never show. The guess is then a blend of standing and lying, which kneels."""
    free = torch.tensor([freedom.joint.startswith(("Neck", "Head", "Tail")) for freedom in FREEDOMS[1:]])
    return replace(
        guess,
        pose=guess.pose * free,
        pose_spreads=guess.pose_spreads.where(free, STANDING_SPREAD),
        pelvis_heights=load_body().joints[0, 2].expand_as(guess.pelvis_heights),
        velocities=0 * guess.velocities,
        contacts=torch.ones_like(guess.contacts),
    )


def _repeats(poses: Tensor, run: np.ndarray, count: int, timeline: Timeline) -> np.ndarray:
    """The frames that carry a run on for `count` more, by looping its last stride."""
    legs = poses[run[-timeline.frames_in(2 * LONGEST_STRIDE_S) :].copy()][:, _LEG_ANGLES]
    lags = range(1, min(len(legs) * 4 // 5, timeline.frames_in(LONGEST_STRIDE_S)))
    changes = np.array([(legs[lag:] - legs[:-lag])[-lag:].square().mean() + 1e-9 for lag in lags])
    # Against the mean over shorter lags, since a pose is also like its neighbours.
    costs = changes / changes.cumsum() * lags
    stride = lags[int(np.argmin(costs + LONGER_COST * np.log(lags)))] if lags else 1
    return np.resize(run[-stride:], count)
