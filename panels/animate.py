"""The Animate panel."""

import bpy

from ..core.body.skeleton import LEGS
from ..scene.actions.clip import IK
from ..scene.actions.ik import SWITCH, TARGETS, has_ik_bones
from ..scene.roles import active_horse, armature_of
from ..scene.takes import actions_of
from .base import HorsePanel

LEG_NAMES = ("Left Fore", "Right Fore", "Left Hind", "Right Hind")


class HOOFPRINT_PT_animate(HorsePanel):
    bl_label = "Animate"

    def draw(self, context: bpy.types.Context) -> None:
        layout, armature = self.layout, armature_of(active_horse(context))
        playing = armature.animation_data and armature.animation_data.action
        _draw_actions(layout.column(align=True), armature, playing)
        layout.label(text="New action from this one:")
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for name in ("in_place", "travelling", "lock_hooves", "make_loop", "resample", "thin_keys"):
            grid.operator(f"hoofprint.{name}")
        if has_ik_bones(armature) and playing and playing.get(IK):
            column = layout.column(align=True)
            for leg, name in zip(LEGS, LEG_NAMES, strict=True):
                column.prop(armature.pose.bones[TARGETS[leg]], f'["{SWITCH}"]', text=f"{name} IK", slider=True)
        else:
            layout.operator("hoofprint.add_ik", icon="CON_KINEMATIC")
        if has_ik_bones(armature):
            layout.operator("hoofprint.remove_ik", icon="X")


def _draw_actions(layout: bpy.types.UILayout, armature: bpy.types.Object, playing: bpy.types.Action | None) -> None:
    for action in actions_of(armature):
        row = layout.row(align=True)
        if action == playing:
            row.prop(action, "name", text="", icon="PLAY")
            row.operator("hoofprint.fit_range", text="", icon="PREVIEW_RANGE")
        else:
            row.operator("hoofprint.play_action", text=action.name, translate=False).action = action.name


CLASSES = (HOOFPRINT_PT_animate,)
