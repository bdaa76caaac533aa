"""A view's layers.

Quads that shine as filmed are slow to trace but have no grain, and the floor is quick but grainy. So each gets a
layer, with its own number of samples.
"""

import bpy
import numpy as np

from ..roles import ROLE, Role, find_part, horses_in
from ..splats import is_native, is_relit, is_switchable
from ..stage import FLOOR_RADIUS_M, SHARP_FILTER_PX
from ..surroundings.parts import find_group, leave_out
from .shot import Backdrop, Shot

FLOOR_SAMPLES = 4
SHADOW_SAMPLES = (50, 100, 200, 350), (16, 8, 3, 1)
"""By the height of the pelvis in pixels: the blur on a larger shadow takes in more of them."""
SHARP_PX, SHARP_LAYERS = 120, 64
"""From this height, quads take one sample in the pixel's middle, which is smoother than a few scattered ones. It must
then pass so many of them before Cycles may end it by chance, or the tail gets pinholes."""


def add_layers(
    view: bpy.types.Scene, shot: Shot, horse: bpy.types.Collection, floor: bpy.types.Object, height_px: float
) -> None:
    """`height_px` is that of the horse's pelvis above the floor."""
    shines = _shines(horse) and not shot.whole_scene
    upper = view.view_layers[0]
    upper.name, upper.cycles.use_denoising = "Horse", not shines
    if shines and height_px >= SHARP_PX and not shot.samples:
        upper.samples, view.cycles.min_transparent_bounces = 1, SHARP_LAYERS
    if shot.in_surroundings:
        view.cycles.filter_width = SHARP_FILTER_PX
    else:
        _add_floor(view, shot, horse, floor, height_px, shines)
        for layer in view.view_layers if (group := find_group(horse)) else ():
            leave_out(group, layer.layer_collection)
    if shot.samples:
        view.cycles.samples, view.cycles.use_layer_samples = shot.samples, "IGNORE"


def is_outdated(view: bpy.types.Scene) -> bool:
    """Whether it was set up for quads as filmed, and the horse has since been switched to something that has grain."""
    return not view.view_layers[0].cycles.use_denoising and not all(map(_shines, horses_in(view)))


def collect(view: bpy.types.Scene, name: str, objects: list[bpy.types.Object]) -> bpy.types.Collection:
    collection = bpy.data.collections.new(f"{view.name} {name}")
    for part in objects:
        collection.objects.link(part)
    view.collection.children.link(collection)
    return collection


def _add_floor(
    view: bpy.types.Scene,
    shot: Shot,
    horse: bpy.types.Collection,
    floor: bpy.types.Object,
    height_px: float,
    shines: bool,
) -> None:
    upper, ground = view.view_layers[0], collect(view, "Floor", [floor])
    if shines or shot.catches_shadow or shot.backdrop == Backdrop.NONE:
        holdout = collect(view, "Holdout", [_holdout(floor, boxed=not view.render.film_transparent)])
        _exclude(upper, ground)
        if shot.backdrop != Backdrop.NONE:
            shadow_samples = round(float(np.interp(height_px, *SHADOW_SAMPLES)))
            lower = view.view_layers.new("Floor")
            lower.samples = shadow_samples if shot.catches_shadow else FLOOR_SAMPLES
            lower.cycles.use_denoising = not shot.catches_shadow
            _exclude(lower, holdout)
            if shines and (body := find_part(horse, Role.MESH)):
                _exclude(upper, collect(view, "Shadow", [_caster(body)]))
                _exclude(lower, horse)
            _keep_from_the_camera(lower.layer_collection, but=ground)


def _shines(horse: bpy.types.Collection) -> bool:
    """Whether all that shows of it is quads as they were filmed."""
    shown = [part for part in horse.all_objects if not part.hide_render and part.type not in ("ARMATURE", "CAMERA")]
    shown = [part for part in shown if part.get(ROLE) != Role.SURROUNDINGS]
    quads = shown == [find_part(horse, Role.SPLATS)] and is_switchable(horse)
    return quads and not (is_relit(horse) or is_native(horse))


def _holdout(floor: bpy.types.Object, boxed: bool) -> bpy.types.Object:
    """It hides what sinks below the floor, and throws light back. As a box, it hides the sky too."""
    holdout = floor.copy()
    holdout.is_holdout, holdout.is_shadow_catcher = True, False
    if boxed:
        holdout.modifiers.new("Sky", "SOLIDIFY").thickness = -FLOOR_RADIUS_M
        holdout.visible_shadow = holdout.visible_diffuse = holdout.visible_glossy = False
    return holdout


def _caster(body: bpy.types.Object) -> bpy.types.Object:
    """It casts the quads' shadow, in about half of their time."""
    caster = body.copy()
    caster.hide_render, caster.hide_viewport = False, True
    del caster[ROLE]
    return caster


def _exclude(layer: bpy.types.ViewLayer, collection: bpy.types.Collection) -> None:
    layer.layer_collection.children[collection.name].exclude = True


def _keep_from_the_camera(parent: bpy.types.LayerCollection, but: bpy.types.Collection) -> None:
    for child in parent.children:
        child.indirect_only = child.collection != but
        _keep_from_the_camera(child, but)
