"""Timeline markers at a horse's doubtful frames. A marker holds only its name, so that tells ours from the user's."""

import bpy

from ...core.correction.doubts import DOUBTS, doubts_in
from ..solves import solve_of

LONGEST_NAME = 12
"""Of the horse. Blender cuts a marker's name at 63 bytes."""


def mark_doubts(horse: bpy.types.Collection, scene: bpy.types.Scene) -> None:
    """For the take that it plays, in place of its earlier ones."""
    for marker in doubts_of(horse, scene):
        scene.timeline_markers.remove(marker)
    solve = solve_of(horse)
    for row, doubt in doubts_in(solve.latest()).items():
        scene.timeline_markers.new(_name(horse, doubt), frame=round(solve.frames[row])).select = False


def doubts_of(horse: bpy.types.Collection, scene: bpy.types.Scene) -> dict[bpy.types.TimelineMarker, str]:
    """What each of its markers doubts, in the order of their frames."""
    doubts = {_name(horse, doubt): doubt for doubt in DOUBTS}
    markers = sorted(scene.timeline_markers, key=lambda marker: marker.frame)
    return {marker: doubts[marker.name] for marker in markers if marker.name in doubts}


def _name(horse: bpy.types.Collection, doubt: str) -> str:
    return f"{doubt}? ({horse.name[-LONGEST_NAME:]})"
