"""Saved scenes, as the command line opens and writes them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import bpy

from ..core.errors import HoofprintError
from ..core.settings import format_frames


def open_scene(blend: Path) -> bpy.types.Scene:
    """This replaces the open file, so it is for the `bpy` module and `blender -b` only. No script of the file runs."""
    if not bpy.app.background:
        raise HoofprintError(f"Opening {blend} would close the open file. Run Blender with -b.")
    if not os.path.isfile(blend):
        raise HoofprintError(f"{blend} is not a file. Check the path.")
    try:
        with quietly():
            bpy.ops.wm.open_mainfile(filepath=str(blend.absolute()), use_scripts=False)
    except RuntimeError as error:
        raise HoofprintError(
            f"{blend} is damaged, or is no scene that Blender {bpy.app.version_string} can read. Give a .blend file."
        ) from error
    return bpy.context.scene


def save_file(path: Path, copy: bool = True) -> None:
    """Save the open file. A `copy` finds the same footage from its own folder, and leaves the open file as it is."""
    preferences = bpy.context.preferences.filepaths
    backups, preferences.save_version = preferences.save_version, 0
    try:
        with quietly():
            bpy.ops.wm.save_as_mainfile(filepath=str(path.absolute()), compress=True, relative_remap=copy, copy=copy)
    except RuntimeError as error:
        cause = str(error).strip().rpartition(": ")[2]
        raise HoofprintError(f"{path} cannot be written: {cause}. Check the folder and the free space.") from error
    finally:
        preferences.save_version = backups


@contextmanager
def quietly() -> Iterator[None]:
    """Blender reports the reading of a file from Python and from C."""
    with open(os.dup(1), "w") as kept, open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 1)


def scene_frames(scene: bpy.types.Scene, frames: slice, blend: Path) -> list[int]:
    """The scene's numbers for `--frames`, which counts from 0."""
    if frames.step is not None and frames.step < 1:
        raise HoofprintError(f"Frames {format_frames(frames)} of {blend} need a step of 1 or more.")
    if chosen := [frame for frame in range(1, scene.frame_end + 1)[frames] if frame >= scene.frame_start]:
        return chosen
    span = f"{max(scene.frame_start - 1, 0)}:{scene.frame_end}"
    raise HoofprintError(f"{blend} has no frames in {format_frames(frames)}. Choose a range within {span}.")
