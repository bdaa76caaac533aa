"""The button that picks the horse by a click on the footage."""

import bpy

from ..scene.picking import footage_scene, looking_at, pixel_under
from ..scene.roles import horses_in
from ..scene.solves import find_solve
from ..worker.task import Step, Task
from . import api, running

PROMPT = "Click the horse. The timeline and the arrow keys change the frame, and Esc cancels"
NAVIGATION = {
    *("LEFT_ARROW", "RIGHT_ARROW", "MOUSEMOVE", "INBETWEEN_MOUSEMOVE"),
    *("WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADZOOM"),
}
"""What the user may do meanwhile. Anything else could edit or save the passing scene."""


class HOOFPRINT_OT_pick_horse(running.TaskOperator):
    """Show the footage in this viewport, and click the horse to follow"""

    bl_idname = "hoofprint.pick_horse"
    bl_label = "Pick Horse"
    bl_options = {"UNDO", "INTERNAL"}

    _shown = False
    _click: tuple[bpy.types.Region, tuple[int, int]] | None = None

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and bool(context.area) and context.area.type == "VIEW_3D"

    def execute(self, context: bpy.types.Context) -> set[str]:
        self.report({"ERROR"}, "Pick Horse needs a click. From a script, set horse_point and horse_frame.")
        return {"CANCELLED"}

    def task(self, context: bpy.types.Context) -> Task[str]:
        home, window, area = context.scene, context.window, context.area
        footage = yield from api.describe(home.hoofprint.footage_path(), home.hoofprint.frames())
        with footage_scene(footage) as scene, looking_at(scene, window, area):
            self._shown, pixel = True, None
            area.header_text_set(PROMPT)
            window.cursor_modal_set("EYEDROPPER")
            try:
                while not pixel:
                    yield Step("Click the horse", 0.0)
                    if self._click and scene.frame_start <= scene.frame_current <= scene.frame_end:
                        pixel = pixel_under(scene, *self._click, footage)
                    self._click = None
            finally:
                area.header_text_set(None)
                window.cursor_modal_restore()
            options = home.hoofprint
            options.use_horse, options.horse_point, options.horse_frame = True, pixel, scene.frame_current
            for horse in horses_in(home):
                if (solve := find_solve(horse)) and solve.raw().footage.path == footage.path and not options.camera:
                    options.relation, options.related = "BESIDE", horse
        return f"Picked the horse in frame {options.horse_frame}"

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == "TIMER":
            return super().modal(context, event)
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        pans = event.type == "MIDDLEMOUSE" and event.shift
        if event.type in NAVIGATION or pans or not self._shown:
            return {"PASS_THROUGH"}
        if event.type == "LEFTMOUSE":
            mouse = event.mouse_x, event.mouse_y
            area, region = _under(context.screen, mouse)
            if area and area.type == "DOPESHEET_EDITOR" and region.type == "WINDOW":
                return {"PASS_THROUGH"}
            if area == context.area and region.type == "WINDOW" and event.value == "PRESS":
                self._click = region, mouse
        return {"RUNNING_MODAL"}


def _under(screen: bpy.types.Screen, mouse: tuple[int, int]) -> tuple[bpy.types.Area, bpy.types.Region]:
    """Sidebars and headers lie over the main region, and come before it."""
    regions = ((area, region) for area in screen.areas for region in area.regions)
    x, y = mouse
    return next(((a, r) for a, r in regions if 0 <= x - r.x < r.width and 0 <= y - r.y < r.height), (None, None))
