"""What moves in a keyframe besides the horse and its shadow."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..avatar.colour import to_linear
from .ground import on_floor
from .keyframes import Keyframe
from .people import around_seat
from .pictures import blurred, grown, patches_of, touching

UNLIKE, CLEARLY_UNLIKE = 0.06, 0.16
"""In the square root of linear light, beyond what a misalignment explains. Some of a patch must pass the second."""
MISALIGNMENT = 0.004
"""Of the picture's longer side."""
SMALLEST, SMALLEST_AT_HORSE = 0.01, 0.06
"""Areas in squared withers heights. A smaller patch beside the horse is a part of it that the mesh misses."""
RIDER_HEIGHTS, RIDER_REACH = (0.1, 0.5), 0.28
SADDLE_HEIGHTS, SADDLE_REACH = (-0.2, 0.0), 0.2
SHADOW_REACH = 0.2


@dataclass(frozen=True)
class Mattes:
    rider: np.ndarray
    """[height, width], with the saddle."""
    others: np.ndarray
    shadow: np.ndarray
    """The horse's: where it should fall, and where the picture is darker near that."""


def mattes_of(keyframe: Keyframe, static: np.ndarray, shadow: np.ndarray) -> Mattes:
    """`static` is the linear picture that the static Gaussians give, and `shadow` is where the horse's falls."""
    filmed, expected = blurred(np.sqrt(to_linear(keyframe.picture)), 1.2), blurred(np.sqrt(static.clip(0)), 1.2)
    near = np.ones((2 * round(MISALIGNMENT * max(shadow.shape)) + 1,) * 2, np.uint8)
    excess = np.maximum(filmed - cv2.dilate(expected, near), cv2.erode(expected, near) - filmed).clip(0)
    excess = np.maximum.reduce(cv2.split(excess))
    differs = excess > UNLIKE
    unit, on_mesh = keyframe.horse_px, np.isfinite(keyframe.horse_depths)
    differs = grown(grown(differs, 3), -3)

    rider = keyframe.rider
    if rider.any():
        saddle = on_mesh & ~keyframe.horse & around_seat(keyframe, SADDLE_HEIGHTS, SADDLE_REACH)
        above = differs & ~grown(keyframe.horse | on_mesh, 1) & around_seat(keyframe, RIDER_HEIGHTS, RIDER_REACH)
        rider = touching(rider | saddle | above, rider)

    beside = cv2.distanceTransform((~shadow).astype(np.uint8), cv2.DIST_L2, 3) < SHADOW_REACH * unit
    shadow = shadow | beside & ((expected - filmed).mean(2) > UNLIKE)
    loose = differs & ~keyframe.covered & ~grown(rider, 3) & ~shadow
    count, labels = patches_of(grown(grown(loose, -1), 1))
    least = np.full(count, SMALLEST * unit**2)
    least[labels[grown(keyframe.covered, 3)]] = SMALLEST_AT_HORSE * unit**2
    clear = np.bincount(labels[excess > CLEARLY_UNLIKE], minlength=count)
    others = grown((clear > np.maximum(least, 20))[labels] & (labels > 0), 2) & ~keyframe.covered
    if keyframe.people is not None:
        others |= keyframe.people | touching(loose, grown(keyframe.people, 2))
    return Mattes(rider, others & ~rider, shadow)


def shadows_on_floor(keyframe: Keyframe, static: np.ndarray, depths: np.ndarray, shade: np.ndarray) -> np.ndarray:
    """Where the floor is dimmed about as the horse's own shadow dims it."""
    ratios = np.log((blurred(to_linear(keyframe.picture), 1.2) + 2e-3) / (blurred(static.clip(0), 1.2) + 2e-3))
    dimmed = (ratios.max(2) < 0) & (ratios - np.log(shade) > -0.6).all(2) & (np.ptp(ratios, axis=2) < 0.6)
    nobody = True if keyframe.people is None else ~keyframe.people
    return grown(grown(dimmed & nobody & on_floor(keyframe.camera, depths, 0.05), -2), 3) & nobody
