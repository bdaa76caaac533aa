"""Compare the surroundings' priors on generated scenes of unseen seeds."""

import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import tyro
from scipy.special import erf

from ..core.perception.backbone import load_backbone
from ..core.surroundings.prior.flow import LEAST_SPREAD, Prior
from ..core.surroundings.prior.manifold import is_valid
from ..training.surroundings.calibrate import load_variant, ngll
from ..training.surroundings.judging import PAPER_STEPS, RIGHT_DEPTH, ROWS, SharedWork, Verdict, judged
from ..training.surroundings.scenes import random_scene
from ..training.surroundings.variants import VARIANTS, EuclideanFlow
from ..training.synthetic.varenposer import BENCHMARK_SEEDS

BINS = 10
COLUMNS = ("F", "F off the ground", "F, no parallax", "TC", "NGLL", "ECE", "Brier", "raw NGLL", "raw ECE", "invalid %")


def ece(chances: np.ndarray, right: np.ndarray) -> float:
    bins = (chances * BINS).astype(int).clip(max=BINS - 1)
    return float(abs(np.bincount(bins, chances - right)).sum() / len(chances))


def figures(verdicts: list[Verdict], travels: list[bool], variance: dict[str, float]) -> list[float]:
    errors, spreads, chances, steps = (
        np.concatenate([vars(each)[name] for each in verdicts])
        for name in ("errors", "spreads", "chances", "right_steps")
    )
    right = abs(errors) < RIGHT_DEPTH
    scores = np.array([(each.f_score, each.f_score_off_ground) for each in verdicts])
    return [
        *scores.mean(0),
        scores[~np.array(travels), 0].mean(),
        steps.mean(),
        ngll(errors, spreads, **variance),
        ece(chances, right),
        np.square(chances - right).mean(),
        ngll(errors, spreads, 1, LEAST_SPREAD),
        ece(erf(RIGHT_DEPTH / np.sqrt(2) / (spreads + LEAST_SPREAD)), right),
    ]


def main(
    work: Path,
    /,
    variants: tuple[str, ...] = tuple(VARIANTS),
    scenes: int = 40,
    steps: int = PAPER_STEPS,
    device: str = "cpu",
) -> None:
    """Print a row for each prior.

    Args:
        work: The folder in which they were trained and calibrated.
        variants: Which priors.
        scenes: How many seeds to take.
        steps: Of test-time optimisation, for the static Gaussians and for each span of the moving ones.
        device: A torch device.
    """
    backbone, priors = load_backbone().to(device), {name: load_variant(work, name, device) for name in variants}
    verdicts, validity, travels = defaultdict(list), defaultdict(list), []
    for scene in (random_scene(seed, ROWS) for seed in BENCHMARK_SEEDS[:scenes]):
        shared = replace(SharedWork.on(scene, backbone, device), static_steps=steps, moving_steps=steps)
        travels.append(scene.kind not in ("fixed", "pan"))
        for name, prior in priors.items():
            verdicts[name].append(judged(scene, shared, prior))
            unprojected = Prior.sample if isinstance(prior, EuclideanFlow) else type(prior).sample
            validity[name].append(is_valid(unprojected(prior, shared.cues(scene.middle))).double().mean().item())
    print("| |", " | ".join(COLUMNS), "|", f"\n|{'---|' * (1 + len(COLUMNS))}")
    for name in variants:
        row = figures(verdicts[name], travels, json.loads((work / f"{name}.json").read_text()))
        row.append(100 * (1 - float(np.mean(validity[name]))))
        print(f"| {name} |", " | ".join(f"{value:.3f}" for value in row), "|")


if __name__ == "__main__":
    tyro.cli(main)
