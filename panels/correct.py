"""The Correct panel."""

from pathlib import Path

import bpy

from ..core.correction.corrections import BonePin, Correction, LandmarkPin
from ..core.errors import HoofprintError
from ..operators.dragging import shows_handles, title_of
from ..operators.wording import for_the_panel
from ..scene.corrections import corrections_of, is_solved
from ..scene.corrections.editing import check_plays_its_solve, scene_frame
from ..scene.corrections.markers import doubts_of
from ..scene.roles import active_horse
from ..scene.solves import Solve, solve_of
from .base import HorsePanel
from .widgets import draw_job, draw_paragraph


class HOOFPRINT_PT_correct(HorsePanel):
    bl_label = "Correct"

    def draw(self, context: bpy.types.Context) -> None:
        layout, horse = self.layout, active_horse(context)
        try:
            solve, corrections = solve_of(horse), corrections_of(horse)
            check_plays_its_solve(horse)
        except HoofprintError as error:
            draw_paragraph(layout, for_the_panel(str(error)), "INFO")
            return
        _draw_doubts(layout.row(align=True), horse, context.scene)
        tools = layout.column(align=True)
        tools.operator("hoofprint.show_landmarks", icon="TRACKER", depress=shows_handles())
        tools.operator("hoofprint.pin_bones", icon="PINNED")
        tools.operator("hoofprint.swap_sides", icon="ARROW_LEFTRIGHT")
        _draw_file(tools.row(align=True), "hoofprint.use_masks", corrections.masks, "MOD_MASK")
        _draw_file(tools.row(align=True), "hoofprint.use_landmarks", corrections.landmarks, "SPREADSHEET")
        draw_job(layout, "hoofprint.resolve", "FILE_REFRESH")
        if not is_solved(horse):
            layout.label(text="Changes wait for Re-solve", icon="INFO")
        if corrections.listed:
            listing = layout.box().column(align=True)
            for index, correction in enumerate(corrections.listed):
                _draw_correction(listing.row(align=True), solve, index, correction)


def _draw_doubts(row: bpy.types.UILayout, horse: bpy.types.Collection, scene: bpy.types.Scene) -> None:
    doubts = doubts_of(horse, scene)
    here = next((doubt for marker, doubt in doubts.items() if marker.frame == scene.frame_current), None)
    row.label(text=f"In doubt: {here}" if here else f"Doubtful frames: {len(doubts)}", icon="MARKER_HLT")
    row.operator("hoofprint.next_doubt", text="", icon="PREV_KEYFRAME").backwards = True
    row.operator("hoofprint.next_doubt", text="", icon="NEXT_KEYFRAME")


def _draw_file(row: bpy.types.UILayout, operator: str, path: str | None, icon: str) -> None:
    if not path:
        row.operator(operator, icon=icon)
        return
    row.operator(operator, text=Path(path).name, icon=icon, translate=False)
    row.operator_context = "EXEC_DEFAULT"
    row.operator(operator, text="", icon="X")


def _draw_correction(row: bpy.types.UILayout, solve: Solve, index: int, correction: Correction) -> None:
    frame = scene_frame(solve, correction[0])
    if isinstance(correction, LandmarkPin):
        text, icon = f"{frame}: {title_of(correction.landmark)}", "TRACKER"
    elif isinstance(correction, BonePin):
        text, icon = f"{frame}: {correction.bone}", "PINNED"
    else:
        text, icon = f"{frame} to {scene_frame(solve, correction.stop - 1)}: {correction.legs} legs", "ARROW_LEFTRIGHT"
    jump = row.operator("wm.context_set_int", text=text, icon=icon, emboss=False)
    jump.data_path, jump.value = "scene.frame_current", frame
    row.operator("hoofprint.remove_correction", text="", icon="X", emboss=False).index = index


CLASSES = (HOOFPRINT_PT_correct,)
