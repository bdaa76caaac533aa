"""Sun, sky and light from the ground, each shadowed by depth maps."""

from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np

from ...core.raster import rasterise
from .surfaces import Surface, transformed


class Light(NamedTuple):
    """Radiances are those of a white surface that faces the source."""

    towards_sun: np.ndarray
    sun: np.ndarray
    sky: np.ndarray
    ground: np.ndarray
    haze: float = 0.0
    """The share of contrast lost in each withers height of distance."""


def direction(azimuth: np.ndarray | float, elevation: np.ndarray | float) -> np.ndarray:
    return np.stack([np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)], -1)


def daylight(towards_sun: np.ndarray, sun: float, sky: float, warmth: float, ground_albedo: np.ndarray) -> Light:
    sun_colour, sky_colour = (
        sun * np.exp(warmth * np.array([0.1, 0, -0.2])),
        sky * np.exp(warmth * np.array([-0.1, 0, 0.14])),
    )
    return Light(towards_sun, sun_colour, sky_colour, ground_albedo * (sky_colour + towards_sun[2] * sun_colour))


def random_light(camera_azimuth: float, ground_albedo: np.ndarray, rng: np.random.Generator) -> Light:
    """Sunshine, mostly from the camera's side, or an overcast sky."""
    azimuth = camera_azimuth + (rng.normal(0, 1) if rng.random() < 0.6 else rng.uniform(-np.pi, np.pi))
    towards_sun = direction(azimuth, np.radians(rng.uniform(10, 68)))
    if rng.random() < 0.62:
        return daylight(
            towards_sun, rng.uniform(0.8, 1.9), rng.uniform(0.25, 0.65), rng.uniform(0.2, 1.5), ground_albedo
        )
    return daylight(towards_sun, rng.uniform(0, 0.3), rng.uniform(0.7, 1.5), rng.uniform(-0.3, 0.6), ground_albedo)


class DepthMap(NamedTuple):
    to_map: np.ndarray
    """[3, 4] From the world to column, row and depth, all in cells."""
    depths: np.ndarray
    cell: float


def depth_map(
    vertices: np.ndarray, faces: np.ndarray, towards_light: np.ndarray, centre: np.ndarray, reach: float, cells: int
) -> DepthMap:
    """What a distant light sees within `reach` of the centre."""
    cell = 2 * reach / cells
    x, y, z = towards_light
    level = np.hypot(x, y)
    axes = np.array([[-y / level, x / level, 0], [-x * z / level, -y * z / level, level], [-x, -y, -z]]) / cell
    # Whole cells, so that shadows do not crawl as the centre moves; a far origin makes the projection parallel.
    to_map = np.column_stack([axes, np.round((cells / 2, cells / 2, 60 / cell) - axes @ centre)]).astype(np.float32)
    return DepthMap(to_map, rasterise(transformed(vertices, to_map), faces, cells, cells)[2], cell)


@numba.njit(cache=True, fastmath=True, inline="always")
def lit(to_map: np.ndarray, depths: np.ndarray, x: float, y: float, z: float) -> float:
    """How much of a depth map's light reaches a point: its four nearest cells, blended."""
    column = to_map[0, 0] * x + to_map[0, 1] * y + to_map[0, 2] * z + to_map[0, 3] - 0.5
    row = to_map[1, 0] * x + to_map[1, 1] * y + to_map[1, 2] * z + to_map[1, 3] - 0.5
    if not (0 <= column < len(depths) - 1 and 0 <= row < len(depths) - 1):
        return 1.0
    depth = to_map[2, 0] * x + to_map[2, 1] * y + to_map[2, 2] * z + to_map[2, 3] - 0.8
    left, top = int(column), int(row)
    u, v = column - left, row - top
    upper = (1 - u) * (depth < depths[top, left]) + u * (depth < depths[top, left + 1])
    lower = (1 - u) * (depth < depths[top + 1, left]) + u * (depth < depths[top + 1, left + 1])
    return upper + v * (lower - upper)


@numba.njit(cache=True, fastmath=True)
def _gather(source: DepthMap, towards: np.ndarray, points: np.ndarray, normals: np.ndarray, sums: np.ndarray) -> None:
    to_map, depths, lift = source.to_map, source.depths, 0.7 * source.cell
    for point in range(len(points)):
        nx, ny, nz = normals[point, 0], normals[point, 1], normals[point, 2]
        facing = nx * towards[0] + ny * towards[1] + nz * towards[2]
        if facing > 0:
            x, y, z = points[point, 0] + lift * nx, points[point, 1] + lift * ny, points[point, 2] + lift * nz
            sums[point, 0] += facing * lit(to_map, depths, x, y, z)
            sums[point, 1] += facing


@dataclass(frozen=True)
class Dome:
    """Depth maps from directions all round, down to a little below the horizon."""

    directions: np.ndarray
    maps: list[DepthMap]

    @classmethod
    def over(cls, scene: Surface, centre: np.ndarray, reach: float, count: int, cells: int) -> "Dome":
        order = np.arange(count) + 0.5
        directions = direction(order * np.pi * (3 - np.sqrt(5)), np.arcsin(1 - 1.25 * order / count))
        used = np.zeros(len(scene.vertices), bool)
        used[scene.sky_blockers] = True
        vertices, faces = scene.vertices[used], (used.cumsum(dtype=np.int32) - 1)[scene.sky_blockers]
        return cls(directions, [depth_map(vertices, faces, towards, centre, reach, cells) for towards in directions])

    def openness(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """[points] The share of the surrounding light that nothing blocks."""
        sums = np.zeros((len(points), 2), np.float32)
        for towards, source in zip(self.directions, self.maps, strict=True):
            _gather(source, towards, points, normals, sums)
        # What faces straight down sees no direction of the dome, and mostly the horse's own shadow.
        return (sums[:, 0] + 0.1) / (sums[:, 1] + 0.1 + 0.25 * np.maximum(-normals[:, 2], 0))
