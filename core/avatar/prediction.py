"""Between the fused coat and EquineGS."""

import cv2
import numpy as np
import torch
from torch import Tensor

from ..body.model import load_body
from ..body.skeleton import Part
from ..equinegs.anchors import load_anchors
from ..equinegs.network import PICTURE_PX, PICTURES, Inputs
from ..equinegs.paint import Paint, coat_roots
from ..result import Horse
from .colour import ramp
from .fill import filled
from .fusion import Coat
from .sites import Sites, vertices_at
from .surface import Surface

SITES_AT_ONCE = 1 << 15
BROAD_RADIUS = 0.07
FAMILIAR_SHARES = (0.06, 0.11)


def inputs_of(coat: Coat, horse: Horse, surface: Surface) -> Inputs:
    body = load_body()
    template_vertex = vertices_at(horse.face_uvs, horse.faces, body.face_uvs.numpy(), body.faces.numpy())
    coordinates = load_anchors(torch.device("cpu")).coordinates.numpy()[template_vertex]
    pictures = [
        np.dstack([np.sqrt(view.small) * view.trust, view.trust, view.painted(horse, coordinates)])
        for view in (coat.views[index] for index in np.argsort(-coat.shares.sum(axis=0))[:PICTURES])
    ]
    small = (PICTURE_PX, PICTURE_PX)
    layers = [[cv2.resize(each, small, interpolation=cv2.INTER_AREA) for each in cv2.split(p)] for p in pictures]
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


def kept_to_what_is_hidden(paint: Paint, inputs: Inputs, coat: Coat, surface: Surface) -> Paint:
    """Real coats and tack are stranger than generated ones, so what was seen well stays as it was seen.

    So does all of a horse of which less was seen than a view from the front shows.
    """
    unfamiliar = 1 - float(ramp(np.array(surface.share_of_skin(coat.seen)), *FAMILIAR_SHARES))
    kept = torch.from_numpy(coat.seen)[:, None].clamp(min=unfamiliar) * inputs.solid
    return paint._replace(
        own=paint.own + kept * (1 - paint.own),
        twin_gain=torch.lerp(paint.twin_gain, torch.ones(1), kept),
        twin_shift=paint.twin_shift * (1 - kept),
        base=torch.lerp(paint.base, inputs.filled, kept),
        albedo_gain=torch.lerp(paint.albedo_gain, torch.ones(1), unfamiliar),
        albedo_shift=paint.albedo_shift * (1 - unfamiliar),
    )


def with_sharp_twin(paint: Paint, coat: Coat, surface: Surface) -> Paint:
    """Unsure where the far side's spots and stripes lie, the network fades them. Keep only its broad colour there."""
    twin = torch.from_numpy(np.sqrt(coat.colours[surface.mirror]))
    predicted = torch.lerp(paint.base, twin * paint.twin_gain + paint.twin_shift, paint.twin).clamp(min=0)
    upper = surface.smooth((surface.part == Part.SKIN) & ~surface.lower_legs, BROAD_RADIUS / 3)
    sums = surface.smooth(coat.seen[surface.mirror, None] * np.hstack([predicted, twin]) + 1e-6, BROAD_RADIUS)
    share, gains = torch.from_numpy(upper[:, None]).clamp(0, 1), torch.from_numpy(sums[:, :3] / sums[:, 3:])
    return paint._replace(
        twin=paint.twin + share * (1 - paint.twin),
        twin_gain=torch.lerp(paint.twin_gain, gains.clamp(0.7, 1.3), share),
        twin_shift=paint.twin_shift * (1 - share),
    )


def colours_at(sites: Sites, columns: Tensor, detail: np.ndarray) -> np.ndarray:
    """[sites, 6] The linear colour and albedo, from a `Paint`'s columns and the footage's detail there."""
    colours, table = np.empty((len(detail), 6), np.float32), columns.numpy()
    for first in range(0, len(detail), SITES_AT_ONCE):
        some = slice(first, first + SITES_AT_ONCE)
        arrays = sites.interpolation[some] @ table, detail[some], detail[sites.mirror[some]]
        colours[some] = torch.cat(coat_roots(*map(torch.from_numpy, arrays)), dim=1).clamp(min=0).square()
    return colours
