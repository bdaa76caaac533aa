"""The bundle adjustment's inner loops: each point is carried from the camera that first saw it into the later ones.

A point is its first sighting and an inverse depth along that ray, so that the sky and a camera that only turns are
ordinary cases. A camera is a rotation and a row of `UNKNOWNS` values.
"""

import numba
import numpy as np

TURN, PLACE, ZOOM, FLAWS, UNKNOWNS = slice(0, 3), slice(3, 6), 6, slice(7, 9), 9
"""A turn about the world's axes, the position, the focal length's logarithm, and the amounts of barrel
distortion and rolling shutter. The loops spell these columns out as numbers."""


@numba.njit(cache=True, nogil=True, fastmath=True)
def transfer(
    starts: np.ndarray,
    cameras: np.ndarray,
    pixels: np.ndarray,
    flaws: np.ndarray,
    rotations: np.ndarray,
    values: np.ndarray,
    nearness: np.ndarray,
    misses: np.ndarray,
    jacobians: np.ndarray,
) -> None:
    """Fill the [sightings, 2] misses in pixels, and their [sightings, 2, 19] derivatives unless that array is empty.

    Those are by the first camera's unknowns, the later camera's, and the inverse depth.
    """
    pixel, seen, ray, way, local, slope = np.zeros(2), np.zeros(2), np.zeros(3), np.zeros(3), np.zeros(3), np.zeros(3)
    focals = np.exp(values[:, 6])
    for point in range(len(nearness)):
        first = starts[point]
        a = cameras[first]
        for row in range(first, starts[point + 1]):
            b = cameras[row]
            for i in range(2):
                pixel[i] = pixels[row, i] + values[b, 7] * flaws[row, i, 0] + values[b, 8] * flaws[row, i, 1]
            if row == first:
                seen[0], seen[1] = pixel[0] / focals[a], pixel[1] / focals[a]
                for k in range(3):
                    ray[k] = rotations[a, k, 0] * seen[0] + rotations[a, k, 1] * seen[1] + rotations[a, k, 2]
                continue
            for k in range(3):
                way[k] = ray[k] + nearness[point] * (values[a, 3 + k] - values[b, 3 + k])
            for k in range(3):
                local[k] = rotations[b, 0, k] * way[0] + rotations[b, 1, k] * way[1] + rotations[b, 2, k] * way[2]
            shrink = 1 / max(local[2], 0.05)
            for i in range(2):
                landed = focals[b] * local[i] * shrink
                misses[row, i] = landed - pixel[i]
                if len(jacobians) == 0:
                    continue
                for k in range(3):
                    slope[k] = (focals[b] * rotations[b, k, i] - landed * rotations[b, k, 2]) * shrink
                by_x, by_y, by_nearness = 0.0, 0.0, 0.0
                for k in range(3):
                    m, n = (k + 1) % 3, (k + 2) % 3
                    jacobians[row, i, k] = ray[m] * slope[n] - ray[n] * slope[m]
                    jacobians[row, i, 9 + k] = way[n] * slope[m] - way[m] * slope[n]
                    jacobians[row, i, 3 + k] = nearness[point] * slope[k]
                    jacobians[row, i, 12 + k] = -nearness[point] * slope[k]
                    by_x += slope[k] * rotations[a, k, 0]
                    by_y += slope[k] * rotations[a, k, 1]
                    by_nearness += slope[k] * (values[a, 3 + k] - values[b, 3 + k])
                jacobians[row, i, 6], jacobians[row, i, 15] = -by_x * seen[0] - by_y * seen[1], landed
                for k in range(2):
                    jacobians[row, i, 7 + k] = (by_x * flaws[first, 0, k] + by_y * flaws[first, 1, k]) / focals[a]
                    jacobians[row, i, 16 + k] = -flaws[row, i, k]
                jacobians[row, i, 18] = by_nearness


@numba.njit(cache=True, nogil=True, fastmath=True)
def accumulate(
    starts: np.ndarray,
    cameras: np.ndarray,
    misses: np.ndarray,
    jacobians: np.ndarray,
    weights: np.ndarray,
    stiffness: np.ndarray,
    band: np.ndarray,
    gradient: np.ndarray,
    couplings: np.ndarray,
) -> None:
    """Add to the cameras' normal equations, where `band[j, i - j]` is entry (i, j) of the lower triangle.

    [sightings, 9] `couplings` between cameras and inverse depths are filled in. Given each inverse depth's own
    diagonal entry as `stiffness`, they are eliminated from the matrix. A point's cameras are consecutive.
    """
    flat = couplings.reshape(-1)
    for point in range(len(starts) - 1):
        first, end = starts[point], starts[point + 1]
        a = 9 * cameras[first]
        for row in range(first + 1, end):
            b = 9 * cameras[row]
            for i in range(2):
                for k in range(9):
                    early, late = weights[row] * jacobians[row, i, k], weights[row] * jacobians[row, i, 9 + k]
                    gradient[a + k] += early * misses[row, i]
                    gradient[b + k] += late * misses[row, i]
                    couplings[first, k] += early * jacobians[row, i, 18]
                    couplings[row, k] += late * jacobians[row, i, 18]
                    for m in range(k, 9):
                        band[a + k, m - k] += early * jacobians[row, i, m]
                        band[b + k, m - k] += late * jacobians[row, i, 9 + m]
                    for m in range(9):
                        band[a + k, b - a + m - k] += early * jacobians[row, i, 9 + m]
        if len(stiffness):
            for k in range(9 * first, 9 * end):
                share, tail, column = flat[k] / stiffness[point], flat[k : 9 * end], band[a + k - 9 * first]
                for m in range(len(tail)):
                    column[m] -= share * tail[m]
