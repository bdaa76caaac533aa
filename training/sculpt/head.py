"""The head, in a frame at the poll: u towards the muzzle, y to the left, n out of the face."""

from functools import cache

import numpy as np

from .clay import Array, carve, curve, ellipsoid, intersect, length, loft, ramp, tube, union, unit
from .relief import Pillow, Relief, Stroke

POLL = np.array([500.0, 0, 1195])
HEAD_AXES = np.array([unit([250, 0, -305]), [0, 1, 0], unit([305, 0, 250])])

EYE_CENTRE = np.array([128.0, 49.5, -5])
EYE_RADIUS = 19.5
_GAZE = unit([0.27, 0.92, 0.27])
_SLIT = unit(np.cross(_GAZE, [-0.45, 0, 0.89]))
EYE_AXES = np.array([_SLIT, np.cross(_SLIT, _GAZE), _GAZE])
"""Along the slit towards the nose, towards the upper lid, and out of the pupil."""

EAR_BASE = np.array([500.0, 37, 1168])
_EAR_UP = unit([0.24, 0.25, 0.94])
_EAR_SIDE = unit(np.cross(_EAR_UP, [0.72, 0.69, 0]))
EAR_AXES = np.array([_EAR_UP, np.cross(_EAR_SIDE, _EAR_UP), _EAR_SIDE])
"""In the body's frame: towards the tip, out of the opening, and across it."""

# u, low n, high n, centre y, width, egg, power
SKULL = [
    (-14, -60, -16, 0, 44, 0, 2),
    (4, -88, 3, 0, 80, 0, 2.1),
    (40, -105, 23, 0, 104, 0.05, 2.3),
    (85, -110, 34, 0, 117, 0.10, 2.6),
    (130, -110, 38, 0, 121, 0.10, 2.8),
    (175, -105, 37, 0, 109, -0.06, 2.5),
    (220, -92, 35, 0, 90, -0.20, 2.5),
    (265, -74, 34, 0, 73, -0.20, 2.6),
    (305, -62, 34, 0, 67, -0.16, 2.6),
    (340, -56, 30, 0, 72, -0.14, 2.5),
    (368, -52, 19, 0, 71, -0.14, 2.5),
    (386, -48, 3, 0, 60, -0.08, 2.4),
    (397, -42, -15, 0, 38, 0, 2.2),
]
MANDIBLE = [
    (36, -95, -40, 0, 70, 0.1, 2.4),
    (65, -130, -30, 0, 92, 0.14, 2.7),
    (105, -158, -30, 0, 98, 0.18, 3),
    (145, -166, -30, 0, 96, 0.2, 3),
    (185, -152, -30, 0, 84, 0.24, 2.8),
    (225, -122, -30, 0, 65, 0.26, 2.6),
    (270, -99, -25, 0, 56, 0.22, 2.4),
    (312, -84, -22, 0, 53, 0.16, 2.3),
    (345, -78, -25, 0, 60, 0.1, 2.3),
    (372, -70, -32, 0, 54, 0.05, 2.3),
    (385, -62, -42, 0, 36, 0, 2.2),
]
# height above the base, back, front, centre, width, egg, power
EAR = [
    (-14, -20, 18, 0, 38, 0, 2),
    (14, -21, 18, 0, 39, 0, 2),
    (36, -23, 19, 0, 44, 0, 2),
    (62, -22, 20, 0, 49, 0, 2),
    (86, -16, 17, -1, 40, 0, 2),
    (104, -8, 14, -3, 26, 0, 2),
    (119, 0, 12, -6, 12, 0, 2),
]
EAR_RIM = [(10, 24), (28, 14), (48, 7), (80, 5), (104, 8), (119, 12)]
MOUTH = [(300, -50), (318, -45), (345, -46), (372, -48), (400, -53)]
MOUTH_CORNER = 312

FACE = {
    "jowl": Pillow(
        10, 12, [(62, -52), (115, -44), (185, -43), (204, -68), (196, -124), (150, -164), (92, -152), (60, -100)]
    ),
    "cheek crest": Stroke(4.5, 9, [(118, -38), (170, -36), (228, -34)]),
    "zygomatic arch": Stroke(4, 9, [(50, -42), (85, -34), (125, -36)]),
    "hollow over the eye": Stroke(-3.5, 13, [(66, -8), (92, 4)]),
    "hollow under the eye": Stroke(-2.5, 10, [(145, -20), (200, -12)]),
    "side of the nose": Stroke(-3.5, 11, [(205, 8), (270, 8), (325, 16)]),
    "lip levator": Stroke(2.5, 8, [(190, -8), (260, -14), (335, -20)]),
    "buccinator": Stroke(3.5, 11, [(215, -62), (265, -54), (312, -44)]),
    "over the jawbone": Stroke(-2.5, 7, [(205, -92), (260, -72), (312, -62)]),
    "corner of the mouth": Stroke(2.5, 6, [(322, -32), (304, -45), (318, -60)]),
    "behind the jaw": Stroke(-7, 12, [(28, -55), (45, -105), (85, -160)]),
}


def to_head(points: Array) -> Array:
    return (points - POLL) @ HEAD_AXES.T


def from_head(points: Array) -> Array:
    return points @ HEAD_AXES + POLL


def past_throat(points: Array) -> Array:
    """Distance in front of a plane that parts the neck from the head, behind the ears and the jowl."""
    return points[:, 0] - 410 - 0.12 * (points[:, 2] - 950)


def above_mouth(local: Array) -> Array:
    """Height above the line where the lips meet."""
    return local[:, 2] - curve(MOUTH, local[:, 0])[:, 0]


@cache
def _face_relief() -> Relief:
    return Relief(list(FACE.values()), cell=1.5, blur=2)


def skull(points: Array) -> Array:
    """The head's large forms, which blend into the neck."""
    local = to_head(points)
    u, y, n = local.T
    form = union(loft(u, n, y, SKULL, 12), loft(u, n, y, MANDIBLE, 12), 7)
    form = carve(form, tube(local, [(130, 0, -182, 22), (200, 0, -150, 14), (280, 0, -104, 7)]), 12)  # between the jaws
    form = union(form, ellipsoid(local, (346, 0, -70), (27, 25, 20)), 10)  # chin
    form = union(form, ellipsoid(local, (378, 0, -30), (21, 33, 23)), 8)  # upper lip
    return union(form, ellipsoid(local, (368, 0, -56), (21, 27, 14)), 7)  # lower lip


def _eye(form: Array, local: Array) -> Array:
    eye = (local - EYE_CENTRE) @ EYE_AXES.T
    along, up, out = eye.T
    brow = [(-29, 7, 1, 6), (-17, 22, 5, 8), (3, 27, 4, 8), (23, 20, -2, 6)]
    form = union(form, tube(eye, brow), 9)
    form += 3 * np.exp(-((np.hypot(along / 24, (up - 2) / 17)) ** 4)) * (out > 0)  # socket
    form = union(form, length(eye) - EYE_RADIUS - 1.6, 4)
    upper_lid = [(-18, -1, 12, 2), (-12, 8, 16.5, 3), (-1, 11.5, 18.5, 3.6), (11, 9, 16.5, 3.4), (20, -1, 10, 2)]
    form = union(form, tube(eye, upper_lid), 2.5)
    almond = intersect(np.hypot(along - 1, up + 12) - 21, np.hypot(along + 1, up - 11.5) - 22, 2)
    return carve(form, np.maximum(almond, 5 - out), 2.5)


def _nostril(form: Array, local: Array) -> Array:
    wing = [(332, 25, 16, 4), (346, 22, 21, 6), (363, 19, 15, 7), (375, 23, 1, 6), (372, 30, -11, 5)]
    rim = [(372, 30, -11, 5), (359, 36, -11, 5), (344, 36, -2, 5), (332, 29, 11, 4)]
    form = union(form, ellipsoid(local, (350, 23, 2), (26, 15, 19)), 8)
    form = union(form, tube(local, wing + rim[1:]), 5)
    comma = [(331, 33, 15, 2.5), (346, 33, 10, 7.5), (361, 33, 1, 11)]
    passage = [(361, 33, 1, 11), (352, 22, -2, 8.5), (342, 16, -2, 5)]
    return carve(form, tube(local, comma + passage[1:]), 4)


def ear(points: Array) -> Array:
    up, out, side = ((points - EAR_BASE) @ EAR_AXES.T).T
    shell = intersect(loft(up, out, side, EAR, 5), out - curve(EAR_RIM, up)[:, 0], 3)
    hollow = loft(up, np.minimum(out, 3), side, EAR, 5) + 6 + 13 * ramp(up, 42, 10)
    return carve(shell, hollow, 3)


def add_features(form: Array, points: Array) -> Array:
    """Add the face's muscles, eyes, nostrils, mouth and ears to a field sampled at `points`."""
    local = to_head(points)
    u, y, n = local.T
    form = form - _face_relief()(u, n) * ramp(y, 6, 26)
    form = _nostril(_eye(form, local), local)
    form += 1.8 * np.exp(-((above_mouth(local) / 6) ** 2)) * ramp(u, MOUTH_CORNER - 6, MOUTH_CORNER + 14)
    return union(form, ear(points), 9)
