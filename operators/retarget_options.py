# pyright: reportInvalidTypeForm=false
"""What the Retarget panel keeps: the rig on the scene, and its bone map on the rig."""

from contextlib import suppress

import bpy

from ..core.errors import HoofprintError
from ..scene.retarget.bone_map import PARTS, BoneMap
from ..scene.retarget.guess import guess_map
from ..scene.retarget.performance import slot_moving
from ..scene.roles import active_horse


class HoofprintMappedBone(bpy.types.PropertyGroup):
    """Its `name` is the part."""

    bone: bpy.props.StringProperty(
        name="Bone", description="The rig's bone for this part. Leave it empty if the rig has none"
    )


def shown_map(rig: bpy.types.Object) -> BoneMap | None:
    return {row.name: row.bone for row in rig.hoofprint_bones if row.bone} or None


def show_map(rig: bpy.types.Object, bones: BoneMap) -> None:
    rig.hoofprint_bones.clear()
    for part in PARTS:
        row = rig.hoofprint_bones.add()
        row.name, row.bone = part, bones.get(part, "")


def _is_other_armature(self: "HoofprintRetargetOptions", rig: bpy.types.Object) -> bool:
    horse = active_horse(bpy.context)
    return rig.type == "ARMATURE" and rig.name in self.id_data.objects and not (horse and rig.name in horse.objects)


def _rig_chosen(self: "HoofprintRetargetOptions", context: bpy.types.Context) -> None:
    self.action = None
    if self.rig and self.rig.is_editable and not shown_map(self.rig):
        show_map(self.rig, {})
        with suppress(HoofprintError):  # the panel then says that the map is empty, and Guess says why
            show_map(self.rig, guess_map(self.rig))


class HoofprintRetargetOptions(bpy.types.PropertyGroup):
    rig: bpy.props.PointerProperty(
        name="Rig",
        description="Another four-legged armature of this scene",
        type=bpy.types.Object,
        poll=_is_other_armature,
        update=_rig_chosen,
    )
    action: bpy.props.PointerProperty(
        name="Action",
        description="The rig's action that the horse is to play. If empty, what the rig plays now",
        type=bpy.types.Action,
        poll=lambda self, action: bool(self.rig and slot_moving(self.rig, action)),
    )
    row: bpy.props.IntProperty(name="Part")
