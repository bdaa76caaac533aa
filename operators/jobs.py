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
        result_file = yield from api.reconstruct(*context.scene.hoofprint.request())
        return place_horse(result_file)


class HOOFPRINT_OT_cancel(bpy.types.Operator):
    """Stop the job, and leave the scene as it is"""

    bl_idname = "hoofprint.cancel"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        running.stop()
        return {"FINISHED"}
