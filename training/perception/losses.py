"""What the head is trained to do. A label that is NaN costs nothing."""

import torch
from torch import Tensor
from torch.nn import functional

from ...core.body.skeleton import LANDMARKS, MIRRORED_LANDMARKS
from ...core.perception.backbone import GRID
from ...core.perception.head import HEADINGS, HEATMAP_PX, MASK_PX, Prediction
from .augment import constant
from .sheets import Batch

LANDMARK_SPREAD = 0.016
"""Of a heatmap's target, in crops."""
WRONG_SIDES_MARGIN = 0.25
"""Sides that fit this much better when exchanged are taken to be mislabelled, in the sets that have such labels."""


def losses(prediction: Prediction, batch: Batch, forgive_sides: bool) -> dict[str, Tensor]:
    headings = torch.arange(HEADINGS, device=prediction.headings.device) * 2 * torch.pi / HEADINGS
    heading_target = (14 * torch.cos(headings - batch["heading"][:, None].nan_to_num())).softmax(1)
    heading_loss = functional.cross_entropy(prediction.headings, heading_target, reduction="none")
    depth_loss = (prediction.depths - batch["depths"].nan_to_num()).abs()
    any_horse = functional.avg_pool2d(batch["any_horse"].float(), MASK_PX // GRID)
    return {
        "landmarks": _landmark_loss(prediction, batch, forgive_sides),
        "mask": 8 * _binary_loss(prediction.mask, _without_missed_tails(prediction, batch)),
        "hidden": 5 * _binary_loss(prediction.hidden, batch["hidden"]),
        "any_horse": 2 * _binary_loss(prediction.any_horse, any_horse),
        "present": 0.5 * _binary_loss(prediction.present, batch["present"]),
        "in_picture": _binary_loss(prediction.in_picture, batch["in_picture"]),
        "depths": 6 * _mean_where(depth_loss, batch["depths"].isfinite()),
        "heading": 0.3 * _mean_where(heading_loss, batch["heading"].isfinite()),
    }


def _mean_where(values: Tensor, known: Tensor) -> Tensor:
    return (values * known).sum() / known.sum().clamp(min=1)


def _binary_loss(logits: Tensor, target: Tensor) -> Tensor:
    loss = functional.binary_cross_entropy_with_logits(logits, target.float().nan_to_num(), reduction="none")
    return _mean_where(loss, target.isfinite())


def _squared_offsets(points: Tensor, cells: int) -> Tensor:
    """[..., 2] in crops -> [..., 2, cells], along x and along y."""
    return ((torch.arange(cells, device=points.device) + 0.5) / cells - points[..., None]) ** 2


def _landmark_loss(prediction: Prediction, batch: Batch, forgive_sides: bool) -> Tensor:
    known, twins = batch["points"][..., 0].isfinite(), constant(MIRRORED_LANDMARKS, prediction.heatmaps.device)
    offsets = _squared_offsets(batch["points"].nan_to_num(), HEATMAP_PX)
    along_x, along_y = (-offsets / (2 * LANDMARK_SPREAD**2)).softmax(-1).unbind(-2)
    log_heat = prediction.heatmaps.log_softmax(-1).unflatten(-1, (HEATMAP_PX, HEATMAP_PX))

    def loss_of(maps: Tensor) -> Tensor:
        return -((maps * along_x[:, :, None]).sum(-1) * along_y).sum(-1) * known

    loss = loss_of(log_heat)
    if forgive_sides:
        exchanged = loss_of(log_heat[:, twins])
        wrong = batch["unsure_sides"] & ((loss - exchanged).sum(1) > WRONG_SIDES_MARGIN * known.sum(1))
        loss = torch.where(wrong[:, None], exchanged, loss)
    # Whichever is which, a pair's two maps must cover both legs between them.
    either = loss_of(torch.logaddexp(log_heat, log_heat[:, twins]))
    loss = torch.where(known[:, twins], 0.6 * loss + 0.7 * either, loss)
    # A rendered picture has twice the labels of a photo, and should not count double.
    return (loss.sum(1) / (known.sum(1) + 4)).sum() / known.any(1).sum().clamp(min=1) * 1.2


def _without_missed_tails(prediction: Prediction, batch: Batch) -> Tensor:
    """The teacher often leaves the tail out, so near it the head may see more horse than the teacher did."""
    tail = batch["points"][:, LANDMARKS.index("tail_base")] + constant((0, 0.1), prediction.mask.device)
    along_x, along_y = _squared_offsets(tail, MASK_PX).unbind(-2)
    near_tail = along_x[:, None] + along_y[:, :, None] < 0.25**2
    missed = near_tail & (prediction.mask > 0) & (batch["mask"] < 0.5) & batch["taught_mask"][:, None, None]
    return batch["mask"].masked_fill(missed, torch.nan)
