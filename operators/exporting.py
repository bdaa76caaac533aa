# pyright: reportInvalidTypeForm=false
"""File > Export, and the panels' buttons for it."""

from pathlib import Path

import bpy
from bpy_extras.io_utils import ExportHelper  # pyright: ignore[reportMissingImports]

from ..core.errors import HoofprintError
from ..scene.export import Choices, export
from ..scene.roles import armature_of
from .base import HorseOperator
from .wording import for_the_panel, wrote

FORMATS = (
    (".glb", "glTF", "For game engines and the web, with every action and the texture"),
    (".fbx", "FBX", "For game engines and other 3D programs, with every action and the texture"),
    (".usd", "USD", "The skinned horse, with its texture beside it"),
    (".usdz", "USDZ", "The skinned horse and its texture in one file"),
    (".abc", "Alembic", "The moving mesh, with its texture beside it"),
    (".bvh", "BVH", "The skeleton's motion alone"),
    (".blend", "Blend", "The horse alone, with every action baked"),
)
SPLAT_PARTS = (
    ("all", "All", "The horse and any surroundings"),
    ("horse", "Horse", "Without surroundings"),
    ("surroundings", "Surroundings", "Without the horse and its shadow"),
    ("static", "Static", "What stands still in the surroundings"),
)


class HOOFPRINT_OT_export(HorseOperator, ExportHelper):
    """Write the animated horse for a game engine or another program"""

    bl_idname = "hoofprint.export"
    bl_label = "Export Horse"

    filter_glob: bpy.props.StringProperty(default=";".join(f"*{each[0]}" for each in FORMATS), options={"HIDDEN"})
    format: bpy.props.EnumProperty(name="Format", description="Sets the suffix in the file browser", items=FORMATS)
    all_actions: bpy.props.BoolProperty(
        name="All Actions", description="In glTF, FBX and Blend files. Otherwise only the playing one", default=True
    )
    use_range: bpy.props.BoolProperty(name="Scene Range", description="Only these frames of the playing action")
    in_place: bpy.props.BoolProperty(name="In Place", description="Without the travel, facing one way")
    loop: bpy.props.BoolProperty(name="Loop", description="The best stride, closed so that it repeats")
    lock_hooves: bpy.props.BoolProperty(name="Lock Hooves", description="Hold planted hooves still")
    camera: bpy.props.BoolProperty(name="Camera", description="With the playing action alone, and its camera")
    fps: bpy.props.FloatProperty(name="Rate", description="Keys a second. 0 keeps the footage's", min=0, max=1000)
    overwrite: bpy.props.BoolProperty(name="Overwrite", description="Replace files that exist", options={"SKIP_SAVE"})

    @property
    def filename_ext(self) -> str:
        return self.format

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        chosen = properties.is_property_set("format")
        return next(text for suffix, _, text in FORMATS if suffix == properties.format) if chosen else ""

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        scene, playing = context.scene, armature_of(horse).animation_data_create().action
        alone = playing.name if playing and not self.all_actions else None
        choices = Choices(self.in_place, self.loop, self.lock_hooves, self.fps or None, self.camera, alone)
        frames = range(scene.frame_start, scene.frame_end + 1) if self.use_range else None
        path, *beside = export(scene, Path(bpy.path.abspath(self.filepath)), frames, [horse], self.overwrite, choices)
        return " and ".join([f"Wrote {path}", *(file.name for file in beside)])


class HOOFPRINT_OT_export_splats(bpy.types.Operator, ExportHelper):
    """Write the posed splats as a 3D Gaussian Splatting file, or one for each frame"""

    bl_idname = "hoofprint.export_splats"
    bl_label = "Export Splats"
    filename_ext = ".ply"

    filter_glob: bpy.props.StringProperty(default="*.ply", options={"HIDDEN"})
    horse: bpy.props.StringProperty(
        description="The name of one horse's collection. All horses by default", options={"HIDDEN", "SKIP_SAVE"}
    )
    only: bpy.props.EnumProperty(name="Include", items=SPLAT_PARTS, options={"SKIP_SAVE"})
    sequence: bpy.props.BoolProperty(
        name="Sequence", description="A numbered file for each frame of the scene's range, not the current frame alone"
    )
    overwrite: bpy.props.BoolProperty(name="Overwrite", description="Replace files that exist", options={"SKIP_SAVE"})

    def execute(self, context: bpy.types.Context) -> set[str]:
        scene, path = context.scene, Path(bpy.path.abspath(self.filepath))
        frames = range(scene.frame_start, scene.frame_end + 1, scene.frame_step) if self.sequence else None
        horses = [bpy.data.collections[self.horse]] if self.horse else None
        choices = Choices(only=None if self.only == "all" else self.only)
        try:
            files = export(scene, path, frames, horses, self.overwrite, choices)
        except HoofprintError as error:
            self.report({"ERROR"}, for_the_panel(str(error)))
            return {"CANCELLED"}
        self.report({"INFO"}, wrote(files))
        return {"FINISHED"}


def menu_entry(self: bpy.types.Menu, context: bpy.types.Context) -> None:
    self.layout.operator(HOOFPRINT_OT_export.bl_idname, text="Hoofprint Horse (.glb, .fbx, .usd, .abc, .bvh)")
    self.layout.operator(HOOFPRINT_OT_export_splats.bl_idname, text="Hoofprint Splats (.ply)")


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (HOOFPRINT_OT_export, HOOFPRINT_OT_export_splats)
)


def register() -> None:
    _register_classes()
    bpy.types.TOPBAR_MT_file_export.append(menu_entry)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(menu_entry)
    _unregister_classes()
