"""How the surroundings show. Each choice is an input of their objects' modifiers."""

from typing import NamedTuple

import bpy

from ...core.errors import HoofprintError
from ..nodes import get_input, set_input
from .parts import modifier_of, parts_of, static_of


class Look(NamedTuple):
    show_confidence: bool = False
    """As colour: from red for doubtful, through yellow, to blue for sure."""
    hide_below: float = 0.0
    """Gaussians of a lower confidence do not show."""
    horse_shadow: bool = True
    """On what is static."""
    viewport_splats: bool = False
    """Whether viewports draw them as renders do. Otherwise they show some of them, as dots."""


INPUTS = {choice: choice.replace("_", " ").title() for choice in Look._fields}
SHOW_CONFIDENCE, HIDE_BELOW, HORSE_SHADOW, VIEWPORT_SPLATS = INPUTS.values()


def look_of(horse: bpy.types.Collection) -> Look:
    modifier = modifier_of(static_of(horse))
    return Look(*(get_input(modifier, name) for name in INPUTS.values()))


def set_look(horse: bpy.types.Collection, **choices: float) -> None:
    """Change some fields of the `Look`, such as `hide_below=0.5`, for all of the horse's surroundings."""
    look = look_of(horse)._replace(**choices)
    if not 0 <= look.hide_below <= 1:
        raise HoofprintError(f"{look.hide_below:g} is no confidence. Give one from 0 to 1.")
    for modifier in map(modifier_of, parts_of(horse).values()):
        for choice, value in choices.items():
            set_input(modifier, INPUTS[choice], Look.__annotations__[choice](value))


def add_inputs(tree: bpy.types.NodeTree, shadowed: bool) -> None:
    for name, usual in zip(INPUTS.values(), Look(), strict=True):
        if name == HIDE_BELOW:
            slider = tree.interface.new_socket(name, socket_type="NodeSocketFloat")
            slider.min_value, slider.max_value, slider.subtype = 0, 1, "FACTOR"
        elif shadowed or name != HORSE_SHADOW:
            tree.interface.new_socket(name, socket_type="NodeSocketBool").default_value = usual
