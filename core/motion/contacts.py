"""Which hooves are planted: AniMoFormer's opinion, weighed against how the fitted hooves move."""

import numpy as np
import torch
from torch import Tensor

from .estimate import PELVIS
from .surface import Posed
from .timeline import Timeline
from .viterbi import cheapest_path

SUREST_ODDS, MOVING_ODDS = 4.0, 8.0
"""Logarithmic, like all odds here."""
STILL_SPEED, STILL_SHARE = 0.12, 0.55
"""A planted hoof seems slower than so many withers heights a second, plus this share of the horse's pace."""
STANDING_HEIGHT = 0.035
CHANGE_COST_S = 0.06
"""Landing or lifting costs as much as even odds of 1 do in this time."""


def contact_odds(guessed: Tensor, posed: Posed, hooves_seen: Tensor, timeline: Timeline) -> Tensor:
    """[frames, 4] A hoof that is seen stands if it is low and still."""
    soles = posed.points(posed.surface.soles.flatten()).unflatten(1, (4, -1))
    low = (1 - soles[..., 2].amin(2) / STANDING_HEIGHT).clamp(-SUREST_ODDS, 0.5)
    odds = guessed.logit().clamp(-SUREST_ODDS, SUREST_ODDS) + hooves_seen * low
    if len(soles) == 1:
        return odds
    pace = timeline.blur(timeline.velocity(posed.estimate.values[:, PELVIS][:, :2]), 0.1).norm(dim=1, keepdim=True)
    speeds = timeline.blur(soles[:, :, 0, :2], 0.015).diff(dim=0).norm(dim=2) / timeline.steps_s
    slips = torch.stack([torch.cat([speeds[:1], speeds]), torch.cat([speeds, speeds[-1:]])])
    stillness = 3 * (1 - slips / (STILL_SPEED + STILL_SHARE * pace))
    # To pin a hoof that moves both before and after, seen or not, would stretch its leg.
    moving = stillness.amax(0).clamp(-MOVING_ODDS, 0)
    return odds + hooves_seen * stillness.mean(0).clamp(min=-SUREST_ODDS) + moving


def decide_contacts(odds: Tensor, timeline: Timeline) -> Tensor:
    """[frames, 4] 0 or 1."""
    changes = CHANGE_COST_S * timeline.fps * (1 - np.eye(2))
    paths = [cheapest_path(np.c_[hoof, 0 * hoof], lambda _: changes) for hoof in odds.T.numpy()]
    return torch.tensor(np.stack(paths, axis=1), dtype=torch.float32)
