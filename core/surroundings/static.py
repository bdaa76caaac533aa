"""The steps that make the static Gaussians."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..avatar.colour import to_linear
from ..avatar.light import unshadowed
from ..body.model import posed_vertices
from ..result import Result, Splats
from .cleaning import clean_picture, estimate_gains
from .keyframes import Keyframe
from .mattes import mattes_of
from .moments import in_view, seen_by
from .occlusion import ordered_by_horse
from .pictures import grown, resized
from .relief import agreed, choose_anchors, enlarged, relief_of
from .seeding import Seeds, all_seeds, seed_anchor, seed_backing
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
    keyframes, result = work.keyframes, work.result
    gains = estimate_gains(keyframes)
    seeds = _seeded(work, gains)
    towards_sun, shades = _sunlight(seeds.splats, keyframes, gains, result)
    targets = []
    for keyframe, gain, shade in zip(work.counted(keyframes, "targets"), gains, shades, strict=True):
        vertices, shown = _posed(result, keyframe), in_view(keyframe.camera, seeds.splats)
        shadow = shadow_in(keyframe, vertices, result.horse.faces, towards_sun, keyframe.camera.size[0])
        mattes = mattes_of(keyframe, gain * _picture_of(seeds.splats, keyframe), shadow)
        moving = grown(mattes.rider | mattes.others, 2) | keyframe.covered
        shadowed = unshadowed(seeds.splats.means[shown], vertices, result.horse.faces, towards_sun) == 0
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


def _sunlight(splats: Splats, keyframes: list[Keyframe], gains: np.ndarray, result: Result) -> tuple[np.ndarray, np.ndarray]:
    sightings = []
    for keyframe, gain in zip(keyframes, gains, strict=True):
        size = keyframe.camera.with_width(WIDTH_PX).size
        filmed, static = (resized(each, size) for each in (to_linear(keyframe.picture), gain * _picture_of(splats, keyframe)))
        clear = resized(keyframe.covered, size) == 0
        sightings.append(Sighting(keyframe, filmed, static, clear, _posed(result, keyframe)))
    towards_sun = find_sun(sightings, result.horse.faces)
    return towards_sun, find_shades(sightings, result.horse.faces, towards_sun)


def _picture_of(splats: Splats, keyframe: Keyframe) -> np.ndarray:
    picture, alpha = seen_by(keyframe.camera, splats)
    return picture / alpha[..., None].clip(1e-3)


def _posed(result: Result, keyframe: Keyframe) -> np.ndarray:
    return posed_vertices(result.horse, result.motion, [keyframe.row])[0]
