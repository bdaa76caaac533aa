"""A view of a horse, as a scene of plain Blender data that F12 and `blender -b` render."""

import bpy
import numpy as np

from ..daylight import daylight_on, new_sky, new_sun
from ..roles import armature_of, find_camera
from ..scratch import all_data, whole_or_nothing
from ..solves import find_solve
from ..splats import let_rays_through
from ..stage import new_floor, stage_of, use_quick_cycles
from .compositor import stack_layers
from .extent import Extent, extent_of
from .follow import TURN_S, following_camera
from .layers import add_layers, collect
from .plate import filming_camera, stored_size
from .shot import FOLLOWING_SIZE, Shot, View

SOURCE, OWN_DATA = "hoofprint_source", "hoofprint_own_data"
"""A view's custom properties: the scene that it was made from, and what was made for it."""


def add_view(scene: bpy.types.Scene, horse: bpy.types.Collection, shot: Shot = Shot()) -> bpy.types.Scene:
    """Add a scene that shows the horse, with this one's frame numbers and rate. Nothing else changes."""
    scene, before = source_of(scene), all_data()
    with whole_or_nothing():
        view = bpy.data.scenes.new(f"{horse.name} {shot.view.title()}")
        view.render.fps, view.render.fps_base = scene.render.fps, scene.render.fps_base
        view.collection.children.link(horse)
        extent = _film(view, scene, horse, shot)
        floor = _furnish(view, scene, horse, shot, extent)
        use_quick_cycles(view, samples=8)
        let_rays_through(view)
        view.cycles.device, view.cycles.use_adaptive_sampling = scene.cycles.device, False
        view.render.film_transparent, view.view_settings.view_transform = shot.filmed or not shot.opaque, "Standard"
        height_px = _height_px(view, extent)
        view.frame_set(min(max(scene.frame_current, view.frame_start), view.frame_end))
        add_layers(view, shot, horse, floor, height_px)
        stack_layers(view, shot, height_px)
    view[SOURCE], view[OWN_DATA] = scene, {str(n): block for n, block in enumerate(all_data() - before - {view})}
    return view


def source_of(scene: bpy.types.Scene) -> bpy.types.Scene:
    """The scene that a view was made from. Any other is its own."""
    return scene.get(SOURCE) or scene


def remove_view(view: bpy.types.Scene) -> None:
    bpy.data.batch_remove([view, *filter(None, view[OWN_DATA].values())])


def _film(view: bpy.types.Scene, scene: bpy.types.Scene, horse: bpy.types.Collection, shot: Shot) -> Extent:
    """Give the view its camera, size and frames."""
    render, frames = view.render, _frames_of(horse, scene)
    fps = render.fps / render.fps_base
    if shot.view == View.ORBIT and len(frames) == 1:  # a photo makes a turntable
        frames = range(frames.start, frames.start + round(TURN_S * fps))
    view.frame_start, view.frame_end = frames[0], frames[-1]
    extent = extent_of(armature_of(horse), frames)
    if shot.filmed:
        view.camera = filming_camera(horse, view, shot.footage)
        width, height = stored_size(horse, view.camera)
        stretch = round(view.camera.data.sensor_width / view.camera.data.sensor_height * height) / width
        render.pixel_aspect_x, render.pixel_aspect_y = max(stretch, 1), max(1 / stretch, 1)
        render.resolution_x, render.resolution_y = shot.resolution((width, height))
    else:
        width, height = render.resolution_x, render.resolution_y = shot.resolution(FOLLOWING_SIZE)
        filmed_from = np.array(camera.matrix_world.translation) if (camera := find_camera(horse)) else None
        view.camera = following_camera(shot.view, extent, filmed_from, width / height, fps)
        view.collection.objects.link(view.camera)
    return extent


def _frames_of(horse: bpy.types.Collection, scene: bpy.types.Scene) -> range:
    """Those of its footage that lie in the scene's range. If none does, all of them."""
    first, last = scene.frame_start, scene.frame_end
    solve = find_solve(horse)
    filmed = range(round(solve.frames[0]), round(solve.frames[-1]) + 1) if solve else range(first, last + 1)
    return range(max(filmed.start, first), min(filmed.stop, last + 1)) or filmed


def _furnish(
    view: bpy.types.Scene, scene: bpy.types.Scene, horse: bpy.types.Collection, shot: Shot, extent: Extent
) -> bpy.types.Object:
    """Give the view its light and any other objects. Returns a floor for it."""
    if stage := stage_of(scene):  # as the user may have changed it
        objects, view.world = [each for each in stage.objects if each.type == "LIGHT"], scene.world
    else:
        objects, view.world = [new_sun(daylight := daylight_on(horse))], new_sky(daylight)
    if shot.whole_scene:
        shown = (each for each in scene.collection.children_recursive if not each.hide_render)
        others = {part for each in (scene.collection, *shown) for part in each.objects}
        objects += others - {*horse.all_objects, *(stage.objects if stage else ())}
    collect(view, "Objects", objects)
    floor = new_floor()
    floor.location.z, floor.is_shadow_catcher = extent.floor_z - 0.001 * extent.height, shot.catches_shadow
    floor.scale *= 1 / scene.unit_settings.scale_length
    return floor


def _height_px(view: bpy.types.Scene, extent: Extent) -> float:
    """Of the horse's pelvis, in the middle frame. It goes to that frame."""
    view.frame_set(int(extent.frames[row := len(extent.frames) // 2]))
    camera = view.camera.evaluated_get(view.view_layers[0].depsgraph)
    distance = np.linalg.norm(extent.middles[row] - camera.matrix_world.translation)
    return float(extent.height / distance * view.render.resolution_x * camera.data.lens / camera.data.sensor_width)
