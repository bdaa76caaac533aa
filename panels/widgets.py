"""Parts that the sidebar and the preferences share."""

from textwrap import wrap

import bpy

from ..operators import running

LETTER_PX, MARGINS_PX = 6.2, 85
"""At an interface scale of 1."""


def draw_paragraph(layout: bpy.types.UILayout, text: str, icon: str) -> None:
    """Blender does not wrap a label."""
    region, column = bpy.context.region, layout.column(align=True)
    width_px = region.width / bpy.context.preferences.system.ui_scale if region else 300
    column.scale_y = 0.8
    for number, line in enumerate(wrap(text, max(int((width_px - MARGINS_PX) / LETTER_PX), 12))):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)


def draw_job(layout: bpy.types.UILayout, operator: str, icon: str) -> None:
    """The button that starts a job; while one runs, its progress and Cancel."""
    column = layout.column(align=True)
    column.scale_y = 1.4
    if running.step:
        column.progress(factor=running.step.fraction, text=running.step.stage)
        column.operator("hoofprint.cancel", icon="CANCEL")
    else:
        column.operator(operator, icon=icon)


def draw_set_up(layout: bpy.types.UILayout) -> None:
    text = layout.column(align=True)
    text.label(text="Set Up downloads PyTorch once:", icon="INFO")
    text.label(text="about 3 GB on Linux.", icon="BLANK1")
    if not bpy.app.online_access:
        layout.operator("extensions.userpref_allow_online", text="Allow Online Access", icon="INTERNET")
    row = layout.row()
    row.enabled = bpy.app.online_access or bool(running.step)
    draw_job(row, "hoofprint.set_up", "IMPORT")
