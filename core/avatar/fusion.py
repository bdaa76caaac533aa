"""Merging the keyframes. Broad colour is their consensus; detail comes from the best one alone, and so stays sharp."""

from dataclasses import dataclass

import numpy as np

from .atlas import Atlas
from .colour import difference, ramp, sample, to_linear
from .surface import Surface
from .views import View

OUTLIER = 0.1
"""The `difference` from the consensus at which a view's vote is halved."""
PATCH_RADIUS, FEATHER_RADIUS = 0.07, 0.008
"""The least size of a patch that takes its detail from one view, and the width of its edge, in horse heights."""
RANK_DISCOUNT = 0.95
DARK = 0.004
"""Added to colours before one is divided by another, as the ratios of dark pixels are noise."""


@dataclass(frozen=True)
class Coat:
    """What the footage showed, in linear light."""

    colours: np.ndarray
    """[vertices, 3] The consensus."""
    support: np.ndarray
    """[vertices] 0 to 1: how well the consensus is founded."""
    seen: np.ndarray
    """[vertices] 0 to 1: where there is detail."""
    texels: np.ndarray
    """[texels, 4] Colour times coverage, and coverage."""


def fuse(views: list[View], surface: Surface, atlas: Atlas) -> Coat:
    colours = np.stack([view.colours for view in views], axis=1)
    support = np.stack([view.support for view in views], axis=1)
    weights = support * np.stack([view.merit for view in views], axis=1)
    consensus, seen = _consensus(colours, weights), ramp(support.max(axis=1), 0.08, 0.5)
    nearby = surface.smooth(support, PATCH_RADIUS)[..., None] + 1e-9

    def broadly(values: np.ndarray) -> np.ndarray:
        """[vertices, views, channels] averaged over what each view saw nearby."""
        return surface.smooth(support[..., None] * values, PATCH_RADIUS) / nearby

    # A view is passed over all around what the others outvote, such as a fence post that its mask missed.
    dissent = broadly((difference(colours, consensus[:, None])[..., None] / OUTLIER) ** 2)[..., 0]
    sharpness = np.array([view.sharpness for view in views])
    crispness = (sharpness / np.median(sharpness)).clip(0, 1.1) ** 2
    scores = surface.smooth(weights, PATCH_RADIUS) * crispness / (1 + dissent)
    shares = _patches(scores, support, surface) * seen[:, None]
    gains = ((broadly(consensus[:, None]) + DARK) / (broadly(colours) + DARK)).clip(0.4, 2.5)

    texels = np.zeros((len(atlas.face), 4), np.float32)
    for index, view in enumerate(views):
        _paint(texels, view, shares[:, index], gains[:, index], surface, atlas)
    return Coat(consensus, support.max(axis=1), seen, texels)


def _consensus(colours: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A robust mean of [vertices, views, 3]."""

    def mean(values: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return np.einsum("vk,vkc->vc", votes, values) / (votes.sum(axis=1, keepdims=True) + 1e-20)

    votes, roots = weights, np.sqrt(colours)
    for _ in range(4):  # outliers are judged by eye: against the linear mean, white would win every tie
        votes = weights / (1 + (difference(colours, mean(roots, votes)[:, None] ** 2) / OUTLIER) ** 2)
    return mean(colours, votes)


def _patches(scores: np.ndarray, support: np.ndarray, surface: Surface) -> np.ndarray:
    """[vertices, views] Each view's share of the detail: 0 or 1, but for a soft edge."""
    ranks = np.argsort(np.argsort(-scores.sum(axis=0)))  # favouring the best views gives fewer and larger patches
    best = np.argmax(scores * RANK_DISCOUNT**ranks * (0.01 + ramp(support, 0.1, 0.5)), axis=1)
    shares = ramp(surface.smooth(best[:, None] == np.arange(len(ranks)), FEATHER_RADIUS), 0.03, 0.97)
    shares *= ramp(support, 0, 0.2)
    return shares / (shares.sum(axis=1, keepdims=True) + 1e-6)


def _paint(
    texels: np.ndarray, view: View, share: np.ndarray, gains: np.ndarray, surface: Surface, atlas: Atlas
) -> None:
    """Add a view's patches, with their broad colour matched to the consensus by `gains`."""
    chosen = np.flatnonzero((share[surface.faces] > 0).any(axis=1)[atlas.face])
    if len(chosen):
        values = atlas.interpolation[chosen] @ np.column_stack([view.places, gains, share]).astype(np.float32)
        coverage = values[:, 5:] * sample(view.trust, values[:, :2])
        colours = (sample(to_linear(view.picture), values[:, :2]) + DARK) * values[:, 2:5] - DARK
        texels[chosen] += np.hstack([colours.clip(0, 1) * coverage, coverage])
