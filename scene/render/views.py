"""A view of a horse, as a scene of plain Blender data that F12 and `blender -b` render."""

from dataclasses import replace

import bpy
import numpy as np

from ...core.errors import HoofprintError
from ..daylight import daylight_on, new_sky, new_sun
from ..roles import ROLE, Role, armature_of, find_camera, horses_in
from ..scratch import all_data, whole_or_nothing
from ..solves import find_solve
from ..splats import let_rays_through
from ..stage import new_floor, stage_of, use_quick_cycles
from ..surroundings.parts import horse_with_surroundings, parts_of
from ..timing import filmed_frames, shown_size
from ..tracked_camera import metres_per_unit
from .compositor import stack_layers
from .extent import Extent, extent_of
from .follow import TURN_S, following_camera, moved_camera
from .layers import add_layers, collect
from .plate import filming_camera, stored_size
from .shot import FOLLOWING_SIZE, Backdrop, Shot, View

SOURCE, OWN_DATA = "hoofprint_source", "hoofprint_own_data"
"""A view's custom properties: the scene that it was made from, and what was made for it."""


def add_view(scene: bpy.types.Scene, horse: bpy.types.Collection, shot: Shot = Shot()) -> bpy.types.Scene:
    """Add a scene that shows the horse, with this one's frame numbers and rate. Nothing else changes."""
    scene, before = source_of(scene), all_data()
    shot = with_surroundings_if_moved(shot, scene)
    if shot.over_footage and any(shot.move):
        raise HoofprintError(
            f"The footage of {horse.name} cannot be seen from a moved camera. Reconstruct its surroundings, "
            "or choose another --backdrop."
        )
    with whole_or_nothing():
        view = bpy.data.scenes.new(f"{horse.name} {shot.view.title()}")
        view.render.fps, view.render.fps_base = scene.render.fps, scene.render.fps_base
        view.collection.children.link(horse)
        extent = _film(view, scene, horse, shot)
        floor = _furnish(view, scene, horse, shot, extent)
        use_quick_cycles(view, samples=8)
        let_rays_through(view)
        view.cycles.device, view.cycles.use_adaptive_sampling = scene.cycles.device, False
        view.render.film_transparent, view.view_settings.view_transform = (
            shot.over_footage or not shot.opaque,
            "Standard",
        )
        height_px = _height_px(view, extent)
        view.frame_set(min(max(scene.frame_current, view.frame_start), view.frame_end))
        add_layers(view, shot, horse, floor, height_px)
        stack_layers(view, shot, height_px)
    view[SOURCE], view[OWN_DATA] = scene, {str(n): block for n, block in enumerate(all_data() - before - {view})}
    return view


def with_surroundings_if_moved(shot: Shot, scene: bpy.types.Scene) -> Shot:
    """They are the default backdrop of the scene's own camera, and of one that is moved."""
    moved = shot.view == View.CAMERA or any(shot.move)
    suits = moved and not shot.backdrop and any(map(parts_of, horses_in(scene)))
    return replace(shot, backdrop=Backdrop.SURROUNDINGS) if suits else shot


def source_of(scene: bpy.types.Scene) -> bpy.types.Scene:
    """The scene that a view was made from. Any other is its own."""
    return scene.get(SOURCE) or scene


def remove_view(view: bpy.types.Scene) -> None:
    bpy.data.batch_remove([view, *filter(None, view[OWN_DATA].values())])


def _film(view: bpy.types.Scene, scene: bpy.types.Scene, horse: bpy.types.Collection, shot: Shot) -> Extent:
    """Give the view its camera, size and frames."""
    render, solve = view.render, find_solve(horse)
    frames = filmed_frames(solve.frames, scene) if solve else range(scene.frame_start, scene.frame_end + 1)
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
    elif shot.view == View.CAMERA:
        if not scene.camera:
            raise HoofprintError(f"{bpy.data.filepath or scene.name} has no camera. Add one, or choose another --view.")
        view.camera, (render.resolution_x, render.resolution_y) = scene.camera, shot.resolution(shown_size(scene))
    else:
        width, height = render.resolution_x, render.resolution_y = shot.resolution(FOLLOWING_SIZE)
        filmed_from = np.array(camera.matrix_world.translation) if (camera := find_camera(horse)) else None
        view.camera = following_camera(shot.view, extent, filmed_from, width / height, fps)
    if any(shot.move):
        view.camera = moved_camera(view.camera, shot.move, metres_per_unit(scene))
    if view.camera.name not in view.objects:
        view.collection.objects.link(view.camera)
    return extent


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
        others = {part for part in others if part.get(ROLE) != Role.SURROUNDINGS}
        objects += others - {*horse.all_objects, *(stage.objects if stage else ())}
    if shot.in_surroundings and not parts_of(horse):  # they may be those of the horse beside it
        objects += parts_of(horse_with_surroundings(scene)).values()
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
