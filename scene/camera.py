"""The camera that filmed the horse."""

import bpy
import numpy as np
from mathutils import Matrix

from ..core.camera.path import SENSOR_MM
from ..core.camera.tracked import BLENDER_AXES
from ..core.result import Camera, Footage
from .footage import show_footage
from .keys import Keys, without_flips


def add_camera(
    camera: Camera, footage: Footage, frames: np.ndarray, collection: bpy.types.Collection, aspect: float
) -> bpy.types.Object:
    """The whole of the footage fits a render whose width is `aspect` times its height."""
    optics = bpy.data.cameras.new(f"{collection.name} Camera")
    mm_per_px = SENSOR_MM / max(footage.width, footage.height)
    optics.sensor_width, optics.sensor_height = footage.width * mm_per_px, footage.height * mm_per_px
    optics.sensor_fit = "HORIZONTAL" if footage.width / footage.height >= aspect else "VERTICAL"
    optics.lens, optics.clip_end = camera.focal_px[0] * mm_per_px, 5000.0
    keys = Keys(optics)
    keys.add(optics, "lens", frames, camera.focal_px * mm_per_px)
    show_footage(optics, footage, frames, keys)

    placed = bpy.data.objects.new(optics.name, optics)
    placed.rotation_mode = "QUATERNION"
    rotations = camera.T_world_camera[:, :3, :3] @ BLENDER_AXES
    quats = np.array([Matrix(rotation).to_quaternion() for rotation in rotations.tolist()])
    keys = Keys(placed)
    keys.add(placed, "location", frames, camera.T_world_camera[:, :3, 3])
    keys.add(placed, "rotation_quaternion", frames, without_flips(quats))
    collection.objects.link(placed)
    return placed
