"""The parts of a horse in a scene, and which of them shows."""

from enum import StrEnum

import bpy

ROLE = "hoofprint_role"
"""The custom property that marks each part."""
NOTICES = "hoofprint_notices"
"""The custom property of a horse's collection that holds its result's notices, one to a line."""


class Role(StrEnum):
    ARMATURE = "armature"
    MESH = "mesh"
    SPLATS = "splats"


def add_part(
    collection: bpy.types.Collection, role: Role, data: bpy.types.ID, parent: bpy.types.Object | None = None
) -> bpy.types.Object:
    part = bpy.data.objects.new(data.name, data)
    part[ROLE], part.parent = role.value, parent
    collection.objects.link(part)
    return part


def find_part(horse: bpy.types.Collection, role: Role) -> bpy.types.Object | None:
    return next((part for part in horse.objects if part.get(ROLE) == role), None)


def find_camera(horse: bpy.types.Collection) -> bpy.types.Object | None:
    return next((part for part in horse.objects if part.type == "CAMERA"), None)


def horses_in(scene: bpy.types.Scene) -> list[bpy.types.Collection]:
    return [child for child in scene.collection.children_recursive if find_part(child, Role.ARMATURE)]


def show(horse: bpy.types.Collection, viewport: Role | None = None, render: Role | None = None) -> None:
    """Show either the mesh or the splats, in viewports, in renders or in both."""
    for role in (Role.MESH, Role.SPLATS):
        if part := find_part(horse, role):
            if viewport:
                part.hide_viewport = role != viewport
            if render:
                part.hide_render = role != render
