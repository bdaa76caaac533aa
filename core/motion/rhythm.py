"""From ahead or behind, legs hide each other. A doubtful footfall then follows the steps before and after it."""

import numpy as np
from scipy import ndimage

END_ON_DEGREES, FULLY_END_ON_DEGREES = 50, 65
"""From the side. Nearer to it nothing is borrowed, so that no difference between left and right is evened out."""
DOUBTS, DOUBT_S = (0.05, 0.15), 0.2
"""Borrowing begins and is whole at these doubts, where even odds are 1. A jump or a halt that is clear stays."""
DELAYS_S = np.arange(-240, 241) / 100
NEAR_DELAYS = 31
"""So many neighbours among them belong to one step."""
CONTEXT_S, LEAST_LIKENESS = 0.5, 0.2
STILL_VARIANCE = 0.01
"""Contacts that vary less, as a standing horse's do, are like no others."""
HIDDEN_ODDS = 1.0
"""A hidden hoof is mostly mistaken for a planted one, so borrowed odds count for this much less."""
_SAME_LEGS, _OTHER_SIDE = [0, 1, 2, 3], [1, 0, 3, 2]


def in_rhythm(odds: np.ndarray, guessed: np.ndarray, headings: np.ndarray, steps_s: np.ndarray) -> np.ndarray:
    """[frames, 4] Odds of contact, blended with those of the moments at which the legs do the same.

    `guessed` and `headings` are a `Guess`'s contacts and headings, and `steps_s` lie between the frames.
    """
    if not len(steps_s):
        return odds
    times_s, step_s = np.r_[0, steps_s.cumsum()], float(np.median(steps_s))

    def around(values: np.ndarray, seconds: float = CONTEXT_S) -> np.ndarray:
        return ndimage.gaussian_filter1d(values, seconds / step_s, axis=0, mode="constant")

    def delayed(values: np.ndarray) -> np.ndarray:
        return np.stack([np.interp(moments_s, times_s, leg) for leg in values.T], axis=2)

    inside = np.ones((len(odds), 1))
    doubts = around(4 * guessed * (1 - guessed), DOUBT_S).mean(1) / around(inside, DOUBT_S)[:, 0]
    degrees = np.degrees(np.arcsin(np.abs(np.sin(headings))))
    needs = np.interp(degrees, (END_ON_DEGREES, FULLY_END_ON_DEGREES), (0, 1)) * np.interp(doubts, DOUBTS, (0, 1))
    if not needs.any():
        return odds

    moments_s = times_s[:, None] + DELAYS_S
    filmed = (moments_s >= 0) & (moments_s <= times_s[-1])
    now = guessed - around(guessed) / around(inside)
    then, borrowed = delayed(now), delayed(odds) - HIDDEN_ODDS
    variances = [around(np.square(each).mean(2) * filmed) + STILL_VARIANCE for each in (now[:, None], then)]
    totals, shares = odds, inside
    for legs in (_SAME_LEGS, _OTHER_SIDE):
        likeness = around((now[:, None] * then[..., legs]).mean(2) * filmed) / np.sqrt(np.multiply(*variances))
        best = likeness == ndimage.maximum_filter1d(likeness, NEAR_DELAYS, axis=1)
        others = best & filmed & (np.abs(DELAYS_S) > 0.1)
        weights = needs[:, None] * others * np.interp(likeness, (LEAST_LIKENESS, 1), (0, 1))
        totals = totals + np.einsum("fd,fdl->fl", weights, borrowed[..., legs])
        shares = shares + weights.sum(1, keepdims=True)
    return totals / shares
