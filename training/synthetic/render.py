"""Shade surfaces over a floor and a backdrop."""

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np

from ...core.raster import rasterise
from .ground import Ground, draw_ground
from .light import DepthMap, Dome, Light, depth_map, lit
from .noise import noise_at
from .surfaces import GLOSS, GRAIN, RIPPLE, WHITE, Owner, Surface, merge
from .view import View

WHITE_HAIR = (0.78, 0.75, 0.69)
# Columns that follow the paint's in the table of what is interpolated over a face.
_POSITION, _NORMAL, _OPENNESS = 10, 13, 16
_BOUNCE = 0.6
"""The share of the lit ground's light that reaches a horse, which shades the ground beneath it."""


@dataclass(frozen=True)
class Quality:
    samples: int = 2
    """Along each side of a pixel."""
    sun_reach: float = 1.6
    """How far from the centre things cast shadows."""
    sun_cells: int = 256
    sky_directions: int = 9
    sky_cells: int = 60


@dataclass(frozen=True)
class Stage:
    surfaces: Sequence[Surface]
    ground: Ground
    light: Light
    centre: np.ndarray
    """Shadows are cast around this point."""


class LitStage:
    """A stage with its shadows worked out, for any number of cameras."""

    def __init__(self, stage: Stage, quality: Quality) -> None:
        self.stage, self.samples, self.scene = stage, quality.samples, merge(stage.surfaces)
        scene, centre = self.scene, stage.centre
        self._owners = np.concatenate([np.full(len(each.faces), each.owner, np.uint8) for each in stage.surfaces])
        self._sun = depth_map(
            scene.vertices, scene.faces, stage.light.towards_sun, centre, quality.sun_reach, quality.sun_cells
        )
        self._dome = Dome.over(scene, centre, 1.3, quality.sky_directions, quality.sky_cells)
        openness = self._dome.openness(scene.vertices, scene.normals)
        self._table = np.column_stack([scene.paint, scene.vertices, scene.normals, openness])

    def render(self, view: View, backdrop: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """[height, width, 3] radiance, and the [owners, height, width] share of each pixel that each `Owner` fills.

        Without a backdrop there is no floor either, and the surfaces stand against black.
        """
        (width, height), stage = view.size, self.stage
        image = np.zeros((height, width, 3), np.float32)
        if backdrop is not None:
            image[:] = backdrop
            draw_ground(image, stage.ground, view, stage.light, self._sun, self._dome, stage.centre)
        fine = View(view.T_world_camera, self.samples * view.focal_px, (self.samples * width, self.samples * height))
        nearest, barycentrics, _ = rasterise(fine.project(self.scene.vertices), self.scene.faces, *fine.size)
        return image, self._draw(image, nearest, barycentrics, self._table, view.eye, stage.light)

    def radiance_at(self, faces: np.ndarray, barycentrics: np.ndarray, eye: np.ndarray) -> np.ndarray:
        """[points, 3] What these points of the surfaces send towards the eye, whether it can see them or not."""
        image = np.zeros((1, len(faces), 3), np.float32)
        self._draw(image, faces[None], barycentrics[None], self._table, eye, self.stage.light)
        return image[0]

    def albedo_at(self, faces: np.ndarray, barycentrics: np.ndarray) -> np.ndarray:
        image, table, white = np.zeros((1, len(faces), 3), np.float32), self._table.copy(), np.ones(3)
        table[:, GLOSS], table[:, _OPENNESS] = 0, 1
        even = Light(self.stage.light.towards_sun, 0 * white, white, white / _BOUNCE)
        self._draw(image, faces[None], barycentrics[None], table, np.full(3, 9.0), even)
        return image[0]

    def _draw(
        self,
        image: np.ndarray,
        nearest: np.ndarray,
        barycentrics: np.ndarray,
        table: np.ndarray,
        eye: np.ndarray,
        light: Light,
    ) -> np.ndarray:
        coverage = np.zeros((len(Owner), *image.shape[:2]), np.float32)
        faces = self.scene.faces
        _shade(image, coverage, nearest, barycentrics, faces, self._owners, table, eye.copy(), light, self._sun)
        return coverage


@numba.njit(cache=True, fastmath=True)
def _shade(
    image: np.ndarray,
    coverage: np.ndarray,
    nearest: np.ndarray,
    barycentrics: np.ndarray,
    faces: np.ndarray,
    owners: np.ndarray,
    table: np.ndarray,
    eye: np.ndarray,
    light: Light,
    sun: DepthMap,
) -> None:
    samples = len(nearest) // len(image)
    weight, behind, at = 1 / samples**2, image.copy(), np.empty(table.shape[1], np.float32)
    to_map, depths, lift = sun.to_map, sun.depths, 1.2 * sun.cell
    (sx, sy, sz), sunshine, sky, ground = light.towards_sun, light.sun, light.sky, light.ground
    for sample_row in range(nearest.shape[0]):
        row = sample_row // samples
        for sample_column in range(nearest.shape[1]):
            face = nearest[sample_row, sample_column]
            if face < 0:
                continue
            a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
            u, v = barycentrics[sample_row, sample_column, 0], barycentrics[sample_row, sample_column, 1]
            w = barycentrics[sample_row, sample_column, 2]
            for field in range(len(at)):
                at[field] = u * table[a, field] + v * table[b, field] + w * table[c, field]
            x, y, z = at[_POSITION], at[_POSITION + 1], at[_POSITION + 2]
            if z < -0.01:
                continue
            # Hair lies unevenly, which breaks up the highlights.
            ripple = at[RIPPLE]
            nx, ny, nz = at[_NORMAL] + 0.6 * ripple, at[_NORMAL + 1], at[_NORMAL + 2] + ripple
            scale = 1 / np.sqrt(nx * nx + ny * ny + nz * nz + 1e-12)
            nx, ny, nz = nx * scale, ny * scale, nz * scale
            ex, ey, ez = eye[0] - x, eye[1] - y, eye[2] - z
            distance = np.sqrt(ex * ex + ey * ey + ez * ez)
            ex, ey, ez = ex / distance, ey / distance, ez / distance

            grain = noise_at(at[3], at[4], at[5]) + noise_at(2.7 * at[4], 2.7 * at[5], 2.7 * at[3])
            brightness = max(1 + at[GRAIN] * grain, 0.1)
            white = min(max(0.5 + at[WHITE] + 0.5 * grain, 0.0), 1.0)
            gloss, openness = at[GLOSS] * brightness * brightness, at[_OPENNESS]

            to_sun, to_eye = nx * sx + ny * sy + nz * sz, nx * ex + ny * ey + nz * ez
            direct, glint = 0.0, 0.0
            if to_sun > 0:
                direct = to_sun * lit(to_map, depths, x + lift * nx, y + lift * ny, z + lift * nz)
                halfway = max(to_sun + to_eye, 0.0) / np.sqrt(2.001 + 2 * (sx * ex + sy * ey + sz * ez))
                glint = gloss * direct * (0.03 * halfway**8 + 0.17 * halfway**48)
            # Sheen: the coat mirrors the sky, most of all at a glancing angle.
            mirrored_up = min(max(0.05 + 1.3 * (2 * to_eye * nz - ez), 0.0), 1.0)
            sheen = gloss * openness * openness * (0.045 + 0.2 * (1 - min(abs(to_eye), 1.0)) ** 3)
            skyward, clear = 0.5 + 0.5 * nz, 1 / (1 + light.haze * distance)

            column = sample_column // samples
            coverage[owners[face], row, column] += weight
            for channel in range(3):
                albedo = brightness * at[channel]
                albedo += white * (WHITE_HAIR[channel] * (1 + 0.05 * grain) - albedo)
                below, above = _BOUNCE * ground[channel], sky[channel]
                ambient = (0.08 + 0.92 * openness * openness) * (below + skyward * (above - below))
                # Light that a hair reflects has partly passed through it.
                tint = 0.75 + 1.4 * min(albedo, 0.3)
                radiance = albedo * (ambient + direct * sunshine[channel])
                radiance += tint * (glint * sunshine[channel] + sheen * (0.4 * below + mirrored_up * above))
                radiance = clear * radiance + (1 - clear) * above
                image[row, column, channel] += weight * (radiance - behind[row, column, channel])
