"""Lying, and the ways down and up."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from .carriage import carry_head, carry_tail, keep_muzzle_up
from .course import STILL, place_trunk
from .noise import ramp
from .plan import FORES, HINDS, LEGS, Plan, Varying, hinges
from .postures import plant
from .strides import override

LIE_DOWN_S, GET_UP_S = 3.6, 3.4
"""Each starts at time 0 and takes about this long."""
_FORE_DROP, _HIND_DROP = -0.47, -0.55
"""Of scapulae and hips, on the breastbone."""
_FORE_FOLDED, _HIND_FOLDED = np.array([-12, 8, -82, 152, 30, 10]), np.array([-52, 58, -92, 40, 10])


def lie(plan: Plan, rng: np.random.Generator) -> None:
    """At rest on the breastbone with the legs folded, or flat on one side."""
    side, flat = rng.choice((-1, 1)), rng.random() < 0.25
    still = np.ones(len(plan.times_s))
    if flat:
        plan.pelvis_positions[:] = (-0.26, 0, 0.16)
        plan.add("Pelvis.roll", side * 86)
        for leg in range(len(LEGS)):
            folded = np.array([-5, 0, -40, 60, 50, 15] if leg in FORES else [-25, 25, -35, 55, 15])
            plan.angles[:, hinges(leg)] = rng.uniform(0.1, 1) * folded
        carry_head(plan, rng.normal(10, 10), 0, rng.normal(45, 10), 0, rng)
        return
    place_trunk(plan, STILL, _FORE_DROP * still, _HIND_DROP * still)
    for leg in range(len(LEGS)):
        folded = _FORE_FOLDED if leg in FORES else _HIND_FOLDED
        plan.angles[:, hinges(leg)] = folded + rng.normal(0, 3, len(folded))
    _settle(plan, side, 1.0, 0.0, rng)


def lie_down(plan: Plan, rng: np.random.Generator) -> None:
    """With the hooves gathered and the head low, sink onto the carpi, then let the quarters down and tip over."""
    progress = (plan.times_s / (LIE_DOWN_S * rng.uniform(0.85, 1.15))).clip(0, 1)
    keys = (0, 0.25, 0.48, 0.62, 0.78, 1)
    fore = (-0.015, -0.04, -0.275, -0.34, _FORE_DROP, _FORE_DROP)
    hind = (-0.02, -0.05, -0.13, -0.27, _HIND_DROP, _HIND_DROP)
    place_trunk(plan, STILL, *PchipInterpolator(keys, np.transpose([fore, hind]))(progress).T)
    buckling = PchipInterpolator(
        keys,
        [np.zeros(6), (0, 3, -18, 28, 0, 0), (0, 5, -38, 112, 35, 10), (-6, 8, -58, 138, 32, 10), *2 * [_FORE_FOLDED]],
    )(progress)
    for leg in FORES:
        plant(plan, leg, rng.normal(-0.09, 0.02), rng)
        plan.angles[:, hinges(leg)] = buckling
        plan.hoof_pitches[:, leg] = 100 * ramp(progress, 0.2, 0.52)
        plan.hold[:, leg] = ramp(progress, 0.54, 0.38)
    for leg in HINDS:
        plant(plan, leg, rng.normal(0.16, 0.02), rng)
        plan.angles[:, hinges(leg)] = ramp(progress, 0.2, 0.85)[:, None] * _HIND_FOLDED
        override(plan, leg, _HIND_FOLDED, ramp(progress, 0.64, 0.82))
    lowering = 40 * ramp(progress, -0.01, 0.2) * ramp(progress, 0.75, 0.3)
    _settle(plan, rng.choice((-1, 1)), ramp(progress, 0.68, 0.95), lowering, rng)


def get_up(plan: Plan, rng: np.random.Generator) -> None:
    """Put the forelegs out, raise the forehand on them, then heave the quarters up and forward."""
    progress = (plan.times_s / (GET_UP_S * rng.uniform(0.85, 1.15))).clip(0, 1)
    keys = (0, 0.25, 0.42, 0.58, 0.8, 1)
    fore = (_FORE_DROP, _FORE_DROP + 0.03, -0.26, -0.09, -0.03, -0.005)
    hind = (_HIND_DROP, _HIND_DROP, _HIND_DROP + 0.02, -0.42, -0.1, -0.01)
    place_trunk(plan, STILL, *PchipInterpolator(keys, np.transpose([fore, hind]))(progress).T)
    plan.pelvis_positions[:, 0] -= 0.26 * ramp(progress, 0.9, 0.45)
    for leg, lag in zip(FORES, rng.permutation([0, 0.07]), strict=True):
        plant(plan, leg, rng.normal(0.02, 0.02), rng)
        plan.angles[:, hinges(leg)] = PchipInterpolator(
            (0, 0.16, 0.28, 0.42, 0.62, 0.8),
            [
                _FORE_FOLDED,
                (-20, -16, -84, 135, 80, 25),
                (-16, -8, -72, 98, 30, 10),
                (-6, 2, -60, 82, 0, 0),
                (0, 8, -12, 22, -5, 0),
                np.zeros(6),
            ],
        )((progress - lag * ramp(progress, 0.45, 0.15)).clip(0, 0.8))
        plan.hold[:, leg] = ramp(progress, 0.26 + lag, 0.42 + lag / 2)
    for leg in HINDS:
        plant(plan, leg, rng.normal(0.03, 0.025), rng)
        plan.angles[:, hinges(leg)] = ramp(progress, 0.95, 0.45)[:, None] * _HIND_FOLDED
        plan.hold[:, leg] = ramp(progress, 0.42, 0.62)
    lowering = 32 * ramp(progress, 0.35, 0.62) * ramp(progress, 1, 0.7)
    _settle(plan, rng.choice((-1, 1)), ramp(progress, 0.5, 0.05), lowering, rng)


def _settle(plan: Plan, side: int, share: Varying, lowering: Varying, rng: np.random.Generator) -> None:
    """Tip this share of the way onto one thigh, with the head upright and the tail on the floor."""
    carry_tail(plan, 0, 0, rng)
    carry_head(plan, rng.normal(0, 12) + lowering, 0, rng.normal(35, 10), 20, rng)
    tipped = side * share
    plan.add("Pelvis.roll", rng.uniform(24, 36) * tipped)
    for freedom, degrees in (("Spine1.roll", -8), ("LBLeg1.roll", 14), ("RBLeg1.roll", 14), ("Neck.yaw", 12)):
        plan.add(freedom, degrees * tipped)
    plan.add("Head.roll", -12 * tipped)
    keep_muzzle_up(plan)
    low = ramp(plan.pelvis_positions[:, 2], 0.7, 0.4)
    for link in range(2, 6):
        plan.add(f"Tail{link}.roll", 9 * side * low)
        plan.add(f"Tail{link}.pitch", 8 * low)
