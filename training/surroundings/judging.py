"""Reconstruct a generated scene with a prior, and compare the outcome with the truth in its middle keyframe."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import KDTree

from ...core.perception.backbone import Backbone
from ...core.perception.network import load_network
from ...core.result import Splats, Surroundings
from ...core.surroundings.build import fitted
from ...core.surroundings.confidence import with_confidence
from ...core.surroundings.cues import Cues
from ...core.surroundings.drawing import drawn_with_depths
from ...core.surroundings.ground import FARTHEST_M, SKY
from ...core.surroundings.moments import joined, moving_at
from ...core.surroundings.people import with_people
from ...core.surroundings.prior.flow import Prior
from ...core.surroundings.work import Work
from .scenes import Scene

ROWS = (0, 4, 7, 8, 9, 12, 16)
"""The span that is judged has neighbouring frames. The others give what moves the time to get out of the way."""
PAPER_STEPS = 20
RIGHT_DEPTH = 0.1
"""In its logarithm. `Splats.confidence` is the chance of this."""
NEAR_SURFACE = 0.05
"""Of a point's distance from the camera."""
HIDDEN = 1.03
"""A Gaussian that is this many times as far as the drawn surface does not show."""
OFF_GROUND_M = 0.1
MOVING_M, RIGHT_STEP, RIGHT_STEP_M = 0.03, 0.3, 0.02
"""A point's step to the next keyframe, across the view, is right within this share of its length, and so much more."""


@dataclass(frozen=True)
class Verdict:
    f_score: float
    f_score_off_ground: float
    right_steps: np.ndarray
    """For each pixel of something that moves."""
    errors: np.ndarray
    """For each Gaussian that shows and is not rightly sky, of the logarithm of its depth."""
    spreads: np.ndarray
    chances: np.ndarray


@dataclass(frozen=True)
class SharedWork(Work):
    """Its cues are gathered once for all priors."""

    gathered: dict[int, Cues] = field(default_factory=dict)

    @classmethod
    def on(cls, scene: Scene, backbone: Backbone, device: str) -> "SharedWork":
        keyframes = list(with_people(scene.keyframes, load_network(device)))
        return cls(keyframes, scene.result, backbone, Prior(), PAPER_STEPS, PAPER_STEPS, device)

    def cues(self, index: int) -> Cues:
        if index not in self.gathered:
            self.gathered[index] = super().cues(index)
        return self.gathered[index]


def judged(scene: Scene, work: Work, prior: Prior) -> Verdict:
    keyframe, truth, row = scene.keyframes[scene.middle], scene.truth, scene.middle
    camera, clear, raw = keyframe.camera, ~keyframe.covered, fitted(replace(work, prior=prior))
    spreads = _at(raw, row)[0].confidence
    splats, steps = _at(with_confidence(raw, prior, scene.keyframes), row)
    steps, _, drawn = drawn_with_depths(splats, camera, steps)

    ours, theirs = camera.points(drawn) - camera.eye, camera.points(truth.depths) - camera.eye
    solid, real = clear & (drawn < SKY * FARTHEST_M), clear & ~truth.sky
    precise, recalled = _near(ours[solid], theirs[real]), _near(theirs[real], ours[solid])
    raised = [points[..., 2] + camera.eye[2] > OFF_GROUND_M for points in (ours[solid], theirs[real])]
    steps, true_steps = (each @ camera.T_world_camera[:3, :2] for each in (steps, truth.shifts[row + 1]))
    lengths = np.linalg.norm(true_steps, axis=2)
    right_steps = np.linalg.norm(steps - true_steps, axis=2) < RIGHT_STEP * lengths + RIGHT_STEP_M

    shown = np.flatnonzero(camera.sees(splats.means))
    x, y, depths = camera.project(splats.means[shown]).T
    pixels = tuple(np.minimum(each.astype(int), side - 1) for each, side in zip((y, x), drawn.shape, strict=True))
    counted = (solid | real)[pixels] & (depths < HIDDEN * drawn[pixels])
    return Verdict(
        _f_score(precise, recalled),
        _f_score(precise[raised[0]], recalled[raised[1]]),
        right_steps[clear & (lengths > MOVING_M)],
        np.log(depths / truth.depths[pixels])[counted],
        spreads[shown][counted],
        splats.confidence[shown][counted],
    )


def _at(surroundings: Surroundings, row: int) -> tuple[Splats, np.ndarray]:
    """All but the rider, and their steps to the next row."""
    static = surroundings.static
    if not surroundings.others:
        return static, 0 * static.means
    now, soon = (moving_at(surroundings.others, moment) for moment in (row, row + 0.5))
    return joined([static, now]), np.vstack([0 * static.means, 2 * (soon.means - now.means)])


def _near(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    if not len(others):
        return np.zeros(len(points), bool)
    return KDTree(others[::3]).query(points, eps=0.1)[0] < NEAR_SURFACE * np.linalg.norm(points, axis=1)


def _f_score(precise: np.ndarray, recalled: np.ndarray) -> float:
    precision, recall = (each.sum() / max(len(each), 1) for each in (precise, recalled))
    return float(2 * precision * recall / max(precision + recall, 1e-9))
