"""Landmarks, each the mean of eight vertices, placed where the labels of real photos lie.

That is the median over fits to side views of `barn` and `web`, averaged over the two sets.
"""

import numpy as np

from ...core.body.skeleton import LANDMARKS, Part
from . import head
from .clay import Array, length

# centre and radius of a ring round the left limb
RINGS = {
    "elbow": ((60, 90, 558), 55),
    "carpus": ((39, 80, 305), 33),
    "fore_fetlock": ((35, 72, 113), 31),
    "fore_hoof": ((76, 72, 32), 38),
    "stifle": ((-653, 100, 612), 85),
    "hock": ((-748, 85, 361), 42),
    "hind_fetlock": ((-740, 75, 115), 32),
    "hind_hoof": ((-704, 75, 32), 37),
}
MIDLINE = {
    "nose": head.from_head(np.array([388, 0, 0])),
    "poll": (515, 0, 1195),
    "withers": (-90, 0, 975),
    "tail_base": (-782, 0, 922),
    "chin": head.from_head(np.array([350, 0, -92])),
    "crest": (250, 0, 1135),
    "back": (-240, 0, 930),
    "belly": (-220, 0, 510),
}
SURFACE = {"shoulder": (205, 100, 710), "hip": (-490, 155, 890)}


def _nearest(vertices: Array, allowed: Array, point: Array) -> int:
    return int(np.where(allowed, length(vertices - point), np.inf).argmin())


def _ring(vertices: Array, allowed: Array, centre: Array, radius: float) -> Array:
    """Eight vertices round `centre`, each in turn moved to bring their mean onto it."""
    angles = np.arange(8) * np.pi / 4
    seats = centre + radius * np.c_[np.cos(angles), np.sin(angles), np.zeros(8)]
    ring = np.array([_nearest(vertices, allowed, seat) for seat in seats])
    for seat in list(range(8)) * 4:
        balance = 8 * centre - vertices[np.delete(ring, seat)].sum(0)
        ring[seat] = _nearest(vertices, allowed, 0.7 * seats[seat] + 0.3 * balance)
    return ring


def top_of_withers(vertices: Array, part: Array) -> int:
    """Where a horse's height is measured. The landmark lies further down their slope."""
    return _nearest(vertices, (part == Part.SKIN) & (vertices[:, 1] == 0), np.array([0, 0, 1000]))


def place(vertices: Array, part: Array, mirror: Array, limb_share: Array) -> Array:
    """Vertex indices [landmarks, 8] in the order of `LANDMARKS`."""
    skin, tail = part <= Part.HOOF, part == Part.TAIL
    found = {
        name: np.full(8, _nearest(vertices, skin & (vertices[:, 1] == 0), np.array(at))) for name, at in MIDLINE.items()
    }
    left = {name: np.full(8, _nearest(vertices, skin, np.array(at))) for name, at in SURFACE.items()}
    left["eye"] = np.full(8, np.flatnonzero(part == Part.EYE)[0])
    for name, (centre, radius) in RINGS.items():
        left[name] = _ring(vertices, skin & (limb_share > 0.5), np.array(centre), radius)
    for name, ring in left.items():
        found[f"{name}.L"], found[f"{name}.R"] = ring, mirror[ring]
    for name, centre, radius in (("tail_middle", (-886, 0, 580), 50), ("tail_tip", (-872, 0, 255), 25)):
        angles = np.radians([20, 65, 115, 160])
        seats = centre + radius * np.c_[np.cos(angles), np.sin(angles), np.zeros(4)]
        half = np.array([_nearest(vertices, tail, seat) for seat in seats])
        found[name] = np.r_[half, mirror[half]]
    return np.array([found[name] for name in LANDMARKS])
