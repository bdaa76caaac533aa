"""Rotations, rigid moves and polylines, over any leading axes."""

import numpy as np

from ...core.hair.swing import unit
from ..reach import rotations_of

FORWARD, LEFT, UP = np.eye(3)


def swing(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """[..., 3, 3] The least rotation from one direction to another."""
    axis = np.cross(start, end)
    return rotations_of(unit(axis) * angle_between(start, end)[..., None])


def angle_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return np.arctan2(np.linalg.norm(np.cross(start, end), axis=-1), (start * end).sum(-1))


def aimed(turns: np.ndarray, direction: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """The rotations nearest to `turns` that point a resting direction along the goals."""
    return swing(turns @ direction, goals) @ turns


def nearest_rotations(matrices: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrices[..., :3, :3])
    return left @ right


def move_of(turns: np.ndarray, pivot: np.ndarray, place: np.ndarray) -> np.ndarray:
    """[..., 4, 4] Turn about a point, and put that point in a place."""
    shifts = place - turns @ pivot
    moves = np.tile(np.eye(4), (*shifts.shape[:-1], 1, 1))
    moves[..., :3, :3], moves[..., :3, 3] = turns, shifts
    return moves


def moved(moves: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[..., 4, 4] on [3] or [points, 3] -> [..., 3] or [..., points, 3]"""
    shifts = moves[..., :3, 3] if points.ndim == 1 else moves[..., None, :3, 3]
    return points @ moves[..., :3, :3].swapaxes(-1, -2) + shifts


def arcs(points: np.ndarray) -> np.ndarray:
    """[points] The length of a polyline up to each."""
    return np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]


def resampling(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """[target points, source points] Weights that read one polyline as far along it as the other's points are."""
    old, new = (arcs(line) / arcs(line)[-1] if arcs(line)[-1] else np.full(len(line), 0.5) for line in (source, target))
    return np.array([np.interp(new, old, column) for column in np.eye(len(old))]).T


def blurred(values: np.ndarray, times_s: np.ndarray, width_s: float) -> np.ndarray:
    """[frames] with Gaussian weights."""
    width = width_s / np.median(np.diff(times_s))
    kernel = np.exp(-0.5 * (np.arange(-(reach := int(3 * width)), reach + 1) / width) ** 2)
    return np.convolve(np.pad(values, reach, "edge"), kernel / kernel.sum(), "valid")
