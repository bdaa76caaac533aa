"""How the bones are drawn: as thin lines and hoops, so that the horse and its footage show through."""

import bpy
import numpy as np

from ..core.body.skeleton import LEGS
from ..core.result import Horse

LEFT, RIGHT, MIDDLE, HAIR = (1.0, 0.59, 0.2), (0.24, 0.63, 1.0), (0.95, 0.9, 0.45), (0.59, 0.6, 0.64)
"""In sRGB. The first two are the overlay's."""
TRUNK = ("Pelvis", "Spine", "Spine1", "Spine2", "Neck", "Neck1", "Neck2", "Head")
"""These get a hoop around the body."""
CLEARANCE = 1.12
"""Between the skin and a hoop."""

_ANGLES = np.linspace(0, 2 * np.pi, 25)
_HOOP = np.c_[np.cos(_ANGLES), np.full(25, 0.5), np.sin(_ANGLES)]
_DISC = np.c_[np.cos(_ANGLES), np.sin(_ANGLES), np.zeros(25)]
SHAPES = {
    "Hoop": [_HOOP],
    "Limb": [_HOOP, [(0, 0, 0), (0, 1, 0)]],
    "Floor": [_DISC, [(1, -0.2, 0), (1.3, 0, 0), (1, 0.2, 0)]],
    "Shoe": [_DISC[[*range(-10, 0), *range(1, 10), -10]]],
}
"""The lines of each. A bone runs from 0 to 1 along Y."""


def dress(armature: bpy.types.Object, horse: Horse, root: str) -> None:
    """Give each bone a shape that fits this horse, a colour and a collection. The hair's is hidden."""
    bones, names = armature.pose.bones, horse.joint_names.tolist()
    armature.data.display_type, armature.show_in_front = "WIRE", True
    set_shape(bones[root], "Floor", np.full(3, horse.joints[0, 2] / 3))
    sort_bone(bones[root], "Body")
    owners = np.take_along_axis(horse.skin_joints, horse.skin_weights.argmax(1)[:, None], 1)[:, 0]
    for joint, name in enumerate(names):
        _fit_shape(bones[name], horse.vertices[owners == joint])
        sort_bone(bones[name], _collection_of(name))
    for bone in bones:
        if not bone.bone.collections:
            sort_bone(bone, "Hair").is_visible = False


def sort_bone(bone: bpy.types.PoseBone, name: str) -> bpy.types.BoneCollection:
    """Put it into the collection of that name, and colour it by its side."""
    collections = bone.id_data.data.collections
    collection = collections.get(name) or collections.new(name)
    collection.assign(bone)
    side = {"L": LEFT, "R": RIGHT}.get(bone.name[0]) if bone.name[1].isupper() else None
    colour = np.array(HAIR if name == "Hair" else side or MIDDLE)
    bone.bone.color.palette = "CUSTOM"
    custom = bone.bone.color.custom
    custom.normal, custom.select, custom.active = colour, (1 + colour) / 2, (1, 1, 1)
    return collection


def set_shape(bone: bpy.types.PoseBone, shape: str, size: np.ndarray, width_px: float = 1.5) -> None:
    """All horses share the shapes, which are in no scene."""
    name = f"WGT-Hoofprint {shape}"
    if not (widget := bpy.data.objects.get(name)):
        points, edges = [], []
        for line in SHAPES[shape]:
            edges += [(start, start + 1) for start in range(len(points), len(points) + len(line) - 1)]
            points += list(line)
        widget = bpy.data.objects.new(name, bpy.data.meshes.new(name))
        widget.data.from_pydata(points, edges, [])
    bone.custom_shape, bone.use_custom_shape_bone_size, bone.custom_shape_scale_xyz = widget, False, size
    bone.custom_shape_wire_width = width_px


def _fit_shape(bone: bpy.types.PoseBone, skin: np.ndarray) -> None:
    T_armature_bone, length = np.array(bone.bone.matrix_local), bone.bone.length
    skin = (skin - T_armature_bone[:3, 3]) @ T_armature_bone[:3, :3]
    girth = skin[np.abs(skin[:, 1] - length / 2) < length / 2]
    if bone.name in TRUNK and len(girth):
        lowest, highest = np.percentile(girth, (1, 99), axis=0) * [1, 0, 1]
        set_shape(bone, "Hoop", CLEARANCE * (highest - lowest) / 2 + [0, length, 0])
        bone.custom_shape_translation = (lowest + highest) / 2
    else:
        set_shape(bone, "Limb", np.array([0.2, 1, 0.2]) * length)


def _collection_of(name: str) -> str:
    if name.startswith(LEGS) or name.endswith("Scapula"):
        return "Legs"
    if name.startswith("Tail"):
        return "Tail"
    return "Body" if name in TRUNK else "Face"
