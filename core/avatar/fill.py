"""A first guess at what the footage did not show: from the horse's other side, and then from the surface around."""

import numpy as np

from ..body.skeleton import Part
from .colour import difference, ramp
from .fusion import Coat
from .surface import Surface

BAY = (0.13, 0.05, 0.02)
HORN = (0.075, 0.062, 0.05)
EYE = (0.008, 0.005, 0.004)
"""Linear. The eyes always take this: they are smaller than the fit's error, so what lands on them is coat."""
LEG_RADIUS = 0.035
"""In horse heights: far enough to reach round a leg."""
FIRMNESS = 30
"""How closely the fill keeps to a well supported colour."""


def filled(coat: Coat, surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    """A smooth colour for every vertex, and from 0 to 1 how far each may take its twin's detail."""
    symmetry = _symmetry(coat, surface)
    colours = _base_colours(coat, symmetry, surface)
    colours[surface.part == Part.EYE] = EYE
    return colours.clip(0, 1), symmetry.astype(np.float32)


def _symmetry(coat: Coat, surface: Surface) -> np.ndarray:
    """[vertices] 0 where a leg was seen to differ from its twin at that height, as with a sock, and 1 elsewhere."""
    nearby = surface.smooth(
        coat.support[:, None] * np.pad(coat.colours, ((0, 0), (0, 1)), constant_values=1), LEG_RADIUS
    )
    colours, support = nearby[:, :3] / (nearby[:, 3:] + 1e-9), nearby[:, 3]
    unlike = ramp(difference(colours, colours[surface.mirror]), 0.08, 0.2)
    return 1 - surface.lower_legs * ramp(support, 0.005, 0.02) * unlike


def _base_colours(coat: Coat, symmetry: np.ndarray, surface: Surface) -> np.ndarray:
    own = FIRMNESS * coat.support
    mirrored = own[surface.mirror] * symmetry * (1 - coat.seen)
    guesses = _guesses(coat, surface)
    guessed = np.select([surface.part == Part.HOOF, surface.part >= Part.MANE], [0.05, 1e-3], 1e-6)
    weights = own + mirrored + guessed
    total = own[:, None] * coat.colours + mirrored[:, None] * coat.colours[surface.mirror] + guessed[:, None] * guesses
    return surface.fill(total / weights[:, None], weights)


def _guesses(coat: Coat, surface: Surface) -> np.ndarray:
    """[vertices, 3] Unseen hair is like the hair that was seen, or else darker than the coat."""

    def typical(chosen: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
        chosen = chosen & (coat.seen > 0.5)
        return np.median(coat.colours[chosen], axis=0) if chosen.any() else otherwise

    skin, hair = typical(surface.part == Part.SKIN, np.array(BAY)), surface.part >= Part.MANE
    guesses = np.where(hair[:, None], typical(hair, 0.4 * skin), skin)
    guesses[surface.part == Part.HOOF] = HORN
    return guesses
