"""The stage that gives the hair its length, its bones and its movement."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..body.model import posed_skeleton
from ..result import Horse, Result, Strands
from .crest import crest_normals, crest_of, lifts_of, sight_crest
from .rigging import BONES, MANE, NAMES, TAIL, rig_hair, tail_of
from .swing import Guides, at, carry, swing, unit
from .tail import Sighting, chosen_points, fit_tail, restyle_tail, sight_tail, tail_trust
from .views import LEAST_CONFIDENCE, on_canvas, pixels_per_metre, rate_of, seen_rows, views_of

TRUST_SMOOTHING_S = 0.05
SMOOTH_MANE = 0.3
"""Radians. A mane that does not show above the crest slopes down from it by at least this much."""


def fit_hair(result: Result) -> Result:
    """The same horse and motion, with hair that follows the masks where they show it and swings freely elsewhere."""
    result = replace(result, horse=replace(result.horse, hair=None))
    Ts_world_rest = posed_skeleton(result.horse, result.motion, slice(None)).Ts_world_rest.numpy()
    horse, guides = _follow_outlines(result, Ts_world_rest) if len(seen_rows(result)) else (result.horse, None)
    hair = rig_hair(horse)
    quats, shifts = swing(hair.strands, Ts_world_rest, result.footage.true_times_s, guides=guides)
    motion = replace(result.motion, hair_quats=quats, hair_shifts=shifts)
    return replace(result, horse=replace(horse, hair=hair), motion=motion)


def _follow_outlines(result: Result, Ts_world_rest: np.ndarray) -> tuple[Horse, Guides]:
    horse, rows, height = result.horse, seen_rows(result), result.horse.withers_height
    tail, resting = tail_of(horse), _resting(rig_hair(horse).strands, Ts_world_rest[rows])
    strands = on_canvas(result, rows, resting.reshape(len(rows), -1, 3)).reshape(resting.shape)
    crest, normals, tail_vertices = crest_of(strands), crest_normals(strands), tail.vertices[chosen_points(tail)]
    depths = np.c_[strands[:, TAIL, :, 2].mean((1, 2)), crest[..., 2].mean(1)]
    tail_scales, crest_scales = height * pixels_per_metre(result, rows, depths).T
    tails, crests = [], []
    for index, view in enumerate(views_of(result, rows)):
        tails.append(vars(sight_tail(view, tail_vertices, tail_scales[index])).values())
        crests.append(sight_crest(view, crest[index, :, :2], normals[index], crest_scales[index]))
    seen, crests = Sighting(*map(np.stack, zip(*tails, strict=True))), np.stack(crests)
    times_s = result.footage.true_times_s
    style, appearing = fit_tail(tail, seen, strands[:, TAIL, :, :2], tail_scales, times_s[rows])

    bones = np.diff(resting, axis=2) / height
    axes, trust = unit(bones), np.zeros((len(rows), len(NAMES)))
    least, most = np.zeros((2, *bones.shape[:3], 1))
    across = _picture_axes(result, rows, strands[:, TAIL, :, :2].mean((1, 2)))[:, None]
    bones[:, TAIL] *= 1 + style[0]
    axes[:, TAIL] = unit(bones[:, TAIL] + (appearing - bones[:, TAIL] @ across.swapaxes(2, 3)) @ across)
    trust[:, TAIL] = tail_trust(result, rows, seen)[:, None]

    outwards = unit((crests[..., :1] * normals) @ _picture_axes(result, rows, crest[..., :2].mean(1)))
    axes[:, MANE], trust[:, MANE] = np.tile(outwards, (1, 2, 1))[:, :, None], np.tile(crests[..., 3], 2)
    lifts, lifted = (np.tile(each, 2)[..., None, None] for each in lifts_of(crests))
    lengths = np.linalg.norm(bones[:, MANE], axis=3, keepdims=True).sum(2, keepdims=True)
    lying = (unit(bones) * axes)[:, MANE].sum(3, keepdims=True).clip(-1, 1)
    raised = np.arccos((lying.clip(0) + lifts / lengths).clip(None, 1))
    least[:, MANE] = raised + (1 - lifted) * SMOOTH_MANE * (lying < 0)
    most[:, MANE] = np.pi + lifted * (raised - np.pi)

    places = np.interp(times_s, times_s[rows], np.arange(len(rows)))
    axes, least, most, trust = (np.array([at(each, place) for place in places]) for each in (axes, least, most, trust))
    trust *= (result.motion.confidence > LEAST_CONFIDENCE)[:, None]
    pull = gaussian_filter1d(trust, TRUST_SMOOTHING_S * rate_of(result), axis=0)[..., None] ** 2
    return restyle_tail(horse, tail, style), Guides(axes, least, most, pull)


def _resting(strands: Strands, Ts_world_rest: np.ndarray) -> np.ndarray:
    """[frames, strands, BONES + 1, 3] In the world, as the motion's fit left the hair."""
    weights = strands.root_weights.repeat(BONES + 1, axis=0)
    weights.reshape(len(NAMES), BONES + 1, -1)[TAIL, 1:] = np.eye(weights.shape[1])[strands.parents[TAIL], None]
    return carry(Ts_world_rest, strands.points.reshape(-1, 3), weights).reshape(-1, *strands.points.shape)


def _picture_axes(result: Result, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """[rows, 2, 3] What turns a small step in the world into one to the right and down, at [rows, 2] on the canvas."""
    Ts = result.camera.T_world_camera[rows]
    centres = on_canvas(result, rows, (Ts[:, :3, 3] + Ts[:, :3, 2])[:, None])[:, 0, :2]
    slopes = (places - centres) / pixels_per_metre(result, rows, np.ones((len(rows), 1)))
    return Ts[:, :3, :2].swapaxes(1, 2) - slopes[..., None] * Ts[:, None, :3, 2]
