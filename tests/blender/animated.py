"""Variations on a result, and the motion of a scene's rig as Blender plays it."""

from dataclasses import replace

import bpy
import numpy as np
from looking import curves
from mathutils import Quaternion

from hoofprint.benchmarks.exports import rig
from hoofprint.core.body.skeleton import JOINT_NAMES, LEGS
from hoofprint.core.result import rows_of as picked

TOES = [f"{leg}Toe" for leg in LEGS]


def played(frames, bones=JOINT_NAMES, end="tail"):
    """[frames, bones, 3] In the world."""
    points = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
        points.append([rig().matrix_world @ getattr(rig().pose.bones[name], end) for name in bones])
    return np.array(points)


def keys():
    return {(c.data_path, c.array_index): [tuple(key.co) for key in c.keyframe_points] for c in curves(rig())}


def rows_of(result, rows):
    footage = replace(result.footage, times_s=result.footage.times_s[rows])
    return replace(result, footage=footage, motion=picked(result.motion, rows), camera=picked(result.camera, rows))


def at_rate(result, fps):
    times_s = np.arange(len(result.footage.times_s)) / fps
    return replace(result, footage=replace(result.footage, fps=fps, times_s=times_s))


def unevenly_timed(result):
    """A third of the second half's frames were dropped."""
    rows = [row for row in range(len(result.footage.times_s)) if row < 30 or row % 3]
    dropped = rows_of(result, rows)
    return replace(dropped, footage=replace(dropped.footage, fps=(len(rows) - 1) / np.ptp(dropped.footage.times_s)))


def with_motion(result, **arrays):
    return replace(result, motion=replace(result.motion, **arrays))


def turning(result, degrees):
    """Its way is bent to the left by so much in all."""
    positions, quats = result.motion.pelvis_positions, result.motion.quats_parent_joint.copy()
    turns = [Quaternion((0, 0, 1), angle) for angle in np.radians(np.linspace(0, degrees, len(quats)))]
    quats[:, 0] = [turn @ Quaternion(quat) for turn, quat in zip(turns, quats[:, 0], strict=True)]
    steps = (
        np.array([turn.to_matrix() for turn in turns]) @ np.diff(positions, axis=0, prepend=positions[:1])[..., None]
    )
    return with_motion(result, pelvis_positions=positions[0] + steps[..., 0].cumsum(0), quats_parent_joint=quats)


def with_muscle(result):
    """One that lifts every vertex by up to 10 cm, more and more over the clip."""
    offsets = np.zeros((1, *result.horse.vertices.shape), np.float32) + np.float32([0, 0, 0.1])
    weights = np.linspace(0, 1, len(result.footage.times_s), dtype=np.float32)[:, None]
    return with_motion(replace(result, horse=replace(result.horse, pose_offsets=offsets)), offset_weights=weights)
