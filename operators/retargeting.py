# pyright: reportInvalidTypeForm=false
"""The buttons that carry motion between rigs."""

from pathlib import Path

import bpy
from bpy_extras.io_utils import ExportHelper, ImportHelper  # pyright: ignore[reportMissingImports]

from ..core.errors import HoofprintError
from ..scene.retarget.bake import retarget
from ..scene.retarget.bone_map import check_map, load_map, save_map
from ..scene.retarget.guess import guess_map
from ..scene.retarget.rigify_bones import generate_horse
from ..scene.roles import armature_of
from .base import HorseOperator
from .retarget_options import HoofprintMappedBone, HoofprintRetargetOptions, show_map, shown_map


def _rig(context: bpy.types.Context) -> bpy.types.Object:
    if rig := context.scene.hoofprint_retarget.rig:
        return rig
    raise HoofprintError("No rig is chosen. Choose an armature as Rig, or add Rigify's horse.")


class HOOFPRINT_OT_add_rigify_horse(HorseOperator):
    """Generate Rigify's horse and choose it as the rig. This enables the Rigify add-on"""

    bl_idname = "hoofprint.add_rigify_horse"
    bl_label = "Add Rigify Horse"
    bl_options = {"UNDO"}

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        rig = generate_horse()
        context.view_layer.objects.active = armature_of(horse)  # the panels go on working on this horse
        context.scene.hoofprint_retarget.rig = rig
        return f"Added {rig.name}"


class HOOFPRINT_OT_guess_map(HorseOperator):
    """Fill in the bone map from the rig's structure, shape and names, in place of what it holds"""

    bl_idname = "hoofprint.guess_map"
    bl_label = "Guess Bone Map"
    bl_options = {"UNDO"}

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        show_map(rig := _rig(context), bones := guess_map(rig))
        return f"Found {len(bones)} parts of {rig.name}"


class HOOFPRINT_OT_load_map(HorseOperator, ImportHelper):
    """Fill in the bone map from a preset"""

    bl_idname = "hoofprint.load_map"
    bl_label = "Load Bone Map"
    bl_options = {"UNDO"}

    filter_glob: bpy.props.StringProperty(default="*.json", options={"HIDDEN"})

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        rig, bones = _rig(context), load_map(Path(bpy.path.abspath(self.filepath)))
        check_map(bones, rig)
        show_map(rig, bones)
        return f"Loaded {self.filepath}"


class HOOFPRINT_OT_save_map(HorseOperator, ExportHelper):
    """Save the bone map as a preset, for other scenes and for the command line's --map"""

    bl_idname = "hoofprint.save_map"
    bl_label = "Save Bone Map"
    filename_ext = ".json"

    filter_glob: bpy.props.StringProperty(default="*.json", options={"HIDDEN"})
    overwrite: bpy.props.BoolProperty(name="Overwrite", description="Replace a file that exists", options={"SKIP_SAVE"})

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        save_map(shown_map(_rig(context)) or {}, Path(bpy.path.abspath(self.filepath)), self.overwrite)
        return f"Wrote {self.filepath}"


class HOOFPRINT_OT_retarget(HorseOperator):
    """Key what one of the two plays as a new action of the other. Earlier actions are kept"""

    bl_idname = "hoofprint.retarget"
    bl_label = "Retarget"
    bl_options = {"UNDO"}

    reverse: bpy.props.BoolProperty(
        name="Reverse", description="The horse plays the rig's action", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        if properties.reverse:
            return "Key the rig's action as a new action of the horse, with mane and tail. Earlier actions are kept"
        return "Key what the horse plays as a new action of the rig, with planted hooves. Earlier actions are kept"

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        rig, armature = _rig(context), armature_of(horse)
        if self.reverse:
            done = retarget(rig, armature, source_map=shown_map(rig), action=context.scene.hoofprint_retarget.action)
        else:
            done = retarget(armature, rig, shown_map(rig))
        return " ".join([f"Keyed {done.action.name}.", *done.notices])


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        HoofprintMappedBone,
        HoofprintRetargetOptions,
        HOOFPRINT_OT_add_rigify_horse,
        HOOFPRINT_OT_guess_map,
        HOOFPRINT_OT_load_map,
        HOOFPRINT_OT_save_map,
        HOOFPRINT_OT_retarget,
    )
)


def register() -> None:
    _register_classes()
    bpy.types.Scene.hoofprint_retarget = bpy.props.PointerProperty(type=HoofprintRetargetOptions)
    bpy.types.Object.hoofprint_bones = bpy.props.CollectionProperty(
        type=HoofprintMappedBone, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
    )


def unregister() -> None:
    del bpy.types.Object.hoofprint_bones
    del bpy.types.Scene.hoofprint_retarget
    _unregister_classes()
