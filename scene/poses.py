"""Poses of any armature: read as Blender plays them, and written as keys."""

from collections.abc import Iterator, Sequence

import bpy
import numpy as np
from mathutils import Matrix

from ..core.errors import HoofprintError
from .keys import Keys, without_flips


def at_rest(armature: bpy.types.Object, bones: Sequence[str]) -> np.ndarray:
    """[bones, 4, 4] In the armature's own space."""
    return np.array([armature.data.bones[name].matrix_local for name in bones])


def evaluated_at(part: bpy.types.Object, scene: bpy.types.Scene, frames: np.ndarray) -> Iterator[bpy.types.Object]:
    """This moves the scene's frame."""
    for whole, fraction in (divmod(frame, 1) for frame in frames.tolist()):
        scene.frame_set(int(whole), subframe=fraction)
        yield part.evaluated_get(scene.view_layers[0].depsgraph)


def played(armature: bpy.types.Object, frames: np.ndarray, bones: Sequence[str]) -> np.ndarray:
    """[frames, bones, 4, 4] In the world, with constraints and the NLA. Frames may be fractions."""
    # In a scene of its own, Blender evaluates only what the armature depends on, and the user's frame stays.
    stage, hidden, poses = bpy.data.scenes.new("Stage"), armature.hide_viewport, []
    chosen = [armature.pose.bones.find(name) for name in bones]
    try:
        stage.collection.objects.link(armature)
        if hidden:
            armature.hide_viewport = False
        for evaluated in evaluated_at(armature, stage, frames):
            if not evaluated.is_evaluated:
                raise HoofprintError(
                    f"{armature.name} is not playing in {bpy.context.scene.name}. Enable it in the viewport."
                )
            matrices = np.empty((len(armature.pose.bones), 4, 4), np.float32)
            evaluated.pose.bones.foreach_get("matrix", matrices.ravel())
            poses.append(np.array(evaluated.matrix_world) @ matrices[chosen].swapaxes(1, 2))
    finally:
        bpy.data.scenes.remove(stage)
        if hidden:
            armature.hide_viewport = True
    return np.array(poses)


def bases_of(bone: bpy.types.Bone, poses: np.ndarray, parent_poses: np.ndarray | None) -> list[Matrix]:
    """The `matrix_basis` that gives each of these [frames, 4, 4] poses, which are in the armature's own space."""
    if parent_poses is None:
        return [bone.convert_local_to_pose(Matrix(pose), bone.matrix_local, invert=True) for pose in poses.tolist()]
    rests = {"matrix_local": bone.matrix_local, "parent_matrix_local": bone.parent.matrix_local}
    return [
        bone.convert_local_to_pose(Matrix(pose), parent_matrix=Matrix(parent), invert=True, **rests)
        for pose, parent in zip(poses.tolist(), parent_poses.tolist(), strict=True)
    ]


def key_bone(keys: Keys, bone: bpy.types.PoseBone, frames: np.ndarray, bases: list[Matrix], moves: bool) -> None:
    """Key its rotation, in the bone's own mode, and if it `moves` its location."""
    if moves:
        keys.add(bone, "location", frames, np.array([basis.translation for basis in bases]))
    quats = without_flips(np.array([basis.to_quaternion() for basis in bases]))
    if bone.rotation_mode == "QUATERNION":
        keys.add(bone, "rotation_quaternion", frames, quats)
    elif bone.rotation_mode == "AXIS_ANGLE":
        angles = 2 * np.arctan2(np.linalg.norm(quats[:, 1:], axis=1), quats[:, 0])
        keys.add(bone, "rotation_axis_angle", frames, np.c_[angles, quats[:, 1:]])
    else:
        eulers = [bases[0].to_euler(bone.rotation_mode)]
        for basis in bases[1:]:
            eulers.append(basis.to_euler(bone.rotation_mode, eulers[-1]))
        keys.add(bone, "rotation_euler", frames, np.array(eulers))
