"""Train the head on cached features. Seeded, and resumed from WORK/NAME.checkpoint."""

import math
import time
from collections import defaultdict
from pathlib import Path

import torch
import tyro
from safetensors.torch import load_file, save_file

from ...core.perception.decoding import locate_landmarks
from ...core.perception.head import Head
from .losses import Batch, losses

BATCH_SIZE = 12
REPORT_EVERY = 200
REPEATS = {"ridden": 8}
"""How often an epoch shows each example of a scarce source."""


class Examples:
    """The shards of a folder, mapped into memory."""

    def __init__(self, folder: Path, without: tuple[str, ...] = ()) -> None:
        paths = [path for path in sorted(folder.glob("*.safetensors")) if not path.name.startswith(without)]
        self.shards = [(path.name.split(".")[0], load_file(path)) for path in paths]
        self.rows = [
            (shard, row)
            for shard, (source, arrays) in enumerate(self.shards)
            for row in REPEATS.get(source, 1) * list(range(len(arrays["crop"])))
        ]

    def batch(self, numbers: list[int], device: str) -> Batch:
        chosen = [(*self.shards[shard], row) for shard, row in (self.rows[number] for number in numbers)]
        batch = {key: torch.stack([arrays[key][row] for _, arrays, row in chosen]) for key in chosen[0][1]}
        batch["unsure_sides"] = torch.tensor([source in ("web", "outline") for source, *_ in chosen])
        batch["taught_mask"] = torch.tensor([source in ("web", "barn") for source, *_ in chosen])
        return {key: values.to(device) for key, values in batch.items()}


@torch.inference_mode()
def validate(head: Head, examples: Examples, device: str) -> str:
    """Per source: landmarks within 4.2% of the crop (5% of the horse), mask IoU, and headings within 30 degrees."""
    figures: dict[str, list[torch.Tensor]] = defaultdict(list)
    for numbers in torch.arange(len(examples.rows)).split(20):
        source, batch = examples.shards[examples.rows[numbers[0]][0]][0], examples.batch(numbers.tolist(), device)
        prediction = head(batch["features"].float(), batch["crop"])
        errors = (locate_landmarks(prediction.heatmaps).points - batch["points"]).norm(dim=-1)
        found, truth = prediction.mask > 0, batch["mask"] > 0.5
        headings = prediction.headings.argmax(1) * 2 * torch.pi / prediction.headings.shape[1]
        figures[f"{source} pck"].append(errors[errors.isfinite()] < 0.042)
        figures[f"{source} iou"].append(((found & truth).sum((1, 2)) / (found | truth).sum((1, 2)))[truth.any((1, 2))])
        figures[f"{source} heading"].append(((headings - batch["heading"]).cos() > 0.866)[batch["heading"].isfinite()])
    means = {name: float(torch.cat(values).float().mean()) for name, values in figures.items()}
    return ", ".join(f"{name} {mean:.3f}" for name, mean in means.items() if math.isfinite(mean))


def train(
    work: Path,
    name: str,
    /,
    steps: int = 4000,
    learning_rate: float = 2e-3,
    start_from: Path | None = None,
    without: tuple[str, ...] = (),
    seed: int = 0,
    device: str = "cpu",
) -> None:
    """Write WORK/NAME.safetensors. `without` leaves sources out, for an ablation."""
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    examples, validation = Examples(work / "examples", without), Examples(work / "validation")
    head = Head().to(device)
    if start_from:
        head.load_state_dict(load_file(start_from))
    head.to(memory_format=torch.channels_last)  # pyright: ignore[reportCallIssue]
    optimiser = torch.optim.AdamW(head.parameters(), learning_rate, (0.9, 0.98), weight_decay=0.08, fused=True)
    checkpoint, first = work / f"{name}.checkpoint", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        head.load_state_dict(saved["head"])
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["step"]
    epochs = steps * BATCH_SIZE // len(examples.rows) + 1
    order = torch.cat([torch.randperm(len(examples.rows)) for _ in range(epochs)]).split(BATCH_SIZE)
    started = time.perf_counter()
    for step in range(first, steps):
        torch.manual_seed(seed * steps + step)
        optimiser.param_groups[0]["lr"] = learning_rate * min((step + 1) / 60, 1, 1.6 * (1 - step / steps))
        batch = examples.batch(order[step].tolist(), device)
        prediction = head.train()(batch["features"].float(), batch["crop"])
        terms = losses(prediction, batch, forgive_sides=bool(start_from) or step > steps // 3)
        optimiser.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 2.0)
        optimiser.step()
        if (done := step + 1) % REPORT_EVERY == 0 or done == steps:
            torch.save({"head": head.state_dict(), "optimiser": optimiser.state_dict(), "step": done}, checkpoint)
            halved = {
                key: value.half() if value.is_floating_point() else value for key, value in head.state_dict().items()
            }
            save_file({key: value.contiguous() for key, value in halved.items()}, work / f"{name}.safetensors")
            print(
                f"{done} steps, {time.perf_counter() - started:.0f} s: {validate(head.eval(), validation, device)}",
                flush=True,
            )


if __name__ == "__main__":
    tyro.cli(train)
