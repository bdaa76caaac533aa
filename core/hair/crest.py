"""How high the mane stands above the neck's outline."""

import numpy as np

from .rigging import MANE, MANE_STRANDS
from .swing import unit
from .views import View, sample

RAY = np.linspace(-0.04, 0.2, 33)
"""In withers heights, from the crest outwards."""
ON_OUTLINE = 0.1
"""A crest that has more of the horse beyond it is not on the outline."""
DOUBT = 0.012, 0.03
"""A mask that goes less far beyond the fit shows no lifted mane, and one that goes further surely does."""
LOWEST_SHARE, LEAST_FRAMES = 0.25, 8
"""The mane is taken to be down in this share of a clip's frames, which show what the neck's fit leaves over."""
SOLID_SHARE = 0.65
"""Of a strand's length. Beyond it the locks are too few and thin to make an outline."""
LYING_SLOPE = 0.3
"""Radians. A mane that does not show above the crest slopes down from it by at least this much."""


def crest_normals(strands: np.ndarray) -> np.ndarray:
    """[frames, MANE_STRANDS, 2] Across the crest in the picture, from [frames, strands, points, 2+] on the canvas."""
    return unit(np.gradient(crest_of(strands)[..., :2], axis=1))[..., ::-1] * [1, -1]


def crest_of(strands: np.ndarray) -> np.ndarray:
    return strands[:, MANE, 0].reshape(len(strands), 2, MANE_STRANDS, strands.shape[-1]).mean(1)


def sight_crest(view: View, crest: np.ndarray, normals: np.ndarray, pixels_per_height: float) -> np.ndarray:
    """[MANE_STRANDS, 4] Which way along its normal is outwards, how far the fit and the mask go, and a trust."""
    sweep = np.array([-0.025, 0, 0.025])[:, None, None] * normals[:, None, None, ::-1] * [-1, 1]
    rays = np.stack([sign * RAY[:, None] * normals[:, None, None] + sweep for sign in (1, -1)])
    places = (crest[:, None, None] + pixels_per_height * rays).reshape(-1, len(RAY), 2)
    layers = np.dstack([view.body.astype(np.float32), view.mask, view.sure])
    read = sample(layers, places).reshape(*rays.shape[:-1], 3).mean(2)
    side = read[..., 0].sum(2).argmin(0)
    body, mask, sure = read[side, np.arange(MANE_STRANDS)].transpose(2, 0, 1)
    step = RAY[1] - RAY[0]
    fitted, seen = (RAY[0] + step * (each.sum(1) - 0.5) for each in (body, mask))
    clear = (fitted < ON_OUTLINE) & (body[:, -1] < 0.1) & (mask[:, -1] < 0.3) & (mask[:, 0] > 0.5)
    return np.c_[1 - 2 * side, fitted, seen, clear * np.where(seen[:, None] + 0.03 > RAY, sure, 1).min(1)]


def mane_bounds(sightings: np.ndarray, bones: np.ndarray, outwards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the most angle from `outwards`, for the mane's [frames, strands, BONES, 3] resting bones."""
    _, fitted, seen, trust = sightings.transpose(2, 0, 1)
    excess = seen - fitted
    for column, trusted in zip(excess.T, trust.T > 0.5, strict=True):
        if trusted.sum() >= LEAST_FRAMES:
            column -= max(np.quantile(column[trusted], LOWEST_SHARE), 0)
    excess = np.tile(excess, 2)[..., None, None]
    lifted, lengths = (
        np.interp(excess, DOUBT, (0, 1)),
        np.linalg.norm(bones, axis=3, keepdims=True).sum(2, keepdims=True),
    )
    resting = (unit(bones) * outwards).sum(3, keepdims=True)
    raised = np.arccos((resting.clip(0) + excess.clip(0) / (SOLID_SHARE * lengths)).clip(None, 1))
    return raised + (1 - lifted) * LYING_SLOPE * (resting < 0), np.pi + lifted * (raised - np.pi)
