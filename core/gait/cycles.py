"""What repeats in a stride: its time to a fraction of a frame, and curves over it."""

import numpy as np
from scipy.interpolate import CubicSpline

from .signals import Signals

SHARES = np.arange(100) / 100
"""Of the stride, at which curves are sampled."""
_TRUNK_WEIGHT = 0.6
_HARMONICS = 3
"""Those above carry little but noise in the trunk's height."""


def curves_of(signals: Signals, values: np.ndarray, rows: slice) -> CubicSpline:
    """[frames, n] values between the frames, around a stride."""
    around = slice(max(2 * rows.start - rows.stop, 0), 2 * rows.stop - rows.start)
    return CubicSpline(signals.times_s[around], values[around])


def stride_time_s(signals: Signals, rows: slice) -> float:
    """The delay after which legs and trunk best repeat themselves. Landings alone would give it only to a frame."""
    start_s, stop_s = signals.times_s[[rows.start, rows.stop]]
    span_s = stop_s - start_s
    delays_s = span_s + np.linspace(-1, 1, 161)[:, None] * max(2 * signals.frame_s, span_s / 8)
    ends_s = start_s + np.linspace(0, span_s, 41) + np.stack([-delays_s, delays_s]) / 2
    seen = np.interp(ends_s, signals.times_s, signals.seen, left=0, right=0).min(0) == 1
    legs = curves_of(signals, signals.reaches, rows)(ends_s)
    # Rates of rise, which a drift in height leaves alone. They show even from ahead or behind.
    trunk = curves_of(signals, signals.heights_m, rows)(ends_s, 1) * span_s / signals.withers_height_m
    changes = np.abs(legs[1] - legs[0]).sum(2) + _TRUNK_WEIGHT * np.abs(trunk[1] - trunk[0]).sum(2)
    costs = np.where(seen.any(1), (changes * seen).sum(1) / seen.sum(1).clip(1), np.inf)
    return float(delays_s[costs.argmin(), 0])


def from_landing(signals: Signals, values: np.ndarray, rows: slice, landing: float) -> np.ndarray:
    """[shares, n] of [frames, n] values, from this share of the stride round to it again."""
    start_s, stop_s = signals.times_s[[rows.start, rows.stop]]
    return curves_of(signals, values, rows)(start_s + (SHARES + landing) % 1 * (stop_s - start_s))


def rise_and_fall(signals: Signals, rows: slice, time_s: float, landing: float) -> np.ndarray:
    """[shares, parts] Metres about the mean, from this share of the stride, less the drift from start to end."""
    start_s, stop_s = signals.times_s[[rows.start, rows.stop]]
    heights, first_s = curves_of(signals, signals.heights_m, rows), (start_s + stop_s - time_s) / 2
    drift = heights(first_s + time_s) - heights(first_s)
    spectrum = np.fft.rfft(heights(first_s + SHARES * time_s) - SHARES[:, None] * drift, axis=0)[: _HARMONICS + 1]
    delay = (start_s + landing * (stop_s - start_s) - first_s) / time_s
    spectrum *= np.exp(2j * np.pi * delay * np.arange(_HARMONICS + 1))[:, None]
    spectrum[0] = 0
    return np.fft.irfft(spectrum, len(SHARES), axis=0)


def differences(curve: np.ndarray, left_landing: float) -> tuple[float, float]:
    """MinDiff and MaxDiff of a [shares] curve that falls and rises twice: the left step's less the right's.

    A step's low is the one that follows its hoof's landing, and its high is the one that follows that low.
    """
    low = 0.25 - np.angle(np.fft.rfft(curve)[2]) / (4 * np.pi)
    earliest = left_landing - 0.07  # at a walk the trunk is lowest about as the hoof lands
    low = earliest + (low - earliest) % 0.5
    quarters = np.roll(curve, -round((low - 1 / 8) * len(curve))).reshape(4, -1)
    return quarters[0].min() - quarters[2].min(), quarters[1].max() - quarters[3].max()
