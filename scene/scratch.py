"""Work that must leave the user's file as it was."""

from collections.abc import Iterable, Iterator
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


@contextmanager
def scratch_like(scene: bpy.types.Scene) -> Iterator[bpy.types.Scene]:
    """A `scratch_scene` with this one's rate and cameras."""
    with scratch_scene() as scratch:
        scratch.render.fps, scratch.render.fps_base = scene.render.fps, scene.render.fps_base
        scratch.camera = scene.camera
        for marker in scene.timeline_markers:  # they may cut to other cameras
            scratch.timeline_markers.new(marker.name, frame=marker.frame).camera = marker.camera
        yield scratch


def remove_with_data(blocks: Iterable[bpy.types.ID]) -> None:
    """These, and whatever nothing else has a use for."""
    removed, users = set(blocks), bpy.data.user_map()
    while (
        unused := {block for block, of in users.items() if of and of <= removed and not block.use_fake_user} - removed
    ):
        removed |= unused
    bpy.data.batch_remove(removed)
