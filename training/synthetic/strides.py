"""A leg's cycle of stance and swing."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from .noise import ramp
from .plan import FORES, LEGS, Plan, Varying, hinges, rest_toe

# A leg's cycle runs from 0 (touchdown) through 1 (lift-off) to 2. Rows hold the hinges' degrees at each key, at trot.
_KEYS = (0, 0.5, 0.85, 1, 1.2, 1.45, 1.7, 1.88, 2)
_FORE_SWEEP = (
    (-8, -1, 7, 10, 8, 0, -8, -10, -8),
    (-6, 4, 3, 3, 5, 3, -4, -8, -6),
    (-7, -1, 9, 10, 6, -4, -9, -10, -7),
    (0, -3, -1, 9, 10, 0, 0, 0, 0),
    (11, -20, -5, 26, 30, 20, 18, 15, 11),
    (10, 21, -12, -14, 10, 10, 6, 2, 10),
)
_FORE_FOLD = (
    (0, 0, 0, 0, 0, 0, 0, 0, 0),
    (0, 0, 0, 0, 4, 5, 2, 0, 0),
    (0, 0, 0, 0, -21, -44, -37, -10, 0),
    (0, 0, 0, 0, 48, 80, 47, 7, 0),
    (0, 0, 0, 0, 32, 32, 20, 4, 0),
    (0, 0, 0, 0, 10, 8, 4, 0, 0),
)
_HIND_SWEEP = (
    (-13, -4, 11, 15, 12, -1, -13, -15, -13),
    (-9, 11, 3, 5, 8, 4, -4, -9, -9),
    (3, -10, 5, 7, 2, -4, 0, 3, 3),
    (10, -18, -5, 28, 34, 24, 18, 14, 10),
    (9, 21, -12, -12, 10, 8, 6, 2, 9),
)
_HIND_FOLD = (
    (0, 0, 0, 0, -7, -14, -10, -3, 0),
    (0, 0, 0, 0, 19, 33, 23, 5, 0),
    (0, 0, 0, 0, -21, -40, -29, -7, 0),
    (0, 0, 0, 0, 36, 48, 28, 5, 0),
    (0, 0, 0, 0, 10, 8, 4, 0, 0),
)
_FORE_CYCLE = PchipInterpolator(_KEYS, np.transpose([_FORE_SWEEP, _FORE_FOLD]).transpose(0, 2, 1))
_HIND_CYCLE = PchipInterpolator(_KEYS, np.transpose([_HIND_SWEEP, _HIND_FOLD]).transpose(0, 2, 1))
_TROT_STANCE_LENGTH = 0.6
_LONGEST_STANCE_S = 0.9
"""A longer one pauses at midstance."""


@dataclass(frozen=True)
class Style:
    """How one horse uses a pair of legs, at any gait."""

    track: float
    """The hoof's distance from the midline, as a share of the standing one."""
    folds: np.ndarray
    """[hinges] Each one's own factor on the fold."""
    sweeps: np.ndarray
    """[hinges] Likewise on its part in swinging the leg."""
    haste: float
    """How much earlier in the swing the leg is most folded."""
    winging: float
    """Degrees by which the leg swings out, or in."""
    flourish: float
    """With speed, how far a hind leg trails after lift-off, and a foreleg reaches before touchdown."""

    @classmethod
    def drawn(cls, leg: int, rng: np.random.Generator) -> "Style":
        folds, sweeps = rng.uniform(0.72, 1.28, len(hinges(leg))), rng.uniform(0.7, 1.3, len(hinges(leg)))
        if leg in FORES:
            # What the scapula does not swing, the shoulder and the elbow must.
            sweeps[:3] += rng.uniform(-0.6, 0.4) * np.array([1, -0.5, -0.5])
        else:
            folds[2] = folds[1] * rng.uniform(0.88, 1.12)
        return cls(
            rng.uniform(0.45, 1.05), folds, sweeps, rng.normal(0, 0.045), rng.normal(0.3, 1.5), rng.uniform(1.5, 6.5)
        )

    def toe(self, plan: Plan, leg: int, ahead: Varying) -> np.ndarray:
        """[..., 3] Where it is at midstance, so far ahead of its standing place."""
        return rest_toe(plan.rest_joints, leg) * (1, self.track, 1) + np.multiply.outer(ahead, (1, 0, 0))


def random_styles(rng: np.random.Generator) -> list[Style]:
    """For each leg."""
    hind, fore = Style.drawn(0, rng), Style.drawn(2, rng)
    return [hind, hind, fore, fore]


@dataclass(frozen=True)
class Steps:
    """One leg's stances, which must begin before the plan's times and end after them."""

    touchdowns_s: np.ndarray
    liftoffs_s: np.ndarray
    footholds: np.ndarray
    """[stances, 3]"""
    usual_swing_s: float | None = None
    """A more hurried swing stays low, and a longer one lets go of the floor as soon."""

    def without_idle_steps(self) -> "Steps":
        """A hoof that would land about where it stands is left standing."""
        moves = np.linalg.norm(np.diff(self.footholds, axis=0), axis=1) > 0.04
        moves[[0, -1]] = True
        first, last = np.append(True, moves), np.append(moves, True)
        return Steps(self.touchdowns_s[first], self.liftoffs_s[last], self.footholds[first])


def step(
    plan: Plan,
    leg: int,
    steps: Steps,
    style: Style,
    fold: Varying,
    speed: Varying = 0.0,
    stance_s: Varying = 0.0,
) -> None:
    """Plant a hoof through each stance, roll it over its toe, and swing it to the next foothold.

    `fold` is how far the leg folds in swing: 1 at a working trot.
    """
    half = np.minimum(0.499 * (steps.liftoffs_s - steps.touchdowns_s), _LONGEST_STANCE_S / 2)
    moments = np.column_stack(
        [steps.touchdowns_s, steps.touchdowns_s + half, steps.liftoffs_s - half, steps.liftoffs_s]
    )
    marks = 2 * np.arange(len(moments))[:, None] + (0, 0.5, 0.5, 1)
    strides, cycle = np.divmod(np.interp(plan.times_s, moments.ravel(), marks.ravel()), 2)
    strides = strides.astype(int)
    swing = (cycle - 1).clip(0)
    arc, reach = np.sin(np.pi * swing), np.broadcast_to(speed * stance_s / _TROT_STANCE_LENGTH, swing.shape)

    last, following = steps.footholds[strides], steps.footholds[strides + 1]
    plan.toes[:, leg] = last + (0.2 * swing + 0.8 * ramp(swing, 0, 1))[:, None] * (following - last)
    swings_s = steps.touchdowns_s[strides + 1] - steps.liftoffs_s[strides]
    length = swings_s / (steps.usual_swing_s or swings_s)
    folding, stretch = fold * np.minimum(length, 1), np.maximum(length, 1)
    plan.toes[:, leg, 2] = 0.09 * folding * arc
    plan.hoof_pitches[:, leg] = (28 + 20 * reach.clip(-0.5, 1.3)) * ramp(cycle, 0.76, 1.1) * ramp(cycle, 1.9, 1.5)
    plan.hold[:, leg] = 1 - ramp(stretch * swing, 0, 0.4) * ramp(stretch * (1 - swing), 0, 0.4)

    sweep, folded = (_FORE_CYCLE if leg in FORES else _HIND_CYCLE)(cycle + style.haste * arc).transpose(1, 0, 2)
    # The slower the horse, the less its fetlocks sink; a longer stance bends them no further.
    load = np.minimum(0.25 + 0.25 * speed, 0.9)
    sweep[:, -2:] *= (1 - (1 - load) * np.sin(np.pi * np.minimum(cycle / 0.8, 1)))[:, None]
    sweep[:, -2:] /= np.maximum(reach, 1)[:, None]
    plan.angles[:, hinges(leg)] = reach[:, None] * sweep * style.sweeps + folding[:, None] * folded * style.folds
    flourish = style.flourish * np.clip(speed - 1.2, 0, 4) * np.minimum(length, 1) * arc
    if leg in FORES:
        plan.add(f"{LEGS[leg]}Leg1.pitch", -flourish * ramp(swing, 0.4, 0.8))
    else:
        plan.add(f"{LEGS[leg]}Leg1.pitch", 1.5 * flourish * ramp(swing, 0.7, 0.2))
    outward = 1 if LEGS[leg][0] == "L" else -1
    plan.add(f"{LEGS[leg]}Leg1.roll", outward * (style.winging * arc - 4 * (1 - style.track)))


def override(plan: Plan, leg: int, degrees: np.ndarray, share: np.ndarray) -> None:
    """Blend a leg towards these hinge angles, and let go of its hoof by as much."""
    own = hinges(leg)
    plan.angles[:, own] += share[:, None] * (degrees - plan.angles[:, own])
    plan.hold[:, leg] *= 1 - share
