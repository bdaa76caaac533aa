"""How each format is written from the double."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import bpy

from ..actions.clip import TRAVEL
from ..keys import slot_for
from .bvh import write_bvh
from .double import UNSEEN, Double
from .dressing import drop_properties, limit_weights, plain_materials, unpack_beside
from .exporters import write_alembic, write_fbx, write_gltf, write_usd


class Format(NamedTuple):
    write: Callable[[Double, Path], None]
    """It may put other files beside that one."""
    has_takes: bool = False
    starts_at_zero: bool = False
    """Otherwise it keeps the scene's first frame number."""
    has_camera: bool = True


def _gltf(double: Double, path: Path) -> None:
    _make_game_ready(double)
    write_gltf(double.scene, path, [action.name for action in double.actions], baked=True)


def _fbx(double: Double, path: Path) -> None:
    """Strips name their animations, but each moves only its own object. With a camera, the scene is the animation."""
    _make_game_ready(double)
    if double.scene.camera:
        double.scene.name = double.actions[0].name
    else:
        for owner in filter(None, (double.armature, double.body.data.shape_keys)):
            _lay_end_to_end(owner, double.actions)
    write_fbx(double.scene, path, by_strips=not double.scene.camera)


def _usd(double: Double, path: Path) -> None:
    drop_properties(double)
    textures = plain_materials(double.body)
    if path.suffix != ".usdz":
        unpack_beside(textures, path)
    write_usd(double.scene, path)


def _alembic(double: Double, path: Path) -> None:
    """It holds UVs and no materials, so the texture lies beside it."""
    drop_properties(double)
    unpack_beside(plain_materials(double.body), path)
    write_alembic(double.scene, path)


def _bvh(double: Double, path: Path) -> None:
    """It has no place for a flag or a comment."""
    write_bvh(double.clips[0], path)
    if UNSEEN in double.armature:
        path.with_name(f"{path.name}.unseen.json").write_text(double.armature[UNSEEN])


def _blend(double: Double, path: Path) -> None:
    double.scene.view_settings.view_transform = "Standard"
    bpy.data.libraries.write(str(path), {double.scene}, path_remap="ABSOLUTE", compress=True)


def _make_game_ready(double: Double) -> None:
    drop_properties(double, "confidence", "contact_", TRAVEL)  # the exporters would write only their first values
    plain_materials(double.body)
    limit_weights(double.body, double.armature)


def _lay_end_to_end(owner: bpy.types.ID, actions: list[bpy.types.Action]) -> None:
    """The exporter plays one strip of the armature at a time, and shape keys as the timeline has them."""
    owner.animation_data_clear()
    track, start = owner.animation_data_create().nla_tracks.new(), 0
    for action in actions:
        if slot := slot_for(owner, action):
            strip = track.strips.new(action.name, start, action)
            strip.name, strip.action_slot, strip.extrapolation = action.name, slot, "NOTHING"
        start += round(action.frame_range[1]) + 2


FORMATS = {
    **dict.fromkeys((".glb", ".gltf"), Format(_gltf, has_takes=True, starts_at_zero=True)),
    ".fbx": Format(_fbx, has_takes=True, starts_at_zero=True),
    ".bvh": Format(_bvh, has_camera=False),
    **dict.fromkeys((".usd", ".usdc", ".usda", ".usdz"), Format(_usd)),
    ".abc": Format(_alembic),
    ".blend": Format(_blend, has_takes=True),
}
