"""The stage that gives the hair its length, its bones and its movement."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..body.model import posed_skeleton
from ..result import Result, Strands
from ..video import Video
from .crest import crest_normals, crest_of, mane_bounds, sight_crest
from .mane import fit_mane
from .rigging import BONES, DOCK, MANE, NAMES, TAIL, rig_hair, tail_of
from .swing import Guides, at, carry, swing, unit
from .tail import Sighting, chosen_points, fit_tail, restyle_tail, sight_tail, tail_trust, turn_dock
from .views import LEAST_CONFIDENCE, on_canvas, picture_axes, pixels_per_metre, rate_of, seen_rows, views_of

TRUST_SMOOTHING_S = 0.05
TAIL_SINKING = 0.1
"""In withers heights."""


def fit_hair(result: Result, video: Video, restyle: bool = True) -> Result:
    """The result with hair that follows the masks where they show it, and swings freely elsewhere.

    Unless it may `restyle` them, mane and tail keep their length and their bones.
    """
    given, result, guides = result.horse, replace(result, horse=replace(result.horse, hair=None)), None
    if len(seen_rows(result)):
        result, guides = _follow_outlines(replace(result, horse=fit_mane(result, video)) if restyle else result)
    if not restyle:
        result = replace(result, horse=given)
    hair, skeleton = (
        result.horse.hair or rig_hair(result.horse),
        posed_skeleton(result.horse, result.motion, slice(None)),
    )
    quats, shifts = swing(hair.strands, skeleton.Ts_world_rest.numpy(), result.footage.true_times_s, guides=guides)
    motion = replace(result.motion, hair_quats=quats, hair_shifts=shifts)
    return replace(result, horse=replace(result.horse, hair=hair), motion=motion)


def _follow_outlines(result: Result) -> tuple[Result, Guides]:
    """The result with its tail restyled and its dock turned, and where the strands should be."""
    horse, rows, height = result.horse, seen_rows(result), result.horse.withers_height
    skeleton, tail = posed_skeleton(horse, result.motion, slice(None)), tail_of(horse)
    resting = _resting(rig_hair(horse).strands, skeleton.Ts_world_rest.numpy()[rows])
    strands = on_canvas(result, rows, resting.reshape(len(rows), -1, 3)).reshape(resting.shape)
    dock = on_canvas(result, rows, skeleton.joints[:, DOCK].numpy()[rows])
    crest, normals, tail_vertices = crest_of(strands), crest_normals(strands), tail.vertices[chosen_points(horse, tail)]
    tail_scales, crest_scales = height * pixels_per_metre(result, rows, np.c_[dock[:, -1, 2], crest[..., 2].mean(1)]).T
    tails, crests = [], []
    for index, view in enumerate(views_of(result, rows)):
        tails.append(vars(sight_tail(view, tail_vertices, tail_scales[index])).values())
        crests.append(sight_crest(view, crest[index, :, :2], normals[index], crest_scales[index]))
    seen, crests = Sighting(*map(np.stack, zip(*tails, strict=True))), np.stack(crests)
    times_s = result.footage.true_times_s
    fitted = fit_tail(horse, tail, seen, dock[..., :2], strands[:, TAIL, :, :2], tail_scales, times_s[rows])

    bones = np.diff(resting, axis=2) / height
    axes, trust = unit(bones), np.zeros((len(rows), len(NAMES), 1))
    least, most = np.zeros((2, *bones.shape[:3], 1))
    across, grown = picture_axes(result, rows, dock[:, -1, :2])[:, None], bones[:, TAIL] * (1 + fitted.style[0])
    axes[:, TAIL] = unit(grown + (fitted.bones - grown @ across.swapaxes(2, 3)) @ across)
    trust[:, TAIL] = tail_trust(result, rows, seen)[:, None, None]
    outwards = unit((crests[..., :1] * normals) @ picture_axes(result, rows, crest[..., :2].mean(1)))
    axes[:, MANE], trust[:, MANE] = np.tile(outwards, (1, 2, 1))[:, :, None], np.tile(crests[..., 3:], (1, 2, 1))
    least[:, MANE], most[:, MANE] = mane_bounds(crests, bones[:, MANE], axes[:, MANE])

    places = np.interp(times_s, times_s[rows], np.arange(len(rows)))
    axes, least, most, trust, turns = (
        np.array([at(each, place) for place in places]) for each in (axes, least, most, trust, fitted.turns)
    )
    trust *= (result.motion.confidence > LEAST_CONFIDENCE)[:, None, None]
    trust = gaussian_filter1d(trust, TRUST_SMOOTHING_S * rate_of(result), axis=0)
    sinking = np.zeros_like(trust)
    sinking[:, TAIL] = TAIL_SINKING * height * trust[:, TAIL]
    sights = unit(skeleton.joints[:, DOCK[-1]].numpy() - result.camera.T_world_camera[:, :3, 3])
    motion = turn_dock(result.motion, skeleton.Rs_world_joint, sights, turns * trust[:, -1])
    result = replace(result, horse=restyle_tail(horse, tail, fitted.style), motion=motion)
    return result, Guides(axes, least, most, trust**2, sinking)


def _resting(strands: Strands, Ts_world_rest: np.ndarray) -> np.ndarray:
    """[frames, strands, BONES + 1, 3] In the world, as the motion's fit left the hair."""
    weights = strands.root_weights.repeat(BONES + 1, axis=0)
    weights.reshape(len(NAMES), BONES + 1, -1)[TAIL, 1:] = np.eye(weights.shape[1])[strands.parents[TAIL], None]
    return carry(Ts_world_rest, strands.points.reshape(-1, 3), weights).reshape(-1, *strands.points.shape)
