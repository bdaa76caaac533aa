# pyright: reportInvalidTypeForm=false
"""The buttons that switch and derive actions, and add IK hooves."""

import bpy

from ..scene import actions
from ..scene.actions.thinning import FINEST_MM, TOLERANCE_MM
from .base import HorseOperator


class Animating(HorseOperator):
    bl_options = {"REGISTER", "UNDO"}


class HOOFPRINT_OT_play_action(Animating):
    """Make the horse play this action"""

    bl_idname = "hoofprint.play_action"
    bl_label = "Play Action"
    bl_options = {"UNDO", "INTERNAL"}

    action: bpy.props.StringProperty(description="The name of one of the horse's actions")

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        actions.switch_to(horse, actions.action_named(horse, self.action))
        return f"{horse.name} plays {self.action}"


class HOOFPRINT_OT_fit_range(Animating):
    """Set the scene's frame range to the playing action's. A loop's leaves out the frame that repeats its first"""

    bl_idname = "hoofprint.fit_range"
    bl_label = "Fit Frame Range"

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        actions.fit_range(horse)
        return f"The scene plays frames {context.scene.frame_start} to {context.scene.frame_end}"


class HOOFPRINT_OT_in_place(Animating):
    """Make an action in which the horse stays where it is and faces one way, as on a treadmill"""

    bl_idname = "hoofprint.in_place"
    bl_label = "In Place"

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        return f"Made {actions.make_in_place(horse).name}"


class HOOFPRINT_OT_travelling(Animating):
    """Make an action with the travel that In Place took out"""

    bl_idname = "hoofprint.travelling"
    bl_label = "Travelling"

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        return f"Made {actions.make_travelling(horse).name}"


class HOOFPRINT_OT_lock_hooves(Animating):
    """Make an action in which each hoof stays still while it is planted"""

    bl_idname = "hoofprint.lock_hooves"
    bl_label = "Lock Hooves"

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        return f"Made {actions.lock_hooves(horse).name}"


class HOOFPRINT_OT_resample(Animating):
    """Make an action with a key on each whole frame of the scene, at the speed of the footage"""

    bl_idname = "hoofprint.resample"
    bl_label = "Resample"

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        return f"Made {actions.resample(horse).name}"


class HOOFPRINT_OT_thin_keys(Animating):
    """Make an action with few keys, on smooth curves"""

    bl_idname = "hoofprint.thin_keys"
    bl_label = "Thin Keys"

    tolerance_mm: bpy.props.FloatProperty(
        name="Tolerance (mm)",
        description="How far a hoof, the nose or the tip of any other bone may end up from where it was",
        default=TOLERANCE_MM,
        min=FINEST_MM,
        soft_max=50,
        step=100,
        precision=1,
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self)

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        return f"Made {actions.thin_keys(horse, self.tolerance_mm).name}"


class HOOFPRINT_OT_make_loop(Animating):
    """Make an action of the best stride, which repeats without a pop"""

    bl_idname = "hoofprint.make_loop"
    bl_label = "Make Loop"

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        loop = actions.make_loop(horse)
        return f"Made {loop.name}, which repeats every {loop.frame_end - loop.frame_start:g} frames"


class HOOFPRINT_OT_add_ik(Animating):
    """Make a copy of the action whose hooves follow targets. Nothing moves until you move those"""

    bl_idname = "hoofprint.add_ik"
    bl_label = "Add IK Hooves"

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        return f"Made {actions.add_ik(horse).name}. Move the horseshoes in Pose Mode"


class HOOFPRINT_OT_remove_ik(Animating):
    """Take the targets off the rig, and key the legs of their actions as the targets posed them"""

    bl_idname = "hoofprint.remove_ik"
    bl_label = "Remove IK Hooves"

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        actions.remove_ik(horse)
        return f"Removed the IK hooves of {horse.name}"


register, unregister = bpy.utils.register_classes_factory(Animating.__subclasses__())
