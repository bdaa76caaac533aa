"""Static Gaussians before their fit, put at pixels of an anchor."""

from dataclasses import dataclass

import numpy as np

from ..camera.pinhole import Pinhole
from ..result import Splats
from .discs import discs
from .drawing import drawn
from .moments import joined

OPACITY = 0.97
UNKNOWN_SPREAD = 3.0
"""For what has no depth that could be right: the sky, and the backing."""
JITTER = 0.003
"""Of depth. Neighbours then keep their order while the camera turns."""
COVERED, MAGNIFIED = 0.9, 2.0
"""A pixel needs no seed if earlier ones give it this alpha, unless they were sighted from this many times as far."""


@dataclass(frozen=True)
class Seeds:
    splats: Splats
    """Their `confidence` holds the prior's spread."""
    sights: np.ndarray
    """[n, 3] From the anchor's camera to the mean."""
    nearness: np.ndarray
    """[n] The inverse depth that optical flow gives, over the Gaussian's own."""
    precision: np.ndarray
    """[n] Of that. It is 0 on the ground, which keeps its depth."""


def seeds_along(
    eye: np.ndarray,
    sights: np.ndarray,
    normals: np.ndarray,
    widths: np.ndarray,
    colours: np.ndarray,
    spreads: np.ndarray,
) -> Seeds:
    """Discs that look round from the eye, with deviations of `widths` metres. Optical flow says nothing of them yet."""
    count = len(sights)
    quats, scales = discs(normals / np.linalg.norm(normals, axis=1, keepdims=True), sights)
    sights = sights * (1 + JITTER * np.random.default_rng(0).uniform(-1, 1, (count, 1)))
    arrays = eye + sights, quats, scales * widths[:, None], np.c_[colours, np.full(count, OPACITY)], spreads
    return Seeds(Splats(*(each.astype(np.float32) for each in arrays)), sights, np.ones(count), np.zeros(count))


def all_seeds(parts: list[Seeds]) -> Seeds:
    arrays = (np.concatenate([vars(part)[name] for part in parts]) for name in ("sights", "nearness", "precision"))
    return Seeds(joined([part.splats for part in parts]), *(each.astype(np.float32) for each in arrays))


def uncovered(camera: Pinhole, earlier: list[Seeds]) -> np.ndarray:
    """[height, width] True where a pixel needs a seed."""
    if not earlier:
        return np.ones(camera.size[::-1], bool)
    seeds = all_seeds(earlier)
    then, now = (
        np.linalg.norm(each, axis=1, keepdims=True) for each in (seeds.sights, seeds.splats.means - camera.eye)
    )
    magnification, alpha = drawn(seeds.splats, camera, then / now)
    return (alpha < COVERED) | (magnification[..., 0] > MAGNIFIED)
