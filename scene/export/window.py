"""Blender's exporters work on the scene that the window shows."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy

TRANSFORM = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


@contextmanager
def showing(scene: bpy.types.Scene) -> Iterator[None]:
    """Turning back would drop poses that are not yet keyed and leave the camera's view, so both are put back."""
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    shown, layer = window.scene, window.view_layer
    viewports = [space for area in window.screen.areas for space in area.spaces if space.type == "VIEW_3D"]
    keyed = [each for each in shown.objects if each.animation_data]
    parts = [*keyed, *(bone for each in keyed if each.pose for bone in each.pose.bones)]
    kept = [(part, name, getattr(part, name)[:]) for part in parts for name in TRANSFORM]
    kept += [(space, "camera", space.camera) for space in viewports]
    kept += [(space.region_3d, "view_perspective", space.region_3d.view_perspective) for space in viewports]
    try:
        window.scene = scene
        with bpy.context.temp_override(window=window):
            yield
    finally:
        window.scene, window.view_layer = shown, layer
        layer.update()
        for part, name, value in kept:
            setattr(part, name, value)
