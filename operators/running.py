"""The one task that runs while the user goes on working, and the operator that drives it."""

from textwrap import wrap

import bpy

from ..core.errors import HoofprintError
from ..worker.task import POLL_S, Step, Task, finish
from .wording import for_the_panel

POPUP_COLUMNS = 100
"""Blender does not wrap a long message."""

step: Step | None = None
"""How far the running task is, for the panel. None while there is none."""
_task: Task[str] | None = None


def stop() -> None:
    """Cancel the running task, if there is one."""
    global _task, step
    if _task:
        _task.close()
    _task = step = None


class TaskOperator(bpy.types.Operator):
    """From a button, runs in the background. From a script or under `blender -b`, runs to its end."""

    def task(self, context: bpy.types.Context) -> Task[str]:
        """The work, which returns the message to report."""
        raise NotImplementedError

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Hoofprint is busy")
        return _task is None

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            self.report({"INFO"}, finish(self.task(context)))
        except HoofprintError as error:
            self.report({"ERROR"}, for_the_panel(str(error)))
            return {"CANCELLED"}
        return {"FINISHED"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        global _task
        self._task = _task = self.task(context)
        self._timer = context.window_manager.event_timer_add(POLL_S, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        global step
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        outcome = {"CANCELLED"}
        try:
            if self._task is _task:
                if (latest := next(self._task)) != step:
                    step = latest
                    _redraw(context)
                outcome = {"PASS_THROUGH"}
        except StopIteration as end:
            self.report({"INFO"}, end.value)
            outcome = {"FINISHED"}
        except HoofprintError as error:
            self.report({"ERROR"}, "\n".join(wrap(for_the_panel(str(error)), POPUP_COLUMNS, break_on_hyphens=False)))
        finally:
            if outcome != {"PASS_THROUGH"}:
                self.cancel(context)
        return outcome

    def cancel(self, context: bpy.types.Context) -> None:
        """Blender also calls this when it closes the file or the window."""
        if self._task is _task:
            stop()
        context.window_manager.event_timer_remove(self._timer)
        _redraw(context)


def _redraw(context: bpy.types.Context) -> None:
    """Only where the progress shows: redrawing a whole viewport would restart its render."""
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if region.type == "UI" or area.type == "PREFERENCES":
                    region.tag_redraw()
