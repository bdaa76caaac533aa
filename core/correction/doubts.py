"""The frames that deserve a look. Standard library and numpy only: Blender imports it."""

import numpy as np

from ..notices import runs_of
from ..result import Result

DOUBTFUL = 0.4
"""Below this confidence a leg is wrong more often than not."""
APART_S = 0.5
DOUBTS = ("Left fore", "Right fore", "Left hind", "Right hind", "Legs", "Pose", "Not seen")
"""The first four are `skeleton.LEGS`."""


def doubts_in(result: Result) -> dict[int, str]:
    """The worst row of each doubtful stretch, and what is in doubt there."""
    motion, times_s = result.motion, result.footage.times_s
    legs = np.ones((len(times_s), 4)) if motion.leg_confidence is None else motion.leg_confidence
    doubts = {int(start + stop - 1) // 2: "Not seen" for start, stop in runs_of(motion.confidence == 0)}
    # Where little of the horse shows, there is nothing to correct its legs by.
    shown = motion.confidence > np.quantile(motion.confidence, 0.9) / 2
    least = np.where(shown, np.minimum(legs.min(1), motion.confidence), 1)
    for row in sorted(
        (start + least[start:stop].argmin() for start, stop in runs_of(least < DOUBTFUL)), key=least.item
    ):
        if all(abs(times_s[row] - times_s[other]) >= APART_S for other in doubts):
            unsure = np.flatnonzero(legs[row] < DOUBTFUL)
            doubts[int(row)] = DOUBTS[unsure[0]] if len(unsure) == 1 else "Legs" if len(unsure) else "Pose"
    return dict(sorted(doubts.items()))
