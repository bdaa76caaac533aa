"""The cheapest sequence of choices over a clip."""

from collections.abc import Callable

import numpy as np


def cheapest_path(costs: np.ndarray, step_costs: Callable[[int], np.ndarray]) -> np.ndarray:
    """For [frames, states] costs, and the [before, after] costs of stepping into each frame but the first."""
    totals, came_from = costs[0], []
    for frame in range(1, len(costs)):
        options = totals[:, None] + step_costs(frame)
        came_from.append(options.argmin(0))
        totals = options.min(0) + costs[frame]
    path = [int(totals.argmin())]
    for best in reversed(came_from):
        path.append(int(best[path[-1]]))
    return np.array(path[::-1])
