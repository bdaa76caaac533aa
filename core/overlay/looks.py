"""The two ways in which the overlay dresses a horse: in clay with tinted legs, and in its coat."""

import cv2
import numpy as np

from ..body.skeleton import Part
from ..result import Avatar, Horse
from . import palette
from .shading import Look


def clay_look(horse: Horse) -> Look:
    colours = np.tile(np.array(palette.CLAY, np.float32), (len(horse.vertices), 1))
    colours[horse.part >= Part.MANE] = palette.HAIR
    colours[horse.part == Part.EYE] = palette.HORN
    for side, tint in (("L", palette.LEFT), ("R", palette.RIGHT)):
        share = leg_weights(horse, (f"{side}F", f"{side}B"))[:, None]
        colours += share * (np.array(tint, np.float32) - colours)
    colours[horse.part == Part.HOOF] *= 0.6
    return Look(horse.faces, horse.face_uvs, np.full((1, 1, 3), 255, np.uint8), colours / 255, ambient=0.36)


def coat_look(horse: Horse, avatar: Avatar) -> Look:
    texture = cv2.resize(avatar.texture, (512, 512), interpolation=cv2.INTER_AREA)  # about a texel for each pixel
    return Look(horse.faces, horse.face_uvs, texture, np.ones_like(horse.vertices), ambient=0.66)


def leg_weights(horse: Horse, legs: tuple[str, ...]) -> np.ndarray:
    """[vertices] How much of each vertex follows these legs, such as "LF", below the elbow or stifle."""
    below = np.isin(horse.joint_names, [leg + bone for leg in legs for bone in ("Leg2", "Leg3", "Leg4", "Toe")])
    return (horse.skin_weights * below[horse.skin_joints]).sum(axis=1)
