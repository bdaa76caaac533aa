# pyright: reportInvalidTypeForm=false
"""The buttons that change how a horse's splats are lit and drawn."""

import bpy

from ..core.errors import HoofprintError
from ..scene.splats import set_native, set_relit


class _Switch(bpy.types.Operator):
    bl_options = {"UNDO", "INTERNAL"}

    def switch(self, horse: bpy.types.Collection) -> None:
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            self.switch(bpy.data.collections[self.horse])
        except HoofprintError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class HOOFPRINT_OT_set_relit(_Switch):
    """Show the splats in the footage's light, or let the scene's lamps light them"""

    bl_idname = "hoofprint.set_relit"
    bl_label = "Light Splats"

    horse: bpy.props.StringProperty(description="The name of the horse's collection")
    relit: bpy.props.BoolProperty()

    def switch(self, horse: bpy.types.Collection) -> None:
        set_relit(horse, self.relit)


class HOOFPRINT_OT_set_native(_Switch):
    """Draw the splats as sorted quads, or as Blender's own splats, which need more samples"""

    bl_idname = "hoofprint.set_native"
    bl_label = "Draw Splats As"

    horse: bpy.props.StringProperty(description="The name of the horse's collection")
    native: bpy.props.BoolProperty()

    def switch(self, horse: bpy.types.Collection) -> None:
        set_native(horse, self.native)
