"""The simpler priors that ours is measured against. All but the plain one share its reader and its field's design."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ...core.surroundings.cues import Cues
from ...core.surroundings.prior.flow import TRAJECTORIES, Prior
from ...core.surroundings.prior.manifold import FRACTIONS, POSITION, ROTATION, SCALE, SIZE, Riemannian

DROPOUT = 0.1


class Euclidean(Riemannian):
    """Straight lines through the raw numbers."""

    def chart(self, points: Tensor) -> Tensor:
        return points

    def point(self, coordinates: Tensor) -> Tensor:
        return coordinates

    def log(self, start: Tensor, end: Tensor) -> Tensor:
        return end - start

    def exp(self, start: Tensor, velocity: Tensor) -> Tensor:
        return start + velocity


class EuclideanFlow(Prior):
    """Its samples are projected afterwards."""

    space = Euclidean()

    def sample(self, cues: Cues, times_s: tuple[float, ...] = (0.0,), cells: Tensor | slice = slice(None)) -> Tensor:
        raw = super().sample(cues, times_s, cells)
        bounded = raw[..., SCALE].clamp(min=1e-3), raw[..., FRACTIONS].clamp(0.01, 0.99)
        return torch.cat([raw[..., POSITION], normalize(raw[..., ROTATION], dim=-1), *bounded], dim=-1)


class Timeless(Prior):
    def heading(self, points: Tensor, context: Tensor, progress: Tensor, times_s: Tensor) -> Tensor:
        return super().heading(points, context, progress, 0 * times_s)


class Perceptron(Prior):
    """One answer in one step, with no noise. Its samples differ by dropout."""

    def __init__(self) -> None:
        super().__init__()
        for layer in self.field.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = DROPOUT

    def heading(self, points: Tensor, context: Tensor, progress: Tensor, times_s: Tensor) -> Tensor:
        return self.space.point(self.field(0 * points, context, 0 * progress, times_s))

    def follow(self, points: Tensor, context: Tensor, times_s: Tensor) -> Tensor:
        self.field.train()
        with torch.random.fork_rng():
            torch.manual_seed(0)
            return self.heading(points, context, times_s, times_s)


class Plain(Prior):
    """No network: grey Gaussians on the floor, which ends at a backdrop. All are equally doubtful."""

    def sample(self, cues: Cues, times_s: tuple[float, ...] = (0.0,), cells: Tensor | slice = slice(None)) -> Tensor:
        count = len(torch.arange(cues.references.size)[cells])
        coordinates = torch.zeros(len(times_s), TRAJECTORIES, count, SIZE)
        coordinates[..., ROTATION.start] = 1
        return self.space.point(coordinates)


VARIANTS: dict[str, type[Prior]] = {
    "plain": Plain,
    "mlp": Perceptron,
    "euclidean": EuclideanFlow,
    "timeless": Timeless,
    "ours": Prior,
}
