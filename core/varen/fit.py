"""VAREN in the place of our horse, in a finished solve."""

from dataclasses import replace

import torch
from torch import Tensor

from ..body.model import Body
from ..body.skeleton import Part
from ..motion.estimate import PELVIS, Estimate
from ..motion.fit import Problem, refine
from ..motion.surface import Posed, surface_of
from ..progress import Progress
from .body import VarenBody, body_of
from .files import BETAS, Varen

BETA_LIMIT = 4.0
LIKENESS_SPREAD = 0.05
"""In withers heights, for each vertex. Thousands of them err together, so this is far above the real distance."""


def fit_varen(varen: Varen, problem: Problem, estimate: Estimate, progress: Progress) -> tuple[Problem, Estimate]:
    """Take VAREN's nearest shape in the same poses, and refine both on the same evidence. `add_muscles` comes next."""
    body, ours, priors = body_of(varen), problem.surface.body, problem.priors
    styles = [ours.shape_names.index(name) for name in body.standing.shape_names[BETAS:]]
    shape = torch.cat([_nearest_betas(body, ours, estimate.shape), estimate.shape[styles]])
    priors = replace(
        priors,
        shape_mean=shape,
        shape_precision=torch.block_diag(torch.eye(BETAS), priors.shape_precision[styles][:, styles]),
        shape_limits=torch.cat(
            [torch.tensor([[-BETA_LIMIT], [BETA_LIMIT]]).expand(2, BETAS), priors.shape_limits[:, styles]], 1
        ),
    )
    fitted = replace(problem, surface=surface_of(body.standing), priors=priors)
    start = replace(estimate, values=estimate.values.clone(), shape=shape)
    start.values[:, PELVIS] += _centres(problem, estimate) - _centres(fitted, start)  # the two pelvis joints differ
    return fitted, refine(fitted, start, progress)


def _nearest_betas(body: VarenBody, ours: Body, shape: Tensor) -> Tensor:
    chosen = (ours.part <= Part.HOOF) & (body.standing.part[body.counterparts] <= Part.HOOF)
    twins = body.counterparts[chosen]
    misses = ours.vertices_of(shape)[chosen] - body.standing.template[twins]
    slopes = body.standing.shape_vertices[:BETAS, twins]
    misses, slopes = (misses - misses.mean(0)).flatten(), (slopes - slopes.mean(1, keepdim=True)).flatten(1)
    betas = torch.linalg.solve(slopes @ slopes.T + LIKENESS_SPREAD**2 * torch.eye(BETAS), slopes @ misses)
    return betas.clamp(-BETA_LIMIT, BETA_LIMIT)


def _centres(problem: Problem, estimate: Estimate) -> Tensor:
    return Posed(problem.surface, estimate).points(problem.surface.landmarks).mean(1)
