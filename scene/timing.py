"""Where a result's frames fall on a scene's timeline."""

import bpy
import numpy as np

from ..core.result import Footage

SNAP_FRAMES = 0.1
"""Containers round their timestamps. Keys this close to one a frame are put on whole frames."""


def set_rate(scene: bpy.types.Scene, fps: float) -> None:
    scene.render.fps = max(round(fps), 1)
    scene.render.fps_base = scene.render.fps / fps


def aspect_of(scene: bpy.types.Scene) -> float:
    """A render's width over its height, as it is shown."""
    render = scene.render
    return render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y)


def shown_size(scene: bpy.types.Scene) -> tuple[int, int]:
    """A render's width and height, in square pixels."""
    share = scene.render.resolution_percentage / 100
    width = round(scene.render.resolution_y * aspect_of(scene))
    return max(int(width * share), 1), max(int(scene.render.resolution_y * share), 1)


def filmed_frames(frames: np.ndarray, scene: bpy.types.Scene) -> range:
    """The scene's that lie among these of a solve. If none does, all of the solve's."""
    filmed = range(round(frames[0]), round(frames[-1]) + 1)
    return range(max(filmed.start, scene.frame_start), min(filmed.stop, scene.frame_end + 1)) or filmed


def frame_for_frame(footage: Footage, start_frame: int) -> np.ndarray:
    return start_frame + np.arange(len(footage.times_s))


def by_time(footage: Footage, start_frame: int, scene: bpy.types.Scene) -> np.ndarray:
    """The scene frame of each row, such that the motion keeps its speed at the scene's rate."""
    frames = start_frame + (footage.times_s - footage.times_s[0]) * scene.render.fps / scene.render.fps_base
    whole = frame_for_frame(footage, start_frame)
    return whole if np.abs(frames - whole).max() < SNAP_FRAMES else frames
