"""What a render shows, and how large."""

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from ...core.errors import HoofprintError
from ...core.settings import UNMOVED, Move

SIDES_PX = 16, 16384
FOLLOWING_SIZE = 960, 540


class View(StrEnum):
    FOOTAGE = "footage"
    ORBIT = "orbit"
    SIDE = "side"
    CAMERA = "camera"
    """The scene's own, wherever the user has put it."""


class Backdrop(StrEnum):
    """What lies behind the horse. All but the first two leave the rest transparent."""

    FULL = "full"
    """The footage with the horse's shadow on it, or the floor and the sky."""
    SURROUNDINGS = "surroundings"
    FLOOR = "floor"
    SHADOW = "shadow"
    NONE = "none"


@dataclass(frozen=True)
class Shot:
    view: View = View.FOOTAGE
    backdrop: Backdrop | None = None
    """By default full, unless the output is one for compositing, or a camera that has moved has surroundings to see."""
    size: str | None = None
    """In pixels: "WIDTHxHEIGHT", or the longer side. Footage keeps its shape, and fits inside."""
    samples: int | None = None
    whole_scene: bool = False
    """With the scene's other objects, its lamps too."""
    footage: Path | None = None
    """Where the footage is now, if it has moved."""
    decoded: bool = False
    """Whether the render brings its own pictures of a video."""
    move: Move = UNMOVED
    """Of the view's camera."""

    def __post_init__(self) -> None:
        sides = self._sides() if re.fullmatch(r"\d+(x\d+)?", self.size or "") else [0]
        if self.size and not all(SIDES_PX[0] <= side <= SIDES_PX[1] for side in sides):
            raise HoofprintError(
                f"{self.size!r} is not a size. Give one such as 1920x1080, or the longer side alone, "
                f"from {SIDES_PX[0]} to {SIDES_PX[1]} pixels."
            )
        if self.samples is not None and self.samples < 1:
            raise HoofprintError(f"{self.samples} samples give no picture. Choose 1 or more.")

    @property
    def filmed(self) -> bool:
        return self.view == View.FOOTAGE

    @property
    def opaque(self) -> bool:
        return self.backdrop in (None, Backdrop.FULL, Backdrop.SURROUNDINGS)

    @property
    def in_surroundings(self) -> bool:
        return self.backdrop == Backdrop.SURROUNDINGS

    @property
    def over_footage(self) -> bool:
        return self.filmed and self.opaque and not self.in_surroundings

    @property
    def catches_shadow(self) -> bool:
        return self.over_footage or self.backdrop == Backdrop.SHADOW

    def resolution(self, usual: tuple[int, int]) -> tuple[int, int]:
        if not self.size:
            return usual
        sides = self._sides()
        if len(sides) == 2 and not self.filmed:
            return sides[0], sides[1]
        scale = min(sides[0] / usual[0], sides[-1] / usual[1])
        return round(usual[0] * scale), round(usual[1] * scale)

    def _sides(self) -> list[int]:
        return [int(side) for side in str(self.size).split("x")]
