"""Shallow relief drawn in side view: muscles as pillows, grooves and ridges as strokes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.interpolate import make_interp_spline
from scipy.spatial import KDTree
from skimage.measure import points_in_poly

from .clay import Array, Table, ramp


def _spline(knots: Table, closed: bool) -> Array:
    points = np.array([*knots, knots[0]] if closed else knots, float)
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1) ** 0.5)]
    degree = 3 if closed else min(2, len(points) - 1)
    spline = make_interp_spline(along, points, degree, bc_type="periodic" if closed else None)
    return spline(np.linspace(0, along[-1], 200))


@dataclass(frozen=True)
class Stroke:
    """A ridge (or, with a negative height, a groove) that fades towards both ends."""

    height: float
    width: float
    knots: Table

    def lift(self, points: Array) -> Array:
        distance, index = KDTree(_spline(self.knots, closed=False)).query(points)
        fade = ramp(index, -25, 55) * ramp(index, 224, 144)
        return self.height * fade * np.exp(-((distance / self.width) ** 2))


@dataclass(frozen=True)
class Pillow:
    """A muscle's belly: it rises from its outline and levels off over `width`."""

    height: float
    width: float
    knots: Table

    def lift(self, points: Array) -> Array:
        outline = _spline(self.knots, closed=True)
        distance = KDTree(outline).query(points)[0] * points_in_poly(points, outline[::3])
        return self.height * np.tanh(distance / self.width)


class Relief:
    """Marks summed into a height map of `cell` spacing, and softened by `blur`."""

    def __init__(self, marks: Sequence[Stroke | Pillow], cell: float, blur: float) -> None:
        knots = np.concatenate([mark.knots for mark in marks])
        margin = 3 * max(mark.width for mark in marks)
        self.origin, self.cell = knots.min(0) - margin, cell
        size = ((knots.max(0) + margin - self.origin) / cell).astype(int)
        grid = np.indices(size).transpose(1, 2, 0) * cell + self.origin
        heights = np.zeros(size)
        for mark in marks:
            low, high = np.min(mark.knots, 0) - 2.6 * mark.width, np.max(mark.knots, 0) + 2.6 * mark.width
            near = ((grid > low) & (grid < high)).all(-1)
            heights[near] += mark.lift(grid[near])
        self.heights = ndimage.gaussian_filter(heights, blur / cell)

    def __call__(self, a: Array, b: Array) -> Array:
        return ndimage.map_coordinates(self.heights, (np.stack([a, b]) - self.origin[:, None]) / self.cell, order=1)
