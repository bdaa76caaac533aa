"""The gaits, and one horse's way of going at each."""

from dataclasses import dataclass, replace

import numpy as np

from .noise import ramp
from .plan import Plan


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
    face: tuple[float, float] = (32, 14)
    """The mean and deviation of the face's angle ahead of the vertical."""
    crouch: float = 0.0
    spin: float = 0.0
    """Radians a second of turning that needs no travel."""
    dips: tuple[float, float, float] = (0, 0, 0)
    """Half the travel of croup, withers and poll that comes once a stride, and makes a symmetric gait uneven."""
    dip_phase: float = 0.0
    """The share of the stride at which positive dips are deepest."""

    @property
    def speed(self) -> float:
        return self.stride * self.hertz


GAITS = {
    "walk": Gait(0.9, 1.05, (0.62, 0.62), (0, 0.5, 0.25, 0.75), (-0.018, -0.012), (0.55, 0.7), (15, 16), 3.5),
    "stroll": Gait(0.62, 0.72, (0.72, 0.73), (0, 0.5, 0.23, 0.73), (-0.009, -0.006), (0.38, 0.5), (24, 18), 2.5),
    "trot": Gait(1.35, 1.5, (0.39, 0.41), (0, 0.5, 0.5, 0), (0.022, 0.02), (0.9, 1.05), (4, 14), 1.5),
    "pace": Gait(1.9, 2.0, (0.32, 0.32), (0, 0.5, 0.04, 0.54), (0.015, 0.015), (0.9, 1.1), (0, 10), 1),
    "tolt": Gait(1.7, 1.25, (0.48, 0.45), (0, 0.5, 0.21, 0.71), (0.012, 0.007), (0.75, 1.3), (-14, 7), 1.5),
    "canter": Gait(1.65, 1.75, (0.35, 0.34), (0, 0.22, 0.25, 0.47), (0.04, 0.04), (1.05, 1.2), (4, 13), 5, 7),
    "gallop": Gait(
        2.1, 2.9, (0.25, 0.24), (0, 0.14, 0.3, 0.46), (0.03, 0.03), (1.3, 1.35), (14, 10), 5, 12, face=(44, 14)
    ),
    "graze": Gait(
        0.14,
        0.5,
        (0.88, 0.88),
        (0, 0.5, 0.25, 0.75),
        (-0.002, -0.002),
        (0.4, 0.5),
        (86, 6),
        0,
        face=(12, 8),
        crouch=0.03,
    ),
    "back": Gait(
        0.75, -0.55, (0.64, 0.64), (0, 0.5, 0.47, 0.97), (-0.006, -0.005), (0.5, 0.55), (2, 14), 1.5, crouch=0.012
    ),
    "pivot": Gait(
        0.8,
        0.16,
        (0.66, 0.66),
        (0, 0.5, 0.25, 0.75),
        (-0.004, -0.004),
        (0.4, 0.5),
        (12, 16),
        2,
        crouch=0.008,
        spin=0.65,
    ),
}
_TRAVEL = np.linspace(0, 1, 7)


def individual_gait(plan: Plan, name: str, side: int, rng: np.random.Generator) -> Gait:
    """From collected to extended, and from flat to high-stepping. On the left lead if `side` is 1, the right if -1."""
    gait, pace = GAITS[name], rng.triangular(-1.7, 0, 1.3)
    touchdowns = np.array(gait.touchdowns) + np.repeat([0, rng.normal(0, 0.018)], 2)
    action = np.exp(rng.triangular(-0.5, 0, 0.4) + rng.uniform(-0.15, 0.15, 2))
    return replace(
        gait,
        hertz=gait.hertz * (1 + 0.07 * pace) * rng.uniform(0.9, 1.1),
        stride=gait.stride * (1 + 0.15 * pace) * (plan.joint("LFLeg2")[2] / 0.565) ** 0.7,
        duty=tuple(np.multiply(gait.duty, 1 - 0.06 * pace) * rng.uniform(0.97, 1.03)),
        touchdowns=tuple(touchdowns[[1, 0, 3, 2]] if side > 0 else touchdowns),
        bounce=tuple(np.multiply(gait.bounce, rng.uniform(0.6, 1.35))),
        fold=tuple(np.minimum(gait.fold * action, 1.6)),
        nod=gait.nod * rng.uniform(0.4, 1.7),
        tuck=gait.tuck * rng.uniform(0.6, 1.25),
        ahead=tuple(gait.ahead + rng.uniform(-0.03, 0.03, 2) + (0.003 * gait.tuck, 0)),
        crouch=gait.crouch + min(rng.exponential(0.004), 0.03),
        spin=side * gait.spin * rng.uniform(0.6, 1.3),
    )


def halted(gait: Gait) -> Gait:
    """Its footfalls with no travel: what a horse starts from, or comes to."""
    return replace(
        gait, hertz=min(gait.hertz, 1.05), stride=0, duty=(0.64, 0.64), bounce=(0, 0), fold=(0.4, 0.5), nod=0, spin=0
    )


def bounce(gait: Gait, pair: int, strides: np.ndarray) -> np.ndarray:
    """From -1 to 1: lowest where the hind (0) or fore (1) pair bears most."""
    touchdowns = gait.touchdowns[2 * pair : 2 * pair + 2]
    if gait.tuck:
        return -np.cos(2 * np.pi * (strides - np.mean(touchdowns) - gait.duty[pair] / 2))
    return -np.cos(4 * np.pi * (strides - touchdowns[0] - gait.duty[pair] / 2))


def rise(gait: Gait, pair: int, strides: np.ndarray) -> np.ndarray:
    """The height of the hips or scapulae above standing: as high as lets the legs reach the floor through stance."""
    offsets = (0.5 - _TRAVEL) * gait.duty[pair] * gait.stride + gait.ahead[pair]
    # A leg reaches further once its heel has lifted.
    reachable = (0.036 + 0.001 * gait.tuck, 0.023)[pair] + 0.03 * ramp(_TRAVEL, 0.75, 1) - offsets**2 / (1.6, 1.8)[pair]
    stances = np.add.outer(gait.touchdowns[2 * pair : 2 * pair + 2], _TRAVEL * gait.duty[pair])
    mean = min((reachable - gait.bounce[pair] * bounce(gait, pair, stances)).min(), -abs(gait.bounce[pair]) / 2)
    return mean - gait.crouch + gait.bounce[pair] * bounce(gait, pair, strides)
