"""Merging the keyframes, with the light taken out. Broad colour is their consensus; detail is the best one's alone."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ..result import Horse, Light
from .alignment import aligned_to_coat, aligned_to_outline, is_patterned
from .bumps import fit_bumps
from .colour import difference, ramp, sample, to_linear
from .light import Spots, bumped_normals, shade
from .light_fit import fit_light
from .sites import Sites
from .surface import Surface
from .views import View

OUTLIER = 0.1
"""The `difference` from the consensus at which a view's vote is halved."""
PATCH_RADIUS, FEATHER_RADIUS = 0.07, 0.008
"""The least size of a patch that takes its detail from one view, and the width of its edge, in horse heights."""
MATCH_RADIUS = 0.008
"""Detail is what is finer than this."""
RANK_DISCOUNT = 0.95
DARK = 0.004
"""Added to colours before one is divided by another, as the ratios of dark pixels are noise."""
MOST_GLOSS = 0.7
"""The share of a colour's weakest channel that may be put down to gloss."""


@dataclass(frozen=True)
class Coat:
    """What the footage showed. Colours are linear, and give it back when `light` shades them."""

    views: list[View]
    light: Light
    shading: np.ndarray
    """[vertices, views, 6] The light's factor and gloss."""
    colours: np.ndarray
    """[vertices, 3] The consensus. What no view saw has the colour of what was in front of it."""
    patched: np.ndarray
    """[vertices, 3] Likewise, with the best view's detail."""
    support: np.ndarray
    """[vertices] 0 to 1: how well the consensus is founded."""
    weights: np.ndarray
    """[vertices, views] How much each view counts."""
    shares: np.ndarray
    """[vertices, views] Of the detail. They add up to `seen`."""
    gains: np.ndarray
    """[vertices, views, 3] They match each view's broad colour to the consensus."""
    bumps: np.ndarray | None = None

    @property
    def seen(self) -> np.ndarray:
        """[vertices] 0 to 1: where there is detail."""
        return ramp(self.support, 0.08, 0.5)

    def detail_at(self, sites: Sites, faces: np.ndarray) -> np.ndarray:
        """[sites, 4] Colour times coverage, and coverage."""
        detail = np.zeros((len(sites.face), 4), np.float32)
        for index, view in enumerate(self.views):
            share = self.shares[:, index]
            chosen = np.flatnonzero((share[faces] > 0).any(axis=1)[sites.face])
            if len(chosen):
                table = np.column_stack([view.places, share, self.gains[:, index], self.shading[:, index]])
                places, share, gains, shading = np.hsplit(sites.interpolation[chosen] @ table, [2, 3, 6])
                coverage = share.clip(0) * sample(view.trust, places)
                colours = (_unlit(sample(to_linear(view.keyframe.picture), places), shading) + DARK) * gains - DARK
                detail[chosen] += np.hstack([colours.clip(0, 1) * coverage, coverage])
        return detail


def fuse(views: list[View], horse: Horse, surface: Surface, align: bool = True) -> Coat:
    """`align` corrects the fit by optical flow: to each view's outline, and then to any pattern of the coat."""
    outlined = [aligned_to_outline(view) for view in views] if align else views
    light, spots = fit_light(outlined, horse, surface)
    if align and len(views) > 1 and is_patterned(outlined, surface):
        coat = merge(outlined, light, spots, surface)
        expected = coat.patched[:, None] * coat.shading[..., :3] + coat.shading[..., 3:]
        views = [aligned_to_coat(view, horse, expected[:, index]) for index, view in enumerate(views)]
    else:
        views = outlined
    light, bumps = fit_bumps(views, spots, light, horse, surface)
    spots = [
        each._replace(normals=bumped_normals(horse, view.keyframe.vertices, view.normals, bumps))
        for each, view in zip(spots, views, strict=True)
    ]
    return replace(merge(views, light, spots, surface), bumps=bumps)


def _unlit(colours: np.ndarray, shading: np.ndarray) -> np.ndarray:
    gloss = shading[..., 3:]
    room = MOST_GLOSS * colours / (gloss + 1e-9)
    return (colours - gloss * reduce(np.minimum, np.split(room, 3, axis=-1)).clip(max=1)) / shading[..., :3]


def merge(views: list[View], light: Light, spots: list[Spots], surface: Surface) -> Coat:
    shading = np.stack([np.hstack(shade(light, each)) for each in spots], axis=1)
    filmed, trusted = (np.stack(values, axis=1) for values in zip(*(view.sampled() for view in views), strict=True))
    colours, support = _unlit(filmed, shading), trusted * np.stack([view.clear for view in views], axis=1)
    # What lies in the shade says little about its colour.
    weights = support * np.stack([view.merit for view in views], axis=1) * np.sqrt(shading[..., 1])
    consensus = _consensus(colours, weights + 1e-6 * trusted + 1e-12)

    def broadly(values: np.ndarray, radius: float) -> np.ndarray:
        """[vertices, views, channels] averaged over what each view saw nearby."""
        sums = surface.smooth(np.dstack([support[..., None] * values, support]), radius)
        return sums[..., :-1] / (sums[..., -1:] + 1e-9)

    scores, gains = weights, np.ones_like(colours)
    if len(views) > 1:
        # A view is passed over all around what the others outvote, such as a fence post that its mask missed.
        dissent = broadly((difference(colours, consensus[:, None])[..., None] / OUTLIER) ** 2, PATCH_RADIUS)[..., 0]
        sharpness = np.array([view.sharpness for view in views])
        crispness = (sharpness / np.median(sharpness)).clip(0, 1.1) ** 2
        scores = surface.smooth(weights, PATCH_RADIUS) * crispness / (1 + dissent)
        both = np.dstack([np.broadcast_to(consensus[:, None], colours.shape), colours])
        agreed, own = np.dsplit(broadly(both, MATCH_RADIUS), 2)
        gains = ((agreed + DARK) / (own + DARK)).clip(0.4, 2.5)
    shares = _patches(scores, support, surface) * ramp(support.max(axis=1), 0.08, 0.5)[:, None]
    patched = consensus + np.einsum("vk,vkc->vc", shares, colours * gains - consensus[:, None])
    return Coat(views, light, shading, consensus, patched.clip(0), support.max(axis=1), weights, shares, gains)


def _consensus(colours: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A robust mean of [vertices, views, 3]."""

    def mean(values: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return (votes[:, None] @ values)[:, 0] / votes.sum(axis=1, keepdims=True)

    votes, roots = weights, np.sqrt(colours)
    for _ in range(4):  # outliers are judged by eye: against the linear mean, white would win every tie
        offsets = roots - mean(roots, votes)[:, None]
        votes = weights / (1 + np.einsum("vkc,vkc->vk", offsets, offsets) / (3 * OUTLIER**2))
    return mean(roots, votes) ** 2


def _patches(scores: np.ndarray, support: np.ndarray, surface: Surface) -> np.ndarray:
    """[vertices, views] Each view's share of the detail: 0 or 1, but for a soft edge."""
    ranks = np.argsort(np.argsort(-scores.sum(axis=0)))  # favouring the best views gives fewer and larger patches
    best = np.argmax(scores * RANK_DISCOUNT**ranks * (0.01 + ramp(support, 0.1, 0.5)), axis=1)
    shares = ramp(surface.smooth(best[:, None] == np.arange(len(ranks)), FEATHER_RADIUS), 0.03, 0.97)
    shares *= ramp(support, 0, 0.2)
    return shares / (shares.sum(axis=1, keepdims=True) + 1e-6)
