"""Work that must leave the user's file as it was."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy


def all_data() -> set[bpy.types.ID]:
    kinds = (kind.identifier for kind in bpy.data.bl_rna.properties if kind.type == "COLLECTION")
    return {block for kind in kinds for block in getattr(bpy.data, kind)}


@contextmanager
def whole_or_nothing() -> Iterator[None]:
    """After a failure, all that was made inside is removed."""
    before = all_data()
    try:
        yield
    except BaseException:
        bpy.data.batch_remove(all_data() - before)
        raise


@contextmanager
def scratch_scene() -> Iterator[bpy.types.Scene]:
    """An empty scene, which is removed with all else that is made inside."""
    before = all_data()
    try:
        yield bpy.data.scenes.new("Scratch")
    finally:
        bpy.data.batch_remove(all_data() - before)
