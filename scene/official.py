"""The official 4DEquine code's results, as an animated armature with a mesh."""

from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from ..core.errors import HoofprintError
from ..core.result import Motion
from ..core.varen import load_varen
from ..core.varen.official import read_official
from .coat import add_coat
from .mesh import add_mesh
from .motion_keys import animate_armature
from .rig import add_armature

DEFAULT_FPS = 30.0


def import_4dequine(
    path: Path, scene: bpy.types.Scene, fps: float = DEFAULT_FPS, start_frame: int = 1, varen: Path | None = None
) -> bpy.types.Collection:
    """Add the motion of a `refined_results.pt` as a new collection, on our horse or on the body in the folder `varen`.

    The file holds no frame rate, so give the footage's as `fps`. The motion keeps that speed at the scene's rate.
    """
    if not 0 < fps < np.inf:
        raise HoofprintError(f"{path} cannot play at {fps:g} frames a second. Give the frame rate of its footage.")
    horse, rotations, positions = read_official(path, load_varen(varen) if varen else None)
    quats = np.array([[Matrix(turn).to_quaternion() for turn in frame] for frame in rotations.tolist()])
    frames = start_frame + np.arange(len(quats)) * scene.render.fps / scene.render.fps_base / fps

    collection = bpy.data.collections.new("4DEquine")
    armature = add_armature(horse, collection)
    animate_armature(armature, horse, Motion(positions, quats, np.ones(len(quats))), frames)
    add_coat(add_mesh(horse, armature, collection).data, horse, None, collection.name)
    scene.collection.children.link(collection)
    return collection
