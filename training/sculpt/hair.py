"""Mane, forelock and tail of the left half, as overlapping tapered locks.

Each function draws the same random numbers whatever its style, so two styles differ by a shape direction.
"""

import numpy as np

from . import figure, head
from .clay import Array, curve, gradient, project, ramp, unit
from .mesh import FLIP_Y, Mesh

MANE_LOCKS, FORELOCK_LOCKS, TAIL_LOCKS = 44, 9, 27

# distance along the hair, x and z of the tail's axis, half depth, half width
TAIL = [
    (0, -752, 924, 24, 26),
    (60, -806, 900, 32, 32),
    (130, -855, 853, 36, 38),
    (220, -882, 770, 42, 45),
    (340, -888, 650, 53, 54),
    (480, -882, 510, 60, 55),
    (620, -875, 370, 58, 48),
    (780, -870, 210, 44, 34),
]
DOCK_LENGTH = 300


def _sections(spines: Array, outward: Array, widths: Array, thickness: Array) -> Array:
    """An edge, the ridge and the other edge [locks, rows, 3, 3] at each point of `spines` [locks, rows, 3]."""
    along = unit(np.gradient(spines, axis=1))
    across = unit(np.cross(along, outward))
    across, up = across * widths[..., None] / 2, np.cross(across, along) * thickness[..., None]
    return np.stack([spines + across, spines + up, spines - across], 2)


def _locks(sections: Array, closed: bool) -> tuple[Mesh, Array]:
    """Ridged ribbons that end in a point, and UVs that give each a column of the unit square, root at the top.

    `closed` adds an underside, for hair that is seen from all round.
    """
    count, rows = sections.shape[:2]
    vertices = np.concatenate([sections[:, :-1].reshape(count, -1, 3), sections[:, -1:, 1]], 1)
    corners = []
    for row in range(rows - 1):
        for side in range(3 if closed else 2):
            corners.append([(row, side), (row + 1, side), (row, side + 1)])
            if row < rows - 2:
                corners.append([(row, side + 1), (row + 1, side), (row + 1, side + 1)])
    row, side = np.array(corners).transpose(2, 0, 1)
    faces = np.minimum(3 * row + side % 3, 3 * (rows - 1))
    lock = np.arange(count)[:, None, None]
    u = (lock + np.array([0, 0.4, 0.8, 1] if closed else [0, 0.5, 1])[side]) / count
    uvs = np.stack([u, np.broadcast_to(1 - row / (rows - 1), u.shape)], -1)
    return Mesh(vertices.reshape(-1, 3), (faces + lock * vertices.shape[1]).reshape(-1, 3)), uvs.reshape(-1, 3, 2)


def _drape(roots: Array, pulls: Array, distances: Array) -> tuple[Array, Array]:
    """Walk over the skin from `roots` towards `pulls`: points and normals at `distances` [locks, rows]."""
    step, points, trail = 8, roots, []
    for _ in range(int(distances.max() / step) + 2):
        points = project(figure.scalp, points)
        normals = unit(gradient(figure.scalp, points)[1])
        trail.append(np.c_[points, normals])
        sideways = pulls + np.outer(ramp(points[:, 1], 22, 0) * np.abs(pulls[:, 1]), [0, 8, 0])
        points = points + step * unit(sideways - normals * (normals * sideways).sum(1, keepdims=True))
    trails, lock = np.stack(trail, 1), np.arange(len(roots))[:, None]
    index, fraction = (distances // step).astype(int), (distances / step % 1)[..., None]
    samples = trails[lock, index] * (1 - fraction) + trails[lock, index + 1] * fraction
    return samples[..., :3], unit(samples[..., 3:])


def _topline(x: Array) -> Array:
    heights = np.arange(1260.0, 900, -1)
    points = np.stack(np.broadcast_arrays(x[:, None], 0, heights), -1)
    inside = figure.scalp(points.reshape(-1, 3)).reshape(len(x), -1) < 0
    return np.c_[x, np.zeros(len(x)), heights[inside.argmax(1)]]


def mane(seed: int, length: float = 1, erect: bool = False) -> tuple[Mesh, Array]:
    """Two layers of locks that lie on the neck, or stand on the crest as a brush."""
    random = np.random.default_rng([seed, 0])
    place, over = np.linspace(0, 1, MANE_LOCKS), np.arange(MANE_LOCKS)[:, None] % 2
    roots = _topline(6 + 480 * place**0.95)
    reach = curve([(0, 16), (0.15, 84), (0.4, 124), (0.75, 110), (0.92, 72), (1, 34)], place)
    hang = length * reach * random.uniform(0.82, 1.16, over.shape) * (1 - 0.14 * over)
    distances = [0, 14, 30, 31, 32, 33] + hang * [0, 0, 0, 0.4, 0.76, 1]
    sweep = 0.17 + 0.08 * np.sin(15 * place) + random.normal(0, 0.03, MANE_LOCKS) - 0.55 * ramp(place, 0.75, 1)
    points, normals = _drape(roots, np.c_[sweep, np.full(MANE_LOCKS, 0.12), -np.ones(MANE_LOCKS)], distances)

    body = (0.3 + 0.7 * ramp(place, 0, 0.22))[:, None]
    layer = (2 * over + random.uniform(0, 1.5, over.shape)) * [0.2, 0.5, 1, 1, 1.3, 1.6]
    spines = points + normals * ((np.array([7, 10, 9, 8, 6, 4]) + layer) * body)[..., None]
    spines[:, 0, 1] = -2
    wave = np.sin(9 * place[:, None] + distances / 24)
    spines[..., 0] += (4 * wave + random.normal(0, 1.5, wave.shape)) * [0, 0, 0.3, 0.8, 1, 1.6] * body
    widths = (random.uniform(27, 32, over.shape) - 11 * over) * [1, 1, 1, 1, 0.74, 0]
    sections = _sections(spines, normals, widths, body * random.uniform(0.7, 1.5, over.shape) * [2, 3, 4, 4, 3, 0])
    if erect:
        height = curve([(0, 14), (0.25, 52), (0.7, 68), (1, 58)], place) * random.uniform(0.94, 1.06, over.shape)
        spines = roots[:, None] + normals[:, :1] * (height * [-0.15, 0.1, 0.35, 0.62, 0.88, 1])[..., None]
        spines[..., 1] = np.array([10, 9, 7, 5, 2, 0]) + over
        across = unit(np.gradient(roots, axis=0))[:, None] * widths[..., None] / 2
        across *= np.sign(sections[:, 2:3, 0, :1] - sections[:, 2:3, 2, :1])
        # Standing up turns a ribbon's outer face to the other side, so each crosses the midline.
        sections = np.stack([spines + across, spines + np.array([0, 2, 0]), spines - across], 2) * FLIP_Y
    return _locks(sections, closed=False)


def forelock(seed: int, length: float = 1) -> tuple[Mesh, Array]:
    random = np.random.default_rng([seed, 1])
    fan = np.linspace(0, 1, FORELOCK_LOCKS)
    roots = _topline(484 + random.uniform(0, 12, FORELOCK_LOCKS)) + np.outer(1 + 8 * fan, [0, 1, 0])
    hang = length * (140 - 56 * fan) * random.uniform(0.55, 1.1, FORELOCK_LOCKS)
    distances = [0, 16, 34, 35, 36, 37] + hang[:, None] * [0, 0, 0, 0.36, 0.7, 1]
    points, normals = _drape(roots, head.HEAD_AXES[0] + [0.4, 0, 0] + np.outer(0.05 * fan, [0, 1, 0]), distances)
    lift = np.outer(random.uniform(0.3, 1.8, FORELOCK_LOCKS), [-1, 3, 4, 3, 2, 2])
    thickness = np.array([0.5, 0.75, 0.65, 0.45, 0.35, 0])
    widths = np.outer(random.uniform(12, 17, FORELOCK_LOCKS), [0.8, 1, 1.1, 1, 0.65, 0])
    return _locks(_sections(points + normals * lift[..., None], normals, widths, widths * thickness), closed=True)


def tail(seed: int, length: float = 1, fullness: float = 1, tuft: float = 0) -> tuple[Mesh, Array]:
    """Locks shingled round the dock: those rooted higher end sooner, and the lowest fill the middle."""
    random = np.random.default_rng([seed, 2])
    order = np.linspace(0, 1, TAIL_LOCKS)[:, None]
    angle = np.pi * ((0.03 + 0.618 * np.arange(TAIL_LOCKS)[:, None]) % 1)  # from the back of the tail to its front
    start = 250 * order**2 + 30 * (angle / np.pi) ** 2
    end = 520 + 260 * order**0.5 - random.uniform(0, 70, order.shape)
    along = start + (end - start) * np.array([0, 0.08, 0.19, 0.34, 0.53, 0.7, 0.86, 1])
    sections = curve(TAIL, along)
    tangent = unit((curve(TAIL, along + 5) - curve(TAIL, along - 5))[..., :2])
    back = np.stack([tangent[..., 1], np.zeros_like(along), -tangent[..., 0]], -1)

    angle = angle + np.cumsum(random.normal(0, 0.05, along.shape), 1)
    layer = (1.02 - 0.62 * order**2) * random.uniform(0.9, 1.08, order.shape) * [0.7, 0.92, 1, 1, 1, 1, 1, 1]
    loose = ramp(along, 20, 300)
    scale = (1 + (fullness - 1) * loose) * (1 - tuft * (0.62 * ramp(along, 0, 200) - 0.3 * ramp(along, 360, 560)))
    radial = back * (np.cos(angle) * sections[..., 2])[..., None] + (np.sin(angle) * sections[..., 3])[..., None] * [
        0,
        1,
        0,
    ]
    spines = np.insert(sections[..., :2], 1, 0, axis=-1) + radial * (layer * scale)[..., None]
    spines[..., 2] -= (length - 1) * 20 * np.logaddexp(0, (along - DOCK_LENGTH) / 20)
    widths = random.uniform(0.7, 0.95, order.shape) * (sections[..., 3] + 6) * scale * [0.7, 1, 1, 1, 1, 0.9, 0.6, 0]
    return _locks(_sections(spines, unit(radial), widths, widths * 0.22), closed=True)
