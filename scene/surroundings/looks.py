"""How the surroundings show. Each choice is an input of their objects' modifiers."""

from typing import NamedTuple

import bpy

from ...core.errors import HoofprintError
from ..nodes import get_input, set_input
from .parts import modifier_of, parts_of, static_of


class Look(NamedTuple):
    show_confidence: bool = False
    """As colour, from red for doubtful through yellow to blue for sure."""
    hide_below: float = 0.0
    """Gaussians of a lower confidence do not show."""
    shadow: bool = True
    """That of the horse, on what is static."""
    splats_in_viewport: bool = False
    """As renders draw them, and not as dots."""


def input_name(choice: str) -> str:
    return choice.replace("_", " ").title()


def look_of(horse: bpy.types.Collection) -> Look:
    modifier = modifier_of(static_of(horse))
    return Look(*(type(usual)(get_input(modifier, input_name(name))) for name, usual in Look()._asdict().items()))


def set_look(horse: bpy.types.Collection, **choices: float) -> None:
    """Change some fields of `Look`, such as `hide_below=0.5`, for all of the horse's surroundings."""
    look = look_of(horse)._replace(**choices)
    if not 0 <= look.hide_below <= 1:
        raise HoofprintError(f"{look.hide_below:g} is no confidence. Give one from 0 to 1.")
    for modifier in map(modifier_of, parts_of(horse).values()):
        for name in choices:
            if input_name(name) in modifier.node_group.interface.items_tree:
                set_input(modifier, input_name(name), type(getattr(Look(), name))(getattr(look, name)))
