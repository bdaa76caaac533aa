"""What all steps share: the keyframes, the solve, the networks, the effort that is asked for, and progress."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..perception.backbone import Backbone
from ..progress import Progress, silent
from ..result import Result
from .cues import Cues, gather_cues
from .keyframes import Keyframe
from .prior.flow import Prior

Item = TypeVar("Item")

STAGE = "Building the surroundings"
PARTS = {"keyframes": 3, "people": 5, "prior": 8, "seeds": 14, "targets": 10, "static": 45, "moving": 15}
"""In order, with their rough percentages of the time."""


@dataclass(frozen=True)
class Work:
    keyframes: list[Keyframe]
    result: Result
    backbone: Backbone
    prior: Prior
    static_steps: int
    moving_steps: int
    """For each span."""
    device: str = "cpu"
    progress: Progress = silent

    @property
    def track(self) -> np.ndarray:
        """[frames, 2] Where the horse was on the floor."""
        return self.result.motion.pelvis_positions[:, :2]

    def cues(self, index: int) -> Cues:
        return gather_cues(self.keyframes, index, self.track, self.backbone)

    def counted(self, items: Sequence[Item], part: str) -> Iterator[Item]:
        return counted(items, len(items), part, self.progress)


def counted(items: Iterable[Item], total: int, part: str, progress: Progress) -> Iterator[Item]:
    """Report progress through one of `PARTS` as the items are gone through."""
    before = sum(list(PARTS.values())[: list(PARTS).index(part)])
    for index, item in enumerate(items):
        progress(STAGE, 10 * before + 10 * PARTS[part] * index // total, 1000)
        yield item
