"""Solve again around the user's corrections, from a result's stored evidence. All other frames stay as they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby

import numpy as np
import torch
from scipy.ndimage import binary_dilation
from torch import Tensor

from ..body.skeleton import LANDMARKS, PUBLIC_LANDMARKS
from ..motion.estimate import Estimate
from ..motion.landmarks import LEG_LANDMARKS, LandmarkTargets, clarity_of, confidences_of
from ..motion.sides import sort_sides
from ..motion.surface import Posed
from ..notices import runs_of
from ..progress import Progress, silent
from ..result import Evidence, Footage, Result
from .corrections import PAIRS, Corrections, Swap
from .limbs import freedoms_of
from .overrides import Overridden, overridden
from .pins import pinned_rows
from .plan import Plan, exchange
from .refit import Refit
from .revision import Revision

STAGE = "Re-solving"
MARGIN = 2
"""Frames on either side of a run that stay, so that it joins them at their speed."""
CLOSE_PX, TOO_FAR_PX, MOST_AIMS = 0.4, 2.0, 8
OWN_TRUST = 4.0
"""How many of perception's landmarks one of the user's is worth."""


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """A second gains nothing on so few frames, and waiting for it beside a render takes twenty times as long."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@_on_one_thread()
def resolve(raw: Result, corrections: Corrections, progress: Progress = silent) -> Result:
    """The same corrections always give the same result, since each solve starts from the `raw` one."""
    footage = raw.footage
    corrections.check_within(footage)
    evidence = sort_sides(raw.evidence, footage.true_times_s)
    for swap in corrections.swaps:
        _swap_landmarks(evidence, _rows_of(swap, footage), swap.legs)
    own = overridden(evidence, footage, corrections)
    clarity = torch.where(torch.tensor(own.rows)[:, None], 1, clarity_of(own.evidence))
    revision = Revision(raw, own.evidence)
    plan, misses = _plan_for(corrections, own, clarity, revision), []
    runs = runs_of(binary_dilation(plan.leeway.any(1).numpy(), iterations=MARGIN))
    for number, (first, stop) in enumerate(runs.tolist()):
        progress(STAGE, number, len(runs))
        refit = Refit.of(plan, slice(first, stop), revision.result, revision.known, clarity)
        misses += _solve_run(refit, plan.pins[first:stop], first, revision, corrections)
    if (legs := revision.result.motion.leg_confidence) is not None:
        np.maximum(legs, plan.vouched.numpy() * own.evidence.presence[:, None], out=legs)
    return replace(revision.result, notices=(*raw.notices, *own.notices, *misses))


def _plan_for(corrections: Corrections, own: Overridden, clarity: Tensor, revision: Revision) -> Plan:
    footage, before = revision.raw.footage, revision.before
    size = footage.width, footage.height
    targets = LandmarkTargets.of(own.evidence, clarity, size)
    targets.trust[torch.tensor(own.landmarks)] = OWN_TRUST
    start = replace(before, values=before.values.clone(), contacts=before.contacts.clone())
    plan = Plan.of(revision.known.surface, footage.true_times_s, start, targets)
    if own.rows.any():
        plan.free(np.flatnonzero(own.rows))
    for swap in corrections.swaps:
        for left, right in PAIRS[swap.legs]:
            plan.swap(_rows_of(swap, footage), left, right)
    holds = []
    for frame, (*pins,) in groupby(sorted(corrections.bone_pins, key=lambda pin: pin.frame), lambda pin: pin.frame):
        row, posed = frame - footage.first_frame, revision.posed_by(pins)
        plan.pin_pose(row, posed, pinned := freedoms_of([pin.bone for pin in pins]))
        holds.append((row, posed, pinned, freedoms_of([name for pin in pins for name in pin.quats])))
    for frame, landmark, *pixel in corrections.landmark_pins:
        from_centre = torch.tensor(pixel).float() - torch.tensor(size) / 2
        plan.pin_landmark(frame - footage.first_frame, LANDMARKS.index(landmark), from_centre)
    for hold in holds:
        plan.hold_pose(*hold)
    return plan


def _solve_run(refit: Refit, pins: Tensor, first: int, revision: Revision, corrections: Corrections) -> list[str]:
    """Returns a notice for each pin that the horse cannot reach."""
    moving, aims, public = refit.leeway.any(1), pins.clone(), slice(len(PUBLIC_LANDMARKS))
    rows, estimate, misses = first + np.flatnonzero(moving), refit.solved(pins), torch.zeros(pins.shape[:2])
    for attempt in range(MOST_AIMS + 1):
        revision.write(rows, estimate.values[moving], corrections.bone_pins)
        for row in pinned_rows(pins):
            # The solver's horse has no muscles, and not all that a pinned bone may do.
            posed = Posed(revision.known.surface, estimate.of_frames(slice(row, row + 1)))
            miss = pins[row, public] - revision.pixels(first + row)
            aims[row, public] = miss + posed.pixels(posed.points(posed.surface.landmarks))[0, public]
            misses[row, public] = miss.norm(dim=1)
        if attempt == MOST_AIMS or not (misses > CLOSE_PX).any():
            break
        estimate = refit.aimed(estimate, aims)
    _write_measures(revision.result, refit, estimate, rows)
    return [
        f"{LANDMARKS[landmark]} in frame {revision.raw.footage.first_frame + first + row} stays "
        f"{misses[row, landmark]:.0f} px from its pin. Check that pin and those near it."
        for row, landmark in (misses > TOO_FAR_PX).nonzero().tolist()
    ]


def _write_measures(result: Result, refit: Refit, estimate: Estimate, rows: np.ndarray) -> None:
    """A frame in which the horse was not seen stays marked as filled in."""
    motion, moving, targets = result.motion, refit.leeway.any(1), refit.problem.landmarks
    seen = replace(targets, trust=targets.trust.clamp(max=1)).agreement(Posed(refit.problem.surface, estimate))
    motion.confidence[rows], legs = confidences_of(seen[moving], result.evidence.presence[rows])
    if motion.leg_confidence is not None and motion.contacts is not None:
        motion.leg_confidence[rows] = legs
        motion.contacts[rows] = estimate.contacts[moving].numpy() > 0.5


def _swap_landmarks(evidence: Evidence, rows: np.ndarray, legs: str) -> None:
    for left, right in PAIRS[legs]:
        for values in (evidence.landmarks, evidence.landmark_confidence):
            exchange(values, rows, LEG_LANDMARKS[left], LEG_LANDMARKS[right])


def _rows_of(swap: Swap, footage: Footage) -> np.ndarray:
    return np.arange(
        max(swap.start - footage.first_frame, 0), min(swap.stop - footage.first_frame, len(footage.times_s))
    )
