"""The Render panel."""

import bpy

from ..scene.render import is_outdated, source_of
from .base import HorsePanel
from .widgets import draw_paragraph


class HOOFPRINT_PT_render(HorsePanel):
    bl_label = "Render"

    def draw(self, context: bpy.types.Context) -> None:
        if source_of(context.scene) == context.scene:
            _draw_choice(self.layout, context.scene.hoofprint_render)
        else:
            _draw_view(self.layout, context.scene)


def _draw_choice(layout: bpy.types.UILayout, options: bpy.types.PropertyGroup) -> None:
    layout.row().prop(options, "view", expand=True)
    layout.prop(options, "backdrop")
    layout.prop(options, "size", placeholder="Automatic")
    layout.prop(options, "whole_scene")
    layout.operator("hoofprint.add_view", icon="SCENE_DATA")


def _draw_view(layout: bpy.types.UILayout, view: bpy.types.Scene) -> None:
    """Blender's own render jobs, which show their progress and stop at Esc."""
    layout.label(text=view.name, icon="SCENE_DATA", translate=False)
    if is_outdated(view):
        draw_paragraph(layout, "The horse is drawn in another way now. Close the view and set it up again.", "ERROR")
    row = layout.row(align=True)
    row.prop(view, "frame_start", text="Start")
    row.prop(view, "frame_end", text="End")
    layout.prop(view.render, "filepath", text="")
    layout.operator("render.render", text="Render Image", icon="RENDER_STILL")
    layout.operator("render.render", text="Render Animation", icon="RENDER_ANIMATION").animation = True
    layout.operator("hoofprint.remove_view", icon="BACK")


CLASSES = (HOOFPRINT_PT_render,)
