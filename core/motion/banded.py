"""The normal equations of a clip, and their solution by block Cholesky, in time proportional to its length.

A frame's unknowns meet only those of the two frames on either side, and the few that the whole clip shares.
"""

import torch
from torch import Tensor

STIFFEST = 1e12
"""At high frame rates, stiffer ties between frames would drown the other terms in rounding."""


class NormalEquations:
    """Accumulates weighted squares. A Jacobian's columns are one frame's unknowns, then the shared ones."""

    def __init__(self, frames: int, own: int, shared: int) -> None:
        self.own = own
        self.bands = torch.zeros(3, frames, own, own, dtype=torch.float64)
        """`bands[k, t]` couples frame t's rows with frame t - k's columns."""
        self.border = self.bands.new_zeros(frames, own, shared)
        self.corner = self.bands.new_zeros(shared, shared)
        self.gradient = self.bands.new_zeros(frames, own)
        self.shared_gradient = self.bands.new_zeros(shared)

    def diagonal(self, band: int = 0) -> Tensor:
        """A writable [frames, own] view."""
        return self.bands[band].diagonal(dim1=1, dim2=2)

    def add(self, frames: slice, jacobian: Tensor, residuals: Tensor, weights: Tensor) -> None:
        """[frames, rows] residuals that each depend on one frame."""
        weighted, own = (jacobian * weights[..., None]).mT, self.own
        hessian, gradient = weighted @ jacobian, (weighted @ residuals[..., None])[..., 0]
        self.bands[0, frames] += hessian[:, :own, :own]
        self.border[frames] += hessian[:, :own, own:]
        self.corner += hessian[:, own:, own:].sum(0)
        self.gradient[frames] += gradient[:, :own]
        self.shared_gradient += gradient[:, own:].sum(0)

    def add_changes(self, jacobian: Tensor, values: Tensor, weights: Tensor) -> None:
        """Penalise the [frames - 1, rows] changes of values whose Jacobian has no shared columns."""
        before, after, changes = -jacobian[:-1].double(), jacobian[1:].double(), values.diff(dim=0).double()
        for frames, part in ((slice(None, -1), before), (slice(1, None), after)):
            weighted = (part * weights[..., None]).mT
            self.bands[0, frames] += weighted @ part
            self.gradient[frames] += (weighted @ changes[..., None])[..., 0]
        self.bands[1, 1:] += (after * weights[..., None]).mT @ before

    def add_differences(self, values: Tensor, stencil: Tensor, weights: Tensor) -> None:
        """Penalise the unknowns' [frames, own] values under a [runs, 1 to 3] stencil over each run of frames."""
        runs, length = stencil.shape
        taps = stencil.double().T[..., None]
        weights = weights.minimum(STIFFEST / taps.square().amax(0))
        residuals = sum(taps[k] * values[k : k + runs] for k in range(length))
        for k in range(length):
            self.gradient[k : k + runs] += weights * taps[k] * residuals
            for earlier in range(k + 1):
                self.diagonal(k - earlier)[k : k + runs] += weights * taps[k] * taps[earlier]

    def solve(self, shared_limits: Tensor) -> tuple[Tensor, Tensor]:
        """The [frames, own] steps, and the shared ones within their [2, shared] limits. It uses up the equations."""
        diagonal, first, second = (band.unbind() for band in self.bands)
        columns = torch.cat([self.border, -self.gradient[..., None]], dim=2)
        rows, frames = columns.unbind(), len(columns)
        for t in range(frames):
            for band, back in ((second, 2), (first, 1)):
                if t >= back:
                    if back == 1 and t >= 2:
                        band[t].addmm_(second[t], first[t - 1].T, alpha=-1)
                    band[t].copy_(torch.linalg.solve_triangular(diagonal[t - back], band[t].T, upper=False).T)
                    diagonal[t].addmm_(band[t], band[t].T, alpha=-1)
                    rows[t].addmm_(band[t], rows[t - back], alpha=-1)
            diagonal[t].copy_(torch.linalg.cholesky(diagonal[t]))
            rows[t].copy_(torch.linalg.solve_triangular(diagonal[t], rows[t], upper=False))

        border, right = columns[..., :-1].flatten(0, 1), columns[..., -1].flatten()
        shared = _solve_within(self.corner - border.T @ border, -self.shared_gradient - border.T @ right, shared_limits)
        steps = (right - border @ shared).view(frames, self.own, 1)
        for t in reversed(range(frames)):
            for band, ahead in ((first, 1), (second, 2)):
                if t + ahead < frames:
                    steps[t].addmm_(band[t + ahead].T, steps[t + ahead], alpha=-1)
            steps[t] = torch.linalg.solve_triangular(diagonal[t].T, steps[t], upper=True)
        return steps[..., 0].float(), shared.float()


def _solve_within(matrix: Tensor, right: Tensor, limits: Tensor) -> Tensor:
    """What would pass a limit is held there, and the rest is solved again to suit it."""
    values, free, (lowest, highest) = torch.zeros_like(right), torch.ones_like(right, dtype=torch.bool), limits.double()
    while True:
        values[free] = torch.linalg.solve(matrix[free][:, free], right[free] - matrix[free][:, ~free] @ values[~free])
        beyond = (values < lowest) | (values > highest)
        if not beyond.any():
            return values
        values, free = values.clamp(lowest, highest), free & ~beyond
