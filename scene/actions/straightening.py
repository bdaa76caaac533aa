"""Turn a stride on a bend into one on a straight line. Both steps take a loop that plays in place."""

from dataclasses import replace

import numpy as np

from ..reach import rotations_of
from .clip import Clip
from .locking import with_hooves_moved
from .travel import UP, placements, trunk_of


def straightened(loop: Clip) -> Clip:
    """It goes the way that the horse faces at rest, at an even speed."""
    assert loop.travel is not None
    centre, heading = trunk_of(loop.skeleton, loop.skeleton.rests)
    Ts = placements(loop.travel)
    steps = np.diff(Ts @ [*centre, 1], axis=0)
    x, y = np.einsum("ra,rab->b", steps[:, :2], Ts[1:, :2, :2] + Ts[:-1, :2, :2]) / 2
    # A horse on a circle does not go quite the way it faces. One that backs up keeps its facing.
    turn = rotations_of(-UP * ((np.arctan2(y, x) - heading + np.pi / 2) % np.pi - np.pi / 2))
    travel = np.outer(loop.times_s / loop.times_s[-1], turn @ [x, y, 0])
    return replace(_turned(loop, turn, centre), travel=travel)


def upright(loop: Clip) -> Clip:
    """It no longer leans into the bend: the hooves swing under the trunk, and keep their heights."""
    skeleton, poses, hooves = loop.skeleton, loop.poses, loop.skeleton.legs[:, -1]
    _, heading = trunk_of(skeleton, skeleton.rests)
    forward = np.array([np.cos(heading), np.sin(heading), 0])
    centre, toes = trunk_of(skeleton, poses)[0].mean(0), skeleton.tips(poses)[:, hooves]
    above = centre - toes.mean((0, 1))
    loop = _turned(loop, rotations_of(forward * np.arctan2(above @ np.cross(UP, forward), above[2])), centre)
    return with_hooves_moved(loop, (toes - skeleton.tips(loop.poses)[:, hooves]) * UP)


def _turned(loop: Clip, turn: np.ndarray, pivot: np.ndarray) -> Clip:
    """All but the root."""
    poses, below, T = loop.poses, loop.skeleton.parents >= 0, np.eye(4)
    T[:3] = np.c_[turn, pivot - turn @ pivot]
    poses[:, below] = T @ poses[:, below]
    return loop.posed(poses)
