"""The room that a horse takes up, frame by frame, and the part of the picture that it and its shadow take."""

from dataclasses import dataclass
from itertools import product

import bpy
import numpy as np

from ...core.body.skeleton import JOINT_NAMES
from ..poses import at_rest, played

FLESH = 0.13
"""How far skin and hair reach beyond the bones, in heights of the pelvis."""
GLOOM = 1.8
"""How far from its middle the horse visibly keeps the sky's light off the floor, likewise."""
BORDER_MARGIN_PX = 4


@dataclass(frozen=True)
class Extent:
    frames: np.ndarray
    points: np.ndarray
    """[frames, points, 3] In the world. The horse lies among them."""
    forward: np.ndarray
    """[frames, 3]"""
    height: float
    """Of the pelvis at rest."""
    floor_z: float

    @property
    def middles(self) -> np.ndarray:
        """[frames, 3]"""
        return (self.points.min(axis=1) + self.points.max(axis=1)) / 2


def extent_of(armature: bpy.types.Object, frames: range | list[int]) -> Extent:
    bones = [bone for bone in armature.data.bones if bone.use_deform and bone.parent]
    pelvis = next((row for row, bone in enumerate(bones) if bone.name == JOINT_NAMES[0]), 0)
    names = [bone.name for bone in bones]
    poses, rest = played(armature, np.array(frames, float), names), at_rest(armature, names)[pelvis]
    heads = poses[..., :3, 3]
    tails = heads + poses[..., :3, 1] * np.array([bone.length for bone in bones])[:, None]
    height = float(rest[2, 3] * np.linalg.norm(poses[0, pelvis, :3, 0]))
    flesh = FLESH * height * np.r_[np.eye(3), -np.eye(3)]
    points = (np.concatenate([heads, tails], axis=1)[:, :, None] + flesh).reshape(len(poses), -1, 3)
    forward = poses[:, pelvis, :3, :3] @ rest[0, :3]
    return Extent(np.array(frames), points, forward, height, armature.matrix_world.translation.z)


def shaded_floor(extent: Extent, row: int, suns: list[bpy.types.Object]) -> np.ndarray:
    """[points, 3] Around all that the horse darkens."""
    points, angles = extent.points[row], np.linspace(0, 2 * np.pi, 24)
    ring = GLOOM * extent.height * np.c_[np.cos(angles), np.sin(angles), 0 * angles]
    shaded = [ring + (*extent.middles[row, :2], extent.floor_z)]
    for sun, corner in product(suns, product((-0.5, 0.5), repeat=2)):
        ray = np.array(sun.matrix_world)[:3, :3] @ (*np.multiply(corner, sun.data.angle), 1)
        shaded.append(points - (points[:, 2:] - extent.floor_z) * ray / max(ray[2], 0.01))
    return np.concatenate(shaded)


def trace_only(scene: bpy.types.Scene, points: np.ndarray) -> None:
    """Draw the render border around these points, as the camera sees them in the current frame."""
    render, graph = scene.render, scene.view_layers[0].depsgraph
    camera, size = scene.camera.evaluated_get(graph), np.array([render.resolution_x, render.resolution_y])
    lens = camera.calc_matrix_camera(
        graph, x=size[0], y=size[1], scale_x=render.pixel_aspect_x, scale_y=render.pixel_aspect_y
    )
    clip = np.c_[points, np.ones(len(points))] @ np.array(lens @ camera.matrix_world.normalized().inverted()).T
    pixels = (clip[:, :2] / np.maximum(clip[:, 3:], 1e-6) + 1) / 2 * size
    low = (pixels.min(axis=0) - BORDER_MARGIN_PX).clip(0, size - BORDER_MARGIN_PX) / size
    high = (pixels.max(axis=0) + BORDER_MARGIN_PX).clip(BORDER_MARGIN_PX, size) / size
    render.use_border = True
    render.border_min_x, render.border_min_y, render.border_max_x, render.border_max_y = *low, *high
