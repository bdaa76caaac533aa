"""From the spread of the prior's trajectories to a chance of being right."""

from dataclasses import replace

import numpy as np
import torch

from ..result import MovingSplats, Splats, Surroundings
from .keyframes import Keyframe
from .parallax import partners_of
from .prior.flow import Prior

GUESS = 0.49
"""The most that anything off the ground gets without parallax. Its depth then rests on its looks alone."""
ON_GROUND_M = 0.05
NO_PARALLAX = (
    "The camera stays in one place, so the footage does not show depth. The surroundings' ground is the horse's floor. "
    "The depth of all else is a guess, and its confidence is under a half."
)


def with_confidence(fitted: Surroundings, prior: Prior, keyframes: list[Keyframe]) -> Surroundings:
    """Until now, each Gaussian's `confidence` holds its spread."""
    travels = any(partners_of(keyframes, index) for index in range(len(keyframes)))

    def sure(splats: Splats, guessed: bool) -> Splats:
        chances = prior.confidence(torch.from_numpy(splats.confidence)).numpy()
        capped = guessed & (abs(splats.means[:, 2]) > ON_GROUND_M)
        return replace(splats, confidence=np.where(capped, chances.clip(max=GUESS), chances))

    def both_ends(moving: MovingSplats | None, guessed: bool) -> MovingSplats | None:
        return moving and replace(moving, first=sure(moving.first, guessed), last=sure(moving.last, guessed))

    return replace(
        fitted,
        static=sure(fitted.static, not travels),
        rider=both_ends(fitted.rider, False),
        others=both_ends(fitted.others, not travels),
        notices=() if travels else (NO_PARALLAX,),
    )
