"""Gauss-Newton over a whole clip: first the landmarks, then the outline and the hooves' contacts as well."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import roma
import torch
from torch import Tensor

from ..body.skeleton import FREEDOM_INDEX, LANDMARKS
from ..progress import Progress
from .banded import NormalEquations
from .estimate import ANGLES, CAMERA, PELVIS, PER_FRAME, TILT, Estimate
from .ground import add_floor, add_no_slide, find_contacts, floor_velocity, lasting_height
from .landmarks import LandmarkTargets
from .outline import OutlineTargets
from .priors import Priors, add_camera
from .smoothness import FIXED, ROAMING, TRAVELLING, Mount, add_smoothness, liveliness
from .surface import Posed, Surface
from .timeline import Timeline

STAGE = "Fitting the horse"
CHUNK = 32
"""Frames that are posed at once."""
HOOVES = [LANDMARKS.index(f"{end}_hoof.{side}") for end in ("fore", "hind") for side in "LR"]
LOST_HEIGHT, LOST_LEAN = 0.04, 0.35
FRAMES_PER_VIEW = 4
"""Frames repeat each other's errors, so this many count as one view of the shape."""


class Step(NamedTuple):
    landmark_tolerance: float
    floor_reach: float
    outline_reach: float = 0.0


ROUGH = [
    Step(tolerance, reach)
    for tolerance, reach in ((12, 0.5), (8, 0.3), (6, 0.2), (4, 0.15), (3, 0.1), (3, 0.1), (3, 0.08))
]
FINE = [Step(2.5, 0.06, reach) for reach in (0.07, 0.06, 0.05, 0.05, 0.04, 0.04, 0.035, 0.035, 0.03, 0.03)]


@dataclass(frozen=True)
class Problem:
    surface: Surface
    priors: Priors
    landmarks: LandmarkTargets
    outline: OutlineTargets
    timeline: Timeline
    zoom_spread: float
    """How far the log of the focal length may stray."""


def fit(problem: Problem, start: Callable[[Tensor], Estimate], turns: Tensor, progress: Progress) -> Estimate:
    """`start` gives a first estimate for the camera's [frames, 3, 3] turns."""

    def run(steps: list[Step], estimate: Estimate, mount: Mount, done: int) -> Estimate:
        for number, step in enumerate(steps, start=done + 1):
            if mount is ROAMING:
                heights = lasting_height(Posed(problem.surface, estimate), problem.timeline)
                estimate = estimate.moved(-heights * torch.tensor([0, 0, 1]))
            estimate = estimate.stepped(
                *_linearise(problem, estimate, step, mount).solve(), problem.priors.shape_limits
            )
            progress(STAGE, number, 2 * len(ROUGH) + len(FINE))
        return estimate

    rough, mount = run(ROUGH, start(turns), FIXED, 0), FIXED
    if len(turns) > 2:
        if _loses_the_floor(problem, rough):
            rough, mount = run(ROUGH, start(_pans_of(turns)), ROAMING, len(ROUGH)), ROAMING
        rough, travels = _stop_the_floor(problem, rough)
        mount = TRAVELLING if travels and mount is FIXED else mount
    return run(FINE, rough, mount, 2 * len(ROUGH))


def refine(problem: Problem, estimate: Estimate, progress: Progress) -> Estimate:
    """Go on from a finished fit, for another body on the same evidence."""
    for number, step in enumerate(FINE[-5:], start=1):
        equations = _linearise(problem, estimate, step, TRAVELLING)
        estimate = estimate.stepped(*equations.solve(), problem.priors.shape_limits)
        progress(STAGE, number, 5)
    return estimate


def _linearise(problem: Problem, estimate: Estimate, step: Step, mount: Mount) -> NormalEquations:
    count, timeline, fine = len(estimate.values), problem.timeline, step.outline_reach > 0
    equations, whole = NormalEquations(count, PER_FRAME, len(estimate.shape) + 1), Posed(problem.surface, estimate)
    hooves_seen = (3 * problem.landmarks.trust[:, HOOVES]).clamp(max=1)
    contacts = find_contacts(whole, timeline, hooves_seen) if fine else torch.zeros(count, 4)
    lively = liveliness(estimate, timeline)
    for frames in (slice(first, first + CHUNK) for first in range(0, count, CHUNK)):
        posed = whole if count <= CHUNK else Posed(problem.surface, estimate.of_frames(frames))
        problem.landmarks.add_to(equations, frames, posed, step.landmark_tolerance)
        add_floor(equations, frames, posed, contacts[frames], hooves_seen[frames], lively[frames], step.floor_reach)
        if fine:
            problem.outline.add_to(equations, frames, posed, step.outline_reach)
    if count > 1:
        add_smoothness(equations, estimate, timeline, lively, mount)
        add_no_slide(equations, whole, contacts, timeline)

    kinds = problem.priors.pose_kinds(estimate)
    if not fine:
        kinds = torch.eye(kinds.shape[1])[:1].expand_as(kinds)
    problem.priors.add_pose(equations, estimate, timeline.blur(kinds.contiguous(), 0.03))
    views = max(1.0, int(problem.landmarks.trust.any(1).sum()) / FRAMES_PER_VIEW)
    problem.priors.add_shape(equations, estimate, views)
    add_camera(equations, estimate, views / problem.zoom_spread**2)
    problem.priors.hold_limits(equations, estimate)
    equations.diagonal().add_(_damping(estimate))
    return equations


def _damping(estimate: Estimate) -> Tensor:
    """Keeps a step within the range where the linearisation holds."""
    damping = torch.empty_like(estimate.values)
    distances = (estimate.values[:, PELVIS] - estimate.values[:, CAMERA]).norm(dim=1, keepdim=True).clamp(min=1)
    damping[:, PELVIS], damping[:, CAMERA] = 10 / distances**2, 10 / distances**2
    damping[:, ANGLES], damping[:, TILT] = 12, 30
    return damping


def _loses_the_floor(problem: Problem, estimate: Estimate) -> bool:
    """Whether the horse hovers, sinks or leans for long, in more than a few of the frames that show it well."""
    timeline, trust = problem.timeline, problem.landmarks.trust.mean(1)
    off = lasting_height(Posed(problem.surface, estimate), timeline)[:, 0].abs() > LOST_HEIGHT
    leaning = timeline.blur(estimate.values[:, ANGLES][:, FREEDOM_INDEX["Pelvis.roll"]], 0.3).abs() > LOST_LEAN
    return bool((off | leaning)[trust >= 0.5 * trust.max()].float().mean() > 0.06)


def _pans_of(turns: Tensor) -> Tensor:
    """Without tilt and roll, which drift when a travelling camera is taken to turn."""
    pans = roma.rotmat_to_rotvec(turns[:-1].mT @ turns[1:]) * torch.tensor([0, 1, 0])
    return roma.rotvec_to_rotmat(torch.cat([torch.zeros(1, 3), pans.cumsum(0)]))


def _stop_the_floor(problem: Problem, estimate: Estimate) -> tuple[Estimate, bool]:
    """If the floor seems to run under the hooves, it is the camera that travels. Says whether it does."""
    timeline, seen = problem.timeline, problem.landmarks.trust[:, HOOVES].mean(1) > 0.3
    floor = floor_velocity(Posed(problem.surface, estimate), timeline)
    pace = timeline.velocity(timeline.blur(estimate.values[:, PELVIS][:, :2], 0.3)) - floor
    if not seen.any() or floor[seen].norm(dim=1).median() < 0.15 + 0.35 * pace[seen].norm(dim=1).median():
        return estimate, False
    travel = torch.from_numpy(np.pad((floor[1:] * timeline.steps_s).cumsum(0).numpy(), ((1, 0), (0, 1))))
    return estimate.moved(-travel), True
