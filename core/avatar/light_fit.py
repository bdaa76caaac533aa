"""Finding the footage's light: the one under which the coat looks alike in every view, and even in colour."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import approx_fprime, least_squares

from ..body.skeleton import Part
from ..result import Horse, Light
from .light import Spots, shade, sunlit
from .surface import Surface
from .views import View, all_sampled

UNKNOWNS = {
    # What is usual, and its spread. All but the sun's angles are logarithms, and the lights are relative to the sky.
    "azimuth": (0, 100),
    "elevation": (0.75, 0.3),
    "sun": (0.0, 1.0),
    "ground": (-0.9, 0.4),
    "sun's warmth": (0.1, 0.08),
    "ground's warmth": (0.1, 0.1),
    "wide highlight": (-4.6, 1.0),
    "narrow highlight": (-4.6, 1.0),
    "mirrored sky": (-5.0, 1.0),
    "rim": (-3.0, 0.3),
    "haze": (-6.5, 1.2),
    "haze's warmth": (0, 0.04),
}
USUAL, SPREAD = np.array(list(UNKNOWNS.values())).T
WARM = np.array([1, 0, -1.5])
AZIMUTHS = 8
VERTICES, LOWEST = 400, 0.45
"""So many are sampled, above this share of the horse's height: legs often have a colour of their own."""
WHITE_LEAD, DIMMEST_WHITE = 5, 0.09
"""A marking's darkest channel: over that of the darker coat, and at the least."""
BRIGHTEST, GLARE_SPREAD = 1.1, 0.05
"""The coat in full sun. A sun behind a pale horse is barely seen, and would burn out its far side."""
NOISE = 0.15
"""Of a colour's square root, as a share of the coat's."""
EVENNESS = 0.4
"""How much it counts that the coat is of one colour, against its looking alike in every view."""
INDEPENDENT_SAMPLES = 600
"""What one view is worth against `UNKNOWNS`, since neighbouring samples err together."""


class Samples(NamedTuple):
    """Sightings of vertices, in a flat list."""

    spots: Spots
    colours: np.ndarray
    weights: np.ndarray
    vertex: np.ndarray
    white: np.ndarray
    """1 on the white of a pinto or a zebra, which would otherwise be taken for sunshine."""


def fit_light(views: list[View], horse: Horse, surface: Surface) -> tuple[Light, list[Spots]]:
    """The light, which is 1 on average over what was seen, and how it meets the vertices in each view."""
    colours, support = all_sampled(views)
    upper = (horse.part == Part.SKIN) & (horse.vertices[:, 2] > LOWEST * horse.withers_height)
    odds = np.cumsum(surface.areas * (upper * support.max(axis=0) + 1e-6))
    chosen = np.searchsorted(odds, (np.arange(VERTICES) + 0.5) / VERTICES * odds[-1])
    view, vertex = np.nonzero(support[:, chosen] >= min(0.3, support[:, chosen].max()))
    colours, weights = colours[view, chosen[vertex]], support[view, chosen[vertex]] + 1e-6
    paleness = _means_by(vertex, weights, colours).min(axis=1)[vertex]
    white = (paleness > max(WHITE_LEAD * np.percentile(paleness, 15), DIMMEST_WHITE)).astype(int)

    def samples_of(spots: list[Spots]) -> Samples:
        fields = zip(*spots, strict=True)
        picked = Spots(*(np.stack([values[chosen] for values in field])[view, vertex] for field in fields))
        return Samples(picked, colours, weights, vertex, white)

    worth = INDEPENDENT_SAMPLES * np.sqrt(len(views)) * min(1.0, support[:, upper].max(axis=0).mean() / 0.15)
    samples = samples_of([Spots(view.normals, view.to_eye, np.ones_like(view.clear)) for view in views])
    starts = [np.r_[azimuth, USUAL[1:]] for azimuth in np.linspace(0, 2 * np.pi, AZIMUTHS, endpoint=False)]
    numbers = min(starts, key=lambda numbers: np.square(_residuals(numbers, samples, worth)).sum())
    numbers = _descend(numbers, samples, worth)
    towards_sun = _light_of(numbers, samples).towards_sun
    spots = [
        Spots(view.normals, view.to_eye, sunlit(horse, view.keyframe.vertices, view.normals, towards_sun))
        for view in views
    ]
    samples = samples_of(spots)
    return _light_of(_descend(numbers, samples, worth, held=2), samples), spots


def _light_of(numbers: np.ndarray, samples: Samples) -> Light:
    azimuth, elevation, sun, ground, sun_warmth, ground_warmth, *gloss, haze, haze_warmth = numbers
    towards_sun = [np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)]
    colours = np.exp([sun + sun_warmth * WARM, -sun_warmth * WARM, ground + ground_warmth * WARM])
    fields = towards_sun, *colours, np.exp(gloss), np.exp(haze + haze_warmth * WARM)
    light = Light(*(np.array(field, np.float32) for field in fields))
    mean = (samples.weights @ shade(light, samples.spots)[0] / samples.weights.sum()).astype(np.float32)
    return replace(light, sun=light.sun / mean, sky=light.sky / mean, ground=light.ground / mean)


def _residuals(numbers: np.ndarray, samples: Samples, worth: float) -> np.ndarray:
    """Each vertex takes the colour that suits it best, and so do the whole coat and its white."""
    light = _light_of(numbers, samples)
    diffuse, gloss = shade(light, samples.spots)
    weights, roots = samples.weights, np.sqrt(samples.colours)
    lit, lighting = (_means_by(samples.vertex, weights, values) for values in (samples.colours - gloss, diffuse))
    own = (lit / (lighting + 1e-12)).clip(1e-5)[samples.vertex]
    typical = _means_by(samples.white, weights, np.sqrt(own))[samples.white] ** 2
    own_misfit, even_misfit = (roots - np.sqrt(colour * diffuse + gloss) for colour in (own, typical))
    misfits = np.hstack([own_misfit, EVENNESS * even_misfit]) / (NOISE * (roots.mean() + 0.1))
    robust = misfits / np.sqrt(np.sqrt(1 + misfits**2 / 4))
    glare = typical.max() * (light.sun + (light.sky + light.ground) / 2).max() - BRIGHTEST
    priors = np.append((numbers - USUAL) / SPREAD, max(glare, 0) / GLARE_SPREAD)
    return np.append(np.sqrt(weights * worth / weights.sum() / 3)[:, None] * robust, priors)


def _means_by(groups: np.ndarray, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums = np.stack([np.bincount(groups, weights * column) for column in values.T], axis=1)
    return sums / (np.bincount(groups, weights)[:, None] + 1e-12)


def _descend(start: np.ndarray, samples: Samples, worth: float, held: int = 0) -> np.ndarray:
    """The first `held` numbers stay."""

    def residuals(free: np.ndarray) -> np.ndarray:
        return _residuals(np.r_[start[:held], free], samples, worth)

    def slopes(free: np.ndarray) -> np.ndarray:
        return np.asarray(approx_fprime(free, residuals, 0.01))

    scale = SPREAD[held:].clip(max=1)
    free = least_squares(residuals, start[held:], slopes, x_scale=scale, ftol=3e-3, max_nfev=6).x  # pyright: ignore[reportArgumentType]
    return np.r_[start[:held], free]
