"""`hoofprint surroundings`, and the two passes that are drawn from them: `hoofprint plate` and `hoofprint depth`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tyro.conf import arg

from ..core.errors import HoofprintError
from ..core.settings import Settings, parse_frames, parse_move
from .common import AppearanceFrames, CameraMove, Device, HorseName, MovedFootage, PictureFrames, SceneFile, attempt


@dataclass(frozen=True)
class Surroundings:
    """Add the rest of the shot to a saved scene, without solving its horse again."""

    scene: SceneFile
    """A scene that Hoofprint added a horse to."""
    output: Annotated[Path, arg(aliases=["-o"], metavar="OUT.blend")]
    """The scene with the surroundings, in place of any that the horse had."""
    footage: MovedFootage = None
    """The footage, if it has moved."""
    appearance_frames: AppearanceFrames = None
    """Frames whose pixels may colour the surroundings."""
    device: Device = None
    """cpu, cuda or cuda:N."""
    horse: HorseName = None
    """Which horse's footage."""
    overwrite: bool = False
    """Replace a file that exists."""

    def run(self) -> int:
        if self.output.suffix.lower() != ".blend":
            raise HoofprintError(f"{self.output} is to be a scene. End its name in .blend.")
        frames = None if self.appearance_frames is None else parse_frames(self.appearance_frames)
        settings = Settings(appearance_frames=frames, device=self.device)

        def write() -> list[Path]:
            from ..operators.saved import surroundings_file

            for note in surroundings_file(self.scene, self.output, self.footage, settings, self.horse, self.overwrite):
                print(f"Note: {note}", file=sys.stderr)
            return [self.output]

        return attempt(self.scene, write)


@dataclass(frozen=True)
class Plate:
    """Write a clean plate: the shot without its horse, through the camera of a saved scene."""

    scene: SceneFile
    """A scene with surroundings."""
    output: Annotated[Path, arg(aliases=["-o"], metavar="OUT")]
    """A video (.mp4), a picture (.png, .jpg), or frames: a folder, or a name such as plate_####.png."""
    frames: PictureFrames = None
    """Frames to write, from 0 and without B. Several pictures become OUT_0001.png and so on."""
    move: CameraMove = "0,0,0"
    """Metres by which to move the camera. The plate then has none of the footage's own pixels."""
    keep_others: bool = False
    """Leave in a handler, and whatever else moves."""
    footage: MovedFootage = None
    """The footage, if it has moved."""
    horse: HorseName = None
    """Whose surroundings."""
    overwrite: bool = False
    """Replace files that exist."""

    def run(self) -> int:
        frames = None if self.frames is None else parse_frames(self.frames)
        options = self.output, frames, parse_move(self.move), self.keep_others, self.footage, self.overwrite
        from ..operators.passes import clean_plate
        from ..operators.saved import pass_of_file

        return attempt(self.scene, lambda: pass_of_file(self.scene, self.horse, clean_plate, *options))


@dataclass(frozen=True)
class Depth:
    """Write a depth pass in metres, through the camera of a saved scene."""

    scene: SceneFile
    """A scene with surroundings."""
    output: Annotated[Path, arg(aliases=["-o"], metavar="OUT.exr")]
    """One picture, or frames with a name such as depth_####.exr."""
    frames: PictureFrames = None
    """Frames to write, from 0 and without B. Several become OUT_0001.exr and so on."""
    move: CameraMove = "0,0,0"
    """Metres by which to move the camera."""
    static_only: bool = False
    """Without horses, rider and whatever else moves: the depth of the clean plate."""
    horse: HorseName = None
    """Whose surroundings."""
    overwrite: bool = False
    """Replace files that exist."""

    def run(self) -> int:
        frames = None if self.frames is None else parse_frames(self.frames)
        options = self.output, frames, parse_move(self.move), self.static_only, self.overwrite
        from ..operators.passes import depth_pass
        from ..operators.saved import pass_of_file

        return attempt(self.scene, lambda: pass_of_file(self.scene, self.horse, depth_pass, *options))
