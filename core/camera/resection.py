"""The cameras between the keyframes."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation, Slerp

from .bundle import NOISE_PX, Bundle, inlier_roots
from .sightings import Sightings
from .tracks import FEWEST_POINTS, Tracks
from .transfer import PLACE, TURN, UNKNOWNS, ZOOM

DETOURS = np.array([1, 1, 1, 0.004, 0.004, 0.004, 0.02, 0, 0])
"""How far each unknown may stray from a smooth curve through the keyframes."""
AGREEING_PX, AGREEING_SHARE = 0.5, 0.4
"""A step was measured if this share of its points lands this close."""
RIGID_PX = 2.0
"""Points that the keyframes miss by more are moving things, however slowly they move."""


def resect(tracks: Tracks, seen: Sightings, bundle: Bundle, times_s: np.ndarray) -> tuple[Bundle, np.ndarray]:
    """A camera for every frame, and whether the step into each was measured."""
    keyframes, frames = tracks.keyframes, np.arange(len(times_s))
    rotations = Slerp(keyframes, Rotation.from_matrix(bundle.rotations))(frames).as_matrix()
    values, sure = PchipInterpolator(keyframes, bundle.values)(frames), np.ones(len(frames), bool)
    nearness, detours = bundle.nearness_of_sightings(seen), DETOURS.copy()
    detours[PLACE] *= bundle.model.travels
    going_on = np.flatnonzero(np.diff(seen.points) == 0)
    going_on = going_on[np.argsort(seen.cameras[going_on], kind="stable")]
    groups = np.split(going_on, np.searchsorted(seen.cameras[going_on], np.arange(1, len(keyframes) - 1)))
    for (first, last), group, zooms in zip(pairwise(keyframes), groups, bundle.model.zooms, strict=True):
        span, steps = slice(first, last + 1), slice(first + 1, last + 1)
        if len(group) < FEWEST_POINTS:
            sure[steps] = False
            continue
        rows = seen.rows[group, None] + np.arange(last + 1 - first)
        between = Sightings.of(tracks, rows.ravel(), frames[span], times_s)
        start = replace(bundle, rotations=rotations[span], values=values[span], nearness=nearness[group])
        detours[ZOOM] = DETOURS[ZOOM] * zooms
        rotations[span], values[span], sure[steps] = _fill(start, between, detours)
    return replace(bundle, rotations=rotations, values=values), sure


def _fill(bundle: Bundle, seen: Sightings, detours: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Between two fixed cameras that see all the points. What those leave unexplained is spread evenly."""
    count, smooth = len(bundle.values), bundle.values
    shape, jacobians = (len(bundle.nearness), count, 2), np.zeros((len(seen.cameras), 2, 2 * UNKNOWNS + 1))
    slides = bundle.misses(seen).reshape(shape)[:, -1:] * np.linspace(0, 1, count)[:, None]
    errors = np.linalg.norm(slides[:, -1], axis=1)
    for _ in range(3 if count > 2 else 0):
        misses = bundle.misses(seen, jacobians).reshape(shape) - slides
        scale = max(float(np.median(errors)), NOISE_PX)
        roots = inlier_roots(errors, scale)[:, None, None] / scale
        slopes = jacobians.reshape(*shape, -1)[..., UNKNOWNS:-1] * (roots[..., None] * detours)
        slopes, right = slopes.swapaxes(0, 1).reshape(count, -1, UNKNOWNS), (roots * misses).swapaxes(0, 1)
        gradient = (right.reshape(count, 1, -1) @ slopes)[:, 0] + (bundle.values - smooth) / np.maximum(detours, 1e-9)
        step = (
            -detours * np.linalg.solve(slopes.swapaxes(1, 2) @ slopes + np.eye(UNKNOWNS), gradient[..., None])[..., 0]
        )
        step[[0, -1]] = 0
        rotations = Rotation.from_rotvec(step[:, TURN]).as_matrix() @ bundle.rotations
        step[:, TURN] = 0
        bundle = replace(bundle, rotations=rotations, values=bundle.values + step)
        errors = np.sqrt(np.square(bundle.misses(seen).reshape(shape) - slides / 2).sum(2).mean(1))
    agreeing = np.linalg.norm(np.diff(bundle.misses(seen).reshape(shape), axis=1), axis=2) < AGREEING_PX
    agreeing &= np.linalg.norm(slides[:, -1:], axis=2) < RIGID_PX
    return bundle.rotations, bundle.values, agreeing.sum(0) >= max(FEWEST_POINTS, AGREEING_SHARE * len(agreeing))
