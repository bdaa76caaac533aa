"""Cameras that keep the whole horse in the picture, from its side or on a circle around it, and one that is moved."""

from math import pi, radians

import bpy
import numpy as np

from ...core.settings import Move
from ..keys import Keys
from ..smoothing import locally_fitted
from .extent import Extent
from .shot import View

LENSES_MM = {View.ORBIT: 50.0, View.SIDE: 85.0}
ELEVATIONS = {View.ORBIT: radians(12), View.SIDE: radians(4)}
TURN_S = 6.0
"""The shortest time for a whole orbit. A shorter clip gets a part of one."""
SMOOTHING_S = 0.5
"""Long enough to leave out the sway of each stride."""
FILL = 0.9
"""The most of the picture's width or height that the horse's extent takes."""


def following_camera(
    view: View, extent: Extent, filmed_from: np.ndarray | None, aspect: float, fps: float
) -> bpy.types.Object:
    """It stays at one distance and one height. It is on the filmed side: always, or at the middle of its orbit."""
    optics = bpy.data.cameras.new(f"{view.title()} Camera")
    optics.lens, optics.sensor_fit = LENSES_MM[view], "HORIZONTAL"
    optics.clip_start, optics.clip_end = 0.1 * extent.height, 5000 * max(extent.height, 1)
    targets = locally_fitted(extent.middles, np.arange(len(extent.middles)) / fps, SMOOTHING_S, degree=1)
    targets[:, 2] = (extent.points[..., 2].min() + extent.points[..., 2].max()) / 2
    azimuths, elevation = _azimuths(view, extent, filmed_from, fps), ELEVATIONS[view]

    right = np.c_[-np.sin(azimuths), np.cos(azimuths), 0 * azimuths]
    back = np.cos(elevation) * np.cross(right, (0, 0, 1)) + (0, 0, np.sin(elevation))
    seen = (extent.points - targets[:, None]) @ np.stack([right, np.cross(back, right), back], axis=-1)
    slopes = FILL * optics.sensor_width / (2 * optics.lens) * np.array([1, 1 / aspect])
    distance = (seen[..., 2:] + np.abs(seen[..., :2]) / slopes).max()

    camera = bpy.data.objects.new(optics.name, optics)
    keys, eulers = Keys(camera), np.c_[np.full_like(azimuths, pi / 2 - elevation), 0 * azimuths, azimuths + pi / 2]
    keys.add(camera, "location", extent.frames, targets + distance * back)
    keys.add(camera, "rotation_euler", extent.frames, eulers)
    return camera


def moved_camera(camera: bpy.types.Object, move: Move, metres_per_unit: float) -> bpy.types.Object:
    """One that keeps to its place beside this, with the same lens."""
    moved = bpy.data.objects.new(f"{camera.name} Moved", camera.data)
    moved.location = np.multiply(move, (1, 1, -1)) / metres_per_unit
    carried = moved.constraints.new("CHILD_OF")
    carried.target, carried.set_inverse_pending = camera, False
    carried.use_scale_x = carried.use_scale_y = carried.use_scale_z = False
    return moved


def _azimuths(view: View, extent: Extent, filmed_from: np.ndarray | None, fps: float) -> np.ndarray:
    """[frames] Of the way from the horse to the camera."""
    forward, count = extent.forward, len(extent.frames)
    on_its_left = filmed_from is not None and np.sign(np.cross(forward, filmed_from - extent.middles)[:, 2]).sum() > 0
    headings = np.unwrap(np.arctan2(forward[:, 1], forward[:, 0]))
    headings = locally_fitted(headings, np.arange(len(headings)) / fps, SMOOTHING_S, degree=1)
    abeam = headings + (pi / 2 if on_its_left else -pi / 2)
    if view == View.SIDE:
        return abeam
    # Against the horse's own turn, so that the two never cancel.
    step = (-1 if headings[-1] > headings[0] else 1) * 2 * pi / max(count, TURN_S * fps)
    return abeam[count // 2] + step * (np.arange(count) - count // 2)
