"""The sun that best explains where the ground darkens as the horse goes by."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from ..avatar.colour import to_linear
from ..camera.pinhole import Pinhole
from ..raster import coarsened
from .keyframes import Keyframe
from .pictures import resized

PROBES, WIDTH_PX = 10, 160
AZIMUTHS, ELEVATIONS = np.radians(np.arange(0, 360, 20)), np.radians([10, 17, 27, 40, 55, 72])
LOWEST, HIGHEST = np.radians([5, 89])
ROUGH_CELL = 0.04
"""In withers heights. The search casts its shadows with a mesh that is this coarse."""
DARKEST = 0.03


class Sighting(NamedTuple):
    keyframe: Keyframe
    static: np.ndarray
    """Like its picture, as the static Gaussians give it."""
    vertices: np.ndarray
    """Of the posed horse."""


def find_sun(sightings: list[Sighting], faces: np.ndarray) -> np.ndarray:
    """[3] Towards it. Under an overcast sky it is wherever the ground darkens most, which is overhead."""
    probes = []
    for sighting in sightings[:: -(-len(sightings) // PROBES)]:
        camera, filmed, static, clear = _small(sighting)
        rough = coarsened(sighting.vertices, faces, ROUGH_CELL * sighting.keyframe.withers_height)
        used, rough = np.unique(rough, return_inverse=True)
        dimming = static.mean(2) ** 0.5 - filmed.mean(2) ** 0.5
        probes.append((camera, (sighting.vertices[used], rough.reshape(-1, 3).astype(np.int32)), dimming, clear))

    def merit(angles: np.ndarray) -> float:
        sun = _towards(angles)
        dimmings = (
            dimming[shadow_in(camera, *mesh, towards_sun=sun) & clear] for camera, mesh, dimming, clear in probes
        )
        return sum(each.sum() / np.sqrt(len(each) + 10) for each in dimmings)

    best = max((np.array([azimuth, elevation]) for azimuth in AZIMUTHS for elevation in ELEVATIONS), key=merit)
    for step in np.radians([10, 6, 6, 3, 3, 1.5]):
        steps = step * np.array([(0, 0), (1, 0), (-1, 0), (0, 0.6), (0, -0.6)])
        best = max((best + steps).clip((-np.inf, LOWEST), (np.inf, HIGHEST)), key=merit)
    return _towards(best)


def find_shades(sightings: list[Sighting], faces: np.ndarray, towards_sun: np.ndarray) -> np.ndarray:
    """[keyframes, 3] The share of light that is left in the shadow. It is near 1 while the horse is in shade."""
    shades = np.full((len(sightings), 3), np.nan)
    for shade, sighting in zip(shades, sightings, strict=True):
        camera, filmed, static, clear = _small(sighting)
        if (shadow := shadow_in(camera, sighting.vertices, faces, towards_sun) & clear).sum() > 8:
            shade[:] = np.median((filmed[shadow] + 1e-3) / (static[shadow] + 1e-3), axis=0)
    if not len(seen := np.flatnonzero(np.isfinite(shades[:, 0]))):
        return np.ones_like(shades, np.float32)
    steady = median_filter(shades[seen], (7, 1), mode="mirror").clip(DARKEST, 1)
    return np.stack([np.interp(np.arange(len(shades)), seen, each) for each in steady.T], 1).astype(np.float32)


def shadow_in(camera: Pinhole, vertices: np.ndarray, faces: np.ndarray, towards_sun: np.ndarray) -> np.ndarray:
    """[height, width] True where a mesh's shadow falls on the floor."""
    return np.isfinite(camera.mesh_depths(cast_on_floor(vertices, towards_sun), faces))


def cast_on_floor(points: np.ndarray, towards_light: np.ndarray) -> np.ndarray:
    return points - points[:, 2:] * (towards_light / max(towards_light[2], float(np.sin(LOWEST))))


def _small(sighting: Sighting) -> tuple[Pinhole, np.ndarray, np.ndarray, np.ndarray]:
    """A small camera, the two pictures in linear light, and where they are clear of the horse."""
    keyframe, camera = sighting.keyframe, sighting.keyframe.camera.with_width(WIDTH_PX)
    filmed, static = (resized(to_linear(each), camera.size) for each in (keyframe.picture, sighting.static))
    return camera, filmed, static, resized(keyframe.covered, camera.size) == 0


def _towards(angles: np.ndarray) -> np.ndarray:
    (x, level), (y, z) = np.cos(angles), np.sin(angles)
    return np.array([level * x, level * y, z], np.float32)
