"""The simplest camera that explains the tracks: still, turning or travelling, with or without a zoom."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from .bundle import Bundle, Model, adjust, turning_start
from .sightings import Sightings
from .tracks import FEWEST_POINTS
from .transfer import ZOOM

STILL_PX = 0.3
SLOWEST_ZOOM, SMALLEST_ZOOM = 0.015, 0.04
"""Of the focal length, per second and in all. Anything less is drift."""
CLEAR_PX = 0.2
"""A keyframe speaks for the richer model if the simpler one misses by this much more, and by a factor."""
FOR_TRAVEL, FOR_ZOOM = (0.5, 2.0), (0.75, 1.4)
"""The quantile of the misses that is compared, and that factor. Travel adds a depth to every point, and so fits
anything somewhat better. A zoom adds little, and may differ from travel in only the farthest points."""
CLEAR_SHARE, CLEAR_KEYFRAMES = 0.3, 12
"""The richer model needs this share of the keyframes, or this many in a row."""


def explain(seen: Sightings, focal_px: float, focal_deviation: float) -> Bundle:
    start = turning_start(seen, Model(focal_px, focal_deviation, np.zeros(len(seen.times_s) - 1, bool), False))
    if seen.quantile(seen.shifts, 0.3).max() < STILL_PX:
        return replace(start, rotations=np.tile(np.eye(3), (len(start.values), 1, 1)))
    turning = _best_lens(seen, start)
    travelling = _best_lens(seen, _allowed(start, travels=True), _allowed(turning, travels=True))
    if _clearly_better(travelling, turning, seen, seen.count() > 0, *FOR_TRAVEL):
        return travelling
    doubt = np.median(travelling.values[:, ZOOM] - turning.values[:, ZOOM])  # a faint sway still misleads the lens
    return replace(turning, focal_deviation=np.hypot(turning.focal_deviation, doubt / 2))


def _best_lens(seen: Sightings, start: Bundle, *zooming_starts: Bundle) -> Bundle:
    fixed = _fitted(start, seen)
    anywhere = np.ones_like(start.model.zooms)
    starts = [start, *(other for other in zooming_starts if other.model.zooms.any())]
    fits = [_fitted(_allowed(other, zooms=anywhere), seen) for other in starts]
    free = min(fits, key=lambda fit: seen.quantile(fit.errors(seen), 0.7).mean())
    zooms = _zooms(free, seen)
    if not zooms.any():
        return fixed
    zooming = adjust(_allowed(free, zooms=zooms), seen, 8)
    return zooming if _clearly_better(zooming, fixed, seen, np.append(False, zooms), *FOR_ZOOM) else fixed


def _fitted(start: Bundle, seen: Sightings) -> Bundle:
    """Neighbouring keyframes come first: their misses are small even from a poor start."""
    return adjust(adjust(start, seen, 6, reach=2), seen, 20)


def _zooms(bundle: Bundle, seen: Sightings) -> np.ndarray:
    """[cameras - 1] The runs of steps in which the focal length truly changes, with the step on either side."""
    changes = np.diff(bundle.values[:, ZOOM])
    zooms = np.zeros(len(changes), bool)
    for way in (changes, -changes):
        runs = np.cumsum(np.diff(way > SLOWEST_ZOOM * np.diff(seen.times_s), prepend=False))
        zooms |= (runs % 2 == 1) & (np.bincount(runs, way)[runs] > SMALLEST_ZOOM)
    return ndimage.binary_dilation(zooms)


def _clearly_better(
    rich: Bundle, simple: Bundle, seen: Sightings, keyframes: np.ndarray, share: float, factor: float
) -> bool:
    """For most points, or for most in both lower corners, where the ground is. Another horse or a shadow is neither."""
    errors = rich.errors(seen), simple.errors(seen)

    def clear_among(chosen: np.ndarray | bool) -> np.ndarray:
        ours, theirs = (seen.quantile(each, share, chosen) for each in errors)
        return (theirs > factor * ours) & (theirs > ours + CLEAR_PX) & (seen.count(chosen) >= FEWEST_POINTS)

    clear = (clear_among(True) | (clear_among(seen.corners < 0) & clear_among(seen.corners > 0)))[keyframes]
    return bool(clear.mean() >= CLEAR_SHARE or ndimage.binary_erosion(clear, np.ones(CLEAR_KEYFRAMES)).any())


def _allowed(bundle: Bundle, **freedoms: np.ndarray | bool) -> Bundle:
    return replace(bundle, model=replace(bundle.model, **freedoms))
