"""Weights as they ship."""

from pathlib import Path

from safetensors.torch import save_file
from torch import nn


def save_weights(module: nn.Module, path: Path) -> None:
    halved = {key: value.half() if value.is_floating_point() else value for key, value in module.state_dict().items()}
    save_file({key: value.contiguous() for key, value in halved.items()}, path)
