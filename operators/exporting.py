# pyright: reportInvalidTypeForm=false
"""File > Export, and the panel's button for it."""

from pathlib import Path

import bpy
from bpy_extras.io_utils import ExportHelper  # pyright: ignore[reportMissingImports]

from ..core.errors import HoofprintError
from ..scene.export import export
from .wording import for_the_panel


class HOOFPRINT_OT_export_splats(bpy.types.Operator, ExportHelper):
    """Write the posed splats as a 3D Gaussian Splatting file, or one for each frame"""

    bl_idname = "hoofprint.export_splats"
    bl_label = "Export Splats"
    filename_ext = ".ply"

    filter_glob: bpy.props.StringProperty(default="*.ply", options={"HIDDEN"})
    horse: bpy.props.StringProperty(
        description="The name of one horse's collection. All horses by default", options={"HIDDEN", "SKIP_SAVE"}
    )
    sequence: bpy.props.BoolProperty(
        name="Sequence", description="A numbered file for each frame of the scene's range, not the current frame alone"
    )
    overwrite: bpy.props.BoolProperty(name="Overwrite", description="Replace files that exist", options={"SKIP_SAVE"})

    def execute(self, context: bpy.types.Context) -> set[str]:
        scene, path = context.scene, Path(bpy.path.abspath(self.filepath))
        frames = range(scene.frame_start, scene.frame_end + 1, scene.frame_step) if self.sequence else None
        horses = [bpy.data.collections[self.horse]] if self.horse else None
        try:
            first, *others = export(scene, path, frames, horses, self.overwrite)
        except HoofprintError as error:
            self.report({"ERROR"}, for_the_panel(str(error)))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Wrote {first} to {others[-1].name}" if others else f"Wrote {first}")
        return {"FINISHED"}


def menu_entry(self: bpy.types.Menu, context: bpy.types.Context) -> None:
    self.layout.operator(HOOFPRINT_OT_export_splats.bl_idname, text="Hoofprint Splats (.ply)")


_register_classes, _unregister_classes = bpy.utils.register_classes_factory((HOOFPRINT_OT_export_splats,))


def register() -> None:
    _register_classes()
    bpy.types.TOPBAR_MT_file_export.append(menu_entry)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(menu_entry)
    _unregister_classes()
