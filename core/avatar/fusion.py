"""Merging the keyframes. Broad colour is their consensus; detail comes from the best one alone, and so stays sharp."""

from dataclasses import dataclass

import numpy as np

from .atlas import Atlas
from .colour import difference, ramp, sample, to_linear
from .surface import Surface
from .views import View

OUTLIER = 0.1
"""The `difference` from the consensus at which a view's vote is halved."""
PATCH_RADIUS, FEATHER_RADIUS = 0.035, 0.008
"""The least size of a patch that takes its detail from one view, and the width of its edge, in horse heights."""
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
    consensus, votes = _consensus(colours, support * np.stack([view.merit for view in views], axis=1))
    # What one view shows and the others outvote, such as a fence post, supports nothing.
    support *= ramp(difference(colours, consensus[:, None]), 4 * OUTLIER, 2 * OUTLIER)

    scores = surface.smooth(votes, PATCH_RADIUS) * np.array([view.sharpness for view in views]) ** 2
    best = np.argmax(scores * (0.01 + ramp(support, 0.1, 0.5)), axis=1)
    shares = surface.smooth(best[:, None] == np.arange(len(views)), FEATHER_RADIUS)
    shares = ramp(shares, 0.03, 0.97) * ramp(support, 0, 0.2)
    seen = ramp(support.max(axis=1), 0.08, 0.5)
    shares *= (seen / (shares.sum(axis=1) + 1e-6))[:, None]

    texels = np.zeros((len(atlas.face), 4), np.float32)
    for index, view in enumerate(views):
        pair = support[:, index, None] * np.hstack([consensus + DARK, view.colours + DARK])
        wanted, given = np.split(surface.smooth(pair, PATCH_RADIUS) + 1e-9, 2, axis=1)
        _paint(texels, view, shares[:, index], (wanted / given).clip(0.3, 3), surface, atlas)
    return Coat(consensus, support.max(axis=1), seen, texels)


def _consensus(colours: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A robust mean of [vertices, views, 3], and the weights that it ended with."""
    votes, mean = weights, colours[:, 0]
    for _ in range(5):
        mean = np.einsum("vk,vkc->vc", votes, colours) / (votes.sum(axis=1, keepdims=True) + 1e-20)
        votes = weights / (1 + (difference(colours, mean[:, None]) / OUTLIER) ** 2)
    return mean, votes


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
