"""Stored surroundings at one frame."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..avatar.light import unshadowed
from ..body.model import posed_skeleton
from ..body.skeleton import JOINT_NAMES, SADDLE_JOINT
from ..result import MovingSplats, Result, Splats, Surroundings, rows_of


def static_at(surroundings: Surroundings, row: int, caster: tuple[np.ndarray, np.ndarray] | None = None) -> Splats:
    """As the camera shows them. `caster` is the vertices and faces of a posed horse, whose shadow falls on them."""
    static, (gain, haze) = surroundings.static, surroundings.exposures[row]
    colours = static.colours.copy()
    if caster:
        colours[unshadowed(static.means, *caster, surroundings.towards_sun) == 0, :3] *= surroundings.shades[row]
    colours[:, :3] = colours[:, :3] * gain + haze
    return replace(static, colours=colours)


def moving_at(moving: MovingSplats, row: float, T_world_carrier: np.ndarray | None = None) -> Splats:
    """Those that show at this row. A rider needs `saddle_at`."""
    alive = np.flatnonzero((moving.rows[:, 0] <= row) & (row < moving.rows[:, 1]))
    share = ((row - moving.rows[alive, 0]) / np.diff(moving.rows[alive])[:, 0]).astype(np.float32)
    first, last = (vars(rows_of(end, alive)) for end in (moving.first, moving.last))
    splats = Splats(**{name: (first[name].T + share * (last[name] - first[name]).T).T for name in first})
    return splats if T_world_carrier is None or not len(alive) else transformed(splats, T_world_carrier)


def saddle_at(result: Result, rows: list[int]) -> np.ndarray:
    """[rows, 3, 4] Where the horse's back takes what sits on it at rest."""
    return posed_skeleton(result.horse, result.motion, rows).Ts_world_rest[:, JOINT_NAMES.index(SADDLE_JOINT)].numpy()


def transformed(splats: Splats, transform: np.ndarray) -> Splats:
    """By a rigid [3, 4] transform."""
    turned = Rotation.from_matrix(transform[:3, :3]) * Rotation.from_quat(splats.quats, scalar_first=True)
    means, quats = splats.means @ transform[:3, :3].T + transform[:3, 3], turned.as_quat(scalar_first=True)
    return replace(splats, means=means.astype(np.float32), quats=quats.astype(np.float32))


def joined(parts: list[Splats]) -> Splats:
    return Splats(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})
