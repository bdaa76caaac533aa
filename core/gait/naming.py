"""Which gait the legs show. No sign but the tempo depends on the clock, so slow motion is named rightly too."""

from typing import NamedTuple

import numpy as np

from ..motion.viterbi import cheapest_path
from ..notices import USUAL_HEIGHT_M
from .signals import LF, LH, RF, RH, Signals

_USUAL = {
    "walk": ((0, 0.06), (0.23, 0.08), (0.66, 0.06), (0.95, 0.4), (0.95, 0.12)),
    "trot": ((0, 0.04), (0.5, 0.07), (0.43, 0.08), (1.55, 0.3), (1.6, 0.2)),
    "pace": ((0, 0.04), (0.04, 0.06), (0.34, 0.07), (2.0, 0.3), (2.2, 0.2)),
    "tolt": ((0, 0.04), (0.21, 0.06), (0.46, 0.06), (1.3, 0.25), (2.0, 0.2)),
    "canter": ((0.25, 0.08), (0.24, 0.09), (0.37, 0.06), (1.8, 0.2), (1.75, 0.15)),
    "gallop": ((0.33, 0.07), (0.31, 0.07), (0.26, 0.05), (2.9, 0.2), (2.4, 0.2)),
}
"""The mean and the spread of each of `Signs`. The spreads of length and tempo are of their logarithms."""
GAITS = tuple(_USUAL)
LEADING_GAITS = ("canter", "gallop")
CHANGE_COST = 4.0
"""So that one doubtful stride takes the gait of its neighbours."""


class Signs(NamedTuple):
    skew: float
    """How far left and right are from half a stride apart."""
    lateral_lag: float
    """The share of a stride by which a foreleg follows the hind leg of its side."""
    duty: float
    length: float
    """In withers heights."""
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


def signs_of(signals: Signals, rows: slice) -> Signs:
    (lags, hertz), height_m = lags_of(signals, rows), signals.withers_height_m
    first, last = rows.start, rows.stop - 1
    speed = signals.travel_m(first, last) / (signals.times_s[last] - signals.times_s[first])
    return Signs(
        skew=np.abs(lags[[LF, LH], [RF, RH]] - 0.5).mean(),
        lateral_lag=np.angle(np.exp(2j * np.pi * lags[[LH, RH], [LF, RF]]).sum()) / (2 * np.pi),
        duty=signals.contacts[rows].mean(),
        length=max(speed / hertz / height_m, 0.1),
        tempo=hertz * np.sqrt(height_m / USUAL_HEIGHT_M),
    )


def name_gaits(strides: list[Signs]) -> list[str]:
    """Of strides that follow each other."""
    means, spreads = np.array(list(_USUAL.values())).transpose(2, 0, 1)
    signs = np.array(strides)[:, None]
    misses = signs - means
    misses[..., 1] = (misses[..., 1] + 0.5) % 1 - 0.5
    misses[..., 3:] = np.log(signs[..., 3:] / means[:, 3:])
    misses[..., 4] = misses[..., 4].clip(0)  # any gait may be slowed down
    costs = (4 * np.log1p((misses / spreads) ** 2 / 8) + np.log(spreads)).sum(2)
    return [GAITS[index] for index in cheapest_path(costs, lambda _: CHANGE_COST * (1 - np.eye(len(GAITS))))]


def lead_of(signals: Signals, rows: slice, gait: str) -> str | None:
    """The leg of each pair that lands second leads. It is "disunited" if the fore and the hind pair differ."""
    if gait not in LEADING_GAITS:
        return None
    fore, hind = lags_of(signals, rows)[0][[LF, LH], [RF, RH]]
    if (fore < 0.5) != (hind < 0.5) and 0.08 < min(hind, 1 - hind) < 0.42:
        return "disunited"
    return "right" if fore < 0.5 else "left"
