"""What the buttons that work on the active horse share."""

import bpy

from ..core.errors import HoofprintError
from ..scene.roles import active_horse
from .wording import for_the_panel


class HorseOperator(bpy.types.Operator):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("The scene has no horse")
        return active_horse(context) is not None

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        """Returns the message to report."""
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            self.report({"INFO"}, self.work(context, active_horse(context)))
        except HoofprintError as error:
            self.report({"ERROR"}, for_the_panel(str(error)))
            return {"CANCELLED"}
        return {"FINISHED"}
