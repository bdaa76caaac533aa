# pyright: reportInvalidTypeForm=false
"""The button that makes mane and tail swing on a new animation."""

import bpy

from ..core.errors import HoofprintError
from ..scene.hair import bake_hair


class HOOFPRINT_OT_bake_hair(bpy.types.Operator):
    """Key the swing of mane and tail for the horse's present animation, in place of the hair's earlier keys"""

    bl_idname = "hoofprint.bake_hair"
    bl_label = "Bake Mane and Tail"
    bl_options = {"UNDO", "INTERNAL"}

    horse: bpy.props.StringProperty(description="The name of the horse's collection", options={"HIDDEN"})
    first_frame: bpy.props.IntProperty(name="First Frame", options={"SKIP_SAVE"})
    last_frame: bpy.props.IntProperty(name="Last Frame", options={"SKIP_SAVE"})
    headwind: bpy.props.FloatProperty(
        name="Headwind",
        description="In metres a second. For a gait that is animated in place, the speed that it stands for",
        min=-30,
        max=30,
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.first_frame, self.last_frame = context.scene.frame_start, context.scene.frame_end
        return context.window_manager.invoke_props_dialog(self)

    def execute(self, context: bpy.types.Context) -> set[str]:
        ends = (
            getattr(self, end) if self.properties.is_property_set(end) else None
            for end in ("first_frame", "last_frame")
        )
        try:
            left = bake_hair(bpy.data.collections[self.horse], *ends, headwind=self.headwind)
        except HoofprintError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if left:
            self.report({"WARNING"}, f"Baked all but {', '.join(left)}, where you have keys of your own")
        else:
            self.report({"INFO"}, f"Baked the mane and tail of {self.horse}")
        return {"FINISHED"}
