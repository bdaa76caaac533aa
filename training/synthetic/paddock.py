"""A generated place that stays fixed in the world: ground, a fence, trees, hills and sky."""

from dataclasses import dataclass

import numpy as np

from .colours import colour, pick
from .ground import Ground
from .light import Light, direction
from .props import fence
from .sky import random_panorama
from .surfaces import Surface, capsules, merge, shards, unit

FOLIAGE = "46602A 546E30 3C562A 627836"


@dataclass(frozen=True)
class Paddock:
    ground: Ground
    light: Light
    panorama: np.ndarray
    near: list[Surface]
    """Within `radius` of the centre."""
    far: list[Surface]
    radius: float


def tree(foot: np.ndarray, height: float, leaves: int, rng: np.random.Generator) -> Surface:
    """A trunk whose branches end in clumps of leaves."""
    spread = height * np.array([0.36, 0.36, 0.36]) * rng.uniform(0.85, 1.2, 3)
    fork, crown = foot + (0, 0, 0.22 * height), foot + (0, 0, 0.56 * height)
    clumps = crown + unit(rng.normal(size=(36, 3))) * rng.uniform(0.5, 1, (36, 1)) * spread
    outward = unit(rng.normal(size=(leaves, 3)))
    centres = clumps[rng.integers(len(clumps), size=leaves)] + outward * height * rng.uniform(0.05, 0.14, (leaves, 1))
    corners = centres[:, None] + rng.normal(0, 0.7 * height / np.sqrt(leaves), (leaves, 3, 3))
    albedos = pick(FOLIAGE, rng) * np.exp(rng.normal(0, 0.25, (leaves, 1, 1))).repeat(3, axis=1)
    wood = np.array([(foot, fork), *((fork, clump) for clump in clumps[:6])])
    radii = height * np.array([(0.03, 0.022)] + 6 * [(0.016, 0.005)])
    normals = unit(outward + unit(centres - crown) + (0, 0, 0.5))
    return merge([capsules(wood, radii, colour("4A3E32")), shards(corners, normals, albedos)])


def build_paddock(
    centre: np.ndarray, radius: float, ground: Ground, light: Light, detail: float, rng: np.random.Generator
) -> Paddock:
    """A round fence with trees beyond it. A `detail` of 1 suits 960 pixels across; the cost grows with its square."""
    panorama = random_panorama(int(4096 * detail), rng.uniform(0.3, 0.7), rng)
    posts = centre + radius * direction(np.linspace(0, 2 * np.pi, int(4.2 * radius)), np.zeros(int(4.2 * radius)))
    rails = fence(posts[:, :2], np.array([0.28, 0.52, 0.76]), 0.028, colour("E8E6DE"))
    trees = [
        tree(
            centre + (radius + rng.uniform(20, 50)) * direction(azimuth + rng.normal(0, 0.05), 0.0),
            rng.uniform(2.6, 5.5),
            int(4000 * detail**2),
            rng,
        )
        for azimuth in np.linspace(0, 2 * np.pi, 90, endpoint=False)
    ]
    return Paddock(ground, light, panorama, [rails], trees, radius)
