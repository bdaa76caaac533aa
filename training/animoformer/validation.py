"""Figures of a network on windows that it was not trained on. Only frames that show the horse count."""

import torch
from torch import Tensor

from ...core.animoformer.inputs import heading_bins, homogeneous, in_crops, inputs_of
from ...core.animoformer.network import AniMoFormer, heading_near
from .examples import Examples
from .losses import in_view, landmarks_of
from .projected import HOOVES
from .puppet import Puppet

PARTED, NEAR = 0.1, 0.042
"""In crops. The latter is 5% of the horse."""


@torch.no_grad()
def validate(network: AniMoFormer, examples: Examples, puppet: Puppet) -> dict[str, float]:
    """`seen` figures are those of the evidence itself."""
    (track, labels), inputs = examples, inputs_of(examples.track)
    prediction, seen = network(inputs), track.presence > 0
    likeliest = heading_bins(seen.device)[prediction.headings.argmax(2)]
    headings = heading_near(prediction.headings.softmax(2), likeliest)
    points, true_points = landmarks_of(prediction, puppet), landmarks_of(labels, puppet)
    pixels, truth = in_view(prediction, points, headings, inputs), in_view(labels, true_points, labels.headings, inputs)
    evidence = in_crops(homogeneous(track.landmarks) @ inputs.Rs_camera_view, inputs.sizes)

    def swaps(found: Tensor) -> Tensor:
        pairs, true_pairs = (each[seen][:, HOOVES].unflatten(1, (2, 2)) for each in (found, truth))
        straight, crossed = ((each - true_pairs).norm(dim=3).sum(2) for each in (pairs, pairs.flip(2)))
        return (crossed < straight)[true_pairs.diff(dim=2).norm(dim=3)[..., 0] > PARTED]

    misses = (prediction.pose - labels.pose)[seen]
    figures = {
        "3D %": 100 * (points - true_points).norm(dim=3)[seen],
        "pck05": 100 * ((pixels - truth).norm(dim=3) < NEAR)[seen],
        "seen pck05": 100 * ((evidence - truth).norm(dim=3) < NEAR)[seen],
        "swaps %": 100 * swaps(pixels),
        "seen swaps %": 100 * swaps(evidence),
        "contacts right %": 100 * ((prediction.contacts > 0) == (labels.contacts > 0.5))[seen],
        "heading deg": (headings - labels.headings).cos().acos().rad2deg()[seen],
        "up deg": (prediction.ups * labels.ups).sum(2).clamp(max=1).acos().rad2deg()[seen],
        "velocity": (prediction.velocities - labels.velocities).norm(dim=2)[seen],
        "within 2 spreads %": 100 * (misses.abs() < 2 * prediction.pose_spreads[seen]),
    }
    return {name: float(values.float().mean()) for name, values in figures.items()}
