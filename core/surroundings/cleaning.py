"""An anchor's picture without what moves, from the keyframes that see the same things; and their exposures."""

from itertools import pairwise

import cv2
import numpy as np

from ..avatar.colour import LINEAR_OF_SRGB, difference, to_linear, to_srgb
from .ground import ground_depths
from .keyframes import Keyframe
from .pictures import blurred, filled_in, grown, looked_up, pixel_grid, resized
from .relief import Relief

WITNESSES = 13
UNLIKE = 0.06
"""A pixel that differs this much from the others' median shows something that moves."""
FORGETTING = 8
"""For each picture width that the view moves on."""
_UNSEEN = 256


def estimate_gains(keyframes: list[Keyframe]) -> np.ndarray:
    """[keyframes, 3] How bright each shows the same things, with a median of 1.

    Flare and dark corners would add up along a pan, so a gain is forgotten as the picture moves on.
    """
    count = len(keyframes)
    steps, fresh = np.zeros((count - 1, 3)), np.zeros(count)
    for index, (before, after) in enumerate(pairwise(keyframes)):
        camera = before.camera.with_width(40)
        points = camera.points(ground_depths(camera).clip(max=2 * before.distance))
        ours, theirs = (
            resized(np.dstack([to_linear(each.picture), ~each.covered]), camera.size) for each in (before, after)
        )
        places = after.camera.resized(camera.size).map_of(points)[0]
        theirs = looked_up(theirs, places, outside=0)
        fresh[index] = np.median(abs(places - pixel_grid(camera.size))) / camera.size[0]
        if (shared := np.minimum(ours[..., 3], theirs[..., 3]) > 0.99).sum() > 20:
            steps[index] = np.median(np.log((theirs[shared, :3] + 0.005) / (ours[shared, :3] + 0.005)), axis=0)
    differences, pull = np.diff(np.eye(count), axis=0), np.diag((FORGETTING * fresh) ** 2 + 1e-9)
    logs = np.linalg.solve(differences.T @ differences + pull, differences.T @ steps)
    return np.exp(logs - np.median(logs, axis=0)).astype(np.float32)


def witnesses_of(relief: Relief, keyframes: list[Keyframe]) -> list[int]:
    """The keyframes that see much of it."""
    probes = relief.camera.points(relief.surface)[8::16, 8::16].reshape(-1, 3)
    return [index for index, each in enumerate(keyframes) if len(probes) and each.camera.sees(probes).mean() > 0.2]


def clean_picture(
    anchor: int, relief: Relief, keyframes: list[Keyframe], gains: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Linear, at a gain of 1; and True where any keyframe showed it. The rest is filled in."""
    points, witnesses, seen = relief.camera.points(relief.surface), witnesses_of(relief, keyframes), []
    for index in {anchor, *witnesses[:: max(-(-len(witnesses) // WITNESSES), 1)]}:
        other = keyframes[index]
        places = other.camera.map_of(points)[0]
        levels = to_srgb(LINEAR_OF_SRGB[None, :, None] * (gains[anchor] / gains[index]))
        picture = looked_up(cv2.LUT(other.picture, levels), places).astype(np.int16)
        picture[looked_up(other.occupied, places, outside=1) > 0.3] = _UNSEEN
        seen.append(picture)
    ordered = np.sort(np.stack(seen, axis=-1), axis=-1)
    counts = (ordered[:, :, :1] < _UNSEEN).sum(-1, keepdims=True)
    median = to_linear(np.take_along_axis(ordered, counts // 2, -1)[..., 0].clip(max=255).astype(np.uint8))
    known, keyframe = counts[..., 0, 0] > 0, keyframes[anchor]
    median, own = filled_in(median, known), to_linear(keyframe.picture)
    moving = grown(difference(blurred(own, 2), blurred(median, 2)) > UNLIKE, 3) | keyframe.occupied
    return np.where(moving[..., None], median, own) / gains[anchor], known
