"""Test-time optimisation of the static Gaussians, and of the camera's exposure, one keyframe at a step."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from ..avatar.colour import to_linear
from ..result import Splats, rows_of
from .changes import RECEDE, SIZE, Canonical, encoded, mismatch, stored
from .drawing import draw
from .keyframes import Keyframe
from .seeds import Seeds
from .work import Work

RATE, LAST_RATE, EXPOSURE_RATE = 0.09, 0.012, 0.01
TOLERANCE = 0.08
DEPTH_STEP = 0.25
"""The share of its depth by which a change of 1 moves a Gaussian, where parallax measures that well."""
FLOW_WEIGHT, PRIOR_WEIGHT = 0.3, 0.3
FAINTEST = 0.02


@dataclass(frozen=True)
class Target:
    keyframe: Keyframe
    still: np.ndarray
    """[height, width] True where the picture shows nothing that moves."""
    shown: np.ndarray
    """The indices of the Gaussians in view."""


def fit_static(seeds: Seeds, targets: list[Target], gains: np.ndarray, work: Work) -> tuple[Splats, np.ndarray]:
    """Also returns [keyframes, 2, 3] exposures. `confidence` still holds the spread."""
    steps, device = range(work.static_steps), work.device
    spreads, nearness, precision = (
        torch.from_numpy(each).to(device) for each in (seeds.splats.confidence, seeds.nearness, seeds.precision)
    )
    # Without parallax the pictures say nothing of depth, and Adam would make their noise into steps.
    freedom = DEPTH_STEP * (1 - 1 / (1 + 0.02 * precision))
    canonical = Canonical(seeds.splats, torch.from_numpy(seeds.sights) * freedom[:, None].cpu(), device)
    changes, exposures = (
        nn.Embedding.from_pretrained(torch.zeros(shape, device=device), freeze=False, sparse=True)
        for shape in ((len(spreads), SIZE), (len(targets), 6))
    )
    groups = [{"params": [changes.weight], "lr": RATE}, {"params": [exposures.weight], "lr": EXPOSURE_RATE}]
    optimiser = torch.optim.SparseAdam(groups, betas=(0.8, 0.98), eps=1e-6)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimiser, (LAST_RATE / RATE) ** (1 / max(len(steps), 1)))
    first_gains, rng = torch.from_numpy(gains).to(device), np.random.default_rng(0)

    def exposure_of(indices: Tensor) -> Tensor:
        logs, hazes = exposures(indices).split(3, dim=-1)
        return torch.stack([first_gains[indices] * logs.exp(), 0.1 * hazes], dim=-2)

    order = np.concatenate([rng.permutation(len(targets)) for _ in range(len(steps) // len(targets) + 1)])
    for step in work.counted(steps, "static"):
        target = targets[index := order[step]]
        shown, still = (torch.from_numpy(each).to(device) for each in (target.shown, target.still))
        change, (gain, haze) = changes(shown), exposure_of(torch.tensor(index, device=device))
        gaussians = canonical.changed(change, shown)
        picture, alpha = draw(replace(gaussians, colours=gaussians.colours * gain + haze), target.keyframe.camera)
        filmed = torch.from_numpy(to_linear(target.keyframe.picture)).to(device)
        # Whatever shows through is made to be wrong, so that no gap is left.
        picture = picture + (1 - alpha[..., None]) * (filmed < 0.2)
        loss = (mismatch(picture, encoded(filmed), TOLERANCE) * still).sum()

        receded = change[:, RECEDE] * freedom[shown]
        astray = 1 / (1 + receded).clamp(min=0.2) - nearness[shown]
        loss += FLOW_WEIGHT * (precision[shown] * astray**2).log1p().sum()
        loss += PRIOR_WEIGHT * (receded / (spreads[shown] + 0.02)).square().sum()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    with torch.no_grad():
        splats = stored(canonical.changed(changes.weight), spreads)
        exposed = exposure_of(torch.arange(len(targets), device=device)).cpu().numpy()
    return rows_of(splats, splats.colours[:, 3] > FAINTEST), exposed
