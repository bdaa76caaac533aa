"""Bring a rig from its file into the open scene."""

import os
from pathlib import Path

import bpy

from ...core.errors import HoofprintError
from ..files import quietly
from ..timing import set_rate
from .bone_map import BoneMap
from .guess import guess_map
from .rigify_bones import is_generated
from .skeleton import meshes_of

SUFFIXES = (".glb", ".gltf", ".fbx", ".blend")


def load_rig(path: Path, name: str | None = None, bones: BoneMap | None = None) -> tuple[bpy.types.Object, float]:
    """The armature, with its meshes and what they depend on, and the rate that its actions are keyed at.

    Of several armatures, it is the one with this `name`, or with these `bones`, or with four legs.
    """
    if path.suffix.lower() not in SUFFIXES:
        raise HoofprintError(f'{path} is no rig that Hoofprint reads. Give a {", ".join(SUFFIXES)} file, or "rigify".')
    if not os.path.isfile(path):
        raise HoofprintError(f"{path} is not a file. Check the path.")
    scene, before = bpy.context.scene, set(bpy.data.objects)
    try:
        with quietly():
            rate = _append(path) if path.suffix.lower() == ".blend" else _import(path, scene)
        new = [each for each in bpy.data.objects if each not in before]
        rig = choose_rig([each for each in new if each.type == "ARMATURE"], path, name, bones)
    except (RuntimeError, OSError) as error:
        cause = str(error).strip().splitlines()[-1].removeprefix("Error: ").rstrip(".")
        raise HoofprintError(f"{path} cannot be read: {cause}. Export the rig again.") from error
    shapes = {bone.custom_shape for bone in rig.pose.bones}
    for each in new:
        for collection in each.users_collection:
            collection.objects.unlink(each)
    collection = bpy.data.collections.new(rig.name)
    scene.collection.children.link(collection)
    for each in parts_of(rig) - shapes:
        collection.objects.link(each)
    rig.hide_viewport = False
    return rig, rate


def parts_of(rig: bpy.types.Object) -> set[bpy.types.Object]:
    """The rig, what it carries, and their parents and constraints' targets."""
    parts = {rig, *rig.children_recursive, *meshes_of(rig)}
    steps = [step for bone in rig.pose.bones for step in bone.constraints]
    parts |= {each for step in steps for name in ("target", "pole_target") if (each := getattr(step, name, None))}
    while parents := {each.parent for each in parts if each.parent} - parts:
        parts |= parents
    return parts


def choose_rig(rigs: list[bpy.types.Object], path: Path, name: str | None, bones: BoneMap | None) -> bpy.types.Object:
    if not rigs:
        raise HoofprintError(f"{path} has no armature. Give a file with a rigged animal.")
    names = ", ".join(rig.name for rig in rigs)
    if not (rigs := [rig for rig in rigs if name in (None, rig.name)]):
        raise HoofprintError(f"{path} has no armature called {name}. Choose with --armature: {names}.")
    if len(rigs) == 1:
        return rigs[0]
    fitting = [rig for rig in rigs if (set(bones.values()) <= set(rig.data.bones.keys()) if bones else _has_legs(rig))]
    if not fitting:  # the largest is the one to tell the user about
        return max(rigs, key=lambda rig: len(rig.data.bones))
    fitting = [rig for rig in fitting if meshes_of(rig)] or fitting
    fitting = [rig for rig in fitting if is_generated(rig)] or fitting
    if len(fitting) > 1:
        raise HoofprintError(f"{path} has several rigs. Choose with --armature: {', '.join(r.name for r in fitting)}.")
    return fitting[0]


def _has_legs(rig: bpy.types.Object) -> bool:
    try:
        return bool(guess_map(rig))
    except HoofprintError:
        return False


def _append(path: Path) -> float:
    with bpy.data.libraries.load(str(path.absolute())) as (stored, wanted):
        wanted.objects, wanted.actions, wanted.scenes = stored.objects[:], stored.actions[:], stored.scenes[:]
    render = (wanted.scenes or [bpy.context.scene])[0].render
    rate = render.fps / render.fps_base
    bpy.data.batch_remove(wanted.scenes)
    for each in wanted.objects:  # only the objects of a scene get their world matrices
        bpy.context.scene.collection.objects.link(each)
    return rate


def _import(path: Path, scene: bpy.types.Scene) -> float:
    """FBX sets the scene's rate, and glTF misreads a fractional one."""
    render = scene.render
    before = render.fps, render.fps_base
    try:
        set_rate(scene, render.fps)
        if path.suffix.lower() == ".fbx":
            bpy.ops.import_scene.fbx(filepath=str(path.absolute()))
        else:
            bpy.ops.import_scene.gltf(filepath=str(path.absolute()), disable_bone_shape=True, loglevel=50)
        return render.fps / render.fps_base
    finally:
        render.fps, render.fps_base = before
