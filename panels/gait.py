"""The Gait panel."""

import bpy

from ..operators import api
from ..scene.roles import active_horse, horses_in
from ..scene.strides import ListedStride, stride_at, strides_of
from .base import HorsePanel
from .widgets import draw_job, draw_set_up

STRIDES_IN_A_ROW = 5


class HOOFPRINT_PT_gait(HorsePanel):
    bl_label = "Gait"

    def draw(self, context: bpy.types.Context) -> None:
        layout, options, horse = self.layout, context.scene.hoofprint_gait, active_horse(context)
        layout.prop(options, "folder", text="", placeholder=f"Report: in {api.default_folder()}")
        layout.prop(options, "overwrite")
        if len(horses_in(context.scene)) > 1:
            layout.prop(options, "side_by_side")
        if api.is_set_up():
            draw_job(layout, "hoofprint.gait_report", "GRAPH")
        else:
            draw_set_up(layout)
        if strides := strides_of(horse):
            layout.label(text=f"Strides of {horse.name}", translate=False)  # pyright: ignore[reportOptionalMemberAccess]
            _draw_strides(layout, strides, stride_at(horse, context.scene.frame_current))


def _draw_strides(layout: bpy.types.UILayout, strides: list[ListedStride], current: ListedStride | None) -> None:
    grid = layout.grid_flow(row_major=True, columns=STRIDES_IN_A_ROW, even_columns=True, align=True)
    for stride in strides:
        button = grid.row(align=True)
        button.alert = stride.rejected
        text = str(stride.number) if stride.gait and not stride.rejected else f"({stride.number})"
        button.operator("hoofprint.go_to_stride", text=text, depress=stride == current).number = stride.number
    if not current:
        layout.label(text="Click a stride to see or reject it", icon="INFO")
        return
    layout.label(text=f"Stride {current.number}: {'rejected' if current.rejected else current.gait or 'not measured'}")
    text, icon = ("Restore Stride", "LOOP_BACK") if current.rejected else ("Reject Stride", "X")
    button = layout.operator("hoofprint.reject_stride", text=text, icon=icon)
    button.number, button.rejected = current.number, not current.rejected


CLASSES = (HOOFPRINT_PT_gait,)
