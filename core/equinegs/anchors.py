"""The few points of the template on which the decoder attends, and how every vertex hangs on them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn.functional import one_hot

from ..body.model import load_body
from ..body.skeleton import Part
from ..raster import vertex_normals

ANCHORS, NEIGHBOURS = 640, 4
OCTAVES = 5
POSITION_FEATURES = 6 + 6 * OCTAVES + len(Part)
MIDDLE = (-0.15, 0, 0.7)
TURN_LENGTH = 0.05
"""The distance that a unit difference of normals counts as, so that a leg's sides have anchors of their own."""


@dataclass(frozen=True)
class Anchors:
    """Rows are the template's vertices."""

    coordinates: Tensor
    """[vertices, 3] Canonical, from about -1 to 1."""
    positions: Tensor
    """[vertices, POSITION_FEATURES] The same for a vertex and its twin."""
    nearest: Tensor
    """[vertices, NEIGHBOURS] Anchors, the nearest first."""
    weights: Tensor
    vertex: Tensor
    """[ANCHORS] The vertex that each one is."""


@cache
def load_anchors(device: torch.device) -> Anchors:
    body = load_body()
    coordinates, hair = body.template - torch.tensor(MIDDLE), body.part >= Part.MANE
    normals = torch.from_numpy(vertex_normals(body.template.numpy(), body.faces.numpy())) * ~hair[:, None]
    places = torch.cat([coordinates, TURN_LENGTH * normals, 0.3 * hair[:, None]], dim=1).numpy()
    chosen = _far_apart(places)
    distances, nearest = KDTree(places[chosen]).query(places, NEIGHBOURS + 1)
    distances, nearest = torch.tensor(distances).float(), torch.tensor(nearest)
    weights = (distances[:, -1:] - distances[:, :-1] + 1e-5) ** 2

    folded = torch.cat([coordinates, normals], dim=1)
    folded[:, 1::3] *= coordinates[:, 1:2].sign()
    angles = (folded[:, :3, None] * torch.pi * 2 ** torch.arange(OCTAVES)).flatten(1)
    positions = torch.cat([folded, angles.sin(), angles.cos(), one_hot(body.part, len(Part))], dim=1)
    fields = coordinates, positions, nearest[:, :-1], weights / weights.sum(1, keepdim=True), torch.tensor(chosen)
    return Anchors(*(field.contiguous().to(device) for field in fields))


def _far_apart(places: np.ndarray) -> list[int]:
    chosen, gaps, axes = [0], np.full(len(places), np.inf), places.T.astype(float, order="C")
    while len(chosen) < ANCHORS:
        gaps = np.minimum(gaps, np.square(axes - axes[:, chosen[-1], None]).sum(axis=0))
        chosen.append(int(gaps.argmax()))
    return chosen
