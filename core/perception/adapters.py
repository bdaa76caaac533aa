"""Low-rank changes to the backbone's layers, learned on horses. They are merged on loading, and so cost no time."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils import parametrize

from .backbone import Backbone

WEIGHTS = Path(__file__).with_name("adapters.safetensors")
RANK = 32


class Adapter(nn.Module):
    """Changes each row of a weight in proportion to its size, which differs a thousandfold between layers."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(RANK, weight.shape[1]).to(weight) / RANK**0.5)
        self.up = nn.Parameter(weight.new_zeros(len(weight), RANK))
        self.row_sizes = nn.Buffer(weight.square().mean(1, keepdim=True).sqrt(), persistent=False)

    def forward(self, weight: Tensor) -> Tensor:
        return weight + self.row_sizes * (self.up @ self.down)


def _linear_layers(backbone: Backbone) -> list[nn.Linear]:
    return [layer for layer in backbone.modules() if isinstance(layer, nn.Linear)]


def attach_adapters(backbone: Backbone) -> nn.ModuleList:
    """For training. They start by changing nothing."""
    adapters = nn.ModuleList()
    for layer in _linear_layers(backbone):
        adapters.append(Adapter(layer.weight))
        parametrize.register_parametrization(layer, "weight", adapters[-1])
    return adapters


def merge_adapters(backbone: Backbone) -> Backbone:
    attach_adapters(backbone).requires_grad_(False).load_state_dict(load_file(WEIGHTS))
    for layer in _linear_layers(backbone):
        parametrize.remove_parametrizations(layer, "weight")
    return backbone
