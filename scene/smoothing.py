"""Smooth a path without lag at its ends."""

import numpy as np


def locally_fitted(values: np.ndarray, times: np.ndarray, sigma: float, degree: int) -> np.ndarray:
    """[rows, n] Each row from a polynomial through its neighbours, which count by a Gaussian over the `times`."""
    smooth = values.copy()
    for row, time in enumerate(times):
        near = slice(*np.searchsorted(times, time + np.array([-4, 4]) * sigma))
        lags = (times[near] - time) / sigma
        if len(lags) > degree:
            smooth[row] = np.polyfit(lags, values[near], degree, w=np.exp(-(lags**2) / 4))[-1]
    return smooth
