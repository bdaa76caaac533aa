# pyright: reportInvalidTypeForm=false
"""The buttons that correct a solve."""

import bpy

from ..scene import corrections
from ..scene.corrections.markers import doubts_of
from ..scene.roles import active_horse
from ..worker.task import Task
from . import api, dragging, running
from .base import HorseOperator

LEGS = [("fore", "Forelegs", ""), ("hind", "Hind Legs", ""), ("all", "All Legs", "")]


class HOOFPRINT_OT_next_doubt(HorseOperator):
    """Go to the next or the previous marker of a doubtful frame"""

    bl_idname = "hoofprint.next_doubt"
    bl_label = "Next Doubtful Frame"
    bl_options = {"INTERNAL"}

    backwards: bpy.props.BoolProperty(options={"SKIP_SAVE"})

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        scene, sign = context.scene, -1 if self.backwards else 1
        corrections.mark_doubts(horse, scene)
        if not (markers := list(doubts_of(horse, scene))[::sign]):
            return "No frame is in doubt"
        marker = next((each for each in markers if sign * (each.frame - scene.frame_current) > 0), markers[0])
        scene.frame_set(marker.frame)
        return marker.name


class HOOFPRINT_OT_pin_bones(HorseOperator):
    """Keep the selected bones as you have posed them in this frame"""

    bl_idname = "hoofprint.pin_bones"
    bl_label = "Pin Posed Bones"
    bl_options = {"UNDO"}

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        bones = [bone.name for bone in context.selected_pose_bones or () if bone.id_data.name in horse.objects]
        return f"Pinned {', '.join(corrections.pin_bones(horse, bones))}"


class HOOFPRINT_OT_swap_sides(HorseOperator):
    """Exchange the left and the right legs over some frames. Begin and end where they cross"""

    bl_idname = "hoofprint.swap_sides"
    bl_label = "Swap Left and Right"
    bl_options = {"UNDO"}

    legs: bpy.props.EnumProperty(name="Legs", items=LEGS)
    first_frame: bpy.props.IntProperty(name="First Frame")
    last_frame: bpy.props.IntProperty(name="Last Frame")

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        scene = context.scene
        previewed = scene.frame_preview_start, scene.frame_preview_end
        self.first_frame, self.last_frame = previewed if scene.use_preview_range else (scene.frame_current,) * 2
        return context.window_manager.invoke_props_dialog(self)

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        corrections.swap_sides(horse, self.first_frame, self.last_frame, self.legs)
        return f"Frames {self.first_frame} to {self.last_frame} will be swapped"


class _FileOperator(HorseOperator):
    bl_options = {"UNDO"}

    filepath: bpy.props.StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class HOOFPRINT_OT_use_masks(_FileOperator):
    """Fit the horse to your own roto: a folder of numbered pictures, one of them, or a video"""

    bl_idname = "hoofprint.use_masks"
    bl_label = "Use Masks"

    use_start: bpy.props.BoolProperty(name="Numbered From", description="Needed where only some frames have a mask")
    start: bpy.props.IntProperty(name="First Number", description="For the footage's first frame", default=1)

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        path = bpy.path.abspath(self.filepath) or None
        corrections.use_files(horse, masks=path, masks_start=self.start if path and self.use_start else None)
        return f"Re-solve will read {path}" if path else "Hoofprint's own masks are back"


class HOOFPRINT_OT_use_landmarks(_FileOperator):
    """Fit the horse to your own landmarks, from a CSV file of DeepLabCut's"""

    bl_idname = "hoofprint.use_landmarks"
    bl_label = "Use Landmarks"

    filter_glob: bpy.props.StringProperty(default="*.csv", options={"HIDDEN"})

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        path = bpy.path.abspath(self.filepath) or None
        corrections.use_files(horse, landmarks=path)
        return f"Re-solve will read {path}" if path else "Hoofprint's own landmarks are back"


class HOOFPRINT_OT_remove_correction(HorseOperator):
    """Remove this correction. The next re-solve undoes what it did"""

    bl_idname = "hoofprint.remove_correction"
    bl_label = "Remove Correction"
    bl_options = {"UNDO", "INTERNAL"}

    index: bpy.props.IntProperty(min=0)

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        corrections.remove_correction(horse, corrections.corrections_of(horse).listed[self.index])
        return "Removed the correction"


class HOOFPRINT_OT_resolve(running.TaskOperator):
    """Solve again around the corrections. The raw solve stays, as an action of its own"""

    bl_idname = "hoofprint.resolve"
    bl_label = "Re-solve"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and active_horse(context) is not None

    def task(self, context: bpy.types.Context) -> Task[str]:
        kept = yield from api.resolve(active_horse(context))
        return f"Re-solved, but for {kept} keys that you have changed" if kept else "Re-solved"


register, unregister = bpy.utils.register_classes_factory(
    (
        HOOFPRINT_OT_next_doubt,
        HOOFPRINT_OT_pin_bones,
        HOOFPRINT_OT_swap_sides,
        HOOFPRINT_OT_use_masks,
        HOOFPRINT_OT_use_landmarks,
        HOOFPRINT_OT_remove_correction,
        HOOFPRINT_OT_resolve,
        *dragging.CLASSES,
    )
)
