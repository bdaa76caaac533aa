"""The Export panel. The file browser holds the options."""

import bpy

from ..operators.exporting import FORMATS
from .base import HorsePanel


class HOOFPRINT_PT_export(HorsePanel):
    bl_label = "Export"

    def draw(self, context: bpy.types.Context) -> None:
        grid = self.layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for suffix, name, _ in FORMATS:
            grid.operator("hoofprint.export", text=name, icon="EXPORT").format = suffix


CLASSES = (HOOFPRINT_PT_export,)
