# pyright: reportInvalidTypeForm=false
"""The buttons that add a horse to the scene and change how it shows."""

from pathlib import Path

import bpy

from ..core.errors import HoofprintError
from ..core.result_file import RESULT_SUFFIX
from ..scene.roles import NOTICES, Role, find_camera, find_part, show
from ..scene.solves import solve_of
from ..scene.stage import look_through_camera
from ..scene.surroundings.parts import parts_of
from . import api
from .wording import for_the_panel


def notices_of(owner: bpy.types.ID) -> list[str]:
    """Of a horse, or of its surroundings."""
    return for_the_panel(owner.get(NOTICES, "")).splitlines()


def place_horse(result_file: Path) -> str:
    """Add a result to the current scene as the panel says, and select it. Returns the message to report."""
    context = bpy.context
    if context.mode != "OBJECT":  # an undo step made in another mode would not hold the new objects
        bpy.ops.object.mode_set(mode="OBJECT")
    options = context.scene.hoofprint
    if (horse := options.related_horse()) and options.relation == "TAKE":
        action = api.import_take(result_file, horse, options.start_frame)
        notices = map(for_the_panel, solve_of(horse).raw().notices)
        return "\n".join([f"Added the action {action.name} to {horse.name}", *notices])
    if horse:
        horse = api.import_beside(result_file, horse)
    else:
        horse = api.import_result(result_file, context.scene, options.start_frame, options.match_scene, options.camera)
    armature = context.view_layer.objects.active = find_part(horse, Role.ARMATURE)
    for candidate in context.view_layer.objects:
        candidate.select_set(candidate == armature)
    notices = [notice for owner in (horse, *parts_of(horse).values()) for notice in notices_of(owner)]
    return "\n".join([f"Added {horse.name} from {result_file}", *notices])


class HOOFPRINT_OT_import_result(bpy.types.Operator):
    """Add a horse that was reconstructed earlier, here or on the command line"""

    bl_idname = "hoofprint.import_result"
    bl_label = "Import Result"
    bl_options = {"UNDO"}

    filepath: bpy.props.StringProperty(subtype="FILE_PATH")
    filter_glob: bpy.props.StringProperty(default=f"*{RESULT_SUFFIX}", options={"HIDDEN"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            self.report({"INFO"}, place_horse(Path(bpy.path.abspath(self.filepath))))
        except HoofprintError as error:
            self.report({"ERROR"}, for_the_panel(str(error)))
            return {"CANCELLED"}
        return {"FINISHED"}


class HOOFPRINT_OT_show(bpy.types.Operator):
    """Show the horse as its textured mesh or as its splats. Splats need Material Preview or Rendered shading"""

    bl_idname = "hoofprint.show"
    bl_label = "Show Horse As"
    bl_options = {"UNDO", "INTERNAL"}

    horse: bpy.props.StringProperty(description="The name of the horse's collection")
    where: bpy.props.EnumProperty(items=[("viewport", "Viewport", ""), ("render", "Render", "")])
    part: bpy.props.EnumProperty(items=[(Role.MESH.value, "Mesh", ""), (Role.SPLATS.value, "Splats", "")])

    def execute(self, context: bpy.types.Context) -> set[str]:
        show(bpy.data.collections[self.horse], **{self.where: Role(self.part)})
        return {"FINISHED"}


class HOOFPRINT_OT_look_through(bpy.types.Operator):
    """Make the solved camera the scene's, and see the horse over its footage"""

    bl_idname = "hoofprint.look_through"
    bl_label = "View over Footage"
    bl_options = {"UNDO", "INTERNAL"}

    horse: bpy.props.StringProperty(description="The name of the horse's collection")

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.scene.camera = find_camera(bpy.data.collections[self.horse])
        if context.area and context.area.type == "VIEW_3D":
            look_through_camera(context.space_data)
        return {"FINISHED"}
