"""Bundle adjustment: robust Gauss-Newton on the keyframes' cameras and the points' inverse depths."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg
from scipy.spatial.transform import Rotation

from .sightings import Sightings
from .transfer import FLAWS, PLACE, TURN, UNKNOWNS, ZOOM, accumulate, transfer

NOISE_PX = 0.1
"""The least that a sighting is taken to be off by, in one keyframe's step."""
DISTRUST = 4.0
"""Neighbouring points err alike, so all together are worth less than their scatter suggests."""
CHANGES = np.array([1, 1, 1, 3, 3, 3, 1, 0, 0])
SPEED_CHANGES = np.array([1, 1, 1, 0.6, 0.6, 0.6, 1, np.inf, np.inf])
"""How far each unknown, and its speed, wanders in a second. Lengths are in about the camera's height."""
FLAW_DEVIATIONS = np.array([0.05, 0.3])
NEARNESS_DEVIATION, BEYOND_INFINITY = 0.3, 0.01
RIGID = 1e11


@dataclass(frozen=True)
class Model:
    """What a camera may do besides turning."""

    focal_px: float
    focal_deviation: float
    """Of its logarithm. Under a zoom, both are of the median."""
    zooms: np.ndarray
    """[cameras - 1] Whether the focal length may change in each step."""
    travels: bool


@dataclass(frozen=True)
class Bundle:
    model: Model
    rotations: np.ndarray
    """[cameras, 3, 3]"""
    values: np.ndarray
    """[cameras, UNKNOWNS] The columns of `TURN` are unused."""
    nearness: np.ndarray
    """[points] Inverse depths in the cameras that first saw them."""
    focal_deviation: float = np.inf
    """How well the tracks and the prior fix the focal length's logarithm."""

    @property
    def still(self) -> bool:
        return bool((self.rotations == np.eye(3)).all() and (self.values == self.values[0]).all())

    def rays(self, seen: Sightings) -> np.ndarray:
        """[sightings, 3] In the world's axes, to a depth of 1."""
        values = self.values[seen.cameras]
        flat = (seen.pixels + (seen.flaws * values[:, None, FLAWS]).sum(2)) / np.exp(values[:, ZOOM, None])
        return np.einsum("sij,sj->si", self.rotations[seen.cameras], np.c_[flat, np.ones(len(flat))])

    def nearness_of_sightings(self, seen: Sightings) -> np.ndarray:
        """[sightings] Inverse depths in their own cameras."""
        first, places, nearness = seen.starts[seen.points], self.values[seen.cameras, PLACE], self.nearness[seen.points]
        ways = self.rays(seen)[first] + nearness[:, None] * (places[first] - places)
        return nearness / np.maximum((ways * self.rotations[seen.cameras, :, 2]).sum(1), 0.05)

    def misses(self, seen: Sightings, jacobians: np.ndarray = np.zeros((0, 0, 0))) -> np.ndarray:
        """[sightings, 2] Pixels."""
        misses = np.zeros_like(seen.pixels)
        state = self.rotations, self.values, self.nearness
        transfer(seen.starts, seen.cameras, seen.pixels, seen.flaws, *state, misses, jacobians)
        return misses

    def errors(self, seen: Sightings) -> np.ndarray:
        """[sightings] Pixels, less the slide that is to be expected with age. A point's errors taint each other."""
        squares = np.square(self.misses(seen)).sum(1) / seen.variances
        return np.sqrt((squares + (seen.sum(squares) / (seen.lengths - 1))[seen.points]) / 2)


def turning_start(seen: Sightings, model: Model) -> Bundle:
    """Each step turns by its points' median shift."""
    shifts = np.stack([seen.quantile(np.diff(axis, prepend=0), 0.5) for axis in seen.pixels.T], 1)[1:]
    turns = np.c_[shifts[:, 1], -shifts[:, 0], np.zeros(len(shifts))] / model.focal_px
    values = np.zeros((len(seen.times_s), UNKNOWNS))
    values[:, ZOOM] = np.log(model.focal_px)
    return Bundle(model, _chain(turns), values, _usual_nearness(seen, values))


def adjust(bundle: Bundle, seen: Sightings, steps: int, reach: int | None = None) -> Bundle:
    """Take at most this many steps, heeding each point for only `reach` keyframes if that is given."""
    heeded = (seen.ages > 0) & (seen.ages <= (reach or np.inf))
    errors, noise = bundle.errors(seen), np.inf
    for _ in range(steps):
        scales = np.maximum(seen.quantile(errors, 0.4, heeded), NOISE_PX)[seen.cameras]
        noise = np.minimum(noise, scales)  # were it to rise after a long step, the priors would pull that step back
        trust = heeded * inlier_roots(errors, scales) ** 2 / noise**2
        bundle, before = _step(bundle, seen, trust / seen.variances), trust @ errors**2
        errors = bundle.errors(seen)
        if abs(trust @ errors**2 - before) <= 0.01 * before:
            break
    return bundle


def inlier_roots(errors: np.ndarray, scales: np.ndarray | float) -> np.ndarray:
    """The square roots of Geman and McClure's weights."""
    return 1 / (DISTRUST * (1 + (errors / (2.5 * scales)) ** 2))


def _step(bundle: Bundle, seen: Sightings, weights: np.ndarray) -> Bundle:
    count, travels = len(bundle.values), bundle.model.travels
    jacobians = np.zeros((len(weights), 2, 2 * UNKNOWNS + 1))
    misses = bundle.misses(seen, jacobians)
    band = np.zeros((count * UNKNOWNS, UNKNOWNS * max(seen.lengths.max(initial=0), 3)))
    gradient, couplings = np.zeros(len(band)), np.zeros((len(weights), UNKNOWNS))
    by_nearness, nearness = jacobians[..., -1], bundle.nearness
    behind = (nearness < 0) / BEYOND_INFINITY**2
    stiffness = seen.sum(weights * np.square(by_nearness).sum(1)) + NEARNESS_DEVIATION**-2 + behind
    pull = seen.sum(weights * (by_nearness * misses).sum(1)) + behind * nearness
    pull += (nearness - _usual_nearness(seen, bundle.values)) / NEARNESS_DEVIATION**2
    eliminated = stiffness if travels else np.zeros(0)
    accumulate(seen.starts, seen.cameras, misses, jacobians, weights, eliminated, band, gradient, couplings)
    gradient = gradient.reshape(count, UNKNOWNS)
    if travels:
        np.subtract.at(gradient, seen.cameras, couplings * (pull / stiffness)[seen.points, None])
    _add_priors(band, gradient, bundle, seen.times_s)

    mean_zoom = np.zeros_like(gradient)
    mean_zoom[:, ZOOM] = 1 / count
    sides = np.stack([-gradient.ravel(), mean_zoom.ravel()], 1)
    step, response = linalg.solveh_banded(band.T, sides, lower=True, check_finite=False).T.reshape(2, count, UNKNOWNS)
    share = 0.25 / max(np.abs(step[:, ZOOM]).max(), 0.25)
    nearer = -(pull + seen.sum((couplings * step[seen.cameras]).sum(1))) / stiffness
    return replace(_moved(bundle, share * step, share * nearer), focal_deviation=np.sqrt(response[:, ZOOM].mean()))


def _add_priors(band: np.ndarray, gradient: np.ndarray, bundle: Bundle, times_s: np.ndarray) -> None:
    """Hold the first camera and what the model forbids, and let the rest change smoothly, which bridges any gap."""
    model, count, values = bundle.model, len(times_s), bundle.values.copy()
    turns = Rotation.from_matrix(bundle.rotations[1:] @ bundle.rotations[:-1].swapaxes(1, 2)).as_rotvec()
    values[0, TURN], values[1:, TURN] = 0, turns.cumsum(0)
    median = np.median(np.interp(np.linspace(times_s[0], times_s[-1], 10 * count), times_s, values[:, ZOOM]))
    middle = np.abs(values[:, ZOOM] - median).argmin()
    values[:, ZOOM] += median - values[middle, ZOOM] - np.log(model.focal_px)
    entries = band.reshape(count, UNKNOWNS, -1)

    def penalise(stencil: list[np.ndarray], weights: np.ndarray) -> None:
        runs = len(weights)
        residuals = sum(tap * values[k : k + runs] for k, tap in enumerate(stencil))
        for k, tap in enumerate(stencil):
            gradient[k : k + runs] += weights * tap * residuals
            for ahead, later in enumerate(stencil[k:]):
                entries[k : k + runs, :, ahead * UNKNOWNS] += weights * tap * later

    holds = np.zeros((count, UNKNOWNS))
    holds[0, TURN] = holds[: 1 if model.travels else count, PLACE] = RIGID
    holds[middle, ZOOM], holds[0, FLAWS] = model.focal_deviation**-2, FLAW_DEVIATIONS**-2
    penalise([np.ones(1)], holds)

    gaps = np.maximum(np.diff(times_s), 1e-3)[:, None]
    ties = 1 / (CHANGES**2 * gaps + 1 / RIGID)
    ties[~model.zooms, ZOOM] = RIGID
    penalise([-np.ones(1), np.ones(1)], ties)
    early, late = 1 / gaps[:-1], 1 / gaps[1:]
    penalise([early, -early - late, late], 1 / (SPEED_CHANGES**2 * (gaps[:-1] + gaps[1:]) / 2))


def _moved(bundle: Bundle, step: np.ndarray, nearer: np.ndarray) -> Bundle:
    """To first order this adds the step. Beyond that it follows the curved valleys in which the pictures hardly change.

    Each camera moves relative to the one before. A longer lens needs less sideways motion, and a longer path
    needs farther points.
    """
    axes, values = bundle.rotations[:-1].swapaxes(1, 2), bundle.values + step
    values[1:, ZOOM] = values[0, ZOOM] + np.cumsum(np.diff(values[:, ZOOM]) * bundle.model.zooms)
    longer = step[1:, ZOOM, None] * [1, 1, 0]

    def local(vectors: np.ndarray) -> np.ndarray:
        return (axes @ vectors[..., None])[..., 0]

    def through_lens(motion: np.ndarray, change: np.ndarray) -> np.ndarray:
        return (motion + change + motion * longer) * np.exp(-longer)

    turns = Rotation.from_matrix(axes @ bundle.rotations[1:]).as_rotvec()
    rotations = _chain(through_lens(turns, local(np.diff(step[:, TURN], axis=0))))
    values[:, : PLACE.stop] = 0
    if not bundle.model.travels:
        return replace(bundle, rotations=rotations, values=values)
    strides = np.diff(bundle.values[:, PLACE], axis=0)
    strides, changes = local(strides), local(np.diff(step[:, PLACE], axis=0) - np.cross(step[:-1, TURN], strides))
    growth = np.clip(np.sum(strides * (changes + strides * longer)) / (np.sum(strides**2) + 1e-12), -0.5, 1)
    values[1:, PLACE] = (rotations[:-1] @ through_lens(strides, changes)[..., None])[..., 0].cumsum(0)
    return replace(bundle, rotations=rotations, values=values, nearness=bundle.nearness + nearer / (1 + growth))


def _chain(turns: np.ndarray) -> np.ndarray:
    rotations = [np.eye(3)]
    for step in Rotation.from_rotvec(turns).as_matrix():
        rotations.append(rotations[-1] @ step)
    return Rotation.from_matrix(np.stack(rotations)).as_matrix()


def _usual_nearness(seen: Sightings, values: np.ndarray) -> np.ndarray:
    """As if all were ground, seen from a height of 1. It sets the scale, and which way depth runs."""
    first, horizon = seen.starts[:-1], -0.7 * seen.pixels[:, 1].std()
    return np.maximum((seen.pixels[first, 1] - horizon) / np.exp(values[seen.cameras[first], ZOOM]), 0.01)
