"""Between the footage's pixels and the scene's world, for the handles that drag landmarks."""

import bpy
import numpy as np
from mathutils import Vector

from ..roles import Role, armature_of, find_part
from ..solves import solve_of
from .editing import corrections_of, video_frame


def landmark_places(horse: bpy.types.Collection) -> dict[str, tuple[Vector, bool]]:
    """In the current frame: where each is in the world, or its pin at that depth, and whether it is pinned."""
    frame, body = video_frame(horse, bpy.context.scene.frame_current), find_part(horse, Role.MESH)
    if body is None or not (posed := body.evaluated_get(bpy.context.evaluated_depsgraph_get())).is_evaluated:
        return {}
    pins = {pin.landmark: (pin.x, pin.y) for pin in corrections_of(horse).landmark_pins if pin.frame == frame}
    to_pixels, places = _projection(horse, frame), {}
    for name, indices in body["landmarks"].items():
        point = posed.matrix_world @ Vector(np.mean([posed.data.vertices[index].co for index in indices], axis=0))
        if name in pins:
            depth = (to_pixels @ [*point, 1])[2]
            point = Vector(np.linalg.solve(to_pixels, [*(depth * np.array([*pins[name], 1])), 1])[:3])
        places[name] = point, name in pins
    return places


def pixel_of(horse: bpy.types.Collection, point: Vector) -> tuple[float, float]:
    """Where the footage shows a point of the world, in the current frame."""
    x, y, depth, _ = _projection(horse, video_frame(horse, bpy.context.scene.frame_current)) @ [*point, 1]
    return x / depth, y / depth


def _projection(horse: bpy.types.Collection, frame: int) -> np.ndarray:
    """[4, 4] To pixels times their depth. The solve's world is the armature's own space."""
    raw = solve_of(horse).raw()
    row, lens = frame - raw.footage.first_frame, np.eye(4)
    lens[[0, 1], [0, 1]], lens[:2, 2] = raw.camera.focal_px[row], (raw.footage.width / 2, raw.footage.height / 2)
    return lens @ np.linalg.inv(np.array(armature_of(horse).matrix_world) @ raw.camera.T_world_camera[row])
