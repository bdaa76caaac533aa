# pyright: reportInvalidTypeForm=false
"""The extension's preferences."""

import bpy

from ..operators import api
from .widgets import draw_set_up


class HoofprintPreferences(bpy.types.AddonPreferences):
    bl_idname = api.ADD_ON

    python: bpy.props.StringProperty(
        name="Worker's Python",
        description="A Python that has Hoofprint's libraries already. If empty, Set Up installs one. "
        "The environment variable HOOFPRINT_PYTHON overrides this",
        subtype="FILE_PATH",
    )

    varen: bpy.props.StringProperty(
        name="VAREN Folder",
        description="A folder with your licensed VAREN files, to use as the body. If empty, Hoofprint's own horse",
        subtype="DIR_PATH",
    )

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop(self, "varen")
        self.layout.prop(self, "python")
        if python := api.named_python():
            self.layout.label(text=f"The worker runs in {python}. Set Up only downloads the backbone.")
        elif api.is_set_up():
            self.layout.label(text="The worker is set up. Set Up installs it afresh.", icon="CHECKMARK")
        draw_set_up(self.layout)
