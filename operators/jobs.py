"""The buttons that start and stop the worker's jobs."""

import bpy

from ..worker.task import Task
from . import api, running
from .horse import place_horse


class HOOFPRINT_OT_set_up(running.TaskOperator):
    """Download PyTorch, the other libraries and the image backbone, for use by Hoofprint alone"""

    bl_idname = "hoofprint.set_up"
    bl_label = "Set Up"

    def task(self, context: bpy.types.Context) -> Task[str]:
        yield from api.set_up()
        return "Hoofprint is set up"


class HOOFPRINT_OT_reconstruct(running.TaskOperator):
    """Reconstruct the horse in the footage, with the camera that filmed it"""

    bl_idname = "hoofprint.reconstruct"
    bl_label = "Reconstruct Horse"
    bl_options = {"UNDO"}

    def task(self, context: bpy.types.Context) -> Task[str]:
        options = context.scene.hoofprint
        footage, settings, folder, *track = options.request()
        if other := options.related_horse():
            options.related = other  # another horse may be active by the end
            reconstruct = api.reconstruct_take if options.relation == "TAKE" else api.reconstruct_beside
            return place_horse((yield from reconstruct(other, footage, settings, folder)))
        return place_horse((yield from api.reconstruct(footage, settings, folder, *track)))


class HOOFPRINT_OT_cancel(bpy.types.Operator):
    """Stop the job, and leave the scene as it is"""

    bl_idname = "hoofprint.cancel"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        running.stop()
        return {"FINISHED"}
