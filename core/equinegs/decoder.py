"""The dual-stream block: points and image tokens have weights of their own, attend together, and obey one context."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEADS = 64, 2


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


def attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """[tokens, WIDTH] each."""
    query, key, value = (each.unflatten(1, (HEADS, -1)).transpose(0, 1)[None] for each in (queries, keys, values))
    return functional.scaled_dot_product_attention(query, key, value)[0].transpose(0, 1).flatten(1)


class Stream(nn.Module):
    """One stream's half of a block. The context shifts, scales and gates both of its steps."""

    def __init__(self) -> None:
        super().__init__()
        self.modulation = nn.Linear(WIDTH, 6 * WIDTH)
        self.qkv, self.projection = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = mlp(WIDTH, 2 * WIDTH, WIDTH)
        nn.init.zeros_(self.modulation.weight)

    def before_attention(self, tokens: Tensor, context: Tensor) -> Tensor:
        shift, scale = self.modulation(context).chunk(6)[:2]
        return self.qkv(functional.layer_norm(tokens, (WIDTH,), 1 + scale, shift))

    def after_attention(self, tokens: Tensor, attended: Tensor, context: Tensor) -> Tensor:
        attention_gate, shift, scale, gate = self.modulation(context).chunk(6)[2:]
        tokens = tokens + (0.5 + attention_gate) * self.projection(attended)
        return tokens + (0.5 + gate) * self.mlp(functional.layer_norm(tokens, (WIDTH,), 1 + scale, shift))


class DualStreamBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.points, self.image = Stream(), Stream()

    def forward(self, points: Tensor, image: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        joint = torch.cat([self.points.before_attention(points, context), self.image.before_attention(image, context)])
        for_points, for_image = attend(*joint.chunk(3, dim=1)).split([len(points), len(image)])
        return (
            self.points.after_attention(points, for_points, context),
            self.image.after_attention(image, for_image, context),
        )
