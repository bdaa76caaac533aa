"""Write a scene's horses in other formats: all of the files, or none."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path

import bpy

from ..core.errors import HoofprintError
from ..core.settings import format_frames
from .roles import horses_in
from .splats.ply import write_splats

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
    with _drafts_of(list(paths.values()), overwrite) as drafts:
        writer(scene, horses, dict(zip(paths, drafts, strict=True)))
    return list(paths.values())


def export_file(blend: Path, path: Path, frames: slice | None = None, overwrite: bool = False) -> list[Path]:
    """`export` from a saved scene, whose frame i + 1 is i in `frames`.

    This replaces the open file, so it is for the `bpy` module and `blender -b` only.
    """
    _writer_for(path)
    if not bpy.app.background:
        raise HoofprintError(f"Exporting {blend} would close the open file. Use export, or run Blender with -b.")
    if not os.path.isfile(blend):
        raise HoofprintError(f"{blend} is not a file. Check the path.")
    try:
        with _quietly():
            bpy.ops.wm.open_mainfile(filepath=str(blend.absolute()), load_ui=False, use_scripts=False)
    except RuntimeError as error:
        raise HoofprintError(
            f"{blend} is damaged, or is no scene that Blender {bpy.app.version_string} can read. Give a .blend file."
        ) from error
    scene = bpy.context.scene
    return export(scene, path, frames and _scene_frames(scene, frames, blend), overwrite=overwrite)


@contextmanager
def _quietly() -> Iterator[None]:
    """Blender reports the reading of a file from Python and from C."""
    with open(os.dup(1), "w") as kept, open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 1)


def _scene_frames(scene: bpy.types.Scene, frames: slice, blend: Path) -> list[int]:
    if frames.step is not None and frames.step < 1:
        raise HoofprintError(f"Frames {format_frames(frames)} of {blend} need a step of 1 or more.")
    if chosen := [frame for frame in range(1, scene.frame_end + 1)[frames] if frame >= scene.frame_start]:
        return chosen
    span = f"{max(scene.frame_start - 1, 0)}:{scene.frame_end}"
    raise HoofprintError(f"{blend} has no frames in {format_frames(frames)}. Choose a range within {span}.")


def _writer_for(path: Path) -> Writer:
    if writer := WRITERS.get(path.suffix.lower()):
        return writer
    raise HoofprintError(f"{path} is of no format that Hoofprint exports. End its name in {' or '.join(WRITERS)}.")


@contextmanager
def _drafts_of(paths: list[Path], overwrite: bool) -> Iterator[list[Path]]:
    """Hidden files, which take these names once all are whole."""
    folder = paths[0].parent
    drafts = [folder / f".hoofprint-{os.getpid()}-{number}{path.suffix}" for number, path in enumerate(paths)]
    new_folders = [each for each in (folder, *folder.parents) if not os.path.exists(each)]
    try:
        _protect(paths, overwrite)
        folder.mkdir(parents=True, exist_ok=True)
        yield drafts
        _protect(paths, overwrite)  # one may have appeared in the meantime
        for draft, path in zip(drafts, paths, strict=True):
            draft.replace(path)
    except OSError as error:
        raise HoofprintError(
            f"{paths[0]} cannot be written: {error.strerror or error}. Check the folder and the free space."
        ) from error
    finally:
        with suppress(OSError):  # a folder that holds files stays
            for draft in drafts:
                draft.unlink(missing_ok=True)
            for new_folder in new_folders:
                new_folder.rmdir()


def _protect(paths: list[Path], overwrite: bool) -> None:
    for path in paths:
        if os.path.isdir(path):
            raise HoofprintError(f"{path} is a folder. Choose another name.")
        if os.path.lexists(path) and not overwrite:
            raise HoofprintError(f"{path} exists already. Choose another name, or replace it with --overwrite.")
