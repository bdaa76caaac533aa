"""Trunk, neck and their muscles, joined with the head and legs into the field of the whole skin."""

from functools import cache

import numpy as np
from scipy import ndimage

from . import head, legs
from .clay import Array, loft, ramp, tube, union
from .relief import Pillow, Relief, Stroke

BOUNDS = np.array([(-930.0, 0, -11), (800, 216, 1310)])

# x, low z, high z, centre y, width, egg, power
TRUNK = [
    (222, 665, 750, 0, 70, 0, 2),
    (196, 595, 830, 0, 146, -0.1, 2),
    (120, 542, 925, 0, 196, -0.3, 2),
    (0, 520, 968, 0, 232, -0.38, 2.1),
    (-100, 513, 950, 0, 282, -0.3, 2.15),
    (-220, 513, 935, 0, 342, -0.16, 2.25),
    (-340, 530, 943, 0, 360, -0.08, 2.3),
    (-460, 572, 968, 0, 320, -0.02, 2.3),
    (-580, 620, 988, 0, 286, 0.05, 2.3),
    (-690, 660, 968, 0, 262, 0.05, 2.2),
    (-775, 700, 922, 0, 180, 0, 2),
    (-815, 770, 855, 0, 70, 0, 2),
]
NECK_AXES = np.array([(0.788, 0, 0.616), (0, 1, 0), (-0.616, 0, 0.788)])
"""Along the neck, which rises 38 degrees; to the left; towards the crest."""
NECK = [
    (490, 402, 770, 0, 160, -0.2, 2.1),
    (600, 414, 769, 0, 190, -0.3, 2.1),
    (700, 438, 762, 0, 168, -0.24, 2.15),
    (800, 464, 756, 0, 142, -0.14, 2.2),
    (900, 485, 743, 0, 122, -0.08, 2.2),
    (980, 500, 724, 0, 110, -0.02, 2.2),
    (1060, 510, 690, 0, 102, 0.04, 2.2),
    (1122, 545, 645, 0, 80, 0, 2.1),
]
# knots of (x, y, z, radius), and the blend radius
MASSES = {
    "withers": ([(50, 0, 984, 16), (-25, 0, 977, 19), (-85, 0, 955, 18), (-190, 0, 912, 16)], 34),
    "point of shoulder": ([(172, 70, 730, 34), (163, 78, 690, 34)], 28),
    "breast": ([(178, 44, 690, 34), (166, 47, 628, 42), (120, 44, 577, 34)], 14),
    "point of elbow": ([(-26, 100, 600, 24), (-14, 98, 560, 20)], 18),
    "point of hip": ([(-492, 116, 878, 24), (-530, 108, 896, 26)], 34),
    "stifle": ([(-548, 122, 650, 28), (-560, 120, 605, 28)], 24),
    "flank fold": ([(-550, 112, 622, 12), (-430, 112, 645, 12)], 40),
    "point of buttock": ([(-800, 52, 825, 36), (-800, 58, 750, 34)], 24),
}
DOCK = [
    (-745, 0, 918, 30),
    (-790, 0, 908, 25),
    (-825, 0, 885, 22),
    (-865, 0, 825, 18),
    (-880, 0, 755, 14),
    (-885, 0, 685, 9),
]

MUSCLES = {
    "brachiocephalic": Pillow(
        9, 22, [(455, 1105), (370, 1030), (260, 905), (175, 805), (200, 748), (262, 835), (365, 950), (450, 1040)]
    ),
    "jugular groove": Stroke(-10, 14, [(455, 1020), (372, 938), (290, 840), (228, 745)]),
    "splenius": Pillow(6, 30, [(430, 1165), (300, 1125), (150, 1030), (130, 965), (230, 975), (350, 1065)]),
    "neck hollow": Stroke(-7, 32, [(290, 1005), (200, 925), (135, 885)]),
    "shoulder blade": Pillow(
        9, 26, [(-35, 925), (25, 945), (90, 888), (155, 800), (200, 725), (185, 675), (135, 690), (70, 775), (0, 850)]
    ),
    "triceps": Pillow(
        14, 28, [(-8, 845), (52, 775), (118, 688), (108, 628), (35, 598), (-38, 608), (-58, 680), (-46, 780)]
    ),
    "between the triceps' heads": Stroke(-3, 14, [(95, 700), (35, 655), (-25, 625)]),
    "behind the withers": Stroke(-6, 38, [(-55, 925), (-85, 850), (-90, 770)]),
    "girth": Stroke(-5, 30, [(-80, 720), (-78, 560)]),
    "forearm extensors": Pillow(8, 16, [(62, 595), (112, 605), (124, 535), (98, 440), (68, 375), (52, 440), (48, 530)]),
    "forearm flexors": Pillow(4, 13, [(-10, 565), (38, 575), (38, 490), (24, 400), (0, 420), (-16, 500)]),
    "long back muscle": Stroke(4, 30, [(-110, 900), (-280, 885), (-470, 925)]),
    "last rib": Stroke(4, 34, [(-365, 850), (-395, 740), (-330, 630)]),
    "deep pectoral": Stroke(-3, 16, [(-70, 610), (-190, 590), (-330, 610)]),
    "flank": Stroke(-10, 40, [(-435, 875), (-462, 780), (-498, 665)]),
    "gluteals": Pillow(6, 40, [(-495, 935), (-585, 985), (-700, 955), (-712, 880), (-640, 828), (-545, 860)]),
    "tensor and quadriceps": Pillow(
        11, 28, [(-492, 865), (-560, 845), (-628, 780), (-612, 670), (-562, 605), (-525, 670), (-500, 770)]
    ),
    "biceps femoris": Pillow(
        12, 30, [(-700, 905), (-748, 865), (-774, 745), (-752, 610), (-695, 545), (-612, 585), (-630, 690), (-658, 800)]
    ),
    "hamstring groove": Stroke(-5, 16, [(-750, 885), (-782, 750), (-752, 580)]),
    "gaskin": Pillow(8, 17, [(-605, 565), (-672, 550), (-715, 500), (-722, 415), (-690, 408), (-645, 475)]),
}

_SOFT_CELL = 8.0


def _large_forms(points: Array) -> Array:
    x, y, z = points.T
    along, _, up = (points @ NECK_AXES.T).T
    form = union(loft(x, z, y, TRUNK, 30), loft(along, up, y, NECK, 40), 28)
    form = union(form, legs.leg(points), 10 + 28 * ramp(z, 520, 820))
    for knots, blend in MASSES.values():
        form = union(form, tube(points, knots), blend)
    return form


def grid(cell: float) -> Array:
    """Points [x, y, z, 3] that fill the bounds, starting on the midline."""
    axes = [np.arange(low, high + cell, cell) for low, high in BOUNDS.T]
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1)


@cache
def _softened() -> Array:
    """The large forms, blurred as if under skin, as cubic B-spline coefficients."""
    points = grid(_SOFT_CELL)
    form = _large_forms(points.reshape(-1, 3)).reshape(points.shape[:3])
    return ndimage.gaussian_filter(np.clip(form, -60, 60), 0.9, mode="mirror")


def _soft_forms(points: Array) -> Array:
    cells = ((points - BOUNDS[0]) / _SOFT_CELL).T
    return ndimage.map_coordinates(_softened(), cells, order=3, prefilter=False, mode="mirror")


@cache
def _muscle_relief() -> Relief:
    return Relief(list(MUSCLES.values()), cell=3, blur=6)


def scalp(points: Array) -> Array:
    """The neck and skull without ears or relief, for hair to lie on."""
    points = np.c_[points[:, 0], np.abs(points[:, 1]), points[:, 2]]
    return union(_soft_forms(points), head.skull(points), 12)


def skin(points: Array) -> Array:
    """Approximate signed distance to the horse's skin."""
    points = np.c_[points[:, 0], np.abs(points[:, 1]), points[:, 2]]
    x, y, z = points.T
    form, upper, lower = np.zeros(len(points)), z > 420, z < 500
    form[upper] = _soft_forms(points[upper])
    form[lower] += (np.minimum(legs.leg(points[lower]), 60) - form[lower]) * ramp(z[lower], 500, 420)

    inner_edge = legs.centre_y(points) * ramp(z, 720, 600)
    form -= _muscle_relief()(x, z) * ramp(y - inner_edge, 5 - 20 * ramp(z, 720, 600), 40)

    near = (x < -660) & (z > 620)
    form[near] = union(form[near], tube(points[near], DOCK), 12)
    near = z < 620
    form[near] = legs.add_features(form[near], points[near])
    near = (x > 360) & (z > 820)
    form[near] = head.add_features(union(form[near], head.skull(points[near]), 12), points[near])
    return form
