"""Shape directions of the body, each about one standard deviation among ordinary horses."""

import numpy as np

from . import figure, head, legs, rig
from .clay import Array, bell, curve, ramp, unit

X, Y, Z = np.eye(3)
_SOFT_TISSUE = {"belly_depth", "neck_crest", "upper_leg_thickness", "cannon_thickness", "feather", "ear_length"}


def _times(amount: Array, direction: Array) -> Array:
    return amount[:, None] * direction


def _trunk(points: Array, weights: Array) -> dict[str, Array]:
    x, y, z = points.T
    along = points @ figure.NECK_AXES[0]
    trunk = ramp(along, 900, 560)
    tail = weights[:, rig.TAIL].sum(1)
    limb = weights[:, rig.FORE + rig.HIND].sum(1)
    free_leg = limb * ramp(z, 680, 480)
    behind = ramp(x, 60, -700)
    barrel = bell(x, -290, 190) * (1 - limb) * (1 - tail)
    lift = curve([(0, 0), (50, 0), (300, 9), (520, 15), (750, 8), (1000, 0)], z)[:, 0]
    quarters = ramp(x, -380, -600) * ramp(z, 440, 700) * (1 - tail)
    shoulder = bell(x, 90, 170) * ramp(z, 480, 640) * ramp(z, 980, 760) * trunk
    beside_withers = bell(x, -40, 130) * ramp(z, 780, 930) * ramp(y, 4, 55) * trunk
    return {
        "leg_length": _times(lift * trunk * (1 - tail) + 4 * tail, Z),
        "body_length": _times(-30 * (behind + ((x < -300) - behind) * free_leg), X),
        "body_width": _times(0.06 * trunk * (1 - tail) * (y + (80 - y) * free_leg), Y),
        "barrel_width": _times(0.06 * y * barrel, Y),
        "belly_depth": _times(-14 * bell(x, -340, 190) * (1 - limb) * (1 - tail) * ramp(z, 800, 520), Z),
        "back_dip": _times(-10 * bell(x, -260, 160) * ramp(z, 600, 930), Z),
        "croup_height": _times(13 * ramp(x, -80, -600) * np.maximum(np.clip((z - 60) / 840, 0, 1), tail), Z),
        "quarter_mass": _times(quarters, np.c_[0.045 * (x + 620), 0.05 * y, 0 * z]) + _times(-6 * tail, X),
        "shoulder_mass": _times(shoulder, np.c_[0.055 * (x - 30), 0.06 * y, 0 * z]),
        "withers_prominence": _times(beside_withers, np.c_[0 * x, -0.07 * y, 0 * z])
        + _times(-5 * (bell(x, -150, 90) + 0.8 * bell(x, 110, 65)) * ramp(z, 780, 950), Z),
    }


def _neck(points: Array) -> dict[str, Array]:
    along, y, up = (points @ figure.NECK_AXES.T).T
    behind_head = ramp(head.past_throat(points), 60, -80)
    neck = ramp(along, 480, 740) * behind_head
    return {
        "neck_length": _times(22 * np.maximum(ramp(along, 540, 1040), 1 - behind_head), figure.NECK_AXES[0]),
        "neck_depth": _times(0.055 * (up - 660) * neck * ramp(along, 1150, 800), figure.NECK_AXES[2]),
        "neck_crest": _times(
            10 * ramp(along, 620, 850) * ramp(along, 1130, 850) * ramp(up, 560, 750), figure.NECK_AXES[2]
        ),
        "neck_width": _times(0.08 * y * neck, Y),
    }


def _head(points: Array, weights: Array) -> dict[str, Array]:
    u, y, n = head.to_head(points).T
    ear = weights[:, rig.EAR]
    on_head = weights[:, [rig.HEAD, rig.JAW, rig.EAR]].sum(1)
    down, _, out = head.HEAD_AXES
    up, *across = ((points - head.EAR_BASE) @ head.EAR_AXES.T).T
    profile = 3 * bell(u, 255, 75) * ramp(n, -70, 25) - 0.8 * bell(u, 90, 60) * ramp(n, -20, 30)
    return {
        "head_length": _times(0.035 * np.maximum(u, 0) * on_head, down),
        "head_depth": _times(0.045 * on_head, _times(n * (1 - ear), out) + _times(y + (40 - y) * ear, Y)),
        "face_profile": _times(profile * on_head, out),
        "ear_length": _times(ear, np.c_[0.12 * (up - 12), 0.06 * across[0], 0.06 * across[1]] @ head.EAR_AXES),
    }


def _legs(points: Array, weights: Array) -> dict[str, Array]:
    x, y, z = points.T
    fore, limb = x > -300, weights[:, rig.FORE + rig.HIND].sum(1)
    sections = np.where(fore[:, None], curve(legs.FORE, z), curve(legs.HIND, z))
    radial = _times(limb, np.c_[x - sections[:, :2].mean(1), y - sections[:, 2], 0 * z])
    coffin = np.where(fore[:, None], legs.FORE_COFFIN, legs.HIND_COFFIN)
    coronet = legs.above_coronet(points)
    hoof = ramp(coronet, 70, 0) * limb
    # Full feather is a cone from the cannon to the coronet, which hides the fetlock.
    middle = coffin - _times(np.interp(z, [40, 130, 250], [14, 42, 45]), X)
    skirt = _times(np.interp(z, [40, 120, 250], [49, 40, 24]), unit(radial) * [1.18, 0.9, 0])
    knee = np.where(fore, 0, 45)
    return {
        "upper_leg_thickness": _times(0.065 * ramp(z - knee, 290, 430) * ramp(z, 720, 520), radial),
        "cannon_thickness": _times(0.07 * ramp(z - knee, 450, 310) * (1 - hoof), radial),
        "cannon_length": _times(8 * ramp(z, 100, 290 + knee) * ramp(z, 560, 320 + knee) * limb, Z),
        "hoof_size": _times(0.07 * hoof, (points - coffin) * [1, 1, 0])
        + _times(0.05 * np.minimum(z, 50) * ramp(z, 260, 50) * limb, Z),
        "feather": _times(ramp(coronet, -2, 24) * ramp(z, 270, 170) * limb, skirt - (points - middle) * [1, 1, 0]) / 8,
    }


def body_directions(points: Array, weights: Array) -> dict[str, Array]:
    """How each direction moves points of the left half that have the given skin weights."""
    return _trunk(points, weights) | _neck(points) | _head(points, weights) | _legs(points, weights)


def joint_directions() -> dict[str, Array]:
    """How the directions that change the skeleton move the joints of the left half and the midline."""
    moves = body_directions(rig.JOINTS, np.eye(rig.JOINT_COUNT))
    return {name: move for name, move in moves.items() if name not in _SOFT_TISSUE}
