"""The left legs, each one loft from pastern to topline, with bones, tendons and a hoof."""

from functools import cache

import numpy as np

from .clay import Array, carve, curve, ellipsoid, intersect, loft, ramp, tube, union
from .relief import Relief, Stroke

# z, rear x, front x, centre y, width, egg, power
FORE = [
    (960, -40, 40, 8, 26, 0, 2.1),
    (880, -65, 115, 40, 72, 0, 2.1),
    (780, -70, 180, 66, 102, 0, 2.1),
    (700, -62, 212, 78, 116, 0.1, 2.2),
    (630, -50, 178, 85, 108, 0, 2.2),
    (570, -34, 128, 89, 92, 0.1, 2.1),
    (510, -16, 115, 89, 85, 0.1, 2.1),
    (440, -5, 98, 86, 72, 0.1, 2.1),
    (370, 7, 73, 82, 53, 0.1, 2.2),
    (345, 6, 72, 81, 56, 0.1, 2.3),
    (315, 5, 75, 80, 65, 0.22, 2.5),
    (288, 6, 73, 79, 62, 0.24, 2.6),
    (268, 8, 69, 79, 56, 0.2, 2.4),
    (245, 8, 62, 78, 44, 0.2, 2.3),
    (200, 8, 59, 76, 39, 0.22, 2.3),
    (155, 6, 60, 73, 41, 0.12, 2.3),
    (128, 0, 65, 72, 52, 0, 2.3),
    (108, 0, 70, 72, 56, 0, 2.3),
    (82, 19, 78, 72, 48, 0, 2.2),
    (60, 31, 92, 72, 54, 0, 2.2),
    (44, 34, 100, 72, 64, 0, 2.2),
    (26, 42, 98, 72, 54, 0, 2.2),
]
HIND = [
    (965, -660, -560, 22, 50, 0, 2.1),
    (900, -772, -478, 64, 148, 0.1, 2.2),
    (800, -836, -482, 80, 172, 0.05, 2.25),
    (700, -832, -503, 87, 176, 0.05, 2.25),
    (620, -810, -528, 93, 158, 0.08, 2.2),
    (560, -784, -562, 98, 122, 0.12, 2.1),
    (500, -769, -600, 97, 97, 0.22, 2.1),
    (440, -769, -646, 91, 69, 0.32, 2.1),
    (395, -785, -681, 86, 57, 0.4, 2.1),
    (362, -786, -683, 85, 68, 0.3, 2.3),
    (330, -781, -695, 84, 63, 0.15, 2.4),
    (300, -777, -704, 83, 55, 0.1, 2.4),
    (270, -772, -711, 81, 44, 0.15, 2.3),
    (220, -770, -713, 79, 41, 0.22, 2.3),
    (160, -770, -713, 76, 42, 0.12, 2.3),
    (131, -776, -709, 75, 53, 0, 2.3),
    (110, -776, -705, 75, 57, 0, 2.3),
    (83, -758, -698, 75, 49, 0, 2.2),
    (60, -747, -686, 75, 53, 0, 2.2),
    (44, -744, -679, 75, 61, 0, 2.2),
    (26, -737, -682, 75, 52, 0, 2.2),
]
# About the coffin joint; the wall is cut off above by the coronet.
HOOF = [(-14, -33, 66, 0, 88, -0.04, 2.3), (20, -46, 41, 0, 76, -0.04, 2.3), (62, -46, 11, 0, 58, 0, 2.2)]
FORE_COFFIN, HIND_COFFIN = np.array([80.0, 72, 0]), np.array([-700.0, 75, 0])

# knots of (x, y, z, radius), and the blend radius
BONES = {
    "accessory carpal": ([(14, 82, 345, 8), (9, 83, 318, 11), (14, 80, 290, 8)], 9),
    "fore ergot": ([(14, 72, 122, 14), (12, 72, 101, 10)], 7),
    "hamstring tendon": ([(-752, 94, 540, 17), (-765, 89, 460, 12), (-779, 86, 398, 12)], 12),
    "point of hock": ([(-782, 86, 388, 16), (-774, 85, 350, 14), (-765, 83, 290, 11)], 9),
    "hock's malleoli": ([(-722, 65, 372, 12), (-724, 105, 368, 12)], 12),
    "hind ergot": ([(-762, 75, 124, 14), (-764, 75, 103, 10)], 7),
}
SINEWS = {
    "fore cannon": Stroke(-5, 7, [(27, 275), (27, 200), (24, 130)]),
    "above the knee": Stroke(-3, 8, [(30, 440), (27, 335)]),
    "hock hollow": Stroke(-9, 13, [(-735, 495), (-750, 435), (-757, 372)]),
    "hind cannon": Stroke(-5, 7, [(-752, 300), (-749, 210), (-751, 132)]),
}


def above_coronet(points: Array) -> Array:
    """Height above the hairline of the nearer hoof, which slopes down to the heel."""
    forward = points[:, 0] - np.where(points[:, 0] > -300, FORE_COFFIN[0], HIND_COFFIN[0])
    return points[:, 2] - 44 - 0.4 * np.clip(forward, -60, 60)


def centre_y(points: Array) -> Array:
    """The y of the nearer leg's middle at each point's height."""
    z = points[:, 2]
    return np.where(points[:, 0] > -300, curve(FORE, z)[:, 2], curve(HIND, z)[:, 2])


def leg(points: Array) -> Array:
    """The large form of the nearer leg."""
    form = np.empty(len(points))
    for sections, near in ((FORE, points[:, 0] > -280), (HIND, points[:, 0] <= -280)):
        x, y, z = points[near].T
        form[near] = loft(z, x, y, sections, 12)
    return form


def _to_hoof(points: Array) -> Array:
    """Coordinates under the nearer coffin joint; hind hooves are a little narrower."""
    fore = points[:, :1] > -300
    return (points - np.where(fore, FORE_COFFIN, HIND_COFFIN)) * np.where(fore, 1, [1.02, 1.06, 1])


def hoof_wall(points: Array) -> Array:
    x, y, z = _to_hoof(points).T
    return loft(z, x, y, HOOF, 2)


def above_rim(points: Array) -> Array:
    """Positive on a hoof's wall and negative on its sole."""
    return points[:, 2] + hoof_wall(points)


def _hoof(points: Array) -> Array:
    local = _to_hoof(points)
    x, y, z = local.T
    wall = intersect(intersect(hoof_wall(points), above_coronet(points) - 2, 5), -z, 4)
    sole = carve(wall, ellipsoid(local, (8, 0, -3), (37, 30, 8)), 2)
    frog = tube(np.c_[x, np.abs(y), z], [(22, 0, 6, 3), (-32, 9, 10, 9)])
    return union(sole, frog, 2)


@cache
def _sinew_relief() -> Relief:
    return Relief(list(SINEWS.values()), cell=2, blur=1.5)


def add_features(form: Array, points: Array) -> Array:
    """Add bones, tendons and hooves to a field sampled at `points`."""
    form = form - _sinew_relief()(points[:, 0], points[:, 2])
    for knots, blend in BONES.values():
        form = union(form, tube(points, knots), blend)
    low = points[:, 2] < 100
    coronet = np.exp(-(((above_coronet(points[low]) - 4) / 4.5) ** 2))
    form[low] = union(form[low], _hoof(points[low]), 4) - 2 * coronet * ramp(points[low, 2], 100, 80)
    return form
