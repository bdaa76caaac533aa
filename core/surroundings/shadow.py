"""The sun that best explains where the ground darkens as the horse goes by."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from ..raster import rasterise
from .keyframes import Keyframe

PROBES, WIDTH_PX = 10, 160
AZIMUTHS, ELEVATIONS = np.radians(np.arange(0, 360, 20)), np.radians([10, 17, 27, 40, 55, 72])
LOWEST, HIGHEST = np.radians([5, 89])
DARKEST = 0.03


@dataclass(frozen=True)
class Sighting:
    """A keyframe at `WIDTH_PX` beside the static Gaussians, in linear light."""

    keyframe: Keyframe
    filmed: np.ndarray
    unshadowed: np.ndarray
    clear: np.ndarray
    """False on and near the horse."""
    vertices: np.ndarray


def find_sun(sightings: list[Sighting], faces: np.ndarray) -> np.ndarray:
    """[3] Towards it. Under an overcast sky it is wherever the ground darkens most, which is overhead."""
    probes = sightings[:: -(-len(sightings) // PROBES)]
    dimmings = [(each.unshadowed.mean(2) ** 0.5 - each.filmed.mean(2) ** 0.5)[each.clear] for each in probes]

    def merit(angles: np.ndarray) -> float:
        shadows = [shadow_in(each.keyframe, each.vertices, faces, _towards(angles), WIDTH_PX)[each.clear] for each in probes]
        return sum(each[shadow].sum() / np.sqrt(shadow.sum() + 10) for each, shadow in zip(dimmings, shadows, strict=True))

    best = max((np.array([azimuth, elevation]) for azimuth in AZIMUTHS for elevation in ELEVATIONS), key=merit)
    for step in np.radians([10, 6, 6, 3, 3, 1.5]):
        steps = step * np.array([(0, 0), (1, 0), (-1, 0), (0, 0.6), (0, -0.6)])
        best = max((best + steps).clip((-np.inf, LOWEST), (np.inf, HIGHEST)), key=merit)
    return _towards(best)


def find_shades(sightings: list[Sighting], faces: np.ndarray, towards_sun: np.ndarray) -> np.ndarray:
    """[keyframes, 3] The share of light that is left in the shadow. It is near 1 while the horse is in shade."""
    shades = np.full((len(sightings), 3), np.nan)
    for shade, each in zip(shades, sightings, strict=True):
        shadow = shadow_in(each.keyframe, each.vertices, faces, towards_sun, WIDTH_PX) & each.clear
        if shadow.sum() > 8:
            shade[:] = np.median((each.filmed[shadow] + 1e-3) / (each.unshadowed[shadow] + 1e-3), axis=0)
    if not len(seen := np.flatnonzero(np.isfinite(shades[:, 0]))):
        return np.ones_like(shades, np.float32)
    steady = median_filter(shades[seen], (7, 1), mode="mirror").clip(DARKEST, 1)
    return np.stack([np.interp(np.arange(len(shades)), seen, each) for each in steady.T], 1).astype(np.float32)


def shadow_in(keyframe: Keyframe, vertices: np.ndarray, faces: np.ndarray, towards_sun: np.ndarray, width: int) -> np.ndarray:
    """[height, width] True where the posed horse's shadow falls on the floor."""
    camera = keyframe.camera.with_width(width)
    on_floor = vertices - vertices[:, 2:] * (towards_sun / towards_sun[2])
    return rasterise(camera.project(on_floor), faces, *camera.size)[0] >= 0


def _towards(angles: np.ndarray) -> np.ndarray:
    (x, level), (y, z) = np.cos(angles), np.sin(angles)
    return np.array([level * x, level * y, z], np.float32)
