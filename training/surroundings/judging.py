"""Reconstruct a generated scene with a prior, and compare the outcome with the truth in its middle keyframe."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import KDTree

from ...core.perception.backbone import Backbone
from ...core.result import Surroundings
from ...core.surroundings.build import surroundings_of
from ...core.surroundings.cues import Cues
from ...core.surroundings.ground import FARTHEST_M
from ...core.surroundings.moments import joined, moving_at, seen_by
from ...core.surroundings.prior.flow import LEAST_SPREAD, Prior
from ...core.surroundings.work import Work
from .scenes import Scene

ROWS = tuple(range(7))
PAPER_STEPS = 20
RIGHT_DEPTH = 0.1
"""In its logarithm. `Splats.confidence` is the chance of this."""
NEAR_SURFACE = 0.05
"""Of a point's distance from the camera."""
MOVING_M, RIGHT_STEP, RIGHT_STEP_M = 0.03, 0.3, 0.02
"""A point's step to the next keyframe is right within this share of its length, and so much more."""


@dataclass(frozen=True)
class Verdict:
    f_score: float
    f_score_off_ground: float
    right_steps: np.ndarray
    """For each pixel of something that moves."""
    errors: np.ndarray
    """For each Gaussian that shows, of the logarithm of its depth."""
    spreads: np.ndarray


@dataclass(frozen=True)
class SharedWork(Work):
    """Its cues are gathered once for all priors."""

    gathered: dict[int, Cues] = field(default_factory=dict)

    @classmethod
    def on(cls, scene: Scene, backbone: Backbone, device: str) -> "SharedWork":
        return cls(scene.keyframes, scene.result, backbone, Prior(), PAPER_STEPS, PAPER_STEPS, device)

    def cues(self, index: int) -> Cues:
        if index not in self.gathered:
            self.gathered[index] = super().cues(index)
        return self.gathered[index]


def judged(scene: Scene, work: Work, prior: Prior) -> Verdict:
    return verdict_on(surroundings_of(replace(work, prior=prior)), scene, prior)


def verdict_on(surroundings: Surroundings, scene: Scene, prior: Prior) -> Verdict:
    keyframe, truth, row = scene.keyframes[scene.middle], scene.truth, scene.middle
    camera, clear, others = keyframe.camera, ~keyframe.covered, surroundings.others
    splats, steps = surroundings.static, np.zeros_like(surroundings.static.means)
    if others:
        now, soon = moving_at(others, row), moving_at(others, row + 0.5)
        splats, steps = joined([splats, now]), np.vstack([steps, 2 * (soon.means - now.means)])
    x, y, depths = camera.project(splats.means).T
    values, alpha = seen_by(camera, splats, np.c_[1 / depths.clip(0.1), steps])
    values = values / alpha[..., None].clip(1e-3)
    drawn = 1 / values[..., 0].clip(1 / FARTHEST_M)

    ours, theirs = camera.points(drawn) - camera.eye, camera.points(truth.depths) - camera.eye
    solid, real = clear & (np.linalg.norm(ours, axis=2) < 0.8 * FARTHEST_M), clear & ~truth.sky
    precise, recalled = _near(ours[solid], theirs[real]), _near(theirs[real], ours[solid])
    raised = [points[..., 2] + camera.eye[2] > 0.1 for points in (ours[solid], theirs[real])]
    lengths = np.linalg.norm(true_steps := truth.shifts[row + 1], axis=2)
    right_steps = np.linalg.norm(values[..., 1:] - true_steps, axis=2) < RIGHT_STEP * lengths + RIGHT_STEP_M

    shown = np.flatnonzero(camera.sees(splats.means))
    pixels = y[shown].astype(int), x[shown].astype(int)
    visible = clear[pixels] & (depths[shown] < (1 + RIGHT_DEPTH) * drawn[pixels])
    slope, offset = prior.calibration.tolist()
    chances = splats.confidence[shown].astype(float)
    spreads = np.exp((np.log(chances / (1 - chances)) - offset) / slope) - LEAST_SPREAD
    return Verdict(
        _f_score(precise, recalled),
        _f_score(precise[raised[0]], recalled[raised[1]]),
        right_steps[clear & (lengths > MOVING_M)],
        np.log(depths[shown] / truth.depths[pixels])[visible],
        spreads[visible].clip(0),
    )


def _near(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    if not len(others):
        return np.zeros(len(points), bool)
    return KDTree(others[::3]).query(points, eps=0.1)[0] < NEAR_SURFACE * np.linalg.norm(points, axis=1)


def _f_score(precise: np.ndarray, recalled: np.ndarray) -> float:
    precision, recall = (each.sum() / max(len(each), 1) for each in (precise, recalled))
    return float(2 * precision * recall / max(precision + recall, 1e-9))
