"""What a horse does on the spot: standing, idling and rearing."""

import numpy as np

from .carriage import carry_head, carry_tail, keep_muzzle_up
from .course import STILL, bend, place_trunk
from .noise import ramp, wander
from .plan import FORES, HINDS, LEGS, Plan, Varying, hinges, rest_toe
from .strides import Steps, override, random_styles, step

REAR_S = 3.0
"""A rear rises and falls in this time, then repeats."""


def plant(plan: Plan, leg: int, ahead: float, rng: np.random.Generator) -> None:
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
        plant(plan, leg, ahead, rng)
    hind_drop, fore_drop = (aheads.reshape(2, 2) ** 2).max(1) / 2.2
    breath = 0.001 * wander(times, 0.2, rng)
    place_trunk(plan, STILL, breath - fore_drop, breath - hind_drop, rng.normal(0, 2))
    plan.pelvis_positions[:, 1] += 0.006 * wander(times, 0.1, rng)
    if rng.random() < 0.25:
        leg = int(rng.choice(HINDS))
        plan.toes[:, leg, 0] = plan.toes[:, 1 - leg, 0] + rng.uniform(-0.05, 0.1)
        _rest_on_toe(plan, leg, 1.0, rng)
    _loiter(plan, rng)


def idle(plan: Plan, rng: np.random.Generator) -> None:
    """Shift the weight, move or stamp a hoof now and then, and rest a hind leg on and off. One hoof is up at time 0."""
    times, period = plan.times_s, rng.uniform(6, 14)
    place_trunk(plan, STILL, 0.001 * wander(times, 0.2, rng) - 0.007, np.full(len(times), -0.008), rng.normal(0, 2))
    plan.pelvis_positions[:, 0] += rng.uniform(0.004, 0.014) * wander(times, 0.15, rng)
    plan.pelvis_positions[:, 1] += rng.uniform(0.004, 0.012) * wander(times, 0.2, rng)
    counts = np.arange(np.floor(times.min() / period) - 2, times.max() / period + 2)
    turns = (rng.permutation(len(LEGS)) * (1 + rng.uniform(-0.2, 0.2, len(LEGS)))) / len(LEGS)
    aways_s = np.abs((times / period - turns[:, None] + 0.5) % 1 - 0.5) * period
    for leg, style in enumerate(random_styles(rng)):
        stamps = rng.random() < 0.35
        swing_s, fold = rng.uniform((0.35, 0.6), (0.6, 1.2)) if stamps else rng.uniform((0.45, 0.25), (0.8, 0.5))
        middles_s = (counts + turns[leg]) * period
        ahead = rng.normal(0, 0.025) + (0.008 if stamps else 0.035) * wander(middles_s, 0.3, rng)
        footholds = STILL.carry(style.toe(plan, leg, ahead), middles_s)
        step(plan, leg, Steps(middles_s + swing_s / 2, middles_s + period - swing_s / 2, footholds), style, fold)
        # The weight leaves a leg before it is lifted.
        plan.pelvis_positions[:, 1] -= 0.2 * footholds[0, 1] * ramp(aways_s[leg], 1.0, 0.2)
    resting = int(rng.choice(HINDS))
    share = ramp(wander(times, 0.08, rng), 0, 0.6) * ramp(aways_s[list(HINDS)].min(0), 0.6, 1.4)
    _rest_on_toe(plan, resting, share, rng)
    _loiter(plan, rng)


def _rest_on_toe(plan: Plan, leg: int, share: Varying, rng: np.random.Generator) -> None:
    plan.hoof_pitches[:, leg] += share * (rng.uniform(35, 70) - plan.hoof_pitches[:, leg])
    plan.angles[:, hinges(leg)] += np.multiply.outer(share, (-10, 18, -20, 50, 10))
    plan.add("Pelvis.roll", share * (4 if leg else -4))
    plan.add("Spine1.roll", share * (-4 if leg else 4))


def _loiter(plan: Plan, rng: np.random.Generator) -> None:
    """The back, head and tail of a horse with nothing to do."""
    bend(plan, rng.normal(0, 1.2))
    lowering = rng.normal(2, 13) if rng.random() < 0.78 else rng.uniform(20, 70)
    carry_head(plan, lowering, 0, np.clip(rng.normal(38, 12), 0, 70), rng.choice((12, 42)), rng)
    keep_muzzle_up(plan)
    carry_tail(plan, 0, 0, rng)


def rear(plan: Plan, rng: np.random.Generator) -> None:
    times = plan.times_s
    within = times % REAR_S / REAR_S
    up = ramp(within, 0.05, 0.45) * ramp(within, 0.95, 0.6)
    ahead = rng.uniform(0.14, 0.2)
    for leg in range(len(LEGS)):
        plant(plan, leg, ahead + rng.uniform(-0.04, 0.04) if leg in HINDS else rng.normal(0, 0.03), rng)
    crouch = -0.01 - rng.uniform(0.04, 0.1) * ramp(up, 0, 0.4)
    length = plan.joint("LScapula")[0] - plan.joint("LBLeg1")[0]
    place_trunk(plan, STILL, crouch + length * np.sin(np.radians(rng.uniform(35, 56)) * up), crouch, 4 * up)
    for leg in FORES:
        pawing = wander(times, 0.9, rng)[:, None] * (3, 5, 12, 25, 10, 0)
        override(plan, leg, np.array([-6, 2, -62, 95, 50, 15]) + pawing, ramp(up, 0.02, 0.4))
    for leg in HINDS:
        plan.angles[:, hinges(leg)] = up[:, None] * (30, 20, -12, -12, 10)
    carry_head(plan, rng.normal(0, 8), rng.uniform(0, 25) * up, rng.normal(50, 8), 15, rng)
    carry_tail(plan, 0.5, times, rng)
