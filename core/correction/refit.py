"""Gauss-Newton over one run of frames around some corrections. The camera and the horse's shape stay as they are."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..animoformer.predict import Guess
from ..motion.banded import NormalEquations
from ..motion.contacts import decide_contacts
from ..motion.estimate import PELVIS, PER_FRAME, POSE, Estimate
from ..motion.fit import FINE, PLANTING, Problem, Step, linearise, odds_of_contact
from ..motion.ground import CLEARANCE
from ..motion.known import KnownHorse, ScaledCamera
from ..motion.landmarks import LEG_LANDMARKS
from ..motion.outline import OutlineTargets
from ..motion.surface import Posed
from ..motion.timeline import Timeline
from ..result import Result, rows_of
from .pins import LONGEST_PULL, add_pins, furthest_miss, pinned_rows
from .plan import Plan

LEAP, MOST_LEAPS = Step(25, 0.08, grip=0), 8
"""For as long as a pin is far away, with a tolerance that lets the frames around it follow."""
SEEKING = [*(Step(tolerance, 0.08, grip=0) for tolerance in (8, 5, 3)), FINE[0]._replace(grip=0)]
SOFT_PIN, FIRM_PIN = 0.002, 1e-4
"""In withers heights."""
AIMING_STEPS, AIMING_DAMPING = 5, 3e3
NO_SHARED_STEP = torch.zeros(2, 2)
LEAST_LEEWAY = 1e-6
KEPT_CONTACT, LOOSE_GUESS = 0.8, 0.3
"""The earlier solve stands in for AniMoFormer's guess: so sure are its contacts, and so far may its angles be off."""


@dataclass(frozen=True)
class Refit:
    problem: Problem
    start: Estimate
    leeway: Tensor
    open_contacts: Tensor

    @classmethod
    def of(cls, plan: Plan, rows: slice, result: Result, known: KnownHorse, clarity: Tensor) -> "Refit":
        footage, start, targets = result.footage, plan.start.of_frames(rows), rows_of(plan.targets, rows)
        legs_seen, size = targets.trust[:, LEG_LANDMARKS].clamp(max=1).mean(2) ** 2, (footage.width, footage.height)
        outline = OutlineTargets.of(rows_of(result.evidence, rows), clarity[rows], legs_seen, size)
        unused = torch.zeros(0)
        guess = Guess(
            pose=start.values[:, POSE],
            pose_spreads=torch.full_like(start.values[:, POSE], LOOSE_GUESS),
            pelvis_heights=start.values[:, PELVIS][:, 2],
            contacts=torch.where(start.contacts > 0, KEPT_CONTACT, 1 - KEPT_CONTACT),
            **dict.fromkeys(("headings", "ups", "pelvis_in_camera", "velocities", "shape"), unused),
        )
        camera = ScaledCamera(mount=None, sure=unused, focal_known=True, heights=None)
        timeline = Timeline.of(replace(footage, times_s=footage.times_s[rows]))
        problem = Problem(known.surface, known.priors, guess, targets, outline, camera, timeline)
        return cls(problem, start, plan.leeway[rows], plan.open_contacts[rows])

    def solved(self, pins: Tensor) -> Estimate:
        """`pins` are these frames' part of `Plan.pins`."""
        estimate = replace(self.start, contacts=self.start.contacts * ~self.open_contacts)
        for _ in range(MOST_LEAPS):
            if furthest_miss(self.problem.surface, estimate, pins) < LONGEST_PULL / 2:
                break
            estimate = self._stepped(estimate, pins, LEAP, SOFT_PIN)
        for step in SEEKING:
            estimate = self._stepped(estimate, pins, step, SOFT_PIN)
        estimate = replace(estimate, contacts=self._contacts(estimate, pins))
        for step, spread in zip(PLANTING[::2], (SOFT_PIN, FIRM_PIN, FIRM_PIN), strict=False):
            estimate = self._stepped(estimate, pins, step, spread)
        return estimate

    def aimed(self, estimate: Estimate, pins: Tensor) -> Estimate:
        """Close what the other terms have left between the pins and the horse, by the least change in their frames."""
        values = estimate.values.clone()
        for frame in (slice(row, row + 1) for row in pinned_rows(pins)):
            single = estimate.of_frames(frame)
            for _ in range(AIMING_STEPS):
                equations = NormalEquations(1, PER_FRAME, len(NO_SHARED_STEP.T))
                equations.diagonal().add_(self._holds[frame] + AIMING_DAMPING)
                equations.corner += torch.eye(len(equations.corner))
                add_pins(equations, slice(1), Posed(self.problem.surface, single), pins[frame], FIRM_PIN)
                single = single.stepped(*equations.solve(NO_SHARED_STEP))
            values[frame] = single.values
        return replace(estimate, values=values)

    @property
    def _holds(self) -> Tensor:
        return self.leeway.clamp(min=LEAST_LEEWAY) ** -2

    def _stepped(self, estimate: Estimate, pins: Tensor, step: Step, spread: float) -> Estimate:
        equations = linearise(self.problem, estimate, step)
        equations.diagonal().add_(self._holds)
        equations.gradient += self._holds * (estimate.values - self.start.values)
        for frame in (slice(row, row + 1) for row in pinned_rows(pins)):
            add_pins(equations, frame, Posed(self.problem.surface, estimate.of_frames(frame)), pins[frame], spread)
        return estimate.stepped(*equations.solve(NO_SHARED_STEP))

    def _contacts(self, estimate: Estimate, pins: Tensor) -> Tensor:
        """A hoof that is pinned to the floor stands on it, and one that is pinned above it does not."""
        problem, surface = self.problem, self.problem.surface
        decided = decide_contacts(odds_of_contact(problem, estimate), problem.timeline)
        heights = Posed(surface, estimate).points(surface.soles.flatten())[..., 2].unflatten(1, (4, -1)).amin(2)
        contacts = torch.where(self.open_contacts, decided, self.start.contacts)
        pinned = pins[:, [leg[-1] for leg in LEG_LANDMARKS], 0].isfinite() & self.open_contacts
        return torch.where(pinned, heights < torch.where(contacts > 0, CLEARANCE, CLEARANCE / 2), contacts)
