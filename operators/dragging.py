# pyright: reportInvalidTypeForm=false
"""Handles on the landmarks, which the user drags over the footage."""

import bpy
from bpy_extras.view3d_utils import region_2d_to_location_3d  # pyright: ignore[reportMissingImports]
from mathutils import Matrix, Vector

from ..core.body.skeleton import PUBLIC_LANDMARKS
from ..core.errors import HoofprintError
from ..scene.corrections import pin_landmark
from ..scene.corrections.landmarks import landmark_places, pixel_of
from ..scene.roles import Role, active_horse, find_camera, show
from ..scene.stage import look_through_camera
from .base import HorseOperator

COLOURS = {"L": (1.0, 0.55, 0.1), "R": (0.15, 0.55, 1.0), "": (1.0, 1.0, 1.0)}
PINNED = 0.2, 1.0, 0.2
SEE_THROUGH, FINE_DRAG = 0.25, 0.15

_earlier_look: tuple[bool, float, bool] | None = None
"""How the viewport was shaded before the handles were shown. None while they are not."""
_dragged: dict[str, Vector] = {}


def shows_handles() -> bool:
    return _earlier_look is not None


def title_of(landmark: str) -> str:
    part, _, side = landmark.partition(".")
    return f"{ {'L': 'left ', 'R': 'right ', '': ''}[side] }{part.replace('_', ' ')}".capitalize()


class HOOFPRINT_OT_show_landmarks(HorseOperator):
    """See through the horse to its footage, and drag its landmarks to where they belong. Left is orange"""

    bl_idname = "hoofprint.show_landmarks"
    bl_label = "Drag Landmarks"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and bool(context.area) and context.area.type == "VIEW_3D"

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        global _earlier_look
        view, shading = context.space_data, context.space_data.shading
        if _earlier_look:
            (shading.show_xray, shading.xray_alpha, view.overlay.show_bones), _earlier_look = _earlier_look, None
            return "The landmarks are hidden"
        show(horse, viewport=Role.MESH)
        context.scene.camera = find_camera(horse) or context.scene.camera
        if view.region_3d.view_perspective != "CAMERA":
            look_through_camera(view)
        _earlier_look, view.show_gizmo = (shading.show_xray, shading.xray_alpha, view.overlay.show_bones), True
        shading.type, shading.show_xray, shading.xray_alpha = "SOLID", True, SEE_THROUGH
        view.overlay.show_bones = context.mode == "POSE"
        return "Drag a landmark, and then Re-solve"


class HOOFPRINT_OT_pin_landmark(HorseOperator):
    bl_idname = "hoofprint.pin_landmark"
    bl_label = "Pin Landmark"
    bl_options = {"UNDO", "INTERNAL"}

    landmark: bpy.props.StringProperty()
    pixel: bpy.props.FloatVectorProperty(size=2, description="From the top left of the footage")

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return f"{title_of(properties.landmark)}. Drag it to its place in the footage, with Shift for fine steps"

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        pin_landmark(horse, self.landmark, context.scene.frame_current, self.pixel)
        return f"Pinned: {title_of(self.landmark)}"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self._start = landmark_places(active_horse(context))[self.landmark][0]
        self._mouse, _dragged[self.landmark] = self._under(context, event), self._start.copy()
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        for region in context.area.regions:
            region.tag_redraw()
        if event.type == "MOUSEMOVE":
            before, self._mouse = self._mouse, self._under(context, event)
            _dragged[self.landmark] += (self._mouse - before) * (FINE_DRAG if event.shift else 1)
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self.pixel = pixel_of(active_horse(context), _dragged.pop(self.landmark))
            return self.execute(context)
        elif event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        _dragged.clear()

    def _under(self, context: bpy.types.Context, event: bpy.types.Event) -> Vector:
        mouse = event.mouse_region_x, event.mouse_region_y
        return region_2d_to_location_3d(context.region, context.region_data, mouse, self._start)


class HOOFPRINT_GGT_landmarks(bpy.types.GizmoGroup):
    bl_label = "Hoofprint Landmarks"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return shows_handles() and context.region_data.view_perspective == "CAMERA" and bool(active_horse(context))

    def setup(self, context: bpy.types.Context) -> None:
        for landmark in PUBLIC_LANDMARKS:
            handle = self.gizmos.new("GIZMO_GT_button_2d")
            handle.draw_options, handle.use_draw_modal, handle.scale_basis = {"BACKDROP", "OUTLINE"}, True, 0.075
            handle.alpha, handle.alpha_highlight, handle.color_highlight = 0.9, 1.0, (1.0, 1.0, 0.3)
            handle.target_set_operator(HOOFPRINT_OT_pin_landmark.bl_idname).landmark = landmark

    def draw_prepare(self, context: bpy.types.Context) -> None:
        try:
            places = landmark_places(active_horse(context))
        except HoofprintError:  # the panel says why
            places = {}
        for landmark, handle in zip(PUBLIC_LANDMARKS, self.gizmos, strict=True):
            handle.hide = landmark not in places
            if not handle.hide:
                point, pinned = places[landmark]
                handle.matrix_basis = Matrix.Translation(_dragged.get(landmark, point))
                handle.color = PINNED if pinned else COLOURS[landmark.partition(".")[2]]


CLASSES = (HOOFPRINT_OT_show_landmarks, HOOFPRINT_OT_pin_landmark, HOOFPRINT_GGT_landmarks)
