"""Muscles from highlights. Where the light moves over the coat, each spot shines as its true normal meets it."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from ..body.skeleton import Part
from ..raster import vertex_normals
from ..result import Horse, Light
from .light import Spots, shade
from .surface import BUMP_RADIUS, Surface
from .views import View, all_sampled

LEAST_VIEWS, LEAST_VERTICES, STEPS = 6, 100, 150
"""A step takes `LEAST_VIEWS` of the views, in turn."""
LEAST_SWEEP = 0.15
"""Highlights that move less than this cannot be told from markings."""
SMALLEST_AREA = 35
"""A percentile. The crowded vertices of the face and the legs are finer than the fit is exact."""
FIRST_GLOSS = (1.0, 4.0, 1.0, 1.0)
"""A smooth mesh misses most narrow highlights, so the light that was fitted on it has too little of them."""
FLATNESS, SMOOTHNESS, EVENNESS, LOYALTY = 0.003, 0.01, 1.0, 3e-6
"""Against the mean square of the colours' roots: on tilts, on their differences, on the coat and on the light."""
HIGHEST_EDGES = 1.5
"""The mesh is fine where the horse is thin, and a deeper dent would turn an ear inside out."""
MARKING = 0.06
"""A colour's root that is further than this from the coat's is a marking, and is left alone."""


class Sightings(NamedTuple):
    """[views, vertices, ...]"""

    normals: Tensor
    to_eye: Tensor
    sunlit: Tensor
    tangents: Tensor
    roots: Tensor
    weights: Tensor


def fit_bumps(
    views: list[View], spots: list[Spots], light: Light, horse: Horse, surface: Surface
) -> tuple[Light, np.ndarray | None]:
    """The light, corrected along with them, and `Avatar.bumps`."""
    colours, support = all_sampled(views)
    areas = surface.areas * (horse.part == Part.SKIN)
    large = areas > np.percentile(areas[areas > 0], SMALLEST_AREA)
    chosen = np.flatnonzero(large & ((support > 0.3).sum(axis=0) >= LEAST_VIEWS))
    if len(chosen) < LEAST_VERTICES:
        return light, None
    neighbour, place = np.zeros(len(areas), int), np.full(len(areas), -1)
    neighbour[surface.edges[0]], place[chosen] = surface.edges[1], np.arange(len(chosen))

    def tangents(vertices: np.ndarray, normals: np.ndarray) -> np.ndarray:
        across = np.cross(normals[chosen], vertices[neighbour[chosen]] - vertices[chosen])
        across /= np.linalg.norm(across, axis=1, keepdims=True) + 1e-9
        return np.stack([across, np.cross(normals[chosen], across)], axis=1)

    weights = (support * areas)[:, chosen, None]
    arrays = (
        *(np.stack([values[chosen] for values in field]) for field in zip(*spots, strict=True)),
        np.stack([tangents(view.keyframe.vertices, view.normals) for view in views]),
        np.sqrt(colours[:, chosen]),
        weights / weights.sum(),
    )
    resting, edges = tangents(horse.vertices, vertex_normals(horse.vertices, horse.faces)), place[surface.edges]
    sightings = Sightings(*(torch.tensor(array).float() for array in arrays))
    if _sweep(sightings, light) < LEAST_SWEEP:
        return light, None
    light, slopes = _descend(sightings, light, torch.tensor(resting), torch.tensor(edges[:, (edges >= 0).all(axis=0)]))
    gradients = np.zeros((len(areas), 3), np.float32)
    gradients[surface.mirror[chosen]] = -slopes * (1, -1, 1)  # where the other side has none of its own
    gradients[chosen] = -slopes
    highest = HIGHEST_EDGES * surface.smooth(np.sqrt(surface.areas), BUMP_RADIUS / 10)
    return light, highest * np.tanh(surface.integrate(gradients) / highest) * horse.vertices[:, 2].max()


def _sweep(seen: Sightings, light: Light) -> float:
    """Radians: how far the normal that would shine wanders over a typical spot."""
    halfway = normalize(seen.to_eye + torch.tensor(light.towards_sun), dim=-1)
    local, weights = (seen.tangents * halfway[:, :, None]).sum(-1), seen.weights / seen.weights.sum(0)
    return float((weights * (local - (weights * local).sum(0)).square()).sum((0, 2)).median().sqrt())


@torch.enable_grad()
def _descend(seen: Sightings, light: Light, resting: Tensor, edges: Tensor) -> tuple[Light, np.ndarray]:
    """The light, and the [vertices, 3] tilt of each normal on the resting horse, whose tangents are given."""
    sums, weights = (seen.weights * seen.roots).sum(0), seen.weights.sum(0)
    coat = 0.45 * (sums.sum(0) + sums / weights)
    tilts, changes, exposures = torch.zeros(len(coat), 2), torch.zeros(7), torch.zeros(len(seen.roots), 1, 1)
    rates = {coat: 0.012, tilts: 0.025, changes: 0.08, exposures: 0.005}
    groups = [{"params": [free.requires_grad_()], "lr": rate} for free, rate in rates.items()]
    optimiser = torch.optim.Adam(groups, betas=(0.8, 0.95))
    schedule, turns = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.1, STEPS), len(seen.roots) // LEAST_VIEWS
    for step in range(STEPS):
        some = Sightings(*(field[step % turns :: turns] for field in seen))
        bumped = normalize(
            some.normals + tilts[:, :1] * some.tangents[:, :, 0] + tilts[:, 1:] * some.tangents[:, :, 1], dim=-1
        )
        spots = Spots._make((bumped, some.to_eye, some.sunlit))
        diffuse, gloss = shade(_changed(light, changes), spots)
        shown = (coat**2 * diffuse + gloss).sqrt() * (1 + exposures[step % turns :: turns])
        slopes, uneven = (tilts[..., None] * resting).sum(1), (coat - coat.median(0).values).square().mean(1)
        loss = (
            turns * (some.weights * (shown - some.roots).square()).sum() / 3
            + EVENNESS * (uneven / (1 + uneven / MARKING**2)).mean()
            + FLATNESS * (tilts.square().mean() + exposures.square().mean())
            + SMOOTHNESS * (slopes[edges[0]] - slopes[edges[1]]).square().mean()
            + LOYALTY * changes.square().sum()
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    fields = vars(_changed(light, changes.detach()))
    return Light(*(field.numpy() for field in fields.values())), (tilts.detach()[..., None] * resting).sum(1).numpy()


def _changed(light: Light, changes: Tensor) -> Light:
    """As tensors. Three changes turn the sun. The others are logarithms: of the haze, and of three glosses."""
    towards_sun, *lights, gloss, haze = (torch.tensor(field) for field in vars(light).values())
    gloss = gloss * torch.tensor(FIRST_GLOSS) * pad(changes[4:], (0, 1)).exp()
    fields: list[Any] = [normalize(towards_sun + 0.4 * changes[:3], dim=0), *lights, gloss, haze * changes[3].exp()]
    return Light(*fields)
