"""The paper's four losses, and those for what our decoder adds."""

import torch
from torch import Tensor
from torch.nn import functional

from ...core.animoformer.inputs import SLOW, Inputs, heading_bins, in_crops
from ...core.animoformer.network import Prediction, heading_near
from ...core.animoformer.predict import level_axes
from .examples import Examples, Labels
from .puppet import Puppet

HEADING_SHARPNESS = 30.0


def landmarks_of(horse: Prediction | Labels, puppet: Puppet) -> Tensor:
    """[windows, frames, landmarks, 3] From the pelvis, for a horse that faces +X."""
    return puppet(functional.pad(horse.pose, (1, 0)), horse.shape[:, 0])


def in_view(horse: Prediction | Labels, landmarks: Tensor, headings: Tensor, inputs: Inputs) -> Tensor:
    """[windows, frames, landmarks, 2] In crops."""
    right, away, up = level_axes(horse.ups, horse.pelvis_in_camera).unbind(3)
    cos, sin = headings.cos()[..., None], headings.sin()[..., None]
    axes = torch.stack([cos * right + sin * away, cos * away - sin * right, up, horse.pelvis_in_camera], dim=2)
    axes = (axes[..., None] * inputs.Rs_camera_view[:, :, None]).sum(3)
    return in_crops(landmarks @ axes[:, :, :3] + axes[:, :, 3:], inputs.sizes)


def losses(prediction: Prediction, examples: Examples, inputs: Inputs, puppet: Puppet) -> dict[str, Tensor]:
    track, labels = examples
    placed = labels.weights * (track.presence > 0)

    def mean(values: Tensor, weights: Tensor = labels.weights) -> Tensor:
        return (values.flatten(2).mean(2) * weights).sum() / labels.weights.numel()

    points, true_points = landmarks_of(prediction, puppet), landmarks_of(labels, puppet)
    headings = heading_near(prediction.headings.softmax(2), labels.headings)
    pixels, true_pixels = (
        in_view(prediction, points, headings, inputs),
        in_view(labels, true_points, labels.headings, inputs),
    )
    heading_targets = (HEADING_SHARPNESS * (heading_bins(placed.device) - labels.headings[..., None]).cos()).softmax(2)
    misses, spreads = prediction.pose - labels.pose, prediction.pose_spreads
    contacts = functional.binary_cross_entropy_with_logits(prediction.contacts, labels.contacts, reduction="none")
    distances, true_distances = (horse.pelvis_in_camera.norm(dim=2, keepdim=True) for horse in (prediction, labels))
    neighbours = labels.weights[:, 1:].minimum(labels.weights[:, :-1])
    return {
        "parameters": 12 * mean(misses**2) + 0.3 * mean((prediction.shape - labels.shape) ** 2),
        # Against the true change, not against none, so that a gallop is not slowed down.
        "smoothness": 12 * mean(misses.diff(dim=1) ** 2, neighbours)
        + 25 * mean((points - true_points).diff(dim=1).abs(), neighbours),
        "2D": 25 * mean((pixels - true_pixels).abs(), placed),
        "3D": 40 * mean((points - true_points).abs()),
        "contacts": 2.5 * mean(contacts * labels.contact_weights),
        "spreads": 0.3 * mean((misses.detach() / spreads) ** 2 / 2 + spreads.log()),
        "headings": -10 * mean(heading_targets * prediction.headings.log_softmax(2), placed),
        "camera": 5 * mean((prediction.ups - labels.ups).abs(), placed)
        + 2 * mean((distances / true_distances).log().abs(), placed),
        "heights": 4 * mean((prediction.pelvis_heights - labels.pelvis_heights).abs()[..., None]),
        "velocities": mean(((prediction.velocities / SLOW).asinh() - (labels.velocities / SLOW).asinh()).abs()),
    }
