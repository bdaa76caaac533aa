"""Compare the surroundings' priors on generated scenes of unseen seeds."""

import json
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tyro
from scipy.special import erf

from ..core.perception.backbone import Backbone, load_backbone
from ..core.surroundings.prior.flow import LEAST_SPREAD, Prior
from ..core.surroundings.prior.manifold import is_valid
from ..training.surroundings.calibrate import load_variant, ngll
from ..training.surroundings.judging import PAPER_STEPS, RIGHT_DEPTH, ROWS, SharedWork, Verdict, judged
from ..training.surroundings.scenes import random_scene
from ..training.surroundings.variants import VARIANTS, EuclideanFlow
from ..training.synthetic.varenposer import BENCHMARK_SEEDS
from .runs import in_parallel

BINS = 10
COLUMNS = ("F", "F off the ground", "F, no parallax", "TC", "NGLL", "ECE", "Brier", "raw NGLL", "raw ECE", "invalid %")


class Outcome(NamedTuple):
    verdict: Verdict
    travels: bool
    invalid_share: float


def ece(chances: np.ndarray, right: np.ndarray) -> float:
    bins = (chances * BINS).astype(int).clip(max=BINS - 1)
    return float(abs(np.bincount(bins, chances - right)).sum() / len(chances))


def figures(outcomes: list[Outcome], variance: dict[str, float]) -> list[float]:
    errors, spreads, chances, steps = (
        np.concatenate([vars(each.verdict)[name] for each in outcomes])
        for name in ("errors", "spreads", "chances", "right_steps")
    )
    right = abs(errors) < RIGHT_DEPTH
    return [
        *np.mean([(each.verdict.f_score, each.verdict.f_score_off_ground) for each in outcomes], axis=0),
        float(np.mean([each.verdict.f_score for each in outcomes if not each.travels])),
        steps.mean(),
        ngll(errors, spreads, **variance),
        ece(chances, right),
        np.square(chances - right).mean(),
        ngll(errors, spreads, 1, LEAST_SPREAD),
        ece(erf(RIGHT_DEPTH / np.sqrt(2) / (spreads + LEAST_SPREAD)), right),
        100 * float(np.mean([each.invalid_share for each in outcomes])),
    ]


@cache
def _networks(work: Path, variants: tuple[str, ...], device: str) -> tuple[Backbone, list[Prior]]:
    return load_backbone().to(device), [load_variant(work, name, device) for name in variants]


def _run(work: Path, variants: tuple[str, ...], steps: int, device: str, seed: int) -> list[Outcome]:
    (backbone, priors), scene, outcomes = _networks(work, variants, device), random_scene(seed, ROWS), []
    shared = replace(SharedWork.on(scene, backbone, device), static_steps=steps, moving_steps=steps)
    for prior in priors:
        unprojected = Prior.sample if isinstance(prior, EuclideanFlow) else type(prior).sample
        valid = is_valid(unprojected(prior, shared.cues(scene.middle))).double().mean().item()
        outcomes.append(Outcome(judged(scene, shared, prior), scene.kind not in ("fixed", "pan"), 1 - valid))
    return outcomes


def main(
    work: Path,
    /,
    variants: tuple[str, ...] = tuple(VARIANTS),
    scenes: int = 32,
    steps: int = PAPER_STEPS,
    device: str = "cpu",
    workers: int = 1,
) -> None:
    """Print a row for each prior.

    Args:
        work: The folder in which they were trained and calibrated.
        variants: Which priors.
        scenes: How many seeds to take.
        steps: Of test-time optimisation, for the static Gaussians and for each span of the moving ones.
        device: A torch device.
        workers: Scenes that run at once.
    """
    outcomes = list(in_parallel(partial(_run, work, variants, steps, device), BENCHMARK_SEEDS[:scenes], workers))
    print("| |", " | ".join(COLUMNS), "|", f"\n|{'---|' * (1 + len(COLUMNS))}")
    for index, name in enumerate(variants):
        row = figures([each[index] for each in outcomes], json.loads((work / f"{name}.json").read_text()))
        print(f"| {name} |", " | ".join(f"{value:.3f}" for value in row), "|")


if __name__ == "__main__":
    tyro.cli(main)
