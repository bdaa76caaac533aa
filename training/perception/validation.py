"""How well the network reads pictures that it is not trained on."""

from collections.abc import Callable

import torch
from torch import Tensor

from ...core.body.skeleton import MIRRORED_LANDMARKS
from ...core.perception.decoding import locate_landmarks
from ...core.perception.head import HEADINGS, Prediction
from .augment import plain_views
from .sheets import Batch


@torch.no_grad()
def validate(network: Callable[[Tensor], Prediction], sheets: Batch) -> str:
    """Landmarks within 5% of the horse (also on either side), mask IoU, headings within 30 degrees, depth error."""
    batch, _ = plain_views(sheets)
    prediction = Prediction(*map(torch.cat, zip(*map(network, batch["crop"].split(16)), strict=True)))
    points = locate_landmarks(prediction.heatmaps).points
    errors, crossed = ((each - batch["points"]).norm(dim=2) for each in (points, points[:, MIRRORED_LANDMARKS]))
    found, truth = prediction.mask > 0, batch["mask"] > 0.5
    headings = prediction.headings.argmax(1) * 2 * torch.pi / HEADINGS
    figures = {
        "present": prediction.present > 0,
        "pck": errors[errors.isfinite()] < 0.042,
        "either side": errors.minimum(crossed)[errors.isfinite()] < 0.042,
        "iou": ((found & truth).sum((1, 2)) / (found | truth).sum((1, 2)))[truth.any((1, 2))],
        "heading": ((headings - batch["heading"]).cos() > 0.866)[batch["heading"].isfinite()],
        "depth": (prediction.depths - batch["depths"])[batch["depths"].isfinite()].abs(),
    }
    return ", ".join(f"{name} {values.float().mean():.3f}" for name, values in figures.items() if len(values))
