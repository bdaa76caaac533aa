"""Write a scene's horses in other formats: all of the files, or none."""

from collections.abc import Callable, Sequence
from pathlib import Path

import bpy

from ...core.drafts import drafts_of
from ...core.errors import HoofprintError
from ..files import open_scene, scene_frames
from ..roles import horses_in
from ..splats.ply import write_splats

Writer = Callable[[bpy.types.Scene, Sequence[bpy.types.Collection], dict[int, Path]], None]
WRITERS: dict[str, Writer] = {".ply": write_splats}
"""By suffix. Each takes the scene, its horses, and the path for each frame."""


def export(
    scene: bpy.types.Scene,
    path: Path,
    frames: Sequence[int] | None = None,
    horses: Sequence[bpy.types.Collection] | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write the scene's horses, or those given, in the format of the path's suffix. Returns the files.

    `frames` are the scene's, and by default its current one. Several are numbered: `horse_0001.ply` and so on.
    """
    writer, frames = _writer_for(path), [scene.frame_current] if frames is None else frames
    if not frames:
        raise HoofprintError(f"There are no frames to write to {path}. Choose one or more.")
    if not (horses := horses or horses_in(scene)):
        raise HoofprintError(
            f"{bpy.data.filepath or scene.name} has no horse. Choose a scene that Hoofprint added one to."
        )
    paths = {frame: path.with_stem(f"{path.stem}_{frame:04}") if len(frames) > 1 else path for frame in frames}
    with drafts_of(list(paths.values()), overwrite) as drafts:
        writer(scene, horses, dict(zip(paths, drafts, strict=True)))
    return list(paths.values())


def export_file(blend: Path, path: Path, frames: slice | None = None, overwrite: bool = False) -> list[Path]:
    """`export` from a saved scene, whose frame i + 1 is i in `frames`.

    This replaces the open file, so it is for the `bpy` module and `blender -b` only.
    """
    _writer_for(path)
    scene = open_scene(blend)
    return export(scene, path, frames and scene_frames(scene, frames, blend), overwrite=overwrite)


def _writer_for(path: Path) -> Writer:
    if writer := WRITERS.get(path.suffix.lower()):
        return writer
    raise HoofprintError(f"{path} is of no format that Hoofprint exports. End its name in {' or '.join(WRITERS)}.")
