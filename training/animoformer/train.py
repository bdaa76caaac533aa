"""Train the temporal network for a given time. Seeded, and resumed from WORK/NAME.checkpoint."""

import random
import time
from collections.abc import Iterator
from pathlib import Path

import torch
import tyro
from safetensors.torch import load_file, save_file

from ...core.animoformer.inputs import Inputs, inputs_of
from ...core.animoformer.network import WINDOW, AniMoFormer
from .examples import Examples, joined
from .losses import losses
from .projected import Projected
from .recorded import Recorded, load_results
from .validation import validate

FULL_WINDOWS = 0.75
"""The share of batches. The rest are shorter, for photos, short clips and the ablation."""
SHORT_WINDOWS = (1, 1, 1, 1, 2, 3, 4, 4, 4, 5, 6, 7, 8, 8, 8, 10, 12, 14)
BATCHES_AT_ONCE = 8
"""Examples are drawn for several steps together, since a GPU spends that time on starting kernels."""
VALIDATION_WINDOWS = 500
HELD_OUT = 10
"""One in so many of the bank's sequences and of the filmed clips."""


def batches(
    projected: Projected, recorded: list[tuple[Recorded, float]], size: int
) -> Iterator[tuple[Examples, Inputs]]:
    """Each recorded source comes with its share of a batch."""
    device, count = projected.legs.device, size * BATCHES_AT_ONCE
    while True:
        parts = [source.draw(max(round(share * count), 2), WINDOW) for source, share in recorded]
        parts = [part._replace(track=projected.corruption.disturb(part.track)) for part in parts]
        parts.append(projected.draw(count - sum(len(part.track.presence) for part in parts), WINDOW))
        drawn = joined(parts, device).at(torch.rand(count, device=device).argsort())
        inputs = inputs_of(drawn.track)
        for first in range(0, count, size):
            rows = slice(first, first + size)
            if random.random() < FULL_WINDOWS:
                yield drawn.at(rows), Inputs(*(values[rows] for values in inputs))
            else:
                frames = random.choice(SHORT_WINDOWS)
                short = drawn.at(rows).shortened(frames).at(slice(None, None, max(4 // frames, 1)))
                yield short, inputs_of(short.track)


def train(
    work: Path,
    name: str,
    /,
    seconds: float = 300,
    batch_size: int = 64,
    learning_rate: float = 1.5e-3,
    start_from: Path | None = None,
    filmed_share: float = 0.0,
    real: tuple[Path, ...] = (),
    real_share: float = 0.04,
    reports: int = 5,
    seed: int = 0,
    device: str = "cpu",
) -> None:
    """Write WORK/NAME.safetensors, from WORK/bank.safetensors and the clips in WORK/filmed.

    Args:
        seconds: The time for all steps together, over which the learning rate falls to nothing.
        filmed_share: Of each batch. Filmed clips that are held out are validated on in any case.
        real: Result files of real footage, or folders of them, to self-train on.
        reports: How often to write the weights and the checkpoint, and to validate.
    """
    torch.backends.cuda.enable_cudnn_sdp(False)  # It would plan anew for each length of window.
    where, bank = torch.device(device), load_file(work / "bank.safetensors")
    held_out = len(bank["shapes"]) // HELD_OUT
    projected = Projected({key: values[held_out:] for key, values in bank.items()}, where)
    torch.manual_seed(0)
    unseen = Projected({key: values[:held_out] for key, values in bank.items()}, where)
    validation = {"projected": unseen.draw(VALIDATION_WINDOWS, WINDOW)}
    filmed, fitted = load_results(list(work.glob("filmed")), WINDOW), load_results(list(real), WINDOW)
    if filmed:
        validation["filmed"] = Recorded(filmed[::HELD_OUT], where).draw(VALIDATION_WINDOWS, WINDOW)
    del filmed[::HELD_OUT]
    sources = ((filmed, filmed_share), (fitted, real_share))
    recorded = [(Recorded(results, where), share) for results, share in sources if results and share]
    print(f"{len(bank['shapes']) - held_out} sequences, {len(filmed)} filmed clips, {len(fitted)} real clips")

    torch.manual_seed(seed)
    network = AniMoFormer().to(where)
    if start_from:
        network.load_state_dict(load_file(start_from))
    parameters = list(network.parameters())
    optimiser = torch.optim.AdamW(parameters, learning_rate, (0.9, 0.98), weight_decay=0.02, fused=True)
    checkpoint, step, progress = work / f"{name}.checkpoint", 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=where, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        step, progress = saved["step"], saved["progress"]
    torch.manual_seed(1 + seed * 2**24 + step)
    random.seed(1 + seed * 2**24 + step)

    stream, started = batches(projected, recorded, batch_size), time.perf_counter() - progress * seconds
    while progress < 1:
        optimiser.param_groups[0]["lr"] = learning_rate * min((step + 1) / 100, 1, 1.4 * (1 - progress))
        examples, inputs = next(stream)
        terms = losses(network(inputs), examples, inputs, projected.puppet)
        optimiser.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        for parameter in parameters:  # One bad label must not end a run, and asking would make the GPU wait.
            parameter.grad.nan_to_num_(0, 0, 0)  # pyright: ignore[reportOptionalMemberAccess]
        optimiser.step()
        step, reported, progress = step + 1, int(progress * reports), (time.perf_counter() - started) / seconds
        if int(progress * reports) > reported:
            state = network.state_dict()
            save_file({key: values.half().cpu() for key, values in state.items()}, work / f"{name}.safetensors")
            saved = {"network": state, "optimiser": optimiser.state_dict(), "step": step, "progress": progress}
            torch.save(saved, checkpoint)
            print(f"{step} steps, {progress * seconds:.0f} s")
            for source, examples in validation.items():
                for frames in (WINDOW, 8, 4, 1) if progress >= 1 else (WINDOW,):
                    figures = validate(network, examples.shortened(frames), projected.puppet)
                    listed = ", ".join(f"{figure} {value:.2f}" for figure, value in figures.items())
                    print(f"  {source}, window {frames}: {listed}", flush=True)


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # for the whole process, in which scipy's k-d trees would then crash
    tyro.cli(train)
