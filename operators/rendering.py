# pyright: reportInvalidTypeForm=false
"""The buttons that render a horse."""

import os
from dataclasses import replace
from itertools import count
from pathlib import Path

import bpy

from ..core.errors import HoofprintError
from ..scene.render import Backdrop, Shot, View, add_view, log_frames, remove_view, render, set_output, source_of
from ..scene.roles import horse_named
from ..scene.stage import look_through_camera
from .api import default_folder
from .base import HorseOperator
from .wording import wrote

VIEWS = [
    (View.FOOTAGE.value, "Footage", "Through the camera that filmed it"),
    (View.ORBIT.value, "Orbit", "From a camera that circles it"),
    (View.SIDE.value, "Side", "From a camera that keeps beside it"),
    (View.CAMERA.value, "Camera", "Through this scene's camera, wherever you have put it"),
]
BACKDROPS = [
    (Backdrop.FULL.value, "Full", "The footage with the horse's shadow, or a floor and a sky"),
    (Backdrop.FLOOR.value, "Floor", "A lit floor under a transparent sky"),
    (Backdrop.SHADOW.value, "Shadow", "The horse's shadow over transparency"),
    (Backdrop.NONE.value, "None", "The horse alone over transparency"),
    (Backdrop.SURROUNDINGS.value, "Surroundings", "The reconstructed surroundings, with the horse's shadow"),
]
SIZE = {"name": "Size", "description": "In pixels: 1920x1080, or the longer side. By default the footage's, or 960x540"}
WHOLE_SCENE = {"name": "Whole Scene", "description": "Render the scene's other horses, objects and lamps too"}


class HoofprintRenderOptions(bpy.types.PropertyGroup):
    view: bpy.props.EnumProperty(name="View", items=VIEWS)
    backdrop: bpy.props.EnumProperty(name="Backdrop", items=BACKDROPS)
    size: bpy.props.StringProperty(**SIZE)
    whole_scene: bpy.props.BoolProperty(**WHOLE_SCENE)


class HOOFPRINT_OT_add_view(HorseOperator):
    """Go to a new scene that shares the horse and is ready for F12 and Ctrl+F12. This scene stays as it is"""

    bl_idname = "hoofprint.add_view"
    bl_label = "Set Up View"
    bl_options = {"UNDO"}

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        options = context.scene.hoofprint_render
        shot = Shot(View(options.view), Backdrop(options.backdrop), options.size, whole_scene=options.whole_scene)
        view = add_view(context.scene, horse, shot)
        name, suffix = bpy.path.clean_name(view.name), ".mp4" if shot.opaque else ""
        paths = (default_folder() / f"{name}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
        set_output(view, next(path for path in paths if not os.path.exists(path)))
        _go_to(context, view)
        if context.area and context.area.type == "VIEW_3D":
            look_through_camera(context.space_data)
        return f"Added the scene {view.name}"


class HOOFPRINT_OT_remove_view(bpy.types.Operator):
    """Delete this view's scene, and go back to the one that it was made from. The horse stays"""

    bl_idname = "hoofprint.remove_view"
    bl_label = "Close View"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("This scene is no view, or is being rendered")
        return source_of(context.scene) != context.scene and not bpy.app.is_job_running("RENDER")

    def execute(self, context: bpy.types.Context) -> set[str]:
        view = context.scene
        _go_to(context, source_of(view))
        remove_view(view)
        return {"FINISHED"}


class HOOFPRINT_OT_render(HorseOperator):
    """Render a horse into files, as `hoofprint render` does. For scripts: it returns when all is written"""

    bl_idname = "hoofprint.render"
    bl_label = "Render Horse"
    bl_options = {"INTERNAL"}

    filepath: bpy.props.StringProperty(description="A video, a picture, or a folder for frames with alpha")
    view: bpy.props.EnumProperty(items=VIEWS)
    backdrop: bpy.props.EnumProperty(items=[("auto", "Automatic", "As suits the file"), *BACKDROPS])
    size: bpy.props.StringProperty(**SIZE)
    samples: bpy.props.IntProperty(description="0 is as few as look right", min=0)
    first_frame: bpy.props.IntProperty(description="Of the scene. 0 is its first", min=0)
    last_frame: bpy.props.IntProperty(description="Included. 0 is its last", min=0)
    horse: bpy.props.StringProperty(description="The name of a horse's collection. The active horse by default")
    whole_scene: bpy.props.BoolProperty(**WHOLE_SCENE)
    footage: bpy.props.StringProperty(description="The footage, if it has moved")
    move: bpy.props.FloatVectorProperty(description="Of the camera, in metres: right, up and forward")
    overwrite: bpy.props.BoolProperty(description="Replace files that exist")

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        if not self.filepath:
            raise HoofprintError("The render has no name. Give a filepath.")
        horse = horse_named(source_of(context.scene), self.horse) if self.horse else horse
        backdrop = None if self.backdrop == "auto" else Backdrop(self.backdrop)
        footage = Path(bpy.path.abspath(self.footage)) if self.footage else None
        shot = Shot(View(self.view), backdrop, self.size, self.samples or None, self.whole_scene, footage)
        shot = replace(shot, move=tuple(self.move))
        ranged = self.first_frame or self.last_frame
        frames = slice(max(self.first_frame - 1, 0), self.last_frame or None) if ranged else None
        path = Path(bpy.path.abspath(self.filepath))
        return wrote(render(context.scene, horse, path, shot, frames, self.overwrite, log_frames()))


def _go_to(context: bpy.types.Context, scene: bpy.types.Scene) -> None:
    """A background Blender has a window too, which tells the scene that a saved file opens on."""
    (context.window or context.window_manager.windows[0]).scene = scene


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (HoofprintRenderOptions, HOOFPRINT_OT_add_view, HOOFPRINT_OT_remove_view, HOOFPRINT_OT_render)
)


def register() -> None:
    _register_classes()
    bpy.types.Scene.hoofprint_render = bpy.props.PointerProperty(type=HoofprintRenderOptions)


def unregister() -> None:
    del bpy.types.Scene.hoofprint_render
    _unregister_classes()
