"""Parts that the sidebar and the preferences share."""

import bpy

from ..operators import running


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
