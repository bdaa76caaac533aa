"""The floor: grass, sand or dirt, with the shadows that fall on it."""

from typing import NamedTuple

import cv2
import numba
import numpy as np

from .colours import mix, pick
from .light import DepthMap, Dome, Light, direction, lit
from .noise import flat_noise_at, fractal
from .surfaces import Surface, shards, unit
from .view import View

SHADE_REACH, SHADE_CELLS = 2.0, 32
GROUNDS = {
    "grass": ("647A3E 526A36 76894A 8A9158 445A30 7A7C50", "8C8E4C 56702E A39A62 6B6040"),
    "sand": ("C2AE8C D0C4AC B09C80 A8A29A", "B5A080 C8BCA4 968670"),
    "dirt": ("7A6650 5C4E40 8E7A62 77736E", "6A5A44 94846A 5E6A3A"),
}


class Ground(NamedTuple):
    albedo: np.ndarray
    patches: np.ndarray
    """A second albedo."""
    roughness: float
    seed: float
    radius: float = 1e4
    """From the camera; beyond it the backdrop shows. At 0 only the shadows are drawn, on the backdrop."""
    smoothing: float = 0.75
    """1 filters the texture fully towards the horizon. Less looks like upright grass, but flickers in a clip."""


def random_ground(kind: str, rng: np.random.Generator) -> Ground:
    albedo, patches = (pick(codes, rng) for codes in GROUNDS[kind])
    return Ground(albedo, patches, rng.uniform(0.12, 0.4) * (1.5 if kind == "grass" else 1), rng.uniform(0, 32))


def grass(ground: Ground, roots: np.ndarray, height: float, width: float, rng: np.random.Generator) -> Surface:
    """A blade at each of [blades, 2] places, taller in tufts."""
    count = len(roots)
    feet = np.column_stack([roots, np.zeros(count)])
    tufts, patches = fractal(4 * feet, 2), fractal(0.7 * feet + ground.seed, 2)
    heights = height * rng.uniform(0.4, 1, count) * np.exp(0.9 * tufts)
    lean = np.column_stack([rng.normal(0, 0.35, (count, 2)), np.ones(count)])
    across = unit(rng.normal(size=(count, 3)) * (1, 1, 0)) * width / 2
    corners = np.stack([feet - across, feet + across, feet + heights[:, None] * lean], axis=1)
    albedos = mix(ground.albedo, ground.patches, (0.4 + patches + rng.normal(0, 0.2, count)).clip(0, 1))
    albedos = (albedos * np.exp(rng.normal(0, 0.16, (count, 1))))[:, None] * np.array([[0.7], [0.7], [1.5]])
    return shards(corners, unit(lean), albedos)


def clods(ground: Ground, places: np.ndarray, rng: np.random.Generator) -> Surface:
    """A low pyramid of earth or stone at each of [clods, 2] places."""
    count = len(places)
    feet, sizes = np.column_stack([places, np.zeros(count)])[:, None], 0.012 + rng.exponential(0.01, (count, 1, 1))
    around = rng.uniform(0, 2 * np.pi, (count, 1)) + np.radians([0, 120, 240])
    rim = feet + sizes * direction(around, 0 * around)
    corners = np.stack([rim, np.roll(rim, 1, 1), (feet + sizes * (0, 0, 0.6)).repeat(3, 1)], 2).reshape(-1, 3, 3)
    normals = unit(np.cross(corners[:, 2] - corners[:, 0], corners[:, 1] - corners[:, 0]))
    return shards(corners, normals, ground.albedo * np.exp(rng.normal(-0.1, 0.4, (count, 1))).repeat(9, 0))


def draw_ground(
    backdrop: np.ndarray, ground: Ground, view: View, light: Light, sun: DepthMap, dome: Dome, centre: np.ndarray
) -> None:
    """Paint the floor over a [height, width, 3] backdrop."""
    offsets = np.linspace(-SHADE_REACH, SHADE_REACH, SHADE_CELLS)
    grid = np.stack(np.meshgrid(centre[0] + offsets, centre[1] + offsets, [0.0], indexing="ij"), -1).reshape(-1, 3)
    up = np.tile(np.array([0, 0, 1], np.float32), (len(grid), 1))
    shade = 1 - dome.openness(grid.astype(np.float32), up).reshape(SHADE_CELLS, SHADE_CELLS)
    taper = np.minimum(1, 2 * (SHADE_REACH - np.abs(offsets)) / SHADE_REACH)
    shade = cv2.GaussianBlur(shade, (0, 0), 1.2) * np.outer(taper, taper)
    _draw(backdrop, ground, view.rays(), view.eye.copy(), view.focal_px, light, sun, shade, grid[0])


@numba.njit(cache=True, fastmath=True, inline="always")
def _texture(x: float, y: float, seed: float, footprint: float) -> tuple[float, float]:
    """The patches, and the fine variation in brightness."""
    patches, detail, frequency = 0.0, 0.0, 0.1
    for octave in range(7):
        visible = min(1.0, 2 - 2.2 * frequency * footprint)
        if visible <= 0:
            break
        value = visible * flat_noise_at(int(seed) + octave, frequency * x + seed, frequency * y)
        patches += value * (0.45 if octave < 4 else 0.16)
        detail += value * (0.2 if octave < 3 else 0.65)
        x, y, frequency = 0.8 * x + 0.6 * y, 0.8 * y - 0.6 * x, frequency * 2.9
    return min(max(0.4 + patches, 0.0), 1.0), detail


@numba.njit(cache=True, fastmath=True)
def _draw(
    image: np.ndarray,
    ground: Ground,
    rays: np.ndarray,
    eye: np.ndarray,
    focal_px: float,
    light: Light,
    sun: DepthMap,
    shade: np.ndarray,
    shade_corner: np.ndarray,
) -> None:
    to_map, depths, albedo, second, sky = sun.to_map, sun.depths, ground.albedo, ground.patches, light.sky
    sunshine, blur = light.sun * light.towards_sun[2], 0.8 * sun.cell
    per_cell = (SHADE_CELLS - 1) / (2 * SHADE_REACH)
    for row in range(image.shape[0]):
        for column in range(image.shape[1]):
            if rays[row, column, 2] > -1e-5:
                continue
            distance = -eye[2] / rays[row, column, 2]
            x, y = eye[0] + distance * rays[row, column, 0], eye[1] + distance * rays[row, column, 1]
            sunlit = (lit(to_map, depths, x + blur, y + blur, 0.0) + lit(to_map, depths, x - blur, y - blur, 0.0)) / 2
            u, v, open_sky = (x - shade_corner[0]) * per_cell, (y - shade_corner[1]) * per_cell, 1.0
            if 0 <= u < SHADE_CELLS - 1 and 0 <= v < SHADE_CELLS - 1:
                i, j = int(u), int(v)
                near = shade[i, j] + (v - j) * (shade[i, j + 1] - shade[i, j])
                far = shade[i + 1, j] + (v - j) * (shade[i + 1, j + 1] - shade[i + 1, j])
                open_sky = max(1 - 2.2 * (near + (u - i) * (far - near)), 0.2)
            painted, patches, detail = min(max(8 * (ground.radius / distance - 1), 0.0), 1.0), 0.0, 0.0
            if painted > 0:
                footprint = distance / focal_px * (distance / eye[2]) ** ground.smoothing
                patches, detail = _texture(x, y, ground.seed, footprint)
            brightness, clear = max(1 + ground.roughness * detail, 0.1), 1 / (1 + light.haze * distance)
            for channel in range(3):
                received = sunlit * sunshine[channel] + open_sky * sky[channel]
                own = brightness * (albedo[channel] + patches * (second[channel] - albedo[channel])) * received
                own = clear * own + (1 - clear) * sky[channel]
                shadowed = image[row, column, channel] * received / (sunshine[channel] + sky[channel])
                image[row, column, channel] = shadowed + painted * (own - shadowed)
