"""Which leg is the left one, decided over the whole clip.

One picture often leaves it open. But a leg's landmarks stay together and keep their speed, also while two legs cross.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from ..body.skeleton import LANDMARKS
from ..result import Evidence
from .viterbi import cheapest_path

GIRDLES = (("carpus", "fore_fetlock", "fore_hoof"), ("hock", "hind_fetlock", "hind_hoof"))
EXCHANGES = np.array(list(product((0, 1), repeat=3)))
"""For each state, which of a girdle's three pairs are exchanged."""
SEGMENT_SPREADS = np.array([0.06, 0.035])
"""Of the cannon and the pastern, in crops."""
JITTER, ACCELERATION = 0.018, 14.0
"""In crops, and crops per second squared."""
SUREST_ODDS = 3.0
ODDS_PER_SECOND = 10.0
"""Neighbouring frames make the same mistake, so they do not count as separate opinions."""


def sort_sides(evidence: Evidence, times_s: np.ndarray) -> Evidence:
    order = np.tile(np.arange(len(LANDMARKS)), (len(times_s), 1))
    for girdle in GIRDLES:
        pairs = np.array([[LANDMARKS.index(f"{part}.{side}") for side in "LR"] for part in girdle])
        options = np.where(EXCHANGES[..., None], pairs[:, ::-1], pairs)
        order[:, pairs] = options[_states(evidence, options, times_s)]
    rows = np.arange(len(times_s))[:, None]
    return replace(
        evidence,
        landmarks=evidence.landmarks[rows, order],
        landmark_confidence=evidence.landmark_confidence[rows, order],
    )


def _states(evidence: Evidence, options: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    points, trust = evidence.landmarks[:, options], evidence.landmark_confidence[:, options]
    sizes, states = evidence.crops[:, 2], len(EXCHANGES)
    segments = np.linalg.norm(np.diff(points, axis=2), axis=-1) / sizes[:, None, None, None] / SEGMENT_SPREADS[:, None]
    apart = (np.sqrt(1 + segments**2) * np.minimum(trust[:, :, 1:], trust[:, :, :-1]).mean(1, keepdims=True)).sum(
        (2, 3)
    )
    step_s = float(np.median(np.diff(times_s))) if len(times_s) > 1 else 1.0
    odds = evidence.side_odds[:, options[0, :, 0]].clip(max=SUREST_ODDS) @ EXCHANGES.T
    costs = 2 * apart + odds * min(1.0, ODDS_PER_SECOND * step_s)

    # Speed takes two frames to see, so the path runs over pairs of states: the frame before, then this one.
    def step_costs(frame: int) -> np.ndarray:
        triples = np.zeros((states,) * 3)
        if frame >= 2:
            a, b, c = points[frame - 2 : frame + 1]
            bends = np.linalg.norm(a[:, None, None] - 2 * b[:, None] + c, axis=-1) / sizes[frame]
            sure = trust[frame - 2 : frame + 1].min((0, 1, 3))[:, None]
            triples = (2 * sure * np.log1p((bends / (JITTER + ACCELERATION * step_s**2)) ** 2)).sum((3, 4))
        steps = np.full((states,) * 4, np.inf)
        steps[:, range(states), range(states)] = triples
        return steps.reshape(states**2, states**2)

    return cheapest_path(np.tile(costs, states), step_costs) % states
