"""Between the fused coat and EquineGS."""

import cv2
import numpy as np
import torch
from torch import Tensor

from ..body.model import load_body
from ..body.skeleton import Part
from ..equinegs.anchors import load_anchors
from ..equinegs.network import PICTURE_PX, PICTURES, Inputs
from ..equinegs.paint import coat_roots
from ..result import Horse
from .fill import filled
from .fusion import Coat
from .sites import Sites, vertices_at
from .surface import Surface

SITES_AT_ONCE = 1 << 15


def inputs_of(coat: Coat, horse: Horse, surface: Surface) -> Inputs:
    body = load_body()
    template_vertex = vertices_at(horse.face_uvs, horse.faces, body.face_uvs.numpy(), body.faces.numpy())
    coordinates = load_anchors(torch.device("cpu")).coordinates.numpy()[template_vertex]
    pictures = [
        np.dstack([np.sqrt(view.small) * view.trust, view.trust, view.painted(horse, coordinates)])
        for view in (coat.views[index] for index in np.argsort(-coat.shares.sum(axis=0))[:PICTURES])
    ]
    layers = [[cv2.resize(layer, (PICTURE_PX,) * 2, interpolation=cv2.INTER_AREA) for layer in cv2.split(picture)] for picture in pictures]
    colours, symmetry = filled(coat, surface)
    diffuse, gloss = coat.shading[..., 1], coat.shading[..., 4]
    shading = [(coat.shares * values).sum(axis=1) for values in (np.log(diffuse), 4 * np.sqrt(gloss))]
    arrays = {
        "pictures": np.array(layers),
        "projected": np.sqrt(coat.colours.clip(0, 1)),
        "filled": np.sqrt(colours),
        "support": coat.support[:, None],
        "symmetry": symmetry[:, None],
        "shading": np.column_stack(shading),
        "solid": (horse.part != Part.EYE)[:, None],
    }
    return Inputs(
        template_vertex=torch.from_numpy(template_vertex),
        mirror=torch.from_numpy(surface.mirror),
        **{name: torch.from_numpy(array).float() for name, array in arrays.items()},
    )


def colours_at(sites: Sites, columns: Tensor, detail: np.ndarray) -> np.ndarray:
    """[sites, 6] The linear colour and albedo, from a `Paint`'s columns and the footage's detail there."""
    colours, table = np.empty((len(detail), 6), np.float32), columns.cpu().numpy()
    for first in range(0, len(detail), SITES_AT_ONCE):
        some = slice(first, first + SITES_AT_ONCE)
        arrays = sites.interpolation[some] @ table, detail[some], detail[sites.mirror[some]]
        colours[some] = torch.cat(coat_roots(*map(torch.from_numpy, arrays)), dim=1).clamp(min=0).square()
    return colours
