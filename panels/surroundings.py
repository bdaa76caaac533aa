"""The Surroundings panel."""

import bpy

from ..operators import api
from ..operators.horse import notices_of
from ..scene.roles import active_horse
from ..scene.surroundings.looks import INPUTS
from ..scene.surroundings.parts import MODIFIER, Kind, parts_of
from .base import HorsePanel
from .widgets import draw_job, draw_paragraph


class HOOFPRINT_PT_surroundings(HorsePanel):
    bl_label = "Surroundings"

    def draw(self, context: bpy.types.Context) -> None:
        if not (horse := active_horse(context)):
            return
        layout, parts = self.layout, parts_of(horse)
        if api.is_set_up():
            draw_job(layout, "hoofprint.reconstruct_surroundings", "WORLD")
        else:
            draw_paragraph(layout, "Click Set Up, under Reconstruct.", "INFO")
        if (static := parts.get(Kind.STATIC)) and MODIFIER in static.modifiers:
            for notice in notices_of(static):
                draw_paragraph(layout, notice, "ERROR")
            _draw_parts(layout.column(align=True), parts)
            for choice in INPUTS:
                layout.prop(horse.hoofprint_look, choice)
            _draw_outputs(layout.column(align=True), horse)
        if parts:
            layout.operator("hoofprint.remove_surroundings", icon="TRASH")


def _draw_parts(layout: bpy.types.UILayout, parts: dict[Kind, bpy.types.Object]) -> None:
    for kind, part in parts.items():
        row = layout.row(align=True)
        row.label(text=kind.title())
        row.prop(part, "hide_viewport", text="", emboss=False)
        row.prop(part, "hide_render", text="", emboss=False)


def _draw_outputs(layout: bpy.types.UILayout, horse: bpy.types.Collection) -> None:
    layout.operator("hoofprint.clean_plate", icon="IMAGE_DATA")
    layout.operator("hoofprint.depth_pass", icon="IMAGE_ZDEPTH")
    button = layout.operator("hoofprint.export_splats", icon="EXPORT")
    button.horse, button.only = horse.name, "surroundings"


CLASSES = (HOOFPRINT_PT_surroundings,)
