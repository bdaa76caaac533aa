"""The jump that interrupts a canter."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from .carriage import carry_head, carry_tail
from .course import GRAVITY, Course, place_trunk
from .gaits import individual_gait, rise
from .noise import ramp
from .plan import FORES, HINDS, Plan
from .strides import Steps, override, random_styles, step

TAKEOFF_S = 1.2


def jump(plan: Plan, rng: np.random.Generator) -> None:
    """Canter, leave the ground at `TAKEOFF_S`, land and canter on."""
    side = int(rng.choice((-1, 1)))
    gait, styles = individual_gait(plan, "canter", side, rng), random_styles(rng)
    course, period = Course.straight(gait.speed), 1 / gait.hertz
    effort = rng.uniform(0.4, 1)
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
    canter = np.array([rise(gait, 1, strides), rise(gait, 0, strides), gait.tuck * np.cos(2 * np.pi * strides)])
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
        touchdowns_s, stance_s = TAKEOFF_S + np.concatenate(touchdowns), gait.duty[leg // 2] * period
        footholds = course.carry(styles[leg].toe(plan, leg, gait.ahead[leg // 2]), touchdowns_s + stance_s / 2)
        steps = Steps(touchdowns_s, touchdowns_s + stance_s, footholds, period - stance_s)
        step(plan, leg, steps, styles[leg], gait.fold[leg // 2], gait.speed, stance_s)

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
    carry_tail(plan, gait.speed, gait.hertz * times, rng)
