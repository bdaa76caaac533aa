"""The gaits, and the jump that interrupts a canter."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from .carriage import carry_head, carry_tail, keep_muzzle_up
from .noise import ramp
from .plan import FORES, HINDS, Plan
from .strides import GRAVITY, Course, Steps, override, place_trunk, step


@dataclass(frozen=True)
class Gait:
    """For a horse of 1.6 m. Pairs are hind, then fore; canter and gallop are on the right lead."""

    hertz: float
    stride: float
    duty: tuple[float, float]
    touchdowns: tuple[float, float, float, float]
    """Shares of the stride, in the order of `LEGS`."""
    bounce: tuple[float, float]
    """Half the vertical travel; negative where the trunk vaults over a leg and is highest at midstance."""
    fold: tuple[float, float]
    lowering: tuple[float, float]
    """The mean and deviation of the neck's lowering, in degrees."""
    nod: float
    tuck: float = 0.0
    """Degrees of flexion in the loins, in gaits that bounce once a stride."""
    ahead: tuple[float, float] = (0.005, -0.06)
    """How far ahead of its standing place a hoof is at midstance."""
    track: float = 0.85
    flair: tuple[float, ...] = (1.0,) * 6


GAITS = {
    "walk": Gait(0.9, 1.05, (0.62, 0.62), (0, 0.5, 0.25, 0.75), (-0.018, -0.012), (0.55, 0.7), (15, 16), 3.5),
    "trot": Gait(1.35, 1.5, (0.39, 0.41), (0, 0.5, 0.5, 0), (0.022, 0.02), (0.9, 1.05), (4, 14), 1.5),
    "pace": Gait(1.9, 2.0, (0.32, 0.32), (0, 0.5, 0.04, 0.54), (0.015, 0.015), (0.9, 1.1), (0, 10), 1),
    "tolt": Gait(1.7, 1.25, (0.48, 0.45), (0, 0.5, 0.21, 0.71), (0.012, 0.007), (0.75, 1.3), (-14, 7), 1.5),
    "canter": Gait(1.65, 1.75, (0.35, 0.34), (0, 0.22, 0.25, 0.47), (0.04, 0.04), (1.05, 1.2), (4, 13), 5, 7),
    "gallop": Gait(2.1, 2.9, (0.25, 0.24), (0, 0.14, 0.3, 0.46), (0.03, 0.03), (1.3, 1.35), (14, 10), 5, 12),
    "graze": Gait(0.14, 0.5, (0.88, 0.88), (0, 0.5, 0.25, 0.75), (-0.002, -0.002), (0.4, 0.5), (86, 6), 0),
}
_TRAVEL = np.linspace(0, 1, 7)


def _individual(plan: Plan, gait: Gait, side: int, rng: np.random.Generator) -> Gait:
    """One horse's way of going: on the left lead if `side` is 1, on the right if it is -1."""
    pace = rng.uniform(-1, 1)
    touchdowns = np.array(gait.touchdowns) + np.repeat([0, rng.normal(0, 0.012)], 2)
    return replace(
        gait,
        hertz=gait.hertz * (1 + 0.08 * pace),
        stride=gait.stride * (1 + 0.14 * pace) * (plan.joint("LFLeg2")[2] / 0.565) ** 0.7,
        duty=tuple(np.multiply(gait.duty, 1 - 0.04 * pace)),
        touchdowns=tuple(touchdowns[[1, 0, 3, 2]] if side > 0 else touchdowns),
        fold=tuple(np.multiply(gait.fold, rng.uniform(0.8, 1.25) * rng.uniform(0.88, 1.12, 2))),
        ahead=tuple(gait.ahead + rng.uniform(-0.02, 0.02, 2) + (0.003 * gait.tuck, 0)),
        track=rng.uniform(0.5, 0.9),
        flair=tuple(rng.uniform(0.78, 1.22, 6)),
    )


def _bounce(gait: Gait, pair: int, strides: np.ndarray) -> np.ndarray:
    """From -1 to 1: lowest where the hind (0) or fore (1) pair bears most."""
    touchdowns = gait.touchdowns[2 * pair : 2 * pair + 2]
    if gait.tuck:
        return -np.cos(2 * np.pi * (strides - np.mean(touchdowns) - gait.duty[pair] / 2))
    return -np.cos(4 * np.pi * (strides - touchdowns[0] - gait.duty[pair] / 2))


def _rise(gait: Gait, pair: int, strides: np.ndarray) -> np.ndarray:
    """The height of the hips or scapulae above standing: as high as lets the legs reach the floor through stance."""
    offsets = (0.5 - _TRAVEL) * gait.duty[pair] * gait.stride + gait.ahead[pair]
    # A leg reaches further once its heel has lifted.
    reachable = (0.036 + 0.001 * gait.tuck, 0.023)[pair] + 0.03 * ramp(_TRAVEL, 0.75, 1) - offsets**2 / (1.6, 1.8)[pair]
    stances = np.add.outer(gait.touchdowns[2 * pair : 2 * pair + 2], _TRAVEL * gait.duty[pair])
    mean = min((reachable - gait.bounce[pair] * _bounce(gait, pair, stances)).min(), -abs(gait.bounce[pair]) / 2)
    return mean + gait.bounce[pair] * _bounce(gait, pair, strides)


def _steps(gait: Gait, leg: int, touchdowns_s: np.ndarray) -> Steps:
    pair = leg // 2
    liftoffs_s = touchdowns_s + gait.duty[pair] / gait.hertz
    return Steps(touchdowns_s, liftoffs_s, gait.fold[pair], gait.track, gait.ahead[pair], gait.flair)


def travel(plan: Plan, rng: np.random.Generator, name: str, side: int | None = None) -> None:
    """Go at one gait, straight or in a turn towards the leading side."""
    side = side or int(rng.choice((-1, 1)))
    gait = _individual(plan, GAITS[name], side, rng)
    speed, start = gait.stride * gait.hertz, rng.random()
    tightest = min(0.45, 0.26 * GRAVITY / speed**2)
    course = Course(speed, side * tightest * rng.random() ** 2 if rng.random() < 0.5 else 0.0)
    strides = plan.times_s * gait.hertz + start

    first_hind = min(gait.touchdowns[:2])
    tuck = gait.tuck * (0.3 + np.cos(2 * np.pi * (strides - first_hind + 0.02)))
    lowered = 0.03 if name == "graze" else 0.0
    place_trunk(plan, course, _rise(gait, 1, strides) - lowered, _rise(gait, 0, strides), tuck)
    if not gait.tuck:
        swing = 2 * np.pi * (strides - gait.touchdowns[0])
        sway, roll = (2.5, 3.0) if gait.duty[0] > 0.5 else (1.0, 2.0)
        plan.add("Pelvis.yaw", -sway * np.cos(swing))
        plan.add("Spine.yaw", 0.6 * sway * np.cos(swing))
        plan.add("Spine1.yaw", 0.6 * sway * np.cos(swing))
        plan.add("Pelvis.roll", roll * np.sin(swing))
        plan.add("Spine1.roll", -roll * np.sin(swing))

    counts = np.arange(np.floor(strides.min()) - 2, strides.max() + 2)
    for leg, touchdown in enumerate(gait.touchdowns):
        step(plan, leg, course, _steps(gait, leg, (counts + touchdown - start) / gait.hertz))

    lowering = np.clip(rng.normal(*gait.lowering), -24, 95)
    face = rng.normal(12, 8) if name == "graze" else np.clip(rng.normal(44 if name == "gallop" else 32, 14), -8, 65)
    carry_head(plan, lowering, -gait.nod * _bounce(gait, 1, strides), face, 14 / (1 + 0.3 * speed), rng)
    keep_muzzle_up(plan)
    carry_tail(plan, speed, gait.hertz * (1 if gait.tuck else 2), rng)


TAKEOFF_S = 1.2


def jump(plan: Plan, rng: np.random.Generator) -> None:
    """Canter, leave the ground at `TAKEOFF_S`, land and canter on."""
    side = int(rng.choice((-1, 1)))
    gait = _individual(plan, GAITS["canter"], side, rng)
    course, period = Course(gait.stride * gait.hertz), 1 / gait.hertz
    effort = rng.uniform(0.55, 1)
    flight = 0.2 + 0.36 * effort
    times = plan.times_s - TAKEOFF_S
    approach, departure = -0.42 - 0.47 * period, flight + 0.27

    before, after = (times - approach) / period, (times - departure) / period
    strides = np.where(times < flight / 2, before, after)
    airborne = ramp(times, -0.5, -0.3) * ramp(times, flight + 0.5, flight + 0.3)
    tilt, peak = 0.36 * effort, 0.16 * effort + GRAVITY * flight**2 / 8
    keys = (-0.34, -0.22, -0.11, 0, flight / 2, flight, flight + 0.13, flight + 0.27, flight + 0.4)
    fore = (-0.07, -0.02, 0.45 * tilt, tilt, peak + 0.03, -0.02, -0.075, -0.02, 0)
    hind = (-0.02, -0.05, -0.09, -0.03 - 0.06 * effort, peak, 0.9 * tilt, 0.45 * tilt, -0.02, -0.07)
    tuck = (4, 12, 6, -6, 3, -5, 5, 10, 2)
    leap = PchipInterpolator(keys, np.transpose([fore, hind, tuck]))(times.clip(keys[0], keys[-1])).T
    canter = np.array([_rise(gait, 1, strides), _rise(gait, 0, strides), gait.tuck * np.cos(2 * np.pi * strides)])
    place_trunk(plan, course, *(canter + airborne * (leap - canter)))

    earlier = np.arange(min(np.floor(before.min()), 0) - 2, 1)
    later = np.arange(max(after.max(), 0) + 3)
    for leg, touchdown in enumerate(gait.touchdowns):
        leading = touchdown == max(gait.touchdowns[leg // 2 * 2 :][:2])
        extra = flight + 0.06 * leading if leg in FORES else -gait.duty[0] * period - 0.015 * (1 + leading)
        touchdowns = [
            approach + (earlier + touchdown) * period,
            [extra],
            departure + (later + 0.7 * touchdown) * period,
        ]
        if leg in FORES:
            touchdowns[2] = touchdowns[2] + 0.1
        step(plan, leg, course, _steps(gait, leg, TAKEOFF_S + np.concatenate(touchdowns)))

    tight = rng.uniform(0.75, 1)
    for leg in FORES:
        folded = tight * np.array([-18, -12, -88, 135, 65, 20]) + rng.normal(0, 4, 6)
        reaching = np.array([-20, -22, -22, 8, 15, 0])
        degrees = folded + ramp(times, 0.4 * flight, 0.9 * flight)[:, None] * (reaching - folded)
        override(plan, leg, degrees, ramp(times, -0.2, 0.02) * ramp(times, flight, 0.75 * flight))
    for leg in HINDS:
        trailing = np.array([36, -8, 12, 60, 15]) + rng.normal(0, 3, 5)
        folded = tight * np.array([rng.uniform(-10, 20), 58, -72, 85, 20])
        degrees = trailing + ramp(times, 0.25 * flight, 0.85 * flight)[:, None] * (folded - trailing)
        override(plan, leg, degrees, ramp(times, 0, 0.1) * ramp(times, flight + 0.26, flight + 0.02))

    bascule = np.interp(
        times, (-0.6, -0.35, -0.15, 0.4 * flight, flight + 0.05, flight + 0.55), (0, 12, 12, 26, -26, 0)
    )
    carry_head(plan, rng.normal(2, 7), bascule, rng.normal(36, 9), 4, rng)
    carry_tail(plan, course.speed, gait.hertz, rng)
