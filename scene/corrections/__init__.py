"""Corrections of a horse's solve, kept in the scene. Frames are the scene's, and pixels those of the footage."""

from .editing import (
    corrections_of,
    is_solved,
    pin_bones,
    pin_landmark,
    remove_correction,
    set_corrections,
    swap_sides,
    use_files,
)
from .markers import mark_doubts

__all__ = [
    "corrections_of",
    "is_solved",
    "mark_doubts",
    "pin_bones",
    "pin_landmark",
    "remove_correction",
    "set_corrections",
    "swap_sides",
    "use_files",
]
