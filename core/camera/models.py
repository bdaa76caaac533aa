"""The simplest camera that explains the tracks: still, turning or travelling, with or without a zoom."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from .bundle import Bundle, Model, adjust, turning_start
from .sightings import Sightings
from .transfer import ZOOM

STILL_PX = 0.3
SLOWEST_ZOOM, SMALLEST_ZOOM = 0.015, 0.04
"""Of the focal length, per second and in all. Anything less is drift."""
CLEAR_RATIO, CLEAR_PX = 2.0, 0.2
"""A keyframe speaks for the richer model if the simpler one misses by this factor and this much more."""
CLEAR_SHARE, CLEAR_KEYFRAMES = 0.3, 12
"""The richer model needs this share of the keyframes, or this many in a row."""


def explain(seen: Sightings, focal_px: float, focal_deviation: float) -> Bundle:
    start = turning_start(seen, Model(focal_px, focal_deviation, np.zeros(len(seen.times_s) - 1, bool), False))
    if seen.quantile(seen.shifts, 0.4).max() < STILL_PX:
        return replace(start, rotations=np.tile(np.eye(3), (len(start.values), 1, 1)))
    turning = _best_lens(start, start, seen)
    if _misfits(turning, seen).max() < CLEAR_PX:
        return turning
    travelling = _best_lens(_allowed(start, travels=True), _allowed(turning, travels=True), seen)
    return travelling if _clearly_better(travelling, turning, seen, seen.count() > 0) else turning


def _best_lens(start: Bundle, zooming_start: Bundle, seen: Sightings) -> Bundle:
    fixed = _fitted(start, seen)
    free = _fitted(_allowed(zooming_start, zooms=np.ones_like(start.model.zooms)), seen)
    zooms = _zooms(free, seen)
    if not zooms.any():
        return fixed
    zooming = adjust(_allowed(free, zooms=zooms), seen, 8)
    return zooming if _clearly_better(zooming, fixed, seen, np.append(False, zooms)) else fixed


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


def _clearly_better(rich: Bundle, simple: Bundle, seen: Sightings, keyframes: np.ndarray) -> bool:
    ours, theirs = _misfits(rich, seen)[keyframes], _misfits(simple, seen)[keyframes]
    clear = (theirs > CLEAR_RATIO * ours) & (theirs > ours + CLEAR_PX)
    return bool(clear.mean() >= CLEAR_SHARE or ndimage.binary_erosion(clear, np.ones(CLEAR_KEYFRAMES)).any())


def _misfits(bundle: Bundle, seen: Sightings) -> np.ndarray:
    """[cameras] Pixels that more than half of the points stay within, so that another horse cannot pass for parallax."""
    return seen.quantile(bundle.errors(seen), 0.55)


def _allowed(bundle: Bundle, **freedoms: np.ndarray | bool) -> Bundle:
    return replace(bundle, model=replace(bundle.model, **freedoms))
