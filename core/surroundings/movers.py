"""Where the rider and the others start from, in each short span of the clip, and the spans put together."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from ..avatar.colour import to_linear
from ..result import MovingSplats, Splats, rows_of
from .cues import Cues
from .discs import discs
from .keyframes import Keyframe
from .moments import joined
from .pictures import blurred, grown, patches_of, resized
from .prior.flow import Prior
from .prior.manifold import DEPTH, STEP, STEP_CELLS

MOST_GAUSSIANS, FEWEST_PIXELS = 2500, 24
FINEST_PX, WIDTH, OPACITY = 1.5, 0.65, 0.85
CLEARANCE, LONGEST_LEG = 0.03, 0.3
"""In withers heights: how far a rider's leg stands off the horse, and how far it may be from the seat in depth."""
RIDER_SPREAD = 0.03
OTHER_CELLS = 96
"""The prior is shown these as well, so that its set is like those that it was trained on."""
FAINTEST = 0.03


def spans_of(count: int) -> list[range]:
    """Of keyframes. Each shares its last with the next."""
    return [range(start, min(start + 3, count)) for start in range(0, max(count - 1, 1), 2)]


def rider_depths(keyframe: Keyframe, matte: np.ndarray) -> np.ndarray:
    """[height, width] Upright on the seat, and with the legs outside the horse."""
    seat, height = keyframe.camera.project(keyframe.seat[None])[0, 2], keyframe.withers_height
    flank = cv2.erode(keyframe.horse_depths, np.ones((5, 5))) - CLEARANCE * height
    nearest = np.minimum(seat - _bulge(keyframe, matte), flank).clip(max(seat - LONGEST_LEG * height, 0.1))
    return np.minimum(nearest, blurred(nearest, 1 + 0.05 * keyframe.horse_px))


def foresee(
    keyframe: Keyframe, matte: np.ndarray, solid: np.ndarray, cues: Cues, prior: Prior, times_s: Sequence[float]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the others' pixels, the prior's [height, width] depths and spreads, and its [times, height, width, 2] steps.

    Each patch of the matte takes one depth, from its `solid` pixels. A step is in pixels: those in depth are noise.
    """
    shares = resized(matte, cues.camera.size).ravel()
    chosen = np.union1d(np.flatnonzero(shares), np.linspace(0, len(shares) - 1, OTHER_CELLS).astype(int))
    samples = prior.sample(cues, (0.0, *times_s), torch.from_numpy(chosen))
    moves = (samples[1:] - samples[0])[..., STEP].mean(1).numpy()
    moves *= STEP_CELLS * keyframe.camera.size[0] / cues.camera.size[0]
    logs = samples[0, ..., DEPTH].numpy() + np.log(cues.references.ravel()[chosen])

    count, labels = patches_of(grown(matte, 2))
    depths, spreads, steps = np.ones(count), np.ones(count), np.zeros((len(times_s), count, 2))
    for label in range(1, count):
        weights = resized((solid + 0.05 * matte) * (labels == label), cues.camera.size).ravel()[chosen] ** 2 + 1e-9
        guesses = _weighted_medians(logs, weights)
        depths[label], spreads[label] = np.exp(np.median(guesses)), np.average(logs.std(0), weights=weights)
        steps[:, label] = np.average(moves, axis=1, weights=weights)
    return depths[labels], spreads[labels], steps[:, labels]


def in_sight(keyframe: Keyframe, matte: np.ndarray, depths: np.ndarray, static_depths: np.ndarray) -> np.ndarray:
    """What shows is before the ground that it stands on, and before the horse where it covers that."""
    count, labels = patches_of(grown(matte, 2))
    depths = depths.copy()
    for patch in ((labels == label) for label in range(1, count)):
        shown = patch & matte
        limit = np.quantile(np.minimum(static_depths, keyframe.horse_depths.clip(max=1e4))[shown], 0.03)
        depths[patch] = np.minimum(depths[patch], limit - CLEARANCE * keyframe.withers_height)
    return (depths - _bulge(keyframe, matte)).clip(0.2)


def seed_moving(
    keyframe: Keyframe, matte: np.ndarray, depths: np.ndarray, spreads: np.ndarray
) -> tuple[Splats, np.ndarray]:
    """Gaussians that face the camera, with their spread for a confidence; and their [n, 2] pixels."""
    camera, cell = keyframe.camera, max(FINEST_PX, np.sqrt(matte.sum() / MOST_GAUSSIANS))
    small = camera.with_width(round(camera.size[0] / cell))
    cell = camera.size[0] / small.size[0]
    shares = resized(np.dstack([to_linear(keyframe.picture) * matte[..., None], matte]), small.size)
    chosen = shares[..., 3] > 0.4
    pixels = (np.argwhere(chosen)[:, ::-1] + 0.5) * np.divide(camera.size, small.size)
    columns, rows = pixels.astype(int).T
    rays = camera.rays()[rows, columns]
    ranges = depths[rows, columns] * (1 + 0.001 * np.random.default_rng(0).uniform(-1, 1, len(rows)))
    quats, scales = discs(-rays / np.linalg.norm(rays, axis=1, keepdims=True), rays)
    scales = np.c_[scales[:, :2], np.full(len(rows), 0.7)] * (WIDTH * cell * ranges / camera.focal_px)[:, None]
    colours = np.c_[shares[chosen, :3] / shares[chosen, 3:], np.full(len(rows), OPACITY)]
    arrays = camera.points_at(pixels, ranges), quats, scales, colours, spreads[rows, columns]
    return Splats(*(each.astype(np.float32) for each in arrays)), pixels


def strung_together(
    spans: list[tuple[list[int], list[Splats]]], first_row: int, last_row: int, frames: int
) -> MovingSplats | None:
    """Each span has rows, and its Gaussians at each. Before the first keyframe and from the last, they stand still."""
    stretches = []
    for rows, states in spans:
        if rows[0] == first_row > 0:
            rows, states = [0, *rows], [states[0], *states]
        if rows[-1] == last_row:
            rows, states = [*rows, frames], [*states, states[-1]]
        for index in range(len(rows) - 1):
            shown = np.maximum(states[index].colours[:, 3], states[index + 1].colours[:, 3]) > FAINTEST
            ends = (rows_of(each, shown) for each in states[index : index + 2])
            stretches.append((np.tile(np.array(rows[index : index + 2], np.float32), (shown.sum(), 1)), *ends))
    if not stretches:
        return None
    rows, firsts, lasts = zip(*stretches, strict=True)
    return MovingSplats(np.concatenate(rows), joined(list(firsts)), joined(list(lasts)))


def _bulge(keyframe: Keyframe, matte: np.ndarray) -> np.ndarray:
    """Metres towards the camera, which round a matte off."""
    inside = cv2.distanceTransform(matte.astype(np.uint8), cv2.DIST_L2, 3) / keyframe.horse_px
    return keyframe.withers_height * np.sqrt(0.08 * inside.clip(max=0.1))


def _weighted_medians(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = values.argsort(1)
    middle = (weights[order].cumsum(1) < weights.sum() / 2).sum(1, keepdims=True)
    return np.take_along_axis(values, np.take_along_axis(order, middle, 1), 1)
