"""The paper's ablation of the decoder: a transformer decoder's usual block, with no context and a fixed image."""

from torch import Tensor, nn
from torch.nn import functional

from ...core.equinegs.decoder import WIDTH, attend, mlp


class CrossAttentionBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(3))
        self.qkv, self.query, self.key_value = (nn.Linear(WIDTH, count * WIDTH) for count in (3, 1, 2))
        self.projections = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(2))
        self.mlp = mlp(WIDTH, 2 * WIDTH, WIDTH)

    def forward(self, points: Tensor, image: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        points = points + self.projections[0](attend(*self.qkv(self.norms[0](points)).chunk(3, dim=1)))
        keys, values = self.key_value(functional.layer_norm(image, (WIDTH,))).chunk(2, dim=1)
        points = points + self.projections[1](attend(self.query(self.norms[1](points)), keys, values))
        return points + self.mlp(self.norms[2](points)), image
