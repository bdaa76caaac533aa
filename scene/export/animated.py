"""One horse and its takes, from the user's scene to a file."""

from dataclasses import replace
from pathlib import Path

import bpy

from ...core.errors import HoofprintError
from ..roles import find_camera
from .choices import Choices, chosen_takes
from .double import double_of
from .dressing import bake_camera
from .formats import FORMATS


def write_animated(
    scene: bpy.types.Scene, horse: bpy.types.Collection, path: Path, span: tuple[int, int] | None, choices: Choices
) -> None:
    """The path's suffix is one of `FORMATS`."""
    kind = FORMATS[path.suffix]
    takes = chosen_takes(horse, scene, choices, span, kind.has_takes)
    # Blender's timeline has no range before frame 0.
    starts = [0 if kind.starts_at_zero else max(take.clip.frames[0], 0) for take in takes]
    clips = [replace(t.clip, frames=t.clip.frames - t.clip.frames[0] + s) for t, s in zip(takes, starts, strict=True)]
    camera = (clips[0].solve or {}).get("camera") or find_camera(horse) or scene.camera
    if choices.camera and not camera:
        raise HoofprintError(f"{bpy.data.filepath or scene.name} has no camera. Add one, or leave out --camera.")
    with double_of(horse, scene, clips, choices, camera if choices.camera else None) as double:
        if choices.camera:
            bake_camera(double, camera, scene, takes[0].source_frames)
        kind.write(double, path)
