"""Show footage in a viewport before anything is reconstructed, and tell which pixel of it a click is on."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d  # pyright: ignore[reportMissingImports]

from ..core.errors import HoofprintError
from ..core.result import Camera, Footage
from .build import match_footage
from .camera import add_camera
from .scratch import all_data
from .timing import frame_for_frame


@contextmanager
def footage_scene(footage: Footage) -> Iterator[bpy.types.Scene]:
    """A passing scene with nothing but the footage behind its camera. Video frame i is its frame i + 1."""
    before, count = all_data(), len(footage.times_s)
    scene, start = bpy.data.scenes.new("Pick Horse"), footage.first_frame + 1
    still = Camera(np.full(count, float(footage.width)), np.tile(np.eye(4), (count, 1, 1)))
    frames, aspect = frame_for_frame(footage, start), footage.width / footage.height
    scene.camera = add_camera(still, footage, frames, scene.collection, aspect)
    match_footage(scene, footage, start)
    made = all_data() - before
    try:
        if not scene.camera.data.background_images:
            raise HoofprintError(f"Blender cannot play {footage.path}. Give its pictures one name and a number each.")
        yield scene
    finally:
        bpy.data.batch_remove(made)


@contextmanager
def looking_at(scene: bpy.types.Scene, window: bpy.types.Window, area: bpy.types.Area) -> Iterator[None]:
    """Look through a scene's camera, and afterwards put the window and the view back."""
    view = area.spaces.active
    with ExitStack() as undo:

        def change(owner: Any, **values: Any) -> None:
            for name, value in values.items():
                old = getattr(owner, name)
                undo.callback(setattr, owner, name, old[:] if isinstance(value, tuple) else old)
                setattr(owner, name, value)

        change(view.region_3d, view_rotation=(1, 0, 0, 0))  # the camera would leave its own behind
        change(view.region_3d, view_perspective="CAMERA", view_camera_zoom=0, view_camera_offset=(0, 0))
        change(window, view_layer=window.view_layer, scene=scene)
        change(view, use_local_camera=False, lock_camera=False, show_region_ui=False, show_gizmo=False)
        change(view.shading, type="SOLID")
        change(
            view.overlay, show_overlays=True, show_floor=False, show_axis_x=False, show_axis_y=False, show_cursor=False
        )
        with bpy.context.temp_override(window=window, area=area, region=area.regions[-1], scene=scene):
            bpy.ops.view3d.view_center_camera()
        yield


def pixel_under(
    scene: bpy.types.Scene, region: bpy.types.Region, mouse: tuple[int, int], footage: Footage
) -> tuple[float, float] | None:
    """The upright pixel under a point of the window, if that is on the picture."""
    camera = scene.camera
    corners = (camera.matrix_world @ corner for corner in camera.data.view_frame(scene=scene))
    frame = np.array(
        [location_3d_to_region_2d(region, region.data, each, default=(np.nan,) * 2)[:] for each in corners]
    )
    right, up = (np.subtract(mouse, (region.x, region.y)) + 0.5 - frame.min(0)) / np.ptp(frame, axis=0)
    return (right * footage.width, (1 - up) * footage.height) if 0 <= right <= 1 and 0 <= up <= 1 else None
