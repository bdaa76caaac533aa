"""Train the head and the backbone's adapters for a given time. Seeded, and resumed from WORK/NAME/checkpoint."""

import time
from pathlib import Path

import torch
import tyro
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils import parametrize

from ...core.perception.adapters import attach_adapters
from ...core.perception.backbone import load_backbone
from ...core.perception.head import Head, Prediction
from ..weights import save_weights
from .augment import random_views
from .losses import losses
from .self_labels import self_labelled
from .sheets import Batch, joined, on_device, rows_of
from .sources import VALIDATION_RENDERS, Renders, backgrounds_in, photo_sheets, render_sheets, start_workers
from .validation import validate

SHARES = {"web": 20, "barn": 8, "outline": 8, "ridden": 2, "no-horse": 5}
UNLABELLED_SHARES = {"unlabelled-horses": 12, "footage": 4}
RENDERED_SHARE = 0.55
ROUNDS = 8
"""Each starts with fresh self-labels, and ends with a report and a checkpoint."""


class Trainee(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.head = load_backbone(), Head()
        self.trained = nn.ModuleDict({"head": self.head, "adapters": attach_adapters(self.backbone)})

    def forward(self, crops: Tensor) -> Prediction:
        with torch.autocast("cuda", torch.bfloat16, enabled=crops.is_cuda), parametrize.cached():
            return Prediction(*(each.float() for each in self.head(self.backbone(crops), crops)))


def _real_sheets(network: Trainee, sets: dict[str, Batch], self_train: bool) -> tuple[Batch, Tensor]:
    """All real pictures, and how often to draw each."""
    batches, odds = [], []
    for name, sheets in sets.items():
        usable = torch.full_like(sheets["present"], name in SHARES)
        if self_train and name != "no-horse":
            if name in UNLABELLED_SHARES:
                sheets["box"] = self_labelled(network, sheets)["box"]
            sheets = self_labelled(network, sheets)
            usable = sheets.pop("usable")
        batches.append(sheets)
        odds.append((SHARES | UNLABELLED_SHARES)[name] * usable / usable.sum().clamp(min=1))
    return joined(batches), torch.cat(odds)


def train(
    data: Path,
    work: Path,
    name: str,
    /,
    seconds: float = 480,
    learning_rate: float = 1e-3,
    batch_size: int = 128,
    start_from: Path | None = None,
    self_train_from: int = 2,
    without: tuple[str, ...] = (),
    workers: int = 14,
    kept_renders: int = 30_000,
    seed: int = 0,
    device: str = "cpu",
) -> None:
    """Write head.safetensors and adapters.safetensors to WORK/NAME. `start_from` is a folder that holds such files.

    `self_train_from` is the first round with self-labels. `without` leaves sets out, for an ablation.
    """
    torch.manual_seed(seed)
    torch.backends.cudnn.benchmark = True
    output, pool = work / name, start_workers(workers)
    output.mkdir(parents=True, exist_ok=True)
    names = [each for each in SHARES | UNLABELLED_SHARES if each not in without]
    loading = {each: pool.submit(photo_sheets, each, data, work, False) for each in names}
    checking = {each: pool.submit(photo_sheets, each, data, work, True) for each in ("web", "barn", "outline")}
    checking["rendered"] = pool.submit(render_sheets, [0], backgrounds_in(data, True), VALIDATION_RENDERS)
    renders = Renders(pool, backgrounds_in(data, False), seed, kept_renders, queue=8 * workers)

    network = Trainee().to(device, memory_format=torch.channels_last)  # pyright: ignore[reportCallIssue]
    if start_from:
        for part, module in network.trained.items():
            module.load_state_dict(load_file(start_from / f"{part}.safetensors"))
    parameters = list(network.trained.parameters())
    optimiser = torch.optim.AdamW(parameters, learning_rate, (0.9, 0.98), weight_decay=0.05, fused=True)
    first, steps = 0, 0
    if (output / "checkpoint").exists():
        saved = torch.load(output / "checkpoint", weights_only=True)
        network.trained.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        first, steps = saved["rounds"], saved["steps"]
    sets, validation = (
        {each: on_device(sheets.result(), device) for each, sheets in group.items()} for group in (loading, checking)
    )
    backdrops, rendered = sets["no-horse"]["layers"], round(RENDERED_SHARE * batch_size)
    renders.seed += 1000 * first
    started = time.perf_counter() - seconds * first / ROUNDS

    for number in range(first, ROUNDS):
        real, odds = _real_sheets(network.eval(), sets, number >= self_train_from)
        while (done := (time.perf_counter() - started) / seconds) < (number + 1) / ROUNDS:
            steps += 1
            optimiser.param_groups[0]["lr"] = learning_rate * min(steps / 100, 1, 1.4 * (1 - done))
            drawn = odds.multinomial(batch_size - rendered, replacement=True)
            sheets = joined([renders.draw(rendered, device), rows_of(real, drawn)])
            batch = random_views(
                rows_of(sheets, torch.randperm(batch_size, device=device)),
                backdrops[torch.randint(len(backdrops), (batch_size,), device=device)],
            )
            terms = losses(network.train()(batch["crop"]), batch, forgive_sides=bool(start_from) or done > 0.2)
            optimiser.zero_grad()
            torch.stack(list(terms.values())).sum().backward()
            torch.nn.utils.clip_grad_norm_(parameters, 2.0)
            optimiser.step()
        saved = {"network": network.trained.state_dict(), "optimiser": optimiser.state_dict()}
        torch.save(saved | {"rounds": number + 1, "steps": steps}, output / "checkpoint")
        for part, module in network.trained.items():
            save_weights(module, output / f"{part}.safetensors")
        print(f"Round {number}: {steps} steps, {renders.made} renders, {int((odds > 0).sum())} real pictures")
        for each, sheets in validation.items():
            print(f"  {each}: {validate(network.eval(), sheets)}", flush=True)
    pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    tyro.cli(train)
