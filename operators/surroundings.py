# pyright: reportInvalidTypeForm=false
"""The buttons and switches of the Surroundings panel."""

from pathlib import Path
from typing import Any

import bpy

from ..core.errors import HoofprintError
from ..scene.render import source_of
from ..scene.roles import active_horse
from ..scene.surroundings.build import remove_surroundings
from ..scene.surroundings.looks import INPUTS, look_of, set_look
from ..scene.surroundings.parts import parts_of
from ..scene.surroundings.reading import solve_behind
from ..scene.timing import filmed_frames
from ..worker.task import Task
from . import api, passes, running
from .base import HorseOperator
from .wording import for_the_panel, wrote


def _choice(kind: Any, choice: str, description: str, **more: Any) -> Any:
    """A property that stands for that input of all the objects' modifiers."""

    def get(look: bpy.types.PropertyGroup) -> float:
        return getattr(look_of(look.id_data), choice)

    def put(look: bpy.types.PropertyGroup, value: float) -> None:
        set_look(look.id_data, **{choice: value})

    return kind(name=INPUTS[choice], description=description, get=get, set=put, options=set(), **more)


class HoofprintLook(bpy.types.PropertyGroup):
    show_confidence: _choice(bpy.props.BoolProperty, "show_confidence", "As colour: red is doubtful, and blue is sure")
    hide_below: _choice(
        bpy.props.FloatProperty,
        "hide_below",
        "Hide the Gaussians of a lower confidence",
        min=0,
        max=1,
        subtype="FACTOR",
    )
    horse_shadow: _choice(bpy.props.BoolProperty, "horse_shadow", "The horse, as it is posed, casts its shadow on them")
    viewport_splats: _choice(
        bpy.props.BoolProperty,
        "viewport_splats",
        "As renders draw them, in Material Preview or Rendered shading. Dots play much faster",
    )


class _HorseTask(running.TaskOperator):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("The scene has no horse")
        return active_horse(context) is not None and super().poll(context)


class HOOFPRINT_OT_reconstruct_surroundings(_HorseTask):
    """Reconstruct the rest of this horse's footage: ground, fences, trees, rider and handler"""

    bl_idname = "hoofprint.reconstruct_surroundings"
    bl_label = "Reconstruct Surroundings"
    bl_options = {"UNDO"}

    footage: bpy.props.StringProperty(description="The footage, if it has moved", options={"HIDDEN", "SKIP_SAVE"})

    def task(self, context: bpy.types.Context) -> Task[str]:
        horse, moved = active_horse(context), Path(bpy.path.abspath(self.footage)) if self.footage else None
        notices = yield from api.reconstruct_surroundings(source_of(context.scene), horse, moved)
        return "\n".join(["Added the surroundings", *map(for_the_panel, notices)])


class HOOFPRINT_OT_remove_surroundings(HorseOperator):
    """Delete this horse's surroundings"""

    bl_idname = "hoofprint.remove_surroundings"
    bl_label = "Remove Surroundings"
    bl_options = {"UNDO"}

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        if not parts_of(horse):
            raise HoofprintError(f"{horse.name} has no surroundings. Choose a horse that has.")
        remove_surroundings(horse, source_of(context.scene))
        return f"Removed the surroundings of {horse.name}"


class _Pass(_HorseTask):
    """The file browser asks where to, and then the task runs in the background."""

    filepath: bpy.props.StringProperty(subtype="FILE_PATH")
    sequence: bpy.props.BoolProperty(
        name="Sequence",
        description="A picture for each frame of the footage, not of the current one alone",
        default=True,
    )
    overwrite: bpy.props.BoolProperty(name="Overwrite", description="Replace files that exist", options={"SKIP_SAVE"})
    usual_name = ""
    _browsed = False

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.filepath, self._browsed = self.filepath or str(api.default_folder().with_name(self.usual_name)), True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        return super().invoke(context, None) if self._browsed else super().execute(context)

    def cancel(self, context: bpy.types.Context) -> None:
        if hasattr(self, "_task"):  # and not the file browser
            super().cancel(context)

    def request(self, context: bpy.types.Context) -> tuple[bpy.types.Scene, bpy.types.Collection, Path, slice | None]:
        if not self.filepath:
            raise HoofprintError(f"The {self.bl_label.lower()} has no name. Give a filepath.")
        scene, horse = context.scene, active_horse(context)
        filmed = filmed_frames(solve_behind(horse).frames, scene)
        frames = slice(max(filmed.start - 1, 0), filmed.stop - 1, scene.frame_step) if self.sequence else None
        return scene, horse, Path(bpy.path.abspath(self.filepath)), frames


class HOOFPRINT_OT_clean_plate(_Pass):
    """Write the shot without its horse, through the scene's camera: .mp4, .png or .jpg"""

    bl_idname = "hoofprint.clean_plate"
    bl_label = "Clean Plate"
    usual_name = "plate.mp4"

    filter_glob: bpy.props.StringProperty(default="*.mp4;*.png;*.jpg;*.jpeg", options={"HIDDEN"})
    keep_others: bpy.props.BoolProperty(name="Keep Others", description="Leave in a handler, and whatever else moves")

    def task(self, context: bpy.types.Context) -> Task[str]:
        options = {"keep_others": self.keep_others, "overwrite": self.overwrite}
        return wrote((yield from passes.clean_plate(*self.request(context), **options)))


class HOOFPRINT_OT_depth_pass(_Pass):
    """Write the depth in metres, through the scene's camera, as .exr"""

    bl_idname = "hoofprint.depth_pass"
    bl_label = "Depth Pass"
    usual_name = "depth.exr"

    filter_glob: bpy.props.StringProperty(default="*.exr", options={"HIDDEN"})
    static_only: bpy.props.BoolProperty(name="Static Only", description="Without horses, rider and whatever else moves")

    def task(self, context: bpy.types.Context) -> Task[str]:
        options = {"static_only": self.static_only, "overwrite": self.overwrite}
        return wrote((yield from passes.depth_pass(*self.request(context), **options)))


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        HoofprintLook,
        HOOFPRINT_OT_reconstruct_surroundings,
        HOOFPRINT_OT_remove_surroundings,
        HOOFPRINT_OT_clean_plate,
        HOOFPRINT_OT_depth_pass,
    )
)


def register() -> None:
    _register_classes()
    bpy.types.Collection.hoofprint_look = bpy.props.PointerProperty(type=HoofprintLook)


def unregister() -> None:
    del bpy.types.Collection.hoofprint_look
    _unregister_classes()
