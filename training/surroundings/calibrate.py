"""Fit each prior's confidence to how often its finished Gaussians are right, in scenes that it was not trained on.

python -m hoofprint.training.surroundings.calibrate WORK [--scenes N]
"""

import json
from pathlib import Path

import numpy as np
import torch
import tyro
from safetensors.torch import load_file
from scipy.optimize import minimize
from tyro.conf import Positional

from ...core.perception.backbone import load_backbone
from ...core.surroundings.prior.flow import LEAST_SPREAD, Prior
from ...core.surroundings.seeds import UNKNOWN_SPREAD
from ..weights import save_weights
from .judging import RIGHT_DEPTH, ROWS, SharedWork, judged
from .scenes import random_scene
from .variants import VARIANTS, Plain

SEEDS = range(3_000_000_000, 3_001_000_000)


def load_variant(work: Path, name: str, device: str = "cpu") -> Prior:
    prior = VARIANTS[name]()
    if (file := work / f"{name}.safetensors").exists() or not isinstance(prior, Plain):
        prior.load_state_dict(load_file(file))
    return prior.to(device).eval().requires_grad_(False)


def ngll(errors: np.ndarray, spreads: np.ndarray, scale: float, least: float) -> float:
    """The mean negative logarithm of the errors' normal density."""
    variances = (scale * spreads.astype(float)) ** 2 + least**2
    return float(np.mean(np.log(2 * np.pi * variances) + errors**2 / variances) / 2)


def platt(errors: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """The slope and offset of `Prior.confidence`. More spread never means more confidence."""
    logs, signs = np.log(spreads.astype(float) + LEAST_SPREAD), np.where(abs(errors) < RIGHT_DEPTH, -1, 1)

    def loss(line: np.ndarray) -> float:
        return np.logaddexp(0, signs * (line[0] * logs + line[1])).mean()

    return minimize(loss, [-1, -2], bounds=[(None, -0.05), (None, None)]).x


def main(
    work: Positional[Path], variants: tuple[str, ...] = tuple(VARIANTS), scenes: int = 20, device: str = "cpu"
) -> None:
    """The confidence goes into each variant's weights. A variance for the benchmark's NGLL goes beside them."""
    backbone, priors = load_backbone().to(device), {name: load_variant(work, name, device) for name in variants}
    verdicts = {name: [] for name in variants}
    for scene in (random_scene(seed, ROWS) for seed in SEEDS[:scenes]):
        shared = SharedWork.on(scene, backbone, device)
        for name, prior in priors.items():
            verdicts[name].append(judged(scene, shared, prior))
    for name, prior in priors.items():
        errors, spreads = (
            np.concatenate([vars(each)[key] for each in verdicts[name]]) for key in ("errors", "spreads")
        )
        sampled = spreads < UNKNOWN_SPREAD
        prior.calibration.copy_(torch.from_numpy(platt(errors[sampled], spreads[sampled])))
        save_weights(prior, work / f"{name}.safetensors")
        logs = minimize(lambda logs, *seen: ngll(*seen, *np.exp(logs)), [0, -2], (errors, spreads), "Nelder-Mead").x
        (work / f"{name}.json").write_text(json.dumps(dict(zip(("scale", "least"), np.exp(logs), strict=True))))
        print(name, prior.calibration.tolist(), np.exp(logs), flush=True)


if __name__ == "__main__":
    tyro.cli(main)
