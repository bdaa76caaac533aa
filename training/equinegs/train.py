"""Train EquineGS on WORK/examples. Seeded, and resumed from WORK/NAME.checkpoint."""

import time
from pathlib import Path

import torch
import tyro
from safetensors.torch import load_file

from ...core.equinegs.decoder import DualStreamBlock
from ...core.equinegs.network import EquineGS
from ..weights import save_weights
from .cross_attention import CrossAttentionBlock
from .examples import CLOSE_UPS
from .losses import WEIGHTS, Example, losses
from .perceptual import FeatureDistance, ResNetDistance

BLOCKS = {"dual-stream": DualStreamBlock, "cross-attention": CrossAttentionBlock}
HELD_OUT, REPORT_STEPS, WARM_UP_STEPS = 40, 1000, 150
BRIGHTNESS_SPREAD, TINT_SPREAD = 0.2, 0.08


def load_example(path: Path, device: str) -> Example:
    tensors = load_file(path, device)
    return {name: tensor.float() if tensor.is_floating_point() else tensor for name, tensor in tensors.items()}


def recoloured(example: Example) -> Example:
    """The same scene through a camera of another exposure and white balance."""
    gains = (BRIGHTNESS_SPREAD * torch.randn(1) + TINT_SPREAD * torch.randn(3)).exp().to(example["detail"])
    for name, tensor in example.items():
        if name.endswith(("detail", "filmed", "albedo")):
            tensor[..., :3] *= gains
        elif name in ("inputs.projected", "inputs.filled"):
            tensor *= gains.sqrt()
        elif name == "inputs.pictures":
            tensor[:, :3] *= gains.sqrt()[:, None, None]
        elif name.endswith("shading") and not name.startswith("inputs"):
            tensor[:, 3:] *= gains
    return example


@torch.no_grad()
def validate(network: EquineGS, paths: list[Path], perceptual: FeatureDistance, device: str) -> str:
    torch.manual_seed(0)
    rows = [losses(network, load_example(path, device), 0, perceptual) for path in paths]
    return ", ".join(f"{name} {sum(float(row[name]) for row in rows) / len(rows):.4f}" for name in WEIGHTS)


def train(
    work: Path,
    name: str,
    /,
    steps: int = 12_000,
    learning_rate: float = 1.5e-3,
    block: str = "dual-stream",
    seed: int = 0,
    device: str = "cpu",
) -> None:
    """Write WORK/NAME.safetensors. A step is one horse, and the first examples are held out.

    Args:
        block: "dual-stream", or "cross-attention" for the ablation.
    """
    paths = sorted(work.glob("examples/*.safetensors"))
    held_out, paths = paths[:HELD_OUT], paths[HELD_OUT:]
    torch.manual_seed(seed)
    network, perceptual = EquineGS(BLOCKS[block]).to(device), ResNetDistance(device)
    optimiser = torch.optim.AdamW(network.parameters(), learning_rate, (0.9, 0.99), weight_decay=0.03, fused=True)
    checkpoint, first, started = work / f"{name}.checkpoint", 0, time.process_time()
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["step"]
    print(f"{len(paths)} examples; step {first}: {validate(network, held_out, perceptual, device)}", flush=True)
    for step in range(first + 1, steps + 1):
        torch.manual_seed(seed * 2**24 + step)
        optimiser.param_groups[0]["lr"] = learning_rate * min(step / WARM_UP_STEPS, 1.01 - step / steps)
        example = recoloured(load_example(paths[int(torch.randint(len(paths), ()))], device))
        terms = losses(network, example, int(torch.randint(CLOSE_UPS, ())), perceptual)
        optimiser.zero_grad()
        torch.stack([weight * terms[term] for term, weight in WEIGHTS.items()]).sum().backward()
        if torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5).isfinite():
            optimiser.step()
        if step % REPORT_STEPS == 0 or step == steps:
            save_weights(network, work / f"{name}.safetensors")
            torch.save({"network": network.state_dict(), "optimiser": optimiser.state_dict(), "step": step}, checkpoint)
            figures = validate(network, held_out, perceptual, device)
            print(f"step {step}, {time.process_time() - started:.0f} s of CPU: {figures}", flush=True)


if __name__ == "__main__":
    tyro.cli(train)
