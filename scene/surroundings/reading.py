"""The surroundings as `core` has them, read back from their objects with whatever the user has changed."""

import bpy
import numpy as np
from mathutils import Vector

from ...core.errors import HoofprintError
from ...core.result import Surroundings
from ..keys import playing_curves
from ..roles import NOTICES, SOLVE
from ..solves import Solve
from .attributes import moving_splats_in, splats_in
from .moments import GAIN, HAZE, ROW, SHADE, SUN
from .parts import modifier_of, moving_parts, static_of


def solve_behind(horse: bpy.types.Collection) -> Solve:
    """That of the take whose footage showed its surroundings."""
    return Solve(static_of(horse)[SOLVE])


def surroundings_of(horse: bpy.types.Collection) -> Surroundings:
    static, frames = static_of(horse), solve_behind(horse).frames
    try:
        nodes = modifier_of(static).node_group.nodes
        gains, hazes, shades = (_played(nodes[name], "vector", frames) for name in (GAIN, HAZE, SHADE))
        sun = np.array(Vector(nodes[SUN].vector).normalized(), np.float32)
        moving = {kind.value: moving_splats_in(part.data) for kind, part in moving_parts(horse).items()}
        splats = splats_in(static.data)
    except KeyError as error:
        raise HoofprintError(
            f"The surroundings of {horse.name} have lost a node or an attribute. Undo, or reconstruct them again."
        ) from error
    notices = tuple(static[NOTICES].splitlines())
    return Surroundings(splats, np.stack([gains, hazes], axis=1), sun, shades, **moving, notices=notices)


def rows_played(part: bpy.types.Object, frames: np.ndarray) -> np.ndarray:
    """[frames] Of a part that moves."""
    return _played(modifier_of(part).node_group.nodes[ROW].outputs[0], "default_value", frames)[:, 0]


def _played(owner: bpy.types.bpy_struct, name: str, frames: np.ndarray) -> np.ndarray:
    """[frames, components] A property of a node or a socket, whose keys the user may have moved or deleted."""
    values = np.tile(np.array(getattr(owner, name), np.float32), (len(frames), 1))
    for curve in playing_curves(owner.id_data):
        if curve.data_path == owner.path_from_id(name):
            values[:, curve.array_index] = [curve.evaluate(frame) for frame in frames.tolist()]
    return values
