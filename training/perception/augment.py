"""Sheets as crops with their labels: plainly framed, or as random views of poor footage."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from ...core.body.skeleton import MIRRORED_LANDMARKS
from ...core.perception.backbone import CROP_PX
from ...core.perception.crops import FILL, PADDING_RGB
from ...core.perception.head import MASK_PX
from .chance import Chance
from .degrade import degrade
from .sheets import SHEET_PX, Batch, Layer

WIDE_SHARE = 0.08
"""Of views that show the horse small and anywhere, as a search of a whole frame does."""
COLOURS = slice(0, 3)


@cache
def constant(values: tuple, device: torch.device) -> Tensor:
    """Copied to the device once, as each copy makes the host wait."""
    return torch.tensor(values, device=device)


def centres(count: int, device: torch.device) -> Tensor:
    """[count, count, 2] The x and y of each pixel, from 0 to 1."""
    steps = (torch.arange(count, device=device) + 0.5) / count
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=2)


def sample(layers: Tensor, affines: Tensor, size: int) -> Tensor:
    """[pictures, 2, 3] `affines` lead from the new picture into the old."""
    x, y = centres(size, layers.device).unbind(2)
    by_x, by_y, offset = affines[:, None, None].unbind(4)
    grid = x[..., None] * by_x + y[..., None] * by_y + offset
    return functional.grid_sample(layers, 2 * grid - 1, align_corners=False)


def inverse(affines: Tensor) -> Tensor:
    linear = torch.linalg.inv_ex(affines[..., :2]).inverse
    return torch.cat([linear, -linear @ affines[..., 2:]], dim=2)


def moved(points: Tensor, affines: Tensor) -> Tensor:
    return (points[:, :, None] * affines[:, None, :, :2]).sum(3) + affines[:, None, :, 2]


def framing(boxes: Tensor, linear: Tensor, centre: Tensor | float = 0.5) -> Tensor:
    """Affines that apply `linear` to a box whose longer side is 1, and put it at `centre`."""
    linear = linear / boxes.diff(dim=1).amax((1, 2)).clamp(min=0.05)[:, None, None]
    return torch.cat([linear, (centre - (linear * boxes.mean(1, keepdim=True)).sum(2))[..., None]], dim=2)


def plain_views(sheets: Batch, mirrored: bool = False, fill: float = FILL) -> tuple[Batch, Tensor]:
    """As tracking would frame them, and the affines from sheet to crop."""
    device = sheets["box"].device
    affines = framing(sheets["box"], constant(((-fill if mirrored else fill, 0), (0, fill)), device))
    layers = sample(sheets["layers"] / 255, inverse(affines), CROP_PX)
    return _labelled(sheets, layers, affines, torch.zeros(len(layers), dtype=torch.bool, device=device)), affines


def random_views(sheets: Batch, backdrops: Tensor) -> Batch:
    """`backdrops` are as many sheets' layers without a horse. The sheets come in random order."""
    layers, chance = sheets["layers"] / 255, Chance(backdrops)
    wides = max(1, round(WIDE_SHARE * len(layers)))
    wide = torch.arange(len(layers), device=layers.device) < wides
    layers[:wides] = functional.avg_pool2d(layers[:wides], 3, 1, 1)
    affines = _random_affines(_truncate(layers, sheets), wide)
    layers = sample(layers, inverse(affines), CROP_PX)
    backdrops = backdrops[:, COLOURS, :CROP_PX, :CROP_PX] / 255

    drawn = (sheets["known_masks"][:, 0] & ~sheets["taught_mask"] & sheets["present"]).view(-1, 1, 1, 1)
    cut_out = drawn & sheets["known_masks"][:, 2].view_as(drawn) & chance.share(0.12)
    kept = torch.where(cut_out, layers[:, Layer.ANY_HORSE, None] + layers[:, Layer.HIDDEN, None], 1).clamp(max=1)
    kept[:wides] *= layers[:wides, Layer.INSIDE, None]
    layers[:, COLOURS] = backdrops.lerp(layers[:, COLOURS], kept)
    bars = (centres(CROP_PX, layers.device)[..., 1] - 0.5).abs() < chance.uniform(0.25, 0.6)[:wides, 0]
    layers[:wides, Layer.INSIDE] = bars.float()
    _add_neighbours(layers, drawn & ~wide.view_as(drawn))
    _cover(layers, backdrops.roll(1, 0), _occluders(chance))
    layers[:, COLOURS] = degrade(layers[:, COLOURS])
    return _labelled(sheets, layers, affines, wide)


def _labelled(sheets: Batch, layers: Tensor, affines: Tensor, wide: Tensor) -> Batch:
    inside, device = layers[:, Layer.INSIDE, None], layers.device
    padding = constant(PADDING_RGB, device).float().view(3, 1, 1)
    crops = padding.lerp(255 * layers[:, COLOURS], inside).round().byte().permute(0, 2, 3, 1)
    masks = functional.interpolate(layers[:, Layer.MASK :] * inside, MASK_PX, mode="bilinear", antialias=True)
    described = ~(wide & sheets["present"])
    known_masks = sheets["known_masks"] & torch.stack([described, torch.ones_like(wide), described], dim=1)
    mask, any_horse, hidden = masks.where(known_masks[..., None, None], torch.nan).unbind(1)

    mirrored, twins = affines[:, 0, 0] < 0, constant(MIRRORED_LANDMARKS, device)
    points, depths, absent = (
        torch.where(mirrored.view(-1, *[1] * (sheets[key].ndim - 1)), sheets[key][:, twins], sheets[key])
        for key in ("points", "depths", "absent")
    )
    points = moved(points, affines)
    shown = functional.grid_sample(inside, 2 * points.nan_to_num(-1)[:, None] - 1, align_corners=False)[:, 0, 0] > 0.5
    return {
        "crop": crops,
        "mask": mask,
        "any_horse": any_horse,
        "hidden": hidden,
        "present": sheets["present"].float().where(described, torch.nan),
        "points": points.where((shown & ~wide[:, None])[..., None], torch.nan),
        "in_picture": shown.float().where((points[..., 0].isfinite() | absent) & ~wide[:, None], torch.nan),
        "depths": depths.where(~wide[:, None], torch.nan),
        "heading": torch.where(mirrored, torch.pi - sheets["heading"], sheets["heading"]).where(~wide, torch.nan),
        "unsure_sides": sheets["unsure_sides"],
        "taught_mask": sheets["taught_mask"],
    }


def _truncate(layers: Tensor, sheets: Batch) -> Tensor:
    """Sometimes let the picture end part way across the horse. Returns what is left of the boxes."""
    chance, boxes = Chance(layers), sheets["box"]
    edge, share = chance.uniform(0, 15, ()), chance.uniform(0, 0.55, ())
    left, right, bottom = (share * (edge >= first) * (edge < end) for first, end in ((0, 1), (1, 2), (2, 2.6)))
    bites = torch.stack([left, 0 * left, -right, -0.8 * bottom], dim=1).view(-1, 2, 2)
    boxes = boxes + bites * boxes.diff(dim=1)
    low, high = torch.where(bites != 0, boxes, constant(((0.0,), (1.0,)), boxes.device))[:, None, None].unbind(3)
    at = centres(SHEET_PX, boxes.device)
    layers[:, Layer.INSIDE] *= ((at >= low) & (at <= high)).all(3)
    anywhere = 0.5 + chance.uniform(-0.15, 0.15, (1, 2)) + chance.uniform(0.12, 0.4, (1, 1)) * (2 * boxes.round() - 1)
    return torch.where(sheets["present"][:, None, None], boxes, anywhere)


def _random_affines(boxes: Tensor, wide: Tensor) -> Tensor:
    chance = Chance(boxes)
    angle, stretch = chance.normal(0, 0.08, ()) * (1 + 2 * chance.share(0.1, ())), chance.normal(0, 0.04, ()).exp()
    fill = torch.where(wide, chance.uniform(-2.3, -0.5, ()).exp(), chance.normal(0.82, 0.09, ()).clamp(0.55, 1.05))
    turns = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], dim=1).view(-1, 2, 2)
    scales = torch.stack([stretch * (1 - 2 * chance.share(0.5, ())), 1 / stretch], dim=1) * fill[:, None]
    reach = torch.stack([0.5 - fill / 3, torch.full_like(fill, 0.2)], dim=1)
    shifts = torch.where(wide[:, None], chance.uniform(-1, 1, (2,)) * reach, chance.normal(0, 0.035, (2,)))
    return framing(boxes, turns * scales[:, None], 0.5 + shifts)


def _cover(layers: Tensor, colours: Tensor, alpha: Tensor) -> None:
    layers[:, COLOURS] = layers[:, COLOURS].lerp(colours, alpha)
    layers[:, Layer.HIDDEN, None] += layers[:, Layer.MASK, None] * alpha
    layers[:, Layer.MASK : Layer.HIDDEN] *= 1 - alpha


def _add_neighbours(layers: Tensor, outlined: Tensor) -> None:
    """Paste the batch's previous horse off to one side, mostly behind this one."""
    chance = Chance(layers)
    scale, side = chance.uniform(0.9, 1.9, ()), chance.uniform(0.35, 0.7, ()) * (1 - 2 * chance.share(0.5, ()))
    offsets = 0.5 - scale * (0.5 + side), 0.5 - scale * chance.normal(0.45, 0.08, ())
    affines = torch.stack([scale, 0 * scale, offsets[0], 0 * scale, scale, offsets[1]], dim=1).view(-1, 2, 3)
    other = sample(layers.roll(1, 0)[:, : Layer.ANY_HORSE], affines, CROP_PX)
    alpha = other[:, Layer.MASK :] * other[:, Layer.INSIDE, None] * (outlined & outlined.roll(1, 0) & chance.share(0.2))
    ours = (layers[:, Layer.MASK, None] + layers[:, Layer.HIDDEN, None]).clamp(max=1)
    alpha = alpha * torch.where(chance.share(0.25), 1, (1 - 4 * ours).clamp(min=0))
    _cover(layers, other[:, COLOURS], alpha)
    layers[:, Layer.ANY_HORSE, None] += alpha


def _occluders(chance: Chance) -> Tensor:
    """Posts, rails and blobs."""
    x, y = (centres(CROP_PX, chance.device) - 0.5).unbind(2)
    three = (3, 1, 1)
    angle = chance.normal(0, 0.12, three) + torch.pi / 2 * chance.share(0.5, three)
    off = (x * angle.cos() + y * angle.sin() - chance.uniform(-0.4, 0.4, three)).abs()
    bars = (chance.uniform(-0.02, 0.035, three) - off).amax(1, keepdim=True).where(chance.share(0.15), -1)
    across, down = ((axis - chance.uniform(-0.4, 0.4)) / chance.uniform(0.04, 0.2) for axis in (x, y))
    blobs = (0.1 * (1 - across.hypot(down))).where(chance.share(0.15), -1)
    return (bars.maximum(blobs) * CROP_PX).clamp(0, 1)
