"""The Retarget panel."""

from typing import Any

import bpy

from ..operators.retarget_options import shown_map
from .base import HorsePanel
from .widgets import draw_paragraph

WORDS = {"LF": "L Fore", "RF": "R Fore", "LB": "L Hind", "RB": "R Hind", "ik": "IK"}


class HOOFPRINT_UL_bones(bpy.types.UIList):
    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        rig: bpy.types.Object,
        row: Any,
        icon: int,
        active_data: Any,
        active_property: str,
    ) -> None:
        split = layout.split(factor=0.42)
        split.label(text=" ".join(WORDS.get(word) or word.capitalize() for word in row.name.split("_")))
        split.alert = bool(row.bone) and row.bone not in rig.data.bones
        split.prop_search(row, "bone", rig.data, "bones", text="")


class HOOFPRINT_PT_retarget(HorsePanel):
    bl_label = "Retarget"

    def draw(self, context: bpy.types.Context) -> None:
        layout, options = self.layout, context.scene.hoofprint_retarget
        layout.prop(options, "rig")
        if not (rig := options.rig):
            layout.operator("hoofprint.add_rigify_horse", icon="OUTLINER_OB_ARMATURE")
            return
        row = layout.row(align=True)
        row.operator("hoofprint.guess_map", text="Guess")
        row.operator("hoofprint.load_map", text="Load")
        row.operator("hoofprint.save_map", text="Save")
        if not shown_map(rig):
            draw_paragraph(layout, "No four legs were found. Guess tells why. Or choose the bones here.", "ERROR")
        layout.template_list(HOOFPRINT_UL_bones.__name__, "", rig, "hoofprint_bones", options, "row", rows=6)
        row = layout.row()
        row.scale_y = 1.4
        row.operator("hoofprint.retarget", text="Horse to Rig", icon="FORWARD")
        layout.separator()
        layout.prop(options, "action")
        layout.operator("hoofprint.retarget", text="Rig to Horse", icon="BACK").reverse = True


CLASSES = (HOOFPRINT_UL_bones, HOOFPRINT_PT_retarget)
