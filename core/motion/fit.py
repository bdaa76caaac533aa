"""Gauss-Newton over a whole clip: first the landmarks, then the outline as well, and at last the hooves are planted."""

from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..animoformer.predict import Guess
from ..body.skeleton import FREEDOM_INDEX
from ..progress import Progress
from .banded import NormalEquations
from .contacts import contact_odds, decide_contacts
from .estimate import ANGLES, CAMERA, PELVIS, PER_FRAME, POSE, TILT, Estimate
from .ground import add_floor, add_no_slide, clearances, floor_velocity, lasting_height, stopped_at_floor
from .landmarks import LandmarkTargets
from .mounts import ROAMING, STEADY, TRAVELLING, CameraTerms, Mount
from .nearness import add_nearness
from .outline import OutlineTargets
from .priors import Priors, add_stifle_and_hock, hold_limits
from .relief import load_relief
from .rhythm import in_rhythm
from .smoothness import add_smoothness, liveliness
from .surface import Posed, Surface, load_surface, surface_of
from .timeline import Timeline

STAGE = "Fitting the horse"
CHUNK = 32
"""Frames that are posed at once."""
LOST_HEIGHT, LOST_LEAN = 0.05, 0.35
FRAMES_PER_VIEW = 4
"""Frames repeat each other's errors, so this many count as one view of the shape."""


class Step(NamedTuple):
    landmark_tolerance: float
    floor_reach: float
    outline_reach: float = 0.0
    grip: float = 1.0
    """Above 1 the contacts are decided, and held so many times as firmly. At 0 hooves may slide."""


LOOSE = [Step(8, 0.3, grip=0), Step(5, 0.15, grip=0), Step(4, 0.08, grip=0)]
ROUGH = [Step(4, 0.08), Step(3, 0.06)]
FINE = [Step(2.5, 0.05, reach) for reach in (0.07, 0.06, 0.05)]
PLANTING = [Step(2.5, 0.05, reach, grip) for reach, grip in ((0.04, 3), (0.04, 6), (0.035, 12), (0.03, 18), (0.03, 24))]
CARVINGS = (1, 3)
"""The steps of planting before which the relief is fitted anew."""
CARVING_FRAMES = 48
STEPS = 2 * len(LOOSE) + len(ROUGH + FINE + PLANTING)


@dataclass(frozen=True)
class Problem:
    surface: Surface
    priors: Priors
    guess: Guess
    landmarks: LandmarkTargets
    outline: OutlineTargets
    camera: CameraTerms
    timeline: Timeline

    def mounted(self, mount: Mount) -> "Problem":
        return replace(self, camera=replace(self.camera, mount=mount))


def fit(problem: Problem, start: Estimate, progress: Progress) -> tuple[Problem, Estimate]:
    """The problem comes back with the camera's mount that suited it."""
    estimate = _run(problem, start, LOOSE, progress, 0)
    if len(start.values) > 2 and problem.camera.mount:
        if _loses_the_floor(problem, estimate):
            problem = problem.mounted(ROAMING)
            estimate = _run(problem, start, LOOSE, progress, len(LOOSE))
        if problem.camera.mount is ROAMING or not start.survey.positions.any():
            problem, estimate = _stop_the_floor(problem, estimate)
    estimate = _run(problem, estimate, ROUGH + FINE, progress, 2 * len(LOOSE))
    estimate = replace(estimate, contacts=_footfalls(problem, estimate))
    if problem.surface is not load_surface():  # a known horse keeps its skin
        return problem, _run(problem, estimate, PLANTING, progress, STEPS - len(PLANTING))
    heights = load_relief().flat()
    for number, step in enumerate(PLANTING):
        if number in CARVINGS:
            heights = _carve(problem, estimate, heights, step)
            problem = replace(problem, surface=surface_of(load_relief().carved(heights)))
        estimate = _run(problem, estimate, [step], progress, STEPS - len(PLANTING) + number)
    return problem, estimate


def refine(problem: Problem, estimate: Estimate, progress: Progress) -> Estimate:
    """Go on from a finished fit, for another body on the same evidence."""
    guess = replace(problem.guess, pelvis_heights=estimate.values[:, PELVIS][:, 2])
    return _run(replace(problem, guess=guess), estimate, PLANTING, progress, STEPS - len(PLANTING))


def _run(problem: Problem, estimate: Estimate, steps: list[Step], progress: Progress, done: int) -> Estimate:
    for number, step in enumerate(steps, start=done + 1):
        if step.grip == 0 and problem.camera.mount is ROAMING:
            heights = lasting_height(Posed(problem.surface, estimate), problem.timeline)
            estimate = estimate.moved(-heights * torch.tensor([0, 0, 1]))
        if step.grip == 1:
            estimate = replace(estimate, contacts=odds_of_contact(problem, estimate).sigmoid())
        limits = estimate.shared_step_limits(problem.priors.shape_limits)
        before, estimate = estimate, estimate.stepped(*linearise(problem, estimate, step).solve(limits))
        if step is PLANTING[-1]:  # no later step would lift a hoof out again
            estimate = stopped_at_floor(problem.surface, before, estimate)
        progress(STAGE, number, STEPS)
    return estimate


def _carve(problem: Problem, estimate: Estimate, heights: np.ndarray, step: Step) -> np.ndarray:
    frames = slice(None, None, ceil(len(estimate.values) / CARVING_FRAMES))
    posed = Posed(problem.surface, estimate.of_frames(frames))
    pairs = problem.outline.pairs(frames, posed, step.outline_reach)
    return load_relief().refitted(heights, posed, pairs, max(1.0, int(pairs.weights.any(1).sum()) / FRAMES_PER_VIEW))


def _footfalls(problem: Problem, estimate: Estimate) -> Tensor:
    guess, timeline = problem.guess, problem.timeline
    given = odds_of_contact(problem, estimate), guess.contacts, guess.headings, timeline.steps_s[:, 0]
    return decide_contacts(torch.from_numpy(in_rhythm(*(values.numpy() for values in given))), timeline)


def odds_of_contact(problem: Problem, estimate: Estimate) -> Tensor:
    posed = Posed(problem.surface, estimate)
    return contact_odds(problem.guess.contacts, posed, problem.landmarks.hooves_seen, problem.timeline)


def linearise(problem: Problem, estimate: Estimate, step: Step) -> NormalEquations:
    count, timeline, priors = len(estimate.values), problem.timeline, problem.priors
    equations, whole = NormalEquations(count, PER_FRAME, len(estimate.shape) + 2), Posed(problem.surface, estimate)
    least = torch.zeros(count, 4)
    if step.grip > 1 and count > 1:
        least = clearances(estimate.contacts, problem.guess.pelvis_heights, timeline)
    for frames in (slice(first, first + CHUNK) for first in range(0, count, CHUNK)):
        posed = whole if count <= CHUNK else Posed(problem.surface, estimate.of_frames(frames))
        problem.landmarks.add_to(equations, frames, posed, step.landmark_tolerance)
        add_floor(equations, frames, posed, least[frames], step.floor_reach, max(step.grip, 1))
        if step.outline_reach:
            problem.outline.add_to(equations, frames, posed, step.outline_reach)
    if count > 1:
        add_smoothness(equations, estimate, timeline, liveliness(estimate, timeline))
        if step.grip:
            add_no_slide(equations, whole, timeline, step.grip)

    views = max(1.0, int(problem.landmarks.trust.any(1).sum()) / FRAMES_PER_VIEW)
    add_nearness(equations, estimate, problem.guess)
    add_stifle_and_hock(equations, estimate)
    priors.add_pose(equations, estimate, timeline.blur(priors.pose_kinds(estimate).contiguous(), 0.03))
    priors.add_shape(equations, estimate, views)
    problem.camera.add_to(equations, estimate, timeline, views)
    hold_limits(equations, estimate)
    equations.diagonal().add_(_damping(estimate))
    return equations


def _damping(estimate: Estimate) -> Tensor:
    """Keeps a step within the range where the linearisation holds."""
    damping = torch.empty_like(estimate.values)
    distances = (estimate.values[:, PELVIS] - estimate.camera_positions).norm(dim=1, keepdim=True).clamp(min=1)
    damping[:, PELVIS], damping[:, CAMERA] = 10 / distances**2, 10 / distances**2
    damping[:, ANGLES], damping[:, TILT] = 12, 30
    return damping


def _loses_the_floor(problem: Problem, estimate: Estimate) -> bool:
    """Whether the horse hovers, sinks or leans for long, in more than a few of the frames that show it well."""
    timeline, trust = problem.timeline, problem.landmarks.trust.mean(1)
    off = lasting_height(Posed(problem.surface, estimate), timeline)[:, 0].abs() > LOST_HEIGHT
    rolls = (estimate.values[:, POSE] - problem.guess.pose)[:, FREEDOM_INDEX["Pelvis.roll"] - 1]
    leaning = timeline.blur(rolls, 0.3).abs() > LOST_LEAN
    return bool((off | leaning)[trust >= 0.5 * trust.max()].float().mean() > 0.06)


def _stop_the_floor(problem: Problem, estimate: Estimate) -> tuple[Problem, Estimate]:
    """If the floor seems to run under the hooves, it is the camera that travels."""
    timeline, hooves_seen = problem.timeline, problem.landmarks.hooves_seen
    floor, pace = floor_velocity(Posed(problem.surface, estimate), hooves_seen, timeline)
    seen = hooves_seen[1:].mean(1) > 0.8
    if not seen.any() or floor[seen].norm(dim=1).median() < 0.25 + 0.5 * pace[seen].norm(dim=1).median():
        return problem, estimate
    travel = functional.pad((floor * timeline.steps_s).cumsum(0), (0, 1, 1, 0))
    return problem.mounted(TRAVELLING) if problem.camera.mount is STEADY else problem, estimate.moved(-travel)
