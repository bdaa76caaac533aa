"""The path over the ground, the trunk above it, and a leg's cycle of stance and swing."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from .noise import ramp
from .plan import FORES, LEGS, Plan, hinges, rest_toe

GRAVITY = 9.81 / 1.6
TRUNK_CENTRE_X = -0.3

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


@dataclass(frozen=True)
class Course:
    """An arc that passes the origin at time 0, along +X."""

    speed: float
    curvature: float = 0.0
    """Positive to the left."""

    @property
    def lean(self) -> float:
        """Radians of roll into the turn."""
        return -float(np.arctan(self.speed**2 * self.curvature / GRAVITY))

    def headings(self, times_s: np.ndarray) -> np.ndarray:
        return self.speed * self.curvature * times_s

    def carry(self, points: np.ndarray, times_s: np.ndarray) -> np.ndarray:
        """[3] or [times, 3] in the resting horse's axes -> [times, 3] in the world."""
        headings = self.headings(times_s)
        chord = self.speed * times_s * np.sinc(headings / (2 * np.pi)) * np.exp(0.5j * headings)
        ground = chord + (points[..., 0] - TRUNK_CENTRE_X + 1j * points[..., 1]) * np.exp(1j * headings)
        return np.column_stack([ground.real, ground.imag, np.broadcast_to(points[..., 2], ground.shape)])


def place_trunk(
    plan: Plan, course: Course, fore_rise: np.ndarray, hind_rise: np.ndarray, tuck: np.ndarray | float = 0.0
) -> None:
    """Carry the trunk with scapulae and hips this far above their standing heights, and the loins flexed by `tuck`."""
    pelvis, hip, scapula = (plan.joint(name) * (1, 0, 1) for name in ("Pelvis", "LBLeg1", "LScapula"))
    pitch = np.arcsin(((hind_rise - fore_rise) / (scapula[0] - hip[0])).clip(-0.98, 0.98))
    # Flexing the loins lifts the back ahead of them; the trunk tips down to make up for it.
    pelvis_pitch = pitch - 0.62 * np.radians(tuck)
    ahead, _, above = pelvis - hip
    x = pelvis[0] + 0.3 * (1 - np.cos(pitch))
    z = hip[2] + hind_rise + above * np.cos(pelvis_pitch) - ahead * np.sin(pelvis_pitch)
    lean = course.lean
    plan.pelvis_positions[:] = course.carry(np.column_stack([x, -z * np.sin(lean), z * np.cos(lean)]), plan.times_s)
    bend = np.degrees(0.2 * course.curvature)
    plan.add("Pelvis.yaw", np.degrees(course.headings(plan.times_s)) - 1.3 * bend)
    plan.add("Pelvis.pitch", np.degrees(pelvis_pitch))
    plan.add("Pelvis.roll", np.degrees(lean))
    plan.add("Spine.pitch", 0.8 * tuck)
    for joint in ("Spine", "Spine1", "Spine2"):
        plan.add(f"{joint}.yaw", bend)


@dataclass(frozen=True)
class Steps:
    """One leg's stances, which must begin before the plan's times and end after them."""

    touchdowns_s: np.ndarray
    liftoffs_s: np.ndarray
    fold: float
    """How far the leg folds in swing; 1 at a working trot."""
    track: float
    """The hoof's distance from the midline, as a share of the standing one."""
    ahead: float
    """How far ahead of its standing place the hoof is at midstance."""
    flair: tuple[float, ...]
    """Each hinge's own factor on the fold; a hind leg takes the last five."""


def step(plan: Plan, leg: int, course: Course, steps: Steps) -> None:
    """Plant a hoof through each stance, roll it over its toe, and swing it to the next foothold."""
    times = plan.times_s
    moments = np.column_stack([steps.touchdowns_s, steps.liftoffs_s]).ravel()
    strides, cycle = np.divmod(np.interp(times, moments, np.arange(len(moments))), 2)
    strides = strides.astype(int)
    swing = (cycle - 1).clip(0)

    toe = rest_toe(plan.rest_joints, leg) * (1, steps.track, 1) + (steps.ahead, 0, 0)
    footholds = course.carry(toe, (steps.touchdowns_s + steps.liftoffs_s) / 2)
    last, following = footholds[strides], footholds[strides + 1]
    plan.toes[:, leg] = last + (0.2 * swing + 0.8 * ramp(swing, 0, 1))[:, None] * (following - last)
    # A hurried swing stays low, and a long one lets go of the floor as soon as any other.
    swings_s = steps.touchdowns_s[1:] - steps.liftoffs_s[:-1]
    length = swings_s[strides] / swings_s[0]
    folding, stretch = steps.fold * np.minimum(length, 1), np.maximum(length, 1)
    plan.toes[:, leg, 2] = 0.09 * folding * np.sin(np.pi * swing)
    plan.hoof_pitches[:, leg] = 48 * ramp(cycle, 0.76, 1.1) * ramp(cycle, 1.9, 1.5)
    plan.hold[:, leg] = 1 - ramp(stretch * swing, 0, 0.4) * ramp(stretch * (1 - swing), 0, 0.4)

    reach = course.speed * np.median(steps.liftoffs_s - steps.touchdowns_s) / _TROT_STANCE_LENGTH
    sweep, fold = (_FORE_CYCLE if leg in FORES else _HIND_CYCLE)(cycle).transpose(1, 0, 2)
    # The slower the horse, the less its fetlocks sink.
    load = min(0.25 + 0.25 * course.speed, 0.9)
    sweep[:, -2:] *= 1 - (1 - load) * np.sin(np.pi * np.minimum(cycle / 0.8, 1))[:, None]
    plan.angles[:, hinges(leg)] = reach * sweep + folding[:, None] * fold * steps.flair[-fold.shape[1] :]
    plan.add(f"{LEGS[leg]}Leg1.roll", -4 * np.sign(toe[1]) * (1 - steps.track))


def override(plan: Plan, leg: int, degrees: np.ndarray, share: np.ndarray) -> None:
    """Blend a leg towards these hinge angles, and let go of its hoof by as much."""
    own = hinges(leg)
    plan.angles[:, own] += share[:, None] * (degrees - plan.angles[:, own])
    plan.hold[:, leg] *= 1 - share
