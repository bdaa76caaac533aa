"""Signed distance primitives (negative inside) and the ways to blend them."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import PchipInterpolator

Array = NDArray[Any]
Field = Callable[[Array], Array]
Table = Sequence[tuple[float, ...]]


def ramp(x: ArrayLike, start: ArrayLike, end: ArrayLike) -> Array:
    """Smoothstep from 0 at `start` to 1 at `end`, which may lie either way round."""
    t = np.clip(np.subtract(x, start) / np.subtract(end, start), 0, 1)
    return t * t * (3 - 2 * t)


def bell(x: Array, centre: float, width: float) -> Array:
    return np.exp(-(((x - centre) / width) ** 2))


def length(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def unit(vectors: ArrayLike) -> Array:
    vectors = np.asarray(vectors, float)
    return vectors / np.maximum(length(vectors), 1e-12)[..., None]


def curve(table: Table, at: ArrayLike) -> Array:
    """Monotone cubic interpolation of a table's columns against its first, held constant past the ends."""
    rows = np.array(sorted(table), float)
    return PchipInterpolator(rows[:, 0], rows[:, 1:])(np.clip(at, rows[0, 0], rows[-1, 0]))


def union(a: Array, b: Array, radius: float | Array) -> Array:
    overlap = np.maximum(radius - np.abs(a - b), 0)
    return np.minimum(a, b) - overlap * overlap / (4 * radius)


def intersect(a: Array, b: Array, radius: float | Array) -> Array:
    return -union(-a, -b, radius)


def carve(a: Array, b: Array, radius: float) -> Array:
    return intersect(a, -b, radius)


def ellipsoid(points: Array, centre: ArrayLike, radii: ArrayLike) -> Array:
    radii = np.asarray(radii, float)
    scaled = (points - centre) / radii + 1e-9
    radius = length(scaled)
    return radius * (radius - 1) / length(scaled / radii)


def tube(points: Array, knots: Table) -> Array:
    """A chain of round cones through knots of (three coordinates, radius)."""
    distance = np.full(len(points), np.inf)
    for a, b in pairwise(np.array(knots, float)):
        axis, offset = b[:3] - a[:3], points - a[:3]
        t = np.clip(offset @ axis / (axis @ axis), 0, 1)
        distance = np.minimum(distance, length(offset - t[:, None] * axis) - a[3] - t * (b[3] - a[3]))
    return distance


def loft(along: Array, deep: Array, across: Array, sections: Table, rounding: float) -> Array:
    """Superellipse sections of (along, low, high, centre across, width, egg, power), closed at both ends.

    `egg` widens the high side. The distance is measured within the section: the full gradient leaves ridges.
    """
    low, high, centre, width, egg, power = curve(sections, along).T
    half_depth = (high - low) / 2
    v = (deep - low) / half_depth - 1
    half_width = width / 2 * (1 + egg * np.clip(v, -1, 1))
    v, w = np.abs(v) + 1e-6, np.abs(across - centre) / half_width + 1e-6
    v_power, w_power = v**power, w**power
    radius = (v_power + w_power) ** (1 / power)
    slope = np.hypot(v_power / (v * half_depth), w_power / (w * half_width)) * radius / (v_power + w_power)
    ends = np.maximum(min(sections)[0] - along, along - max(sections)[0])
    return intersect((radius - 1) / slope, ends, rounding)


def gradient(field: Field, points: Array) -> tuple[Array, Array]:
    """The field and its gradient, from four samples on a small tetrahedron."""
    corners = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]) * 0.25
    values = field((points[:, None] + corners).reshape(-1, 3)).reshape(-1, 4)
    return values.mean(1), values @ corners * 4


def project(field: Field, points: Array, steps: int = 2, reach: float = 3.0) -> Array:
    """Newton steps onto the surface, each at most `reach` long so that none jumps through an ear."""
    for _ in range(steps):
        value, slope = gradient(field, points)
        step = np.clip(value / np.maximum(length(slope), 0.3), -reach, reach)
        points = points - step[:, None] * unit(slope)
    return points
