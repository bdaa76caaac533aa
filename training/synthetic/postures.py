"""What a horse does on the spot: standing, rearing and lying."""

import numpy as np

from .carriage import carry_head, carry_tail, keep_muzzle_up
from .noise import ramp, wander
from .plan import FORES, HINDS, LEGS, Plan, hinges, rest_toe
from .strides import Course, override, place_trunk

STILL = Course(0.0)
REAR_S = 3.0
"""A rear rises and falls in this time, then repeats."""


def _plant(plan: Plan, leg: int, ahead: float, rng: np.random.Generator) -> None:
    toe = rest_toe(plan.rest_joints, leg) * (1, rng.uniform(0.7, 1.3), 1) + (ahead, 0, 0)
    plan.toes[:, leg] = STILL.carry(toe, plan.times_s)
    plan.hold[:, leg] = 1
    plan.add(f"{LEGS[leg]}Leg1.yaw", np.sign(toe[1]) * rng.normal(5 if leg in HINDS else 1, 3))


def stand(plan: Plan, rng: np.random.Generator) -> None:
    """Square or with the legs apart, and often with one hind hoof resting on its toe."""
    times = plan.times_s
    hind_split, fore_split = rng.normal(0, (0.085, 0.05)).clip(-0.17, 0.17)
    hind_ahead, fore_ahead = rng.normal((0.015, -0.02), (0.04, 0.025))
    aheads = np.array(
        [hind_ahead + hind_split, hind_ahead - hind_split, fore_ahead + fore_split, fore_ahead - fore_split]
    )
    for leg, ahead in enumerate(aheads):
        _plant(plan, leg, ahead, rng)
    hind_drop, fore_drop = (aheads.reshape(2, 2) ** 2).max(1) / 2.2
    breath = 0.001 * wander(times, 0.2, rng)
    place_trunk(plan, STILL, breath - fore_drop, breath - hind_drop, rng.normal(0, 2))
    plan.pelvis_positions[:, 1] += 0.006 * wander(times, 0.1, rng)
    if rng.random() < 0.25:
        leg = int(rng.choice(HINDS))
        plan.hoof_pitches[:, leg] = rng.uniform(35, 70)
        plan.toes[:, leg, 0] = plan.toes[:, 1 - leg, 0] + rng.uniform(-0.05, 0.1)
        plan.angles[:, hinges(leg)] = (-10, 18, -20, 50, 10)
        plan.add("Pelvis.roll", 4 if leg else -4)
        plan.add("Spine1.roll", -4 if leg else 4)
    bend = rng.normal(0, 1.2)
    plan.add("Pelvis.yaw", -1.3 * bend)
    for joint in ("Spine", "Spine1", "Spine2"):
        plan.add(f"{joint}.yaw", bend)
    lowering = rng.normal(2, 13) if rng.random() < 0.78 else rng.uniform(20, 70)
    carry_head(plan, lowering, 0, np.clip(rng.normal(38, 12), 0, 70), rng.choice((12, 42)), rng)
    keep_muzzle_up(plan)
    carry_tail(plan, 0, 1, rng)


def rear(plan: Plan, rng: np.random.Generator) -> None:
    times = plan.times_s
    within = times % REAR_S / REAR_S
    up = ramp(within, 0.05, 0.45) * ramp(within, 0.95, 0.6)
    ahead = rng.uniform(0.14, 0.2)
    for leg in range(len(LEGS)):
        _plant(plan, leg, ahead + rng.uniform(-0.04, 0.04) if leg in HINDS else rng.normal(0, 0.03), rng)
    crouch = -0.01 - rng.uniform(0.04, 0.1) * ramp(up, 0, 0.4)
    length = plan.joint("LScapula")[0] - plan.joint("LBLeg1")[0]
    place_trunk(plan, STILL, crouch + length * np.sin(np.radians(rng.uniform(35, 56)) * up), crouch, 4 * up)
    for leg in FORES:
        pawing = wander(times, 0.9, rng)[:, None] * (3, 5, 12, 25, 10, 0)
        override(plan, leg, np.array([-6, 2, -62, 95, 50, 15]) + pawing, ramp(up, 0.02, 0.4))
    for leg in HINDS:
        plan.angles[:, hinges(leg)] = up[:, None] * (30, 20, -12, -12, 10)
    carry_head(plan, rng.normal(0, 8), rng.uniform(0, 25) * up, rng.normal(50, 8), 15, rng)
    carry_tail(plan, 0.5, 1, rng)


def lie(plan: Plan, rng: np.random.Generator) -> None:
    """At rest on the breastbone with the legs folded, or flat on one side."""
    side, flat = rng.choice((-1, 1)), rng.random() < 0.25
    plan.pelvis_positions[:] = (-0.26, 0, 0.16 if flat else 0.35)
    plan.add("Pelvis.roll", side * (86 if flat else rng.uniform(24, 36)))
    for leg in range(len(LEGS)):
        if flat:
            folded = np.array([-5, 0, -40, 60, 50, 15] if leg in FORES else [-25, 25, -35, 55, 15])
            plan.angles[:, hinges(leg)] = rng.uniform(0.1, 1) * folded
        else:
            folded = np.array([-12, 8, -82, 152, 30, 10] if leg in FORES else [-52, 58, -92, 40, 10])
            plan.angles[:, hinges(leg)] = folded + rng.normal(0, 3, len(folded))
    if flat:
        carry_head(plan, rng.normal(10, 10), 0, rng.normal(45, 10), 0, rng)
    else:
        plan.add("Pelvis.pitch", -7)
        plan.add("Spine1.roll", -8 * side)
        plan.add("LBLeg1.roll", 14 * side)
        plan.add("RBLeg1.roll", 14 * side)
        carry_head(plan, rng.normal(0, 14), 0, rng.normal(35, 10), 20, rng)
        plan.add("Neck.yaw", 12 * side)
        plan.add("Head.roll", -12 * side)
        keep_muzzle_up(plan)
        for link in range(2, 6):
            plan.add(f"Tail{link}.roll", 9 * side)
            plan.add(f"Tail{link}.pitch", 12)
