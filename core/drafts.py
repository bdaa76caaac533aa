"""Outputs that appear whole or not at all. Standard library only: Blender imports it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import HoofprintError


@contextmanager
def drafts_of(paths: list[Path], overwrite: bool) -> Iterator[list[Path]]:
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
