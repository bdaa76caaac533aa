"""Going at a gait, on a line or a curve, and changing to another."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .carriage import carry_head, carry_tail, keep_muzzle_up
from .course import GRAVITY, Course, integral, place_trunk
from .gaits import Gait, bounce, halted, individual_gait, rise
from .noise import ramp, wander
from .plan import Plan
from .strides import Steps, random_styles, step

CHANGE_S = 1.4
"""A change of gait starts at time 0 and takes about this long."""
UNEVENNESS = 0.02 / 1.6
"""20 mm, in withers heights."""
_CROUP, _WITHERS, _POLL = 0.17, 0.85, 1.7
"""Their places along the horse, from 0 at the hips to 1 at the scapulae."""
_NECK_REACH = 0.42
_CHANGES = {
    ("walk", "trot"): 0.36,
    ("trot", "canter"): 0.3,
    ("walk", "canter"): 0.08,
    ("canter", "gallop"): 0.1,
    ("canter", "canter"): 0.08,
    ("walk", "tolt"): 0.05,
    ("tolt", "pace"): 0.03,
}
"""Each pair's share; it is taken either way. From canter to canter is a change of lead."""


def travel(plan: Plan, rng: np.random.Generator, name: str, side: int | None = None) -> None:
    """Go at one gait, about straight or in a turn towards the leading side."""
    side = side or _random_side(rng)
    gait = individual_gait(plan, name, side, rng)
    _go(plan, gait, gait, side * _random_turn(rng), rng)


def uneven_trot(plan: Plan, rng: np.random.Generator) -> None:
    """The two lowest, or the two highest, positions of a stride differ by `UNEVENNESS` at head, withers and pelvis."""
    gait = individual_gait(plan, "trot", 1, rng)
    gait = replace(
        gait,
        dips=tuple(rng.choice((-1, 1), 3) * UNEVENNESS / 2),
        dip_phase=gait.duty[0] / 2 + rng.choice((0, 0.25)),
        crouch=gait.crouch + 0.75 * UNEVENNESS,
    )
    _go(plan, gait, gait, 0, rng)


def circle(plan: Plan, rng: np.random.Generator) -> None:
    """As on a lunge, or round a marker."""
    side = _random_side(rng)
    gait = individual_gait(plan, str(rng.choice(("stroll", "walk", "trot", "canter"))), side, rng)
    _go(plan, gait, gait, side * rng.uniform(0.5, 1), rng)


def change_gait(plan: Plan, rng: np.random.Generator) -> None:
    side = _random_side(rng)
    before, after = rng.choice(list(_CHANGES), p=list(_CHANGES.values()))[:: _random_side(rng)]
    first = individual_gait(plan, before, -side if before == after else side, rng)
    _go(plan, first, individual_gait(plan, after, side, rng), side * _random_turn(rng), rng)


def start_or_halt(plan: Plan, rng: np.random.Generator, starting: bool) -> None:
    side = _random_side(rng)
    gait = individual_gait(
        plan, str(rng.choice(("walk", "stroll", "trot", "pivot"), p=(0.45, 0.25, 0.18, 0.12))), side, rng
    )
    first, second = (halted(gait), gait) if starting else (gait, halted(gait))
    _go(plan, first, second, side * _random_turn(rng), rng)


def _random_side(rng: np.random.Generator) -> int:
    return 1 if rng.random() < 0.5 else -1


def _random_turn(rng: np.random.Generator) -> float:
    return 0.7 * max(rng.uniform(-1, 1), 0) ** 2


def _footfall_shifts(first: Gait, second: Gait) -> tuple[float, np.ndarray]:
    """The share of a stride by which to delay the second gait, and what then remains for each leg to make up."""
    delays = np.linspace(0, 1, 40, endpoint=False)
    shifts = (np.subtract(second.touchdowns, first.touchdowns) + delays[:, None] + 0.5) % 1 - 0.5
    best = np.square(shifts).sum(1).argmin()
    return float(delays[best]), shifts[best]


def _go(plan: Plan, first: Gait, second: Gait, turn: float, rng: np.random.Generator) -> None:
    """From the first gait into the second. A `turn` of 1 is the tightest to the left that the speed allows.

    Footfalls and the course are laid out on a grid of times that is the same however the plan is sampled.
    """
    times, period = plan.times_s, 1 / min(first.hertz, second.hertz)
    change_s, (delay, shifts) = CHANGE_S * rng.uniform(0.7, 1.4), _footfall_shifts(first, second)
    span = np.array([min(times.min(), 0), max(times.max(), change_s)]) / period + (-4, 4)
    grid = np.arange(*(32 * span).astype(int)) * period / 32

    def mixed(quantity: Callable[[Gait], float], at_s: np.ndarray) -> np.ndarray:
        return quantity(first) + ramp(at_s, 0, change_s) * (quantity(second) - quantity(first))

    unsteadiness = rng.uniform(0, 0.05) * wander(grid, 0.15, rng)
    speeds = mixed(lambda gait: gait.speed, grid) * (1 + unsteadiness)
    hertz = mixed(lambda gait: gait.hertz, grid) * (1 + 0.7 * unsteadiness)
    tightest = min(0.9, 0.33 * GRAVITY / max(first.speed**2, second.speed**2))
    curvature = tightest * (turn + rng.exponential(0.03) * wander(grid, 0.1, rng)).clip(-1, 1)
    turning = speeds * curvature + mixed(lambda gait: gait.spin, grid)
    course = Course.of(grid, speeds, turning, rng.uniform(-0.25, 0.2) if first.spin or second.spin else 0.0)
    phases = rng.random() + integral(hertz, grid)
    strides, speed, changed = course.at(phases, times), course.at(speeds, times), ramp(times, 0, change_s)

    before = _body_cycle(first, strides)
    after = before if second is first else _body_cycle(second, strides - delay)
    fore, hind, tuck, sway, roll, nod = before + changed * (after - before)
    # Between two gaits the trunk's bounce is out of step with the legs, so they need slack.
    crouch = 0.1 * changed * (1 - changed) * min(np.abs(shifts).max() * 5 + 0.3, 1) * (second is not first)
    place_trunk(plan, course, fore - crouch, hind - crouch, tuck)
    sway, roll = rng.uniform(0.5, 1.5) * sway, rng.uniform(0.5, 1.5) * roll
    plan.add("Pelvis.yaw", -sway)
    plan.add("Spine.yaw", 0.6 * sway)
    plan.add("Spine1.yaw", 0.6 * sway)
    plan.add("Pelvis.roll", roll)
    plan.add("Spine1.roll", -roll)

    for leg, style in enumerate(random_styles(rng)):
        duty, ahead, fold = (
            np.interp(
                ramp(grid, 0, change_s), (0, 1), (getattr(first, name)[leg // 2], getattr(second, name)[leg // 2])
            )
            for name in ("duty", "ahead", "fold")
        )
        jitter = 0.006 * wander(grid, 0.3 / period, rng)
        own = phases - first.touchdowns[leg] - ramp(grid, 0, change_s) * shifts[leg] + jitter
        counts = np.arange(np.ceil(own[0]), own[-1] - 1)
        touchdowns_s, liftoffs_s = np.interp(counts, own, grid), np.interp(counts, own - duty, grid)
        middles_s = (touchdowns_s + liftoffs_s) / 2
        footholds = course.carry(style.toe(plan, leg, course.at(ahead, middles_s)), middles_s)
        steps = Steps(touchdowns_s, liftoffs_s, footholds).without_idle_steps()
        step(plan, leg, steps, style, course.at(fold * (1 + 8 * jitter), times), speed, course.at(duty / hertz, times))

    high, vertical = rng.normal(size=2)
    lowering = mixed(lambda gait: gait.lowering[0] + high * gait.lowering[1], times).clip(-26, 95)
    face = mixed(lambda gait: gait.face[0] + vertical * gait.face[1], times).clip(-8, 68)
    carry_head(plan, lowering, nod, face, 14 / (1 + 0.3 * np.abs(speed)), rng)
    keep_muzzle_up(plan)
    beats = integral(hertz * mixed(lambda gait: 1 if gait.tuck else 2, grid), grid)
    carry_tail(plan, np.abs(speed), course.at(beats, times), rng)


def _body_cycle(gait: Gait, strides: np.ndarray) -> np.ndarray:
    """[6, frames] The rise of scapulae and hips, then degrees of the loins' flexion, of sway, roll and nod."""
    tuck = gait.tuck * (0.3 + np.cos(2 * np.pi * (strides - min(gait.touchdowns[:2]) + 0.02)))
    swing = 2 * np.pi * (strides - gait.touchdowns[0])
    sway, roll = np.multiply((2.5, 3.0) if gait.duty[0] > 0.5 else (1.0, 2.0), min(2 * abs(gait.stride), not gait.tuck))
    croup, withers, poll = np.multiply.outer(gait.dips, np.cos(2 * np.pi * (strides - gait.dip_phase)))
    # The trunk's pitch carries the poll along, and the neck makes up the rest.
    hind_dip, fore_dip, carried = (
        croup + (withers - croup) * (place - _CROUP) / (_WITHERS - _CROUP) for place in (0, 1, _POLL)
    )
    nod = np.degrees((poll - carried) / _NECK_REACH) - gait.nod * bounce(gait, 1, strides)
    fore, hind = rise(gait, 1, strides) - fore_dip, rise(gait, 0, strides) - hind_dip
    return np.array([fore, hind, tuck, sway * np.cos(swing), roll * np.sin(swing), nod])
