"""What all steps share: the keyframes, the solve, the networks, the effort that is asked for, and progress."""

from collections.abc import Collection, Iterator, Sequence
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
class Counted(Collection[Item]):
    """Items that report progress through one of `PARTS` as they are gone through."""

    items: Sequence[Item]
    part: str
    progress: Progress

    def __len__(self) -> int:
        return len(self.items)

    def __contains__(self, item: object) -> bool:
        return item in self.items

    def __iter__(self) -> Iterator[Item]:
        before = sum(list(PARTS.values())[: list(PARTS).index(self.part)])
        for index, item in enumerate(self.items):
            self.progress(STAGE, 10 * before + 10 * PARTS[self.part] * index // len(self), 1000)
            yield item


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

    def counted(self, items: Sequence[Item], part: str) -> Counted[Item]:
        return Counted(items, part, self.progress)
