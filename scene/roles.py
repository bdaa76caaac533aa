"""The parts of a horse in a scene, and which of them shows."""

from enum import StrEnum

import bpy

from ..core.errors import HoofprintError

ROLE = "hoofprint_role"
"""The custom property that marks each part."""
NOTICES = "hoofprint_notices"
"""The custom property of a horse's collection that holds its result's notices, one to a line."""
RESULT_FILE = "hoofprint_result"
"""The custom property in which a horse's collection names its result file."""
SOLVE = "hoofprint_solve"
"""The custom property in which a horse and its actions point to the text that holds their solve."""


class Role(StrEnum):
    ARMATURE = "armature"
    MESH = "mesh"
    SPLATS = "splats"
    SURROUNDINGS = "surroundings"


def add_part(
    collection: bpy.types.Collection, role: Role, data: bpy.types.ID, parent: bpy.types.Object | None = None
) -> bpy.types.Object:
    part = bpy.data.objects.new(data.name, data)
    part[ROLE], part.parent = role.value, parent
    collection.objects.link(part)
    return part


def find_part(horse: bpy.types.Collection, role: Role) -> bpy.types.Object | None:
    return next((part for part in horse.objects if part.get(ROLE) == role), None)


def armature_of(horse: bpy.types.Collection) -> bpy.types.Object:
    if armature := find_part(horse, Role.ARMATURE):
        return armature
    raise HoofprintError(f"{horse.name} has lost its armature. Undo, or import its result file again.")


def find_camera(horse: bpy.types.Collection) -> bpy.types.Object | None:
    """The solved camera of the take that the horse plays."""
    camera = (holder := find_holder(horse)) and holder.get("camera")
    if camera and camera.users_collection:
        return camera
    return next((part for part in horse.objects if part.type == "CAMERA"), None)


def find_holder(horse: bpy.types.Collection) -> bpy.types.Text | None:
    """What holds the solve of the take that the horse plays, or else of its first."""
    animation = armature_of(horse).animation_data
    return (animation and animation.action and animation.action.get(SOLVE)) or horse.get(SOLVE)


def horses_in(scene: bpy.types.Scene) -> list[bpy.types.Collection]:
    return [child for child in scene.collection.children_recursive if find_part(child, Role.ARMATURE)]


def active_horse(context: bpy.types.Context) -> bpy.types.Collection | None:
    """The one that the panels work on: that of the active object, or else the first."""
    horses, active = horses_in(context.scene), context.view_layer.objects.active
    return next(
        (horse for horse in horses if active and active.name in horse.all_objects), horses[0] if horses else None
    )


def horse_named(scene: bpy.types.Scene, name: str | None = None) -> bpy.types.Collection:
    """A scene with one horse needs no name."""
    horses, file = horses_in(scene), bpy.data.filepath or scene.name
    if not horses:
        raise HoofprintError(f"{file} has no horse. Choose a scene that Hoofprint added one to.")
    if len(chosen := [horse for horse in horses if name in (None, horse.name)]) != 1:
        cause = "several horses" if chosen else f"no horse called {name}"
        raise HoofprintError(f"{file} has {cause}. Choose with --horse: {', '.join(each.name for each in horses)}.")
    return chosen[0]


def show(horse: bpy.types.Collection, viewport: Role | None = None, render: Role | None = None) -> None:
    """Show either the mesh or the splats, in viewports, in renders or in both."""
    for role in (Role.MESH, Role.SPLATS):
        if part := find_part(horse, role):
            if viewport:
                part.hide_viewport = role != viewport
            if render:
                part.hide_render = role != render


def is_rendered(horse: bpy.types.Collection) -> bool:
    """Whether renders show it, in either way."""
    parts = (find_part(horse, role) for role in (Role.MESH, Role.SPLATS))
    return not horse.hide_render and any(part and not part.hide_render for part in parts)
