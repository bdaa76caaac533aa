"""Self-training: the network fills in the labels that real pictures lack, wherever two views of a picture agree."""

from collections.abc import Callable

import torch
from torch import Tensor

from ...core.body.skeleton import MIRRORED_LANDMARKS
from ...core.perception.decoding import locate_landmarks
from ...core.perception.head import HEADINGS, Prediction
from .augment import centres, inverse, moved, plain_views, sample
from .sheets import SHEET_PX, Batch, Layer, joined, rows_of

AGREEING = 0.018
"""In sheets."""
SHARP = 0.55
CHUNK = 64


@torch.no_grad()
def self_labelled(network: Callable[[Tensor], Prediction], sheets: Batch) -> Batch:
    """A picture that has no labels at all also gets a new box, and is dropped if it shows no clear horse."""
    starts = range(0, len(sheets["box"]), CHUNK)
    return joined([_label(network, rows_of(sheets, slice(first, first + CHUNK))) for first in starts])


def _look(network: Callable[[Tensor], Prediction], sheets: Batch, mirrored: bool, fill: float) -> Batch:
    """In the sheet's own coordinates and sides."""
    views, affines = plain_views(sheets, mirrored, fill)
    prediction, order = network(views["crop"]), list(MIRRORED_LANDMARKS) if mirrored else slice(None)
    found, angles = locate_landmarks(prediction.heatmaps), torch.arange(HEADINGS).to(affines) * 2 * torch.pi / HEADINGS
    facings = torch.stack([angles.cos() * (-1 if mirrored else 1), angles.sin()], dim=1)
    return {
        "present": prediction.present.sigmoid(),
        "points": moved(found.points, inverse(affines))[:, order],
        "sureness": (found.sharpness * prediction.in_picture.sigmoid())[:, order],
        "depths": prediction.depths[:, order],
        "facing": prediction.headings.softmax(1) @ facings,
        "mask": sample(prediction.mask[:, None].sigmoid(), affines, SHEET_PX)[:, 0],
    }


def _label(network: Callable[[Tensor], Prediction], sheets: Batch) -> Batch:
    first, second = _look(network, sheets, False, 0.86), _look(network, sheets, True, 0.78)
    mean = {key: (first[key] + second[key]) / 2 for key in first}
    agreed = ((first["points"] - second["points"]).norm(dim=2) < AGREEING) & (mean["sureness"] > SHARP)
    given, has_mask = sheets["points"][..., 0].isfinite(), sheets["known_masks"][:, 0]
    straight, crossed = (
        (points - sheets["points"]).norm(dim=2).nansum(1)
        for points in (mean["points"], mean["points"][:, MIRRORED_LANDMARKS])
    )
    same_sides = (straight <= crossed)[:, None]
    posed = (agreed.float().mean(1, keepdim=True) > 0.6) & (mean["facing"].norm(dim=1, keepdim=True) > 0.9) & same_sides
    bare, mask = ~(has_mask | given.any(1)), mean["mask"] > 0.5

    layers, known_masks = sheets["layers"].clone(), sheets["known_masks"].clone()
    layers[~has_mask, Layer.MASK] = (255 * (2 * mean["mask"] - 0.5).clamp(0, 1)).byte()[~has_mask]
    known_masks[:, 0] = True
    at, on = centres(SHEET_PX, mask.device), mask[..., None]
    boxes = torch.stack([at.where(on, 1).amin((1, 2)), at.where(on, 0).amax((1, 2))], dim=1)
    added = agreed & same_sides & ~given & ~sheets["absent"]
    return sheets | {
        "layers": layers,
        "known_masks": known_masks,
        "taught_mask": sheets["taught_mask"] | ~has_mask,
        "box": torch.where((bare & (mask.sum((1, 2)) > 500))[:, None, None], boxes, sheets["box"]),
        "points": torch.where(added[..., None], mean["points"], sheets["points"]),
        "depths": mean["depths"].where(posed, torch.nan),
        "heading": torch.atan2(*mean["facing"].T.flip(0)).where(posed[:, 0], torch.nan),
        "usable": ~bare | ((mean["present"] > 0.8) & (agreed.sum(1) >= 10) & (boxes.diff(dim=1).amax((1, 2)) > 0.25)),
    }
