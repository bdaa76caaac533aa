"""Which gait the legs show. Only the tempo depends on the clock, so slow motion gets its right name too."""

from typing import NamedTuple

import numpy as np

from ..motion.viterbi import cheapest_path
from ..notices import USUAL_HEIGHT_M
from .signals import LF, LH, RF, RH, Signals

_USUAL = {
    "walk": ((0, 0.05), (0.24, 0.07), (-0.3, 0.7), (1.8, 0.5), (0.66, 0.06), (0.95, 0.35), (0.9, 0.17)),
    "trot": ((0, 0.05), (0.5, 0.05), (0.9, 0.3), (1.85, 0.25), (0.45, 0.08), (1.5, 0.3), (1.35, 0.17)),
    "pace": ((0, 0.05), (0.04, 0.06), (0.85, 0.3), (1.8, 0.25), (0.38, 0.08), (1.8, 0.35), (1.9, 0.17)),
    "tolt": ((0, 0.05), (0.22, 0.07), (-0.3, 0.6), (1.7, 0.4), (0.5, 0.07), (1.1, 0.35), (1.7, 0.17)),
    "canter": ((0.25, 0.08), (0.22, 0.09), (0.6, 0.35), (1.1, 0.25), (0.4, 0.06), (1.7, 0.22), (1.65, 0.15)),
    "gallop": ((0.34, 0.07), (0.28, 0.08), (0.5, 0.35), (1.1, 0.25), (0.28, 0.05), (2.7, 0.22), (2.1, 0.15)),
}
"""The mean and the spread of each of `Signs`. The spreads of length and tempo are of their logarithms."""
GAITS = tuple(_USUAL)
_MEANS, _SPREADS = np.array(list(_USUAL.values())).transpose(2, 0, 1)
LEADING_GAITS = ("canter", "gallop")
SLOW_MOTION_SPREADS = 2.5
"""A tempo counts as at most so much too slow, since any gait may be slowed down."""
WORST_MISFIT = 12.0
CHANGE_COST = 4.0
"""So that one doubtful stride takes the gait of its neighbours."""


class Signs(NamedTuple):
    skew: float
    """How far left and right are from half a stride apart."""
    lateral_lag: float
    """The share of a stride by which a foreleg follows the hind leg of its side."""
    together: float
    """The correlation of the withers' rise with the pelvis's, which shows even where legs are hidden."""
    bounces: float
    """How often they rise in a stride."""
    duty: float
    length: float
    """In withers heights; negative backwards."""
    tempo: float
    """Strides a second, as for a horse of the usual height."""


def lags_of(signals: Signals, rows: slice) -> tuple[np.ndarray, float]:
    """[4, 4] The share of a stride by which the column's leg follows the row's, and the strides a second.

    Each leg's swing is taken for a rotation, so half a stride is enough.
    """
    reaches = signals.reaches[rows]
    reaches = reaches - reaches.reshape(-1, 2, 2).mean((0, 2)).repeat(2)
    rates = np.gradient(signals.reaches, signals.times_s, axis=0)[rows]
    radians_per_s = np.sqrt(np.square(rates).mean() / np.square(reaches).mean())
    swings = reaches - 1j * rates / radians_per_s
    return np.angle(swings.T @ swings.conj()) / (2 * np.pi) % 1, float(radians_per_s / (2 * np.pi))


def signs_of(signals: Signals, rows: slice, one_stride: bool = True) -> Signs:
    (lags, hertz), height_m = lags_of(signals, rows), signals.withers_height_m
    first, last = rows.start, rows.stop - 1
    if one_stride:
        hertz = 1 / (signals.times_s[rows.stop] - signals.times_s[first])
    (east, north), heading = signals.ground_track[last] - signals.ground_track[first], signals.headings[rows].mean()
    backwards = np.cos(np.arctan2(north, east) - heading) < -0.7
    speed = signals.travel_m(first, last) / (signals.times_s[last] - signals.times_s[first])
    heights = signals.heights_m[rows, 1:]
    withers, pelvis = rises = np.diff(heights, axis=0).T / np.diff(signals.times_s[rows])
    sides = signals.leg_confidence[rows].mean(0).reshape(2, 2).prod(0) ** 4  # a leg that is half hidden misleads
    return Signs(
        skew=np.abs(lags[[LF, LH], [RF, RH]] - 0.5).mean(),
        lateral_lag=np.angle(sides @ np.exp(2j * np.pi * lags[[LH, RH], [LF, RF]])) / (2 * np.pi),
        together=(withers * pelvis).sum() / (np.linalg.norm(withers) * np.linalg.norm(pelvis) + 1e-9),
        bounces=np.sqrt(rises.var(1).sum() / (heights.var(0).sum() + 1e-12)) / (2 * np.pi * hertz),
        duty=signals.contacts[rows].mean(),
        length=(-speed if backwards else speed) / hertz / height_m,
        tempo=hertz * np.sqrt(height_m / USUAL_HEIGHT_M),
    )


def name_gaits(strides: list[Signs]) -> list[str]:
    """Of strides that follow each other."""
    costs = np.array([_misfits(signs) for signs in strides]) + np.log(_SPREADS).sum(1)
    return [GAITS[index] for index in cheapest_path(costs, lambda _: CHANGE_COST * (1 - np.eye(len(GAITS))))]


def fits_a_gait(signs: Signs) -> bool:
    return bool(_misfits(signs).min() < WORST_MISFIT)


def _misfits(signs: Signs) -> np.ndarray:
    """[gaits] Minus the log of a likelihood with long tails, so that one wrong sign does not decide."""
    misses = np.array(signs) - _MEANS
    misses[:, 1] = (misses[:, 1] + 0.5) % 1 - 0.5
    misses[:, -2:] = np.log(np.abs(signs[-2:]).clip(0.1) / _MEANS[:, -2:])
    misses[:, -1] = misses[:, -1].clip(-SLOW_MOTION_SPREADS * _SPREADS[:, -1])
    misfits = 4 * np.log1p((misses / _SPREADS) ** 2 / 8).sum(1)
    return np.where((signs.length >= 0) | np.equal(GAITS, "walk"), misfits, np.inf)  # backing is diagonal, but no trot


def usual_tempo(gait: str) -> float:
    return _USUAL[gait][-1][0]


def lead_of(signals: Signals, rows: slice, gait: str) -> str | None:
    """The leg of each pair that lands second leads. It is "disunited" if the fore and the hind pair differ."""
    if gait not in LEADING_GAITS:
        return None
    fore, hind = lags_of(signals, rows)[0][[LF, LH], [RF, RH]]
    if (fore < 0.5) != (hind < 0.5) and 0.08 < min(hind, 1 - hind) < 0.42:
        return "disunited"
    return "right" if fore < 0.5 else "left"
