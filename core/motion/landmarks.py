"""The fit's landmark terms: where each is in the picture, and how far behind the others."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..body.skeleton import LANDMARKS, PUBLIC_LANDMARKS
from ..result import Evidence
from .banded import NormalEquations
from .robust import cauchy
from .surface import Posed

_SPREADS = {
    **dict.fromkeys(("nose", "eye", "carpus", "hock", "fore_hoof", "hind_hoof"), 0.010),
    **dict.fromkeys(("poll", "fore_fetlock", "hind_fetlock"), 0.013),
    **dict.fromkeys(("withers", "tail_base", "elbow", "stifle", "chin"), 0.018),
    **dict.fromkeys(("crest", "back", "belly", "shoulder", "hip", "tail_middle", "tail_tip"), 0.03),
}
SPREADS = torch.tensor([_SPREADS[name.partition(".")[0]] for name in LANDMARKS])
"""How far off a sure landmark usually is, in crops."""
LEG_LANDMARKS = [
    [LANDMARKS.index(f"{part}.{side}") for part in parts]
    for parts in (("carpus", "fore_fetlock", "fore_hoof"), ("hock", "hind_fetlock", "hind_hoof"))
    for side in "LR"
]
"""Of each of `skeleton.LEGS`, from above."""
DEPTH_SPREAD = 0.15
FAINTEST = 0.15
"""A landmark of less confidence is a guess."""


def clarity_of(evidence: Evidence) -> Tensor:
    """[frames, 1] Below 1 in frames that show much less of the horse than the clip's good ones, and so may mislead."""
    shown = torch.tensor(evidence.landmark_confidence).mean(1, keepdim=True)
    usual = shown[torch.tensor(evidence.presence) > 0].quantile(0.75)
    return (shown / (0.85 * usual + 1e-6)).clamp(max=1) ** 1.5


def confidences_of(agreement: Tensor, presence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[frames] of the horse and [frames, 4] of its legs, from `LandmarkTargets.agreement`."""
    shown = presence[:, None] * agreement.numpy()
    return shown[:, : len(PUBLIC_LANDMARKS)].mean(1), shown[:, LEG_LANDMARKS].mean(2)


@dataclass(frozen=True)
class LandmarkTargets:
    pixels: Tensor
    """[frames, landmarks, 2] From the picture's centre."""
    spreads_px: Tensor
    trust: Tensor
    depths: Tensor

    @classmethod
    def of(cls, evidence: Evidence, clarity: Tensor, size: tuple[int, int]) -> "LandmarkTargets":
        trust = (torch.tensor(evidence.landmark_confidence) - FAINTEST).clamp(min=0) / (1 - FAINTEST)
        return cls(
            pixels=torch.tensor(evidence.landmarks) - torch.tensor(size) / 2,
            spreads_px=SPREADS * torch.tensor(evidence.crops[:, 2:]),
            trust=trust * clarity,
            depths=torch.tensor(evidence.landmark_depths),
        )

    @property
    def hooves_seen(self) -> Tensor:
        """[frames, 4] From 0 to 1."""
        return (2 * self.trust[:, [leg[-1] for leg in LEG_LANDMARKS]]).clamp(max=1)

    def add_to(self, equations: NormalEquations, frames: slice, posed: Posed, tolerance: float) -> None:
        """A landmark loses its pull beyond `tolerance` spreads."""
        indices, spreads, trust = posed.surface.landmarks, self.spreads_px[frames], self.trust[frames]
        points = posed.points(indices)
        misses = posed.pixels(points) - self.pixels[frames]
        weights = trust * cauchy(misses.norm(dim=2), tolerance * spreads) / spreads**2
        axes = torch.eye(2).repeat(len(indices), 1).expand(len(points), -1, -1)
        jacobian = posed.pixel_jacobian(indices.repeat_interleave(2), points.repeat_interleave(2, dim=1), axes)
        equations.add(frames, jacobian, misses.flatten(1), weights.repeat_interleave(2, dim=1))

        rays = torch.nn.functional.normalize(points.mean(1, keepdim=True) - posed.camera, dim=2).expand_as(points)
        misses = (points * rays).sum(2) - self.depths[frames]
        misses -= misses.mean(1, keepdim=True)
        jacobian = posed.jacobian(indices, points, rays)
        weights = trust * cauchy(misses, tolerance * DEPTH_SPREAD) / DEPTH_SPREAD**2
        equations.add(frames, jacobian - jacobian.mean(1, keepdim=True), misses, weights)

    def agreement(self, posed: Posed) -> Tensor:
        """[frames, landmarks] From 0 to 1: seen, and where the fit has it."""
        misses = (posed.pixels(posed.points(posed.surface.landmarks)) - self.pixels).norm(dim=2)
        return self.trust * cauchy(misses, 4 * self.spreads_px)
