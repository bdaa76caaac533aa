"""`hoofprint resolve`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tyro.conf import UseAppendAction, arg

from ..core.errors import HoofprintError
from .common import Landmarks, Masks, MasksStart, SceneFile, attempt


@dataclass(frozen=True)
class Resolve:
    """Solve a saved scene again with its corrections, and with any that are given here."""

    scene: SceneFile
    """A scene that Hoofprint added a horse to."""
    output: Annotated[Path, arg(aliases=["-o"], metavar="OUT.blend")]
    """The corrected scene, which keeps the corrections and the raw solve."""
    pin: Annotated[UseAppendAction[tuple[str, ...]], arg(metavar="LANDMARK,X,Y,FRAME", help_behavior_hint="")] = ()
    """Where a landmark is, in pixels from the top left, in a frame counted from 0. May be repeated."""
    swap: Annotated[UseAppendAction[tuple[str, ...]], arg(metavar="A:B[,LEGS]", help_behavior_hint="")] = ()
    """Frames in which to exchange the left and right fore, hind or all legs. May be repeated."""
    masks: Masks = None
    """Your roto of the horse: a folder of numbered pictures, or a video."""
    masks_start: MasksStart = None
    """The masks' number for the footage's first frame."""
    landmarks: Landmarks = None
    """Your landmarks, as DeepLabCut writes them."""
    horse: Annotated[str | None, arg(metavar="NAME", help_behavior_hint="(default: all)")] = None
    """One horse of the scene."""
    overwrite: bool = False
    """Replace a file that exists."""

    def run(self) -> int:
        from ..core.correction.corrections import Corrections, parse_pin, parse_swap

        if self.output.suffix.lower() != ".blend":
            raise HoofprintError(f"{self.output} is to be a scene. End its name in .blend.")
        pins, swaps = tuple(map(parse_pin, self.pin)), tuple(map(parse_swap, self.swap))
        given = Corrections(pins, (), swaps, self.masks, self.masks_start, self.landmarks)

        def write() -> list[Path]:
            from ..operators.saved import resolve_file

            for note in resolve_file(self.scene, self.output, given, self.horse, self.overwrite):
                print(f"Note: {note}", file=sys.stderr)
            return [self.output]

        return attempt(self.scene, write)
