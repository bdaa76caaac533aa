"""A view's frames, one after another."""

import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import repeat
from pathlib import Path

import bpy
import numpy as np

from ...core.errors import HoofprintError
from ...core.progress import Progress
from ..files import quietly
from ..roles import ROLE, armature_of
from ..solves import find_solve
from .compositor import compositor_of
from .extent import extent_of, shaded_floor, trace_only
from .plate import PLATE, Decoder, decoded_plates
from .shot import Backdrop, Shot


def traced(
    view: bpy.types.Scene, horse: bpy.types.Collection, shot: Shot, pictures: dict[int, Path], decode: Decoder | None
) -> Iterator[Path]:
    """Render each frame into its file, and give that."""
    frames, solve, plate = list(pictures), find_solve(horse), compositor_of(view).nodes.get(PLATE)
    decodes = decode and solve and plate and plate.image.source == "MOVIE"
    plates = decoded_plates(plate, solve, frames, decode) if decodes else repeat(None)  # pyright: ignore[reportArgumentType]
    alone = not shot.whole_scene and all(ROLE in part or part.type == "CAMERA" for part in horse.all_objects)
    bordered = alone and (shot.catches_shadow or shot.backdrop == Backdrop.NONE)
    extent = extent_of(armature_of(horse), frames) if bordered else None
    lamps = (part.evaluated_get(view.view_layers[0].depsgraph) for part in view.objects)
    suns = [part for part in lamps if part.type == "LIGHT" and part.data.type == "SUN"]
    view.render.use_file_extension = False
    for row, (frame, _) in enumerate(zip(frames, plates, strict=False)):
        view.frame_set(frame)
        if extent:
            shadow = shaded_floor(extent, row, suns) if shot.catches_shadow else np.empty((0, 3))
            trace_only(view, np.r_[extent.points[row], shadow])
        view.render.filepath = str(pictures[frame])
        run_blender(view, pictures[frame], write_still=True)
        yield pictures[frame]


def run_blender(scene: bpy.types.Scene, path: Path, **options: bool) -> None:
    """Its render operator, which must leave this file."""
    cause = "It was stopped"
    try:
        # Given the scene as an argument, the operator would render it at the frame of the current one.
        with quietly(), bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            bpy.ops.render.render(**options)
    except RuntimeError as error:
        cause = str(error).removeprefix("Error: ").strip().rstrip(".")
    else:
        if path.exists():
            return
    raise HoofprintError(f"Blender could not render {scene.name}. {cause}. Check the free memory and disk space.")


def log_frames() -> Progress:
    """A line on standard error for each frame."""
    start = time.monotonic()

    def progress(stage: str, done: int, total: int) -> None:
        left = timedelta(seconds=round((time.monotonic() - start) * (total - done) / max(done, 1)))
        print(f"Frame {done} of {total}, {left} left" if done else f"Rendering {stage}", file=sys.stderr)

    return progress
