"""Windows of evidence with their labels, whatever their source."""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from ...core.animoformer.inputs import Track, twin_landmarks
from ...core.body.skeleton import FREEDOM_INDEX, FREEDOMS, Axis


class Labels(NamedTuple):
    """[windows, frames, ...] As in `predict.Guess`, but for these."""

    pose: Tensor
    headings: Tensor
    ups: Tensor
    pelvis_in_camera: Tensor
    pelvis_heights: Tensor
    velocities: Tensor
    contacts: Tensor
    shape: Tensor
    """For each frame."""
    weights: Tensor
    """How far each frame's labels are to be trusted."""
    contact_weights: Tensor
    """[4]"""


class Examples(NamedTuple):
    track: Track
    labels: Labels

    def at(self, rows: Tensor | slice) -> "Examples":
        return Examples(self.track.at(rows), Labels(*(values[rows] for values in self.labels)))

    def shortened(self, frames: int) -> "Examples":
        """Each window cut into as many of this length as it holds."""

        def cut(values: Tensor) -> Tensor:
            return values[:, : values.shape[1] // frames * frames].reshape(-1, frames, *values.shape[2:])

        return Examples(Track(*map(cut, self.track)), Labels(*map(cut, self.labels)))


def joined(parts: list[Examples], device: torch.device) -> Examples:
    def join(records: list) -> list[Tensor]:
        return [torch.cat(values).to(device) for values in zip(*records, strict=True)]

    return Examples(Track(*join([part.track for part in parts])), Labels(*join([part.labels for part in parts])))


def mirrored(examples: Examples) -> Examples:
    """As if the footage were flipped from left to right."""
    track, labels = examples
    twins, (twin_angles, signs) = twin_landmarks(track.presence.device), _mirror_of_pose(track.presence.device)

    def flip(vectors: Tensor, axis: int = 0) -> Tensor:
        return torch.where(torch.arange(vectors.shape[-1], device=vectors.device) == axis, -vectors, vectors)

    def other_legs(values: Tensor) -> Tensor:
        return values.unflatten(-1, (2, 2)).flip(-1).flatten(-2)

    return Examples(
        track._replace(
            crops=flip(track.crops),
            landmarks=flip(track.landmarks[..., twins, :]),
            confidence=track.confidence[..., twins],
            depths=track.depths[..., twins],
            side_odds=track.side_odds[..., twins],
            headings=track.headings.flip(-1).roll(track.headings.shape[-1] // 2 + 1, -1),
            rotations=flip(flip(track.rotations).mT).mT,
        ),
        labels._replace(
            pose=labels.pose[..., twin_angles] * signs,
            headings=torch.pi - labels.headings,
            ups=flip(labels.ups),
            pelvis_in_camera=flip(labels.pelvis_in_camera),
            velocities=flip(labels.velocities, 1),
            contacts=other_legs(labels.contacts),
            contact_weights=other_legs(labels.contact_weights),
        ),
    )


def half_mirrored(examples: Examples) -> Examples:
    middle = len(examples.track.presence) // 2
    halves = [examples.at(slice(middle)), mirrored(examples.at(slice(middle, None)))]
    return joined(halves, examples.track.presence.device)


@cache
def _mirror_of_pose(device: torch.device) -> tuple[Tensor, Tensor]:
    twins = [FREEDOM_INDEX[name[0].translate(str.maketrans("LR", "RL")) + name[1:]] for name in FREEDOM_INDEX]
    signs = [1.0 if freedom.axis == Axis.PITCH else -1.0 for freedom in FREEDOMS]
    return torch.tensor(twins[1:], device=device) - 1, torch.tensor(signs[1:], device=device)
