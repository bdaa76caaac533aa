"""Retarget between a saved scene and a rig's file. This replaces the open file: it is for `bpy` and `blender -b`."""

import os
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np

from ...core.drafts import drafts_of
from ...core.errors import HoofprintError
from ..export import Choices, export
from ..files import open_scene, quietly, save_file
from ..keys import curves_of
from ..roles import armature_of, horse_named
from ..scratch import all_data
from ..surroundings.parts import parts_of
from .bake import retarget
from .bone_map import BoneMap, load_map, save_map
from .guess import guess_map
from .performance import slot_moving
from .rig_export import export_rig, strip_controls
from .rig_files import choose_rig, load_rig
from .rigify_bones import generate_horse
from .skeleton import meshes_of

RIGIFY, OUTPUTS = "rigify", (".blend", ".glb", ".gltf", ".fbx")


@dataclass(frozen=True)
class Request:
    rig: str
    """A file, or "rigify"."""
    map: Path | None = None
    save_map: Path | None = None
    horse: str | None = None
    armature: str | None = None
    reverse: bool = False
    action: str | None = None
    """The source's. By default, what it plays."""
    overwrite: bool = False


def retarget_file(blend: Path, output: Path, request: Request) -> tuple[list[Path], list[str]]:
    """Returns the files that were written, and the notices."""
    _check(output, request)
    bones = load_map(request.map) if request.map else None
    scene = open_scene(blend)
    horse, before = horse_named(scene, request.horse), all_data()
    armature, is_scene = armature_of(horse), output.suffix.lower() == ".blend"
    by_export = request.reverse and not is_scene  # which makes a draft of its own
    with nullcontext([output]) if by_export else drafts_of([output], request.overwrite) as (draft,):
        if not (is_scene or request.reverse):  # or a mesh called "Horse" would be written as "Horse.001"
            for block in (*horse.objects, *(each.data for each in horse.objects)):
                block.name = f"Source {block.name}"
        rig, rate = _rig(blend, armature, request, bones)
        bones = guess_map(rig) if bones is None else bones
        if request.reverse:
            action = _action(rig, request.action, Path(request.rig), rate * scene.render.fps_base / scene.render.fps)
            borrowed = all_data() - before
            done = retarget(rig, armature, source_map=bones, action=action)
            bpy.data.batch_remove(borrowed)
        else:
            keyed = bones if is_scene else strip_controls(rig, bones)
            done = retarget(armature, rig, keyed, action=_action(armature, request.action, blend, 1))
            for shown in horse.objects if parts_of(horse) else [horse]:  # its surroundings stay
                shown.hide_render |= bool(meshes_of(rig))  # the two stand in one place
        scene.frame_start, scene.frame_end = np.round(done.action.frame_range).astype(int).tolist()
        if is_scene:
            save_file(draft)
        elif by_export:
            export(scene, output, horses=[horse], overwrite=request.overwrite, choices=Choices(action=done.action.name))
        else:
            export_rig(rig, draft)
        if request.save_map:
            save_map(bones, request.save_map, request.overwrite)
    return [output, *filter(None, [request.save_map])], done.notices


def _check(output: Path, request: Request) -> None:
    if output.suffix.lower() not in OUTPUTS:
        raise HoofprintError(f"{output} is of no format for a rig. End its name in {', '.join(OUTPUTS)}.")
    if request.reverse and request.rig.lower() == RIGIFY:
        raise HoofprintError("A new Rigify horse has no action for --reverse. Give a file with an animated rig.")
    if request.save_map and request.save_map.resolve() == output.resolve():
        raise HoofprintError(f"{output} cannot hold both the rig and its map. Give --save-map another name.")
    if Path(request.rig).resolve() == output.resolve() and output.suffix.lower() != ".blend":
        raise HoofprintError(f"{output} is the rig itself, and would lose its other animations. Choose another name.")


def _rig(blend: Path, own: bpy.types.Object, request: Request, bones: BoneMap | None) -> tuple[bpy.types.Object, float]:
    scene, path = bpy.context.scene, Path(request.rig)
    rate = scene.render.fps / scene.render.fps_base
    if request.rig.lower() == RIGIFY:
        with quietly():
            return generate_horse(), rate
    if os.path.isfile(path) and path.samefile(blend):
        others = [each for each in scene.objects if each.type == "ARMATURE" and each != own]
        return choose_rig(others, path, request.armature, bones), rate
    return load_rig(path, request.armature, bones)


def _action(rig: bpy.types.Object, name: str | None, file: Path, speed: float) -> bpy.types.Action | None:
    """The named one, or none for what the rig plays. Those keyed at `speed` times the scene's rate are retimed."""
    actions = [action for action in bpy.data.actions if slot_moving(rig, action)] if name or speed != 1 else []
    if speed != 1:
        for curve in (curve for action in actions for slot in action.slots for curve in curves_of(action, slot)):
            for key in curve.keyframe_points:
                for point in (key.co, key.handle_left, key.handle_right):
                    point.x /= speed
    if name is None:
        return None
    # FBX calls an action "Armature|Walk".
    if not (named := [a for a in actions if a.name == name] or [a for a in actions if name in a.name.split("|")]):
        choices = ", ".join(action.name for action in actions) or "it has none"
        raise HoofprintError(f"{rig.name} in {file} has no action called {name}. Choose with --action: {choices}.")
    return named[0]
