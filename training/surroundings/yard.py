"""What stands around a riding arena, placed where a camera will see it. Lengths are in withers heights."""

from collections.abc import Callable

import numpy as np

from ..synthetic.colours import pick
from ..synthetic.noise import fractal
from ..synthetic.paddock import FOLIAGE, tree
from ..synthetic.people import handler
from ..synthetic.props import obstacle, random_fence
from ..synthetic.surfaces import Surface, capsules, merge, moved, on_floor, paint, shards, unit
from ..synthetic.view import View

WALLS = "E8E6DE D8D0BC A8A29A 8A7458 5A4634 3A3028 9A4A38 787C80 C8B890 2E4A34"
ROOFS = "5A5450 8A4A38 B8B8B4 3A3A3C"
PAINTS = "B82828 2848A8 2E7A44 D8B030 E8E8E4 16161A 8A7458"
CLEARANCE = 0.7


def panel(
    corner: np.ndarray, along: np.ndarray, up: np.ndarray, albedo: np.ndarray, rng: np.random.Generator
) -> Surface:
    """A stained rectangle that may have boards, and doors or windows."""
    columns, rows = (int(np.clip(np.linalg.norm(side) / 0.2, 2, most)) for side, most in ((along, 120), (up, 10)))
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    vertices = corner + u.reshape(-1, 1) * along + v.reshape(-1, 1) * up
    first = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).ravel()
    faces = np.hstack([[first, first + 1, first + columns + 2], [first, first + columns + 2, first + columns + 1]]).T
    boards = rng.normal(0, rng.exponential(0.08), (1, columns) if rng.random() < 0.5 else (rows, 1))
    pitch = rng.integers(6, 20)
    openings = (np.arange(columns) % pitch > 0.65 * pitch) * (
        abs(np.arange(rows) / rows - rng.uniform(0.2, 0.6)) < 0.25
    )[:, None]
    tones = np.tile((np.exp(boards) * np.where(openings & (rng.random() < 0.35), 0.12, 1)).ravel(), 2).repeat(3)
    corners = vertices[faces].reshape(-1, 3)
    albedos = albedo * (tones * np.exp(0.25 * fractal(0.8 * corners + rng.uniform(0, 9), 2)))[:, None]
    normals = np.tile(unit(np.cross(along, up)), (len(corners), 1))
    grain = paint(albedos, rng.uniform(3, 20) * corners, rng.uniform(0.03, 0.3), 0)
    return Surface(corners, np.arange(len(corners)).reshape(-1, 3), normals, grain)


def block(length: float, depth: float, height: float, albedo: np.ndarray, rng: np.random.Generator) -> Surface:
    """Along the X axis, with its front on it and facing -Y."""
    x, y, z = np.diag([length, depth, height])
    sides = (-x / 2, x, z), (x / 2, y, z), (y - x / 2, -y, z), (z - x / 2, x, y)
    return merge([panel(*side, albedo, rng) for side in sides])


def wall(rng: np.random.Generator) -> Surface:
    return block(rng.uniform(8, 50), 0.15, rng.uniform(0.7, 2.2), pick(WALLS, rng), rng)


def barn(rng: np.random.Generator) -> Surface:
    length, depth, height = rng.uniform(3, 16), rng.uniform(2, 6), rng.uniform(1.5, 3.5)
    eaves, slope = np.array([-length / 2 - 0.2, -0.3, height]), np.array([0, depth / 2, rng.uniform(0.1, 0.3) * depth])
    roof = panel(eaves, np.array([length + 0.4, 0, 0]), slope, pick(ROOFS, rng), rng)
    return merge([block(length, depth, height, pick(WALLS, rng), rng), roof])


def hedge(rng: np.random.Generator) -> Surface:
    """From a clipped one to the edge of a wood."""
    length, height, albedo = rng.uniform(10, 45), 0.7 * 10 ** rng.random(), pick(FOLIAGE, rng)
    centres = rng.uniform((-length / 2, -0.05, 0), (length / 2, 0, height), (9000, 3))
    bulges = fractal(centres * 2.5 / height + rng.uniform(0, 9), 3)
    centres[:, 1:] += 0.12 * height * (bulges[:, None] - (0.6, 0)) * rng.uniform(0.2, 1.5)
    corners = centres[:, None] + rng.normal(0, 0.007 * np.sqrt(length * height), (len(centres), 3, 3))
    albedos = albedo * np.exp(rng.normal(-0.2, 0.4, (len(centres), 1, 1)) - 1.5 * bulges[:, None, None]).repeat(3, 1)
    leaves = shards(corners, unit(rng.normal((0, -1, 0.6), 0.6, centres.shape)), albedos)
    return merge([block(length, 0.6, 0.85 * height, 0.2 * albedo, rng), leaves])


def crate(rng: np.random.Generator) -> Surface:
    length, depth, height = rng.uniform(0.3, (1.6, 0.8, 0.9))
    return block(length, depth, height, pick(PAINTS, rng), rng)


def pole(rng: np.random.Generator) -> Surface:
    """Or a barrel."""
    height, radius = (rng.uniform(1, 5), 0.04) if rng.random() < 0.6 else (0.35, 0.2)
    return capsules(np.array([[(0, 0, 0), (0, 0, height)]]), radius, pick(PAINTS, rng))


THINGS: list[tuple[Callable[[np.random.Generator], Surface], float, tuple[float, float], float]] = [
    (wall, 0.4, (1.2, 4), 0.4),
    (barn, 0.9, (1.4, 7), 0.6),
    (hedge, 0.8, (1.4, 6), 0.35),
    (lambda rng: random_fence(rng, 8), 0.6, (0.85, 3), 0.4),
    (lambda rng: obstacle(rng.uniform(0.4, 0.9), rng), 1.0, (0.7, 3), 1.2),
    (lambda rng: tree(np.zeros(3), rng.uniform(3, 9), 2500, rng), 2.0, (1.4, 6), 3),
    (lambda rng: tree(np.array([0, 0, -0.15]), rng.uniform(0.6, 1.5), 600, rng), 0.6, (0.7, 3), 3),
    (crate, 0.6, (0.7, 3), 1),
    (pole, 0.8, (0.7, 3), 1),
    (lambda rng: handler(0, rng)[0], 0.2, (0.8, 3), 3),
]
"""How to make each, how many there are on average, their range in distances of the horse, and how far they turn."""


def random_yard(track: np.ndarray, views: list[View], rng: np.random.Generator) -> list[Surface]:
    """Clear of a horse's [frames, 3] track and of the camera, and nothing solid between the two."""
    view, things = views[len(views) // 2], []
    eyes = np.array([each.eye for each in views])
    sight = np.linspace(eyes, track, 12).reshape(-1, 3)[:, :2]
    for make, count, ranges, turn in THINGS:
        for _ in range(rng.poisson(count)):
            thing = make(rng)
            avoided = sight if ranges[0] > 1 else np.vstack([track, eyes])[:, :2]
            for _ in range(4):
                place = random_place(track, view, ranges, turn, rng)
                local = (avoided - place[:2, 3]) @ place[:2, :2]
                low, high = thing.vertices[:, :2].min(0) - CLEARANCE, thing.vertices[:, :2].max(0) + CLEARANCE
                if not ((low < local) & (local < high)).all(1).any():
                    things.append(moved(thing, place))
                    break
    return things


def random_place(
    track: np.ndarray, view: View, ranges: tuple[float, float], turn: float, rng: np.random.Generator
) -> np.ndarray:
    """[3, 4] On the floor and about in view, with -Y roughly to the camera."""
    away = unit(view.ray(np.array(view.size) * (rng.uniform(-0.1, 1.1), 0.5))[:2])
    distance = np.linalg.norm(track[len(track) // 2] - view.eye) * np.exp(rng.uniform(*np.log(ranges)))
    x, y = view.eye[:2] + distance * away
    return on_floor(x, y, np.arctan2(away[1], away[0]) - np.pi / 2 + rng.normal(0, turn))
