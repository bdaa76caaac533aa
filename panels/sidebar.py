"""The Hoofprint tab of the 3D viewport's sidebar."""

from pathlib import Path

import bpy

from ..operators import api
from ..operators.horse import notices_of
from ..scene.hair import has_hair_bones
from ..scene.roles import RESULT_FILE, Role, find_camera, find_part, horses_in
from ..scene.splats import HAS_NATIVE, is_native, is_relit, is_switchable
from .base import HorsePanel, Sidebar
from .widgets import draw_job, draw_paragraph, draw_set_up


class HOOFPRINT_PT_reconstruct(Sidebar):
    bl_label = "Reconstruct"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        if api.is_set_up():
            _draw_options(layout, context.scene.hoofprint)
            draw_job(layout, "hoofprint.reconstruct", "ARMATURE_DATA")
        else:
            draw_set_up(layout)
        layout.operator("hoofprint.import_result", icon="FILE_FOLDER")


class HOOFPRINT_PT_horses(HorsePanel):
    bl_label = "Horses"
    bl_options = set()

    def draw(self, context: bpy.types.Context) -> None:
        for horse in horses_in(context.scene):
            _draw_horse(self.layout.box(), horse)


def _draw_options(layout: bpy.types.UILayout, options: bpy.types.PropertyGroup) -> None:
    layout.prop(options, "footage", text="", placeholder="Video, photo or folder")
    layout.operator("hoofprint.pick_horse", icon="EYEDROPPER")
    if options.use_horse:
        _draw_optional(layout, options, "use_horse", "horse_point")
        layout.prop(options, "horse_frame")
    related = options.related_horse()
    if horses_in(options.id_data):
        layout.prop(options, "relation", text="")
        if related:
            layout.prop(options, "related", text="", placeholder=related.name)
        # Folded away once there is a horse, so that the next steps show.
        header, layout = layout.panel("hoofprint_options", default_closed=True)
        span = f": frames {options.first_frame} to {options.last_frame}" if options.use_range else ""
        header.label(text=f"Options{span}")
    if layout:
        _draw_details(layout.column(), options, related)


def _draw_details(
    layout: bpy.types.UILayout, options: bpy.types.PropertyGroup, related: bpy.types.Collection | None
) -> None:
    if not related:
        layout.prop(options, "withers_height")
        layout.prop(options, "camera", text="", placeholder="Tracked Camera", icon="CAMERA_DATA")
    is_take = bool(related) and options.relation == "TAKE"
    if is_take or not (options.camera or related):
        _draw_optional(layout, options, "use_lens", "focal_mm")
    _draw_optional(layout, options, "use_capture_fps", "capture_fps")
    _draw_optional(layout, options, "use_range", "first_frame", "last_frame")
    layout.prop(options, "ignore_cuts")
    if not is_take:
        layout.prop(options, "avatar")
    if not related:
        layout.prop(options, "surroundings")
    layout.separator(type="LINE")
    if is_take or not related:
        layout.prop(options, "start_frame", text="Footage Start" if options.camera and not related else "Start Frame")
    if not related:
        layout.prop(options, "match_scene")
    layout.prop(options, "results_folder", text="", placeholder=f"Results: {api.default_folder()}")


def _draw_optional(layout: bpy.types.UILayout, options: bpy.types.PropertyGroup, switch: str, *names: str) -> None:
    layout.prop(options, switch)
    if getattr(options, switch):
        row = layout.row(align=True)
        for name in names:
            row.prop(options, name)


def _draw_horse(layout: bpy.types.UILayout, horse: bpy.types.Collection) -> None:
    header = layout.row()
    header.label(text=horse.name, icon="OUTLINER_COLLECTION", translate=False)
    if result_file := horse.get(RESULT_FILE):
        header.operator("wm.path_open", text="", icon="FILE_FOLDER").filepath = str(Path(result_file).parent)
    for notice in notices_of(horse):
        draw_paragraph(layout, notice, "ERROR")
    if splats := find_part(horse, Role.SPLATS):
        for where in ("viewport", "render"):
            shown = Role.MESH if getattr(splats, f"hide_{where}") else Role.SPLATS
            row = layout.row(align=True)
            row.label(text=where.title())
            for part in (Role.MESH, Role.SPLATS):
                button = row.operator("hoofprint.show", text=part.title(), depress=part == shown)
                button.horse, button.where, button.part = horse.name, where, part.value
    if is_switchable(horse):
        _draw_switch(layout, horse, "relit", is_relit(horse), "Light", "As Filmed", "Relit")
        if HAS_NATIVE:
            _draw_switch(layout, horse, "native", is_native(horse), "Splats", "Quads", "Native")
        button = layout.operator("hoofprint.export_splats", icon="EXPORT")
        button.horse, button.only = horse.name, "horse"
    if has_hair_bones(horse):
        layout.operator("hoofprint.bake_hair", icon="FORCE_WIND").horse = horse.name
    if find_camera(horse):
        layout.operator("hoofprint.look_through", icon="VIEW_CAMERA").horse = horse.name


def _draw_switch(
    layout: bpy.types.UILayout, horse: bpy.types.Collection, name: str, state: bool, label: str, off: str, on: str
) -> None:
    row = layout.row(align=True)
    row.label(text=label)
    for value, text in ((False, off), (True, on)):
        button = row.operator(f"hoofprint.set_{name}", text=text, depress=value == state)
        button.horse = horse.name
        setattr(button, name, value)
