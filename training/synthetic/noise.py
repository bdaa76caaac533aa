"""Smooth random functions of space and of time."""

import numba
import numpy as np

PERIOD = 32
LATTICE = np.random.default_rng(0).uniform(-1, 1, PERIOD**3).astype(np.float32)


@numba.njit(cache=True, fastmath=True, inline="always")
def _cell(x: float) -> tuple[int, int, float]:
    floor = np.floor(x)
    within = x - floor
    return int(floor) & (PERIOD - 1), int(floor + 1) & (PERIOD - 1), within * within * (3 - 2 * within)


@numba.njit(cache=True, fastmath=True, inline="always")
def _layer(layer: int, y0: int, y1: int, v: float, z0: int, z1: int, w: float) -> float:
    near, far = (layer * PERIOD + y0) * PERIOD, (layer * PERIOD + y1) * PERIOD
    a = LATTICE[near + z0] + w * (LATTICE[near + z1] - LATTICE[near + z0])
    b = LATTICE[far + z0] + w * (LATTICE[far + z1] - LATTICE[far + z0])
    return a + v * (b - a)


@numba.njit(cache=True, fastmath=True)
def noise_at(x: float, y: float, z: float) -> float:
    """Value noise from -1 to 1, with features of unit size."""
    x0, x1, u = _cell(x)
    y0, y1, v = _cell(y)
    z0, z1, w = _cell(z)
    first = _layer(x0, y0, y1, v, z0, z1, w)
    return first + u * (_layer(x1, y0, y1, v, z0, z1, w) - first)


@numba.njit(cache=True, fastmath=True)
def flat_noise_at(layer: int, y: float, z: float) -> float:
    """`noise_at` where x is whole, for half the work."""
    y0, y1, v = _cell(y)
    z0, z1, w = _cell(z)
    return _layer(layer % PERIOD, y0, y1, v, z0, z1, w)


@numba.njit(cache=True, fastmath=True)
def _fractal(points: np.ndarray, octaves: int, persistence: float) -> np.ndarray:
    values = np.zeros(len(points), np.float32)
    for point in range(len(points)):
        x, y, z, amplitude = points[point, 0], points[point, 1], points[point, 2], 1.0
        for _ in range(octaves):
            values[point] += amplitude * noise_at(x, y, z)
            # Each octave is turned against the last, which hides the lattice.
            x, y, z = 1.6 * y + 1.2 * z, -1.6 * x + 0.72 * y - 0.96 * z, -1.2 * x - 0.96 * y + 1.28 * z
            amplitude *= persistence
    return values


def fractal(points: np.ndarray, octaves: int = 1, persistence: float = 0.5) -> np.ndarray:
    """[..., 3] -> [...] Octaves of noise, the coarsest of unit size. Its standard deviation is about 0.4."""
    flat = np.ascontiguousarray(points.reshape(-1, 3), np.float32)
    return _fractal(flat, octaves, persistence).reshape(points.shape[:-1])


def wander(times_s: np.ndarray, hertz: float, rng: np.random.Generator) -> np.ndarray:
    """A smooth signal of unit variance around this frequency."""
    frequencies, phases = hertz * rng.uniform(0.4, 1.6, 3), rng.random(3)
    return np.sin(2 * np.pi * (times_s[:, None] * frequencies + phases)).sum(1) * np.sqrt(2 / 3)


def ramp(values: np.ndarray, start: float, end: float) -> np.ndarray:
    """0 before the start, 1 beyond the end, and smooth between. It falls where the end is the smaller."""
    share = np.clip((values - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)
