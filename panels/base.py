"""The panels of the 3D viewport's Hoofprint tab."""

import bpy

from ..scene.roles import horses_in


class Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Hoofprint"


class HorsePanel(Sidebar):
    """Shown once the scene has a horse."""

    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(horses_in(context.scene))
