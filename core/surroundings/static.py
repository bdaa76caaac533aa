"""The steps that make the static Gaussians."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..avatar.colour import to_linear, to_srgb
from ..body.model import posed_vertices
from ..camera.pinhole import Pinhole
from ..result import Splats
from .anchors import choose_anchors
from .backing import seed_backing, seed_skirt
from .cleaning import clean_picture, estimate_gains
from .drawing import drawn, in_view
from .mattes import mattes_of
from .moments import joined
from .occlusion import ordered_by_horse
from .pictures import grown, resized
from .relief import agreed, enlarged, relief_of
from .seeding import seed_anchor
from .seeds import Seeds, all_seeds
from .shadow import WIDTH_PX, Sighting, find_shades, find_sun, shadow_in
from .static_fit import Target, fit_static
from .work import Work

SHADOW_REACH = 2.0
"""In withers heights from the horse's track."""


@dataclass(frozen=True)
class Static:
    """Like `result.Surroundings`, with a row for each keyframe and spreads for confidence."""

    splats: Splats
    exposures: np.ndarray
    towards_sun: np.ndarray
    shades: np.ndarray


def make_static(work: Work) -> Static:
    keyframes, result, gains = work.keyframes, work.result, estimate_gains(work.keyframes)
    anchors, faces, sightings, targets = choose_anchors(keyframes), result.horse.faces, [], []
    seeds = _seeded(work, anchors, gains)
    for keyframe, gain in zip(work.counted(keyframes, "targets"), gains, strict=True):
        vertices = posed_vertices(result.horse, result.motion, [keyframe.row])[0]
        sightings.append(Sighting(keyframe, _picture_of(seeds.splats, keyframe.camera, gain, 0 * gain), vertices))
    towards_sun = find_sun(sightings, faces)

    for keyframe, static, vertices in sightings:
        mattes = mattes_of(keyframe, to_linear(static), shadow_in(keyframe.camera, vertices, faces, towards_sun))
        moving = grown(mattes.rider | mattes.others | mattes.shadow, 2) | keyframe.occupied
        targets.append(Target(keyframe, ~moving, in_view(seeds.splats, keyframe.camera)))
    splats, exposures = fit_static(seeds, targets, gains, work)

    sightings = [
        each._replace(static=_picture_of(splats, each.keyframe.camera.with_width(WIDTH_PX), *exposure))
        for each, exposure in zip(sightings, exposures, strict=True)
    ]
    backings = []
    for anchor in anchors:  # only now, or the fit would lean on it
        backings.append(seed_backing(splats, keyframes[anchor].camera, backings))
    splats = joined([splats, all_seeds(backings).splats])
    return Static(splats, exposures, towards_sun, find_shades(sightings, faces, towards_sun))


def _seeded(work: Work, anchors: list[int], gains: np.ndarray) -> Seeds:
    keyframes, reliefs = work.keyframes, []
    for anchor in work.counted(anchors, "prior"):
        cues = work.cues(anchor)
        reliefs.append(relief_of(keyframes[anchor], cues, work.prior.sample(cues)[0]))
    seeds, cleaned, track = [], [], KDTree(work.track)
    for anchor, relief in zip(work.counted(anchors, "seeds"), reliefs, strict=True):
        relief = enlarged(agreed(relief, reliefs), keyframes[anchor].camera)
        clean, known = clean_picture(anchor, relief, keyframes, gains)
        relief = ordered_by_horse(relief, clean, known, keyframes, gains)
        places = relief.camera.points(relief.surface)[::8, ::8, :2]
        near = track.query(places)[0] < SHADOW_REACH * work.result.horse.withers_height
        seeds.append(seed_anchor(relief, clean, known, resized(near, relief.camera.size) > 0, seeds))
        cleaned.append((relief, clean))
    for relief, clean in cleaned:
        seeds.append(seed_skirt(relief, clean, seeds))
    return all_seeds(seeds)


def _picture_of(splats: Splats, camera: Pinhole, gain: np.ndarray, haze: np.ndarray) -> np.ndarray:
    return to_srgb(gain * drawn(splats, camera)[0] + haze)
