# pyright: reportInvalidTypeForm=false
"""File > Import, for the results of the official 4DEquine code."""

from pathlib import Path

import bpy

from ..core.errors import HoofprintError
from ..scene.official import DEFAULT_FPS, import_4dequine
from . import api


class HOOFPRINT_OT_import_4dequine(bpy.types.Operator):
    """Add the motion in a refined_results.pt of the official 4DEquine code, as an animated horse"""

    bl_idname = "hoofprint.import_4dequine"
    bl_label = "Import 4DEquine"
    bl_options = {"UNDO"}

    filepath: bpy.props.StringProperty(subtype="FILE_PATH")
    filter_glob: bpy.props.StringProperty(default="*.pt", options={"HIDDEN"})
    fps: bpy.props.FloatProperty(
        name="Frame Rate", description="Of the footage. The file does not hold it", default=DEFAULT_FPS, min=1
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        if context.mode != "OBJECT":  # an undo step made in another mode would not hold the new objects
            bpy.ops.object.mode_set(mode="OBJECT")
        path, scene = Path(bpy.path.abspath(self.filepath)), context.scene
        try:
            horse = import_4dequine(path, scene, self.fps, scene.frame_start, api.varen_folder())
        except HoofprintError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Added {horse.name} from {path}")
        return {"FINISHED"}


CLASSES = (HOOFPRINT_OT_import_4dequine,)


def menu_entry(self: bpy.types.Menu, context: bpy.types.Context) -> None:
    self.layout.operator(HOOFPRINT_OT_import_4dequine.bl_idname, text="4DEquine (refined_results.pt)")
