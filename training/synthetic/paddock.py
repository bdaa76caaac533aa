"""A generated place that stays fixed in the world: ground, a fence, trees, hills and sky."""

from dataclasses import dataclass, replace

import numpy as np

from .colours import colour, pick
from .ground import GROUNDS, Ground, clods, grass, random_ground
from .light import Light, direction, random_light
from .props import TIMBER, fence
from .sky import random_panorama
from .surfaces import Surface, capsules, merge, shards, unit
from .view import View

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
    centre: np.ndarray,
    radius: float,
    ground: Ground,
    light: Light,
    detail: float,
    rng: np.random.Generator,
    rails: int = 3,
    timber: str = "E8E6DE",
) -> Paddock:
    """A round fence with trees beyond it. A `detail` of 1 suits 960 pixels across; the cost grows with its square."""
    panorama = random_panorama(int(4096 * detail), rng.uniform(0.3, 0.7), rng)
    posts = centre + radius * direction(np.linspace(0, 2 * np.pi, int(4.2 * radius)), np.zeros(int(4.2 * radius)))
    enclosure = fence(posts[:, :2], np.linspace(0.76, 0.28, rails), 0.028, colour(timber))
    trees = [
        tree(
            centre + (radius + rng.uniform(20, 50)) * direction(azimuth + rng.normal(0, 0.05), 0.0),
            rng.uniform(2.6, 5.5),
            int(4000 * detail**2),
            rng,
        )
        for azimuth in np.linspace(0, 2 * np.pi, 90, endpoint=False)
    ]
    return Paddock(ground, light, panorama, [enclosure], trees, radius)


def random_paddock(track: np.ndarray, views: list[View], seed: int) -> Paddock:
    """Around a horse's [frames, 3] track and the camera that films it."""
    rng, eyes = np.random.default_rng(seed), np.array([view.eye for view in views])
    visited = np.vstack([track, eyes]) * (1, 1, 0)
    centre = (visited.min(0) + visited.max(0)) / 2
    radius = float(np.linalg.norm(visited - centre, axis=1).max()) + 2 + rng.exponential(4)
    x, y, _ = (eyes - track)[len(track) // 2]
    kind = str(rng.choice(list(GROUNDS)))
    ground = random_ground(kind, rng)
    light = random_light(np.arctan2(y, x), ground.albedo, rng)._replace(haze=0.001)
    rails, timber = int(rng.integers(1, 5)), str(rng.choice(TIMBER.split()))
    paddock = build_paddock(centre, radius, ground, light, max(views[0].size) / 960, rng, rails, timber)
    # What stands up from the floor keeps its contrast at a glancing angle, as real ground does.
    places = visited[rng.integers(len(track), size=rng.integers(2000, 6000)), :2]
    places += rng.normal(0, 0.4 * radius, places.shape)
    if kind == "grass":
        litter = grass(ground, places.repeat(5, 0) + rng.normal(0, 0.015, (5 * len(places), 2)), 0.045, 0.014, rng)
    else:
        litter = clods(ground, places, rng)
    return replace(paddock, near=[*paddock.near, litter])
