"""`hoofprint render`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from tyro.conf import arg

from ..core.errors import HoofprintError
from ..core.settings import parse_frames, parse_move
from .common import CameraMove, MovedFootage, PictureFrames, SceneFile, attempt

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Render:
    """Render a horse of a saved scene: over its footage, in its surroundings, or from a camera that follows it."""

    scene: SceneFile
    """A scene with a horse. It is not changed."""
    output: Annotated[Path, arg(aliases=["-o"], metavar="OUT")]
    """A video (.mp4; with alpha .mov or .webm), a picture (.png, .jpg, .exr), frames with alpha (a folder, or a name
    such as shot_####.exr), or a .blend file that is set up for `blender -b`."""
    view: Literal["footage", "orbit", "side", "camera"] = "footage"
    """Through the camera that filmed it, on a lit floor, or through the scene's own camera."""
    move: CameraMove = "0,0,0"
    """Metres by which to move that camera."""
    frames: PictureFrames = None
    """Frames to render, from 0 and without B. Several pictures become OUT_0001.png and so on."""
    backdrop: Annotated[
        Literal["full", "surroundings", "floor", "shadow", "none"] | None,
        arg(metavar="{full,surroundings,floor,shadow,none}", help_behavior_hint="(default: as suits OUT)"),
    ] = None
    """Behind the horse: the footage or the floor and sky; its surroundings; or over transparency the floor, the
    shadow or nothing."""
    part: Annotated[
        Literal["mesh", "splats"] | None,
        arg(name="as", metavar="{mesh,splats}", help_behavior_hint="(default: as saved)"),
    ] = None
    """Draw the horse as its textured mesh or as its splats."""
    size: Annotated[str | None, arg(metavar="W[xH]", help_behavior_hint="(default: the footage's, or 960x540)")] = None
    """In pixels. One number is the longer side."""
    samples: Annotated[int | None, arg(metavar="N", help_behavior_hint="(default: as few as look right)")] = None
    """Cycles' samples for each pixel."""
    horse: Annotated[str | None, arg(metavar="NAME", help_behavior_hint="(default: all)")] = None
    """One horse to render."""
    whole_scene: bool = False
    """Render the scene's other horses, objects and lamps too."""
    footage: MovedFootage = None
    """The footage, if it has moved."""
    gpu: Annotated[
        Literal["optix", "cuda", "hip", "metal", "oneapi"] | None,
        arg(metavar="{optix,cuda,hip,metal,oneapi}", help_behavior_hint="(default: the CPU)"),
    ] = None
    """Render on the graphics cards of this kind."""
    overwrite: bool = False
    """Replace files that exist."""

    def run(self) -> int:
        frames, move = None if self.frames is None else parse_frames(self.frames), parse_move(self.move)
        from ..scene.render import Backdrop, Shot, View, log_frames, render_file
        from ..scene.roles import Role

        backdrop, part = Backdrop(self.backdrop) if self.backdrop else None, Role(self.part) if self.part else None
        shot = Shot(View(self.view), backdrop, self.size, self.samples, self.whole_scene, self.footage, move=move)
        options = frames, self.horse, part, self.gpu, self.overwrite
        return attempt(self.scene, lambda: render_file(self.scene, self.output, shot, *options, log_frames(), decode))


def decode(video: Path, frames: list[int]) -> Iterator["np.ndarray"]:
    """As the reconstruction read them. Blender tone-maps no HDR, and cannot reach some frames of an uneven rate."""
    from ..core.video import open_video

    part = open_video(video, slice(frames[0], frames[-1] + 1))
    if len(part.footage.times_s) <= frames[-1] - frames[0]:
        raise HoofprintError(f"{video} is shorter than the horse's footage. Give that with --footage.")
    return part.pictures(frame - frames[0] for frame in frames)
