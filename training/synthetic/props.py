"""Fences and jumps, along the X axis."""

from itertools import pairwise

import numpy as np

from .colours import pick
from .surfaces import Surface, capsules, merge

TIMBER = "E4E2DA 8A7458 5A4634 9A968E 2A2622"


def fence(posts: np.ndarray, rail_heights: np.ndarray, rail_radius: float, albedo: np.ndarray) -> Surface:
    """Rails from each of [posts, 2] places to the next."""
    feet = np.column_stack([posts, np.full(len(posts), -0.05)])
    uprights = np.stack([feet, feet + (0, 0, rail_heights.max() + 0.1)], axis=1)
    spans = np.stack([feet[:-1], feet[1:]], axis=1)
    rails = np.concatenate([spans + (0, 0, height + 0.05) for height in rail_heights])
    return merge(
        [
            capsules(uprights, max(1.3 * rail_radius, 0.025), 0.85 * albedo, 0.12),
            capsules(rails, rail_radius, albedo, 0.12),
        ]
    )


def random_fence(rng: np.random.Generator, spans_each_way: int = 3) -> Surface:
    xs = (np.arange(-spans_each_way, spans_each_way + 1) + rng.random()) * rng.uniform(1.2, 2)
    heights = rng.uniform(0.55, 0.95) * np.linspace(1, 0.3, rng.integers(1, 5))
    return fence(np.column_stack([xs, 0 * xs]), heights, rng.uniform(0.006, 0.03), pick(TIMBER, rng))


def obstacle(height: float, rng: np.random.Generator) -> Surface:
    """Striped poles between two stands."""
    colours = np.array([pick("E8E8E4", rng), pick("B82828 2848A8 2E7A44 D8B030 6A4A30", rng)])
    xs = np.linspace(-1, 1, 8)
    levels = height * np.linspace(1, 0.3, rng.integers(1, 4))
    poles = np.array([[(a, 0, z), (b, 0, z)] for z in levels for a, b in pairwise(xs)])
    stands = np.array([[(x, 0, 0), (x, 0, 1.05)] for x in (-1.25, -1.03, 1.03, 1.25)])
    return merge(
        [capsules(poles, 0.03, colours[np.arange(len(poles)) % 7 % 2], 0.1), capsules(stands, 0.035, colours[0])]
    )
