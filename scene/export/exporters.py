"""Blender's exporters, set up for other programs. Each writes all the objects of any scene."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy

from ...core.errors import HoofprintError
from ..files import quietly
from .gltf_file import finish_gltf
from .window import showing


def write_gltf(scene: bpy.types.Scene, path: Path, names: list[str] | None = None, baked: bool = False) -> None:
    """One .glb or .gltf file, with each action that is played or stashed. Those with `names` come first, in order.

    `baked` actions need no sampling: they have linear keys, and no constraints act on them.
    """
    render = scene.render
    binary, base = path.with_suffix(".glb.part.glb"), render.fps_base
    render.fps_base = 1  # the exporter multiplies by it, where it should divide
    try:
        with _exporting(scene, path):
            bpy.ops.export_scene.gltf(
                filepath=str(binary),
                use_active_scene=True,
                export_cameras=True,
                export_extras=True,
                export_anim_single_armature=False,
                export_anim_slide_to_zero=True,
                export_force_sampling=not baked,
                export_def_bones=not baked,
            )
        finish_gltf(binary.read_bytes(), path, base, names or [])
    finally:
        render.fps_base = base
        binary.unlink(missing_ok=True)


def write_fbx(scene: bpy.types.Scene, path: Path, by_strips: bool = False) -> None:
    """With the scene's range as one animation, or `by_strips` with one for each NLA strip that is not muted."""
    with _exporting(scene, path):
        bpy.ops.export_scene.fbx(
            filepath=str(path),
            apply_scale_options="FBX_SCALE_ALL",  # or every engine finds a scale of 100 on the root
            use_armature_deform_only=True,
            add_leaf_bones=False,
            mesh_smooth_type="FACE",
            use_custom_props=True,
            bake_anim_use_nla_strips=by_strips,
            bake_anim_use_all_actions=False,
            bake_anim_simplify_factor=0,
            path_mode="COPY",
            embed_textures=True,
        )


def write_usd(scene: bpy.types.Scene, path: Path) -> None:
    """A .usdz file holds its textures. The others point to them where they are."""
    with _exporting(scene, path):
        bpy.ops.wm.usd_export(
            filepath=str(path),
            export_animation=True,
            convert_world_material=False,
            export_textures_mode="NEW" if path.suffix == ".usdz" else "KEEP",
        )


def write_alembic(scene: bpy.types.Scene, path: Path) -> None:
    with _exporting(scene, path):
        bpy.ops.wm.alembic_export(
            filepath=str(path),
            start=scene.frame_start,
            end=scene.frame_end,
            face_sets=True,
            vcolors=True,
            orcos=False,
            as_background_job=False,
        )


@contextmanager
def _exporting(scene: bpy.types.Scene, path: Path) -> Iterator[None]:
    try:
        with showing(scene), quietly():
            yield
    except (RuntimeError, AttributeError) as error:  # the second is an exporter that is switched off or not built in
        cause = str(error).strip().splitlines()[-1]
        raise HoofprintError(
            f"Blender could not write {path.name}: {cause}. Check the free space, and that it has this exporter."
        ) from error
