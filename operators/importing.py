# pyright: reportInvalidTypeForm=false
"""File > Import, for the results of the official 4DEquine code."""

from pathlib import Path

import bpy
from bpy_extras.io_utils import ImportHelper

from ..core.errors import HoofprintError
from ..scene.official import DEFAULT_FPS, import_4dequine
from . import api


class HOOFPRINT_OT_import_4dequine(bpy.types.Operator, ImportHelper):
    """Add the motion in a refined_results.pt of the official 4DEquine code, as an animated horse"""

    bl_idname = "hoofprint.import_4dequine"
    bl_label = "Import 4DEquine"
    bl_options = {"UNDO"}

    filename_ext = ".pt"
    filter_glob: bpy.props.StringProperty(default="*.pt", options={"HIDDEN"})
    fps: bpy.props.FloatProperty(
        name="Frame Rate", description="Of the footage. The file does not hold it", default=DEFAULT_FPS, min=1
    )

    def execute(self, context: bpy.types.Context) -> set[str]:
        if context.mode != "OBJECT":  # an undo step made in another mode would not hold the new objects
            bpy.ops.object.mode_set(mode="OBJECT")
        path, scene = Path(bpy.path.abspath(self.filepath)), context.scene
        try:
            horse = import_4dequine(path, scene, self.fps, scene.frame_start, _varen_folder(context))
        except HoofprintError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Added {horse.name} from {path}")
        return {"FINISHED"}


CLASSES = (HOOFPRINT_OT_import_4dequine,)


def menu_entry(self: bpy.types.Menu, context: bpy.types.Context) -> None:
    self.layout.operator(HOOFPRINT_OT_import_4dequine.bl_idname, text="4DEquine (refined_results.pt)")


def _varen_folder(context: bpy.types.Context) -> Path | None:
    add_on = context.preferences.addons.get(api.ADD_ON)
    return Path(bpy.path.abspath(add_on.preferences.varen)) if add_on and add_on.preferences.varen else None
