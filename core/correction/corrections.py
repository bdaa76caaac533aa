"""The user's corrections of one solve. Standard library and numpy only: Blender imports it.

Frames count from 0 at the video's start, and pixels from the top left of the upright picture.
"""

import json
import os
from dataclasses import asdict, dataclass, replace
from functools import reduce
from math import isfinite
from typing import NamedTuple

from ..body.skeleton import PUBLIC_LANDMARKS
from ..errors import HoofprintError
from ..result import Footage

FORMAT_VERSION = 1
PAST_THE_EDGE = 0.5
"""How far outside the picture a pin may be, as a share of its size."""
PAIRS = {"fore": [(0, 1)], "hind": [(2, 3)], "all": [(0, 1), (2, 3)]}
"""Which of `skeleton.LEGS` a swap exchanges."""


class LandmarkPin(NamedTuple):
    frame: int
    landmark: str
    x: float
    y: float


class BonePin(NamedTuple):
    frame: int
    bone: str
    quats: dict[str, list[float]]
    """As `Motion.quats_parent_joint`, for the bone and all above and below it."""
    pelvis: list[float]
    """In the solve's world."""


class Swap(NamedTuple):
    start: int
    stop: int
    legs: str = "all"


Correction = LandmarkPin | BonePin | Swap


@dataclass(frozen=True)
class Corrections:
    landmark_pins: tuple[LandmarkPin, ...] = ()
    bone_pins: tuple[BonePin, ...] = ()
    swaps: tuple[Swap, ...] = ()
    masks: str | None = None
    """As in `Settings`, like the next two."""
    masks_start: int | None = None
    landmarks: str | None = None

    def __post_init__(self) -> None:
        for pin in self.landmark_pins:
            if pin.landmark not in PUBLIC_LANDMARKS:
                raise HoofprintError(f"{pin.landmark!r} is no landmark. Give one of {', '.join(PUBLIC_LANDMARKS)}.")
            if not isfinite(pin.x + pin.y):
                raise HoofprintError(f"The pin of {pin.landmark} is at {pin.x},{pin.y}. Give two numbers of pixels.")
        for swap in self.swaps:
            if swap.legs not in PAIRS:
                raise HoofprintError(f"{swap.legs!r} are no legs to swap. Give {', '.join(PAIRS)}.")
            if swap.stop <= swap.start:
                raise HoofprintError(f"The swap of {swap.start}:{swap.stop} has no frames. Give the earlier one first.")

    @property
    def listed(self) -> list[Correction]:
        """The pins and swaps, in the order of their frames."""
        return sorted([*self.landmark_pins, *self.bone_pins, *self.swaps], key=lambda each: each[0])

    def check_within(self, footage: Footage) -> None:
        frames = range(footage.first_frame, footage.first_frame + len(footage.times_s))
        for each in self.listed:
            span = range(each.start, each.stop) if isinstance(each, Swap) else range(each.frame, each.frame + 1)
            if span.start >= frames.stop or span.stop <= frames.start:
                raise HoofprintError(
                    f"{footage.path} has no solve in frame {span.start}. Correct one of frames {footage.frame_range}."
                )
        for frame, landmark, x, y in self.landmark_pins:
            if max(abs(x / footage.width - 0.5), abs(y / footage.height - 0.5)) > 0.5 + PAST_THE_EDGE:
                raise HoofprintError(
                    f"{footage.path} is {footage.width}x{footage.height}, so the pin of {landmark} at {x:.0f},{y:.0f} "
                    f"in frame {frame} lies far outside it. Give pixels from the top left."
                )

    def adding(self, new: Correction) -> "Corrections":
        """It replaces a pin of the same thing in the same frame, and the very same swap."""
        same = 3 if isinstance(new, Swap) else 2
        return self._with([*(each for each in self.listed if each[:same] != new[:same]), new])

    def joined(self, more: "Corrections") -> "Corrections":
        """The files that `more` names take the place of these."""
        files = {name: os.path.abspath(path) for name in ("masks", "landmarks") if (path := getattr(more, name))}
        start = more.masks_start if more.masks or more.masks_start is not None else self.masks_start
        return replace(reduce(Corrections.adding, more.listed, self), **files, masks_start=start)

    def without(self, old: Correction) -> "Corrections":
        return self._with([each for each in self.listed if each != old])

    def _with(self, listed: list[Correction]) -> "Corrections":
        kinds = {name: tuple(each for each in listed if isinstance(each, kind)) for name, kind in _KINDS.items()}
        return replace(self, **kinds)

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> "Corrections":
        values = json.loads(text)
        if (version := values.pop("format_version")) > FORMAT_VERSION:
            raise HoofprintError(
                f"The scene's corrections have format version {version}, and this Hoofprint reads up to "
                f"{FORMAT_VERSION}. Update Hoofprint."
            )
        return cls(**values | {name: tuple(kind(*each) for each in values[name]) for name, kind in _KINDS.items()})


_KINDS = {"landmark_pins": LandmarkPin, "bone_pins": BonePin, "swaps": Swap}


def parse_pin(text: str) -> LandmarkPin:
    """Read "LANDMARK,X,Y,FRAME"."""
    try:
        landmark, x, y, frame = text.split(",")
        return LandmarkPin(int(frame), landmark.strip(), float(x), float(y))
    except ValueError:
        raise HoofprintError(f"{text!r} is no pin. Give LANDMARK,X,Y,FRAME, such as fore_hoof.L,640,610,48.") from None


def parse_swap(text: str) -> Swap:
    """Read "A:B[,LEGS]"."""
    span, _, legs = text.partition(",")
    try:
        start, stop = span.split(":")
        return Swap(int(start), int(stop), legs.strip() or "all")
    except ValueError:
        raise HoofprintError(f"{text!r} is no swap. Give A:B or A:B,LEGS, such as 40:55,hind.") from None
