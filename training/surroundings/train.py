"""Train the reader, and then the field of each variant of the prior on what the reader gives.

    python -m hoofprint.training.surroundings.train WORK [--variants ours mlp ...]

Each part is kept in WORK once it is finished, and is then not trained again.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
import tyro
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from tyro.conf import Positional

from ...core.surroundings.cues import Cue
from ...core.surroundings.prior.flow import Prior
from ...core.surroundings.prior.manifold import DEPTH, POSITION, SIZE, STEP
from ...core.surroundings.prior.reader import Reader
from ..weights import save_weights
from .bank import Example, batches, load_examples, mirrored
from .variants import VARIANTS, Perceptron

READER_BATCH, FIELD_BATCH, SET_SIZE = 6, 16, 160
HELD_BACK = 8
"""Every so-many-th example is new to the reader, and counts several times for the field, which so meets its errors."""
MOVER_CELLS, MOVING = 32, 0.03
WEIGHTS = torch.full((SIZE,), 0.15)
WEIGHTS[STEP], WEIGHTS[DEPTH] = 6, 6


def reader_losses(reader: Reader, examples: list[Example], rng: np.random.Generator, device: str) -> Iterator[Tensor]:
    for batch in batches(examples, READER_BATCH, rng):
        features, cells, gaussians, known = (
            torch.stack([getattr(each, name) for each in batch]).to(device).float()
            for name in ("features", "cells", "gaussians", "known")
        )
        context, odds = reader(features, cells)
        depths = gaussians[..., DEPTH]
        on_ground = (depths + cells[..., Cue.REFERENCE] - cells[..., Cue.GROUND]).abs() < 0.02
        errors = functional.smooth_l1_loss(context[..., 0], depths, reduction="none", beta=0.02)
        errors = 0.5 * (errors + 0.2 * (errors / 0.1).log1p())
        errors += 0.2 * functional.binary_cross_entropy_with_logits(odds, on_ground.float(), reduction="none")
        yield (errors * known).mean()


def field_losses(
    prior: Prior, sets: list[tuple[Tensor, Example]], rng: np.random.Generator, device: str
) -> Iterator[Tensor]:
    """Flow matching: from a point on the geodesic between noise and truth, head for the truth."""
    generator, space = torch.Generator().manual_seed(0), prior.space
    while True:
        chosen = (sets[index] for index in rng.integers(len(sets), size=FIELD_BATCH))
        drawn = [_drawn_set(context, example, rng) for context, example in chosen]
        context, truth, times_s = (torch.stack(each).to(device) for each in zip(*drawn, strict=True))
        noise = space.noise(truth.shape[:2], generator).to(device)
        progress = 0.87 * torch.rand(len(truth), generator=generator).to(device) * (not isinstance(prior, Perceptron))
        points = space.exp(noise, progress[:, None, None] * space.log(noise, truth))
        misses = space.log(truth, prior.heading(points, context, progress, times_s))
        yield ((misses.square() @ WEIGHTS.to(device)).mean(1) / (1.1 - progress)).mean()


def _drawn_set(context: Tensor, example: Example, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
    """Some cells at one time. Those that move are few, and so are favoured."""
    moves, side, share = example.moves.flatten(1, 2), rng.integers(2), min(rng.uniform(-0.7, 1.7), 1.0)
    known = np.flatnonzero(example.known)
    movers = known[(moves[side, known, STEP].abs().amax(1) > MOVING).numpy()]
    movers = rng.permutation(movers)[:MOVER_CELLS]
    cells, share = np.append(movers, rng.choice(known, SET_SIZE - len(movers))), max(share, 0.0)
    truth = example.gaussians.flatten(0, 1)[cells]
    truth[:, POSITION] += share * moves[side, cells]
    return context[cells].float(), truth, share * example.times_s[side]


def optimise(module: nn.Module, losses: Iterator[Tensor], steps: int, rate: float, log: Callable[[str], None]) -> None:
    optimiser = torch.optim.AdamW(module.parameters(), rate, (0.9, 0.98), weight_decay=0.05, fused=True)
    schedule, recent = (
        torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.06, cycle_momentum=False),
        [],
    )
    module.train()
    for step, loss in zip(range(1, steps + 1), losses, strict=False):
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        recent.append(loss.item())
        if step % 250 == 0:
            log(f"step {step}: {np.mean(recent[-250:]):.4f}")
    module.eval()


def main(
    work: Positional[Path],
    variants: tuple[str, ...] = ("ours", "mlp", "euclidean", "timeless"),
    reader_steps: int = 6000,
    field_steps: int = 6000,
    device: str = "cpu",
) -> None:
    examples = load_examples(work)
    if not (reader_file := work / "reader.safetensors").exists():
        torch.manual_seed(0)
        reader, taught = Reader().to(device), [each for index, each in enumerate(examples) if index % HELD_BACK]
        optimise(reader, reader_losses(reader, taught, np.random.default_rng(0), device), reader_steps, 3e-3, print)
        save_weights(reader, reader_file)
    reader, sets = Reader().to(device).eval(), []
    reader.load_state_dict(load_file(reader_file))
    with torch.no_grad():
        for index, example in enumerate(examples):
            for each in (example, mirrored(example)):
                context = reader(each.features[None].to(device).float(), each.cells[None].to(device).float())[0]
                sets += [(context[0].flatten(0, 1).half().cpu(), each._replace(features=context[:0]))] * (
                    1 if index % HELD_BACK else 5
                )
    for name in variants:
        if not (file := work / f"{name}.safetensors").exists():
            torch.manual_seed(0)
            prior = VARIANTS[name]().to(device)
            prior.reader = reader
            losses = field_losses(prior, sets, np.random.default_rng(0), device)
            optimise(prior.field, losses, field_steps, 4e-3, lambda line, name=name: print(name, line))
            save_weights(prior, file)


if __name__ == "__main__":
    tyro.cli(main)
