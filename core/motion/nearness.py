"""The fit's stay-near term: where the picture says little, the horse does what AniMoFormer guessed."""

from ..animoformer.predict import Guess
from .banded import NormalEquations
from .estimate import PELVIS, POSE, Estimate
from .robust import cauchy

WIDENING, LEAST_SPREAD = 1.5, 0.02
"""The guess is made from the same landmarks as the fit, so it is no second opinion."""
HEIGHT_SPREAD = 0.1


def add_nearness(equations: NormalEquations, estimate: Estimate, guess: Guess) -> None:
    height = slice(PELVIS.stop - 1, PELVIS.stop)
    for unknowns, target, spreads in (
        (POSE, guess.pose, LEAST_SPREAD + WIDENING * guess.pose_spreads),
        (height, guess.pelvis_heights[:, None], HEIGHT_SPREAD),
    ):
        misses = estimate.values[:, unknowns] - target
        weights = cauchy(misses, 2 * spreads) / spreads**2
        equations.diagonal()[:, unknowns] += weights
        equations.gradient[:, unknowns] += weights * misses
