"""The steps that make the static Gaussians."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..avatar.colour import to_linear, to_srgb
from ..avatar.light import unshadowed
from ..body.model import posed_vertices
from ..result import Splats
from .cleaning import clean_picture, estimate_gains
from .mattes import mattes_of
from .moments import in_view, seen_by
from .occlusion import ordered_by_horse
from .pictures import grown, resized
from .relief import agreed, choose_anchors, enlarged, relief_of
from .seeding import Seeds, all_seeds, seed_anchor, seed_backing
from .shadow import Sighting, find_shades, find_sun, shadow_in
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
    keyframes, result = work.keyframes, work.result
    gains = estimate_gains(keyframes)
    seeds = _seeded(work, gains)
    sightings, faces, targets = [], result.horse.faces, []
    for keyframe, gain in zip(work.counted(keyframes, "targets"), gains, strict=True):
        picture, alpha = seen_by(keyframe.camera, seeds.splats)
        vertices = posed_vertices(result.horse, result.motion, [keyframe.row])[0]
        sightings.append(Sighting(keyframe, to_srgb(gain * picture / alpha[..., None].clip(1e-3)), vertices))
    towards_sun = find_sun(sightings, faces)
    shades = find_shades(sightings, faces, towards_sun)
    for (keyframe, static, vertices), shade in zip(sightings, shades, strict=True):
        mattes = mattes_of(keyframe, to_linear(static), shadow_in(keyframe.camera, vertices, faces, towards_sun))
        moving, shown = (
            grown(mattes.rider | mattes.others, 2) | keyframe.covered,
            in_view(keyframe.camera, seeds.splats),
        )
        shadowed = unshadowed(seeds.splats.means[shown], vertices, faces, towards_sun) == 0
        targets.append(Target(keyframe, ~moving, shown, shadowed, shade))
    splats, exposures = fit_static(seeds, targets, gains, work.counted(range(work.static_steps), "static"), work.device)
    return Static(splats, exposures, towards_sun, shades)


def _seeded(work: Work, gains: np.ndarray) -> Seeds:
    keyframes, anchors, reliefs = work.keyframes, choose_anchors(work.keyframes), []
    for anchor in work.counted(anchors, "prior"):
        cues = work.cues(anchor)
        reliefs.append(relief_of(keyframes[anchor], cues, work.prior.sample(cues)[0]))
    seeds, backings, cleaned, track = [], [], [], KDTree(work.track)
    for anchor, relief in zip(work.counted(anchors, "seeds"), reliefs, strict=True):
        relief = enlarged(agreed(relief, reliefs), keyframes[anchor].camera)
        clean, known = clean_picture(anchor, relief, keyframes, gains)
        relief = ordered_by_horse(relief, clean, known, keyframes, gains)
        places = relief.camera.points(relief.surface)[::8, ::8, :2]
        near = track.query(places)[0] < SHADOW_REACH * work.result.horse.withers_height
        seeds.append(seed_anchor(relief, clean, known, resized(near, relief.camera.size) > 0, seeds))
        cleaned.append((relief, clean))
    for relief, clean in cleaned:
        backings.append(seed_backing(relief, clean, seeds, backings))
    return all_seeds(seeds + backings)
