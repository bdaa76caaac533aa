"""The tail's length, fullness and bends, from the part of the mask that the body leaves unexplained.

It is a linear model in the picture, in withers heights: each bone of the dock and of each strand may move its tip, in
each frame, and the whole tail may be longer or fuller, in all of them.
Gauss-Newton pairs it with the outline anew at each step.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import roma
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor

from ..body.skeleton import LANDMARKS, PARENTS
from ..result import Horse, Motion, Result
from .rigging import BONES, DOCK, TAIL_SIDES, Tuft, middle_of
from .swing import unit
from .views import CANVAS_PX, View, sample

SAMPLES = 40
"""Of the mask's outline."""
SLICES, DIRECTIONS = 24, 8
POINTS = SLICES * DIRECTIONS
NEIGHBOURHOOD = 0.3
"""Outline further from the tail is not looked at."""
REACHES = (0.2, 0.15, 0.12, 0.08, 0.05)
"""For each step, the distance at which a pair loses its pull."""
SWINGING_STEPS = 2
"""The style waits for these, or a tail that is out of place would shrink."""
SPREAD = 0.017
"""Of the outline."""
SWING, FAN, SLACK = 0.07, 0.025, 0.15
"""How far a bone's tip may move with the other strands, and apart from them; the share of that lengthwise."""
STYLE_SPREADS = np.array([0.2, 0.3])
STYLE_LIMITS = (-0.5, -0.5), (0.6, 1.0)
"""Of length and fullness, as shares of what the motion's fit found."""
WISPS = 0.2
"""In bones. The last of the tail is too thin to show in a mask."""
OVERHANG = 0.001
"""How far the tail goes beyond the outermost of the points that stand for it."""
SMOOTHING_S = 0.035
OUTSIDE = 0.5
"""What a point of the tail outside the mask counts for, against a point of the outline."""
DOCK_SWING = 0.2
"""Radians, for each of its bones."""
DOCK_UNKNOWNS = len(DOCK) - 1
UNKNOWNS = DOCK_UNKNOWNS + len(TAIL_SIDES) * BONES * 2


@dataclass(frozen=True)
class Sighting:
    """One frame, in canvas pixels. Stacked, all frames."""

    points: np.ndarray
    """[POINTS, 2]"""
    outline: np.ndarray
    """[SAMPLES, 4] Places and outward normals."""
    off_body: np.ndarray
    """[SAMPLES] How far each is from the fitted body."""
    trust: np.ndarray
    """[SAMPLES]"""
    outside: np.ndarray
    """[CANVAS_PX / 2, CANVAS_PX / 2] uint8 quarter pixels to the mask; 0 where the frame cannot tell."""
    free_share: np.ndarray
    """Of the tail, that shows against the background."""


@dataclass(frozen=True)
class TailFit:
    style: np.ndarray
    """[2] By what shares it is longer and fuller."""
    turns: np.ndarray
    """[frames, dock's bones] Radians, clockwise in the picture."""
    bones: np.ndarray
    """[frames, strands, BONES, 2] As they appear."""


def chosen_points(horse: Horse, tail: Tuft) -> np.ndarray:
    """[POINTS] Of the tuft's vertices: in each slice across the tail, the outermost in each direction."""
    edges, hair = np.linspace(tail.along.min(), BONES - WISPS, SLICES + 1), horse.vertices[tail.vertices]
    away = np.abs(tail.along - (edges[1:] + edges[:-1])[:, None] / 2) / (edges[1] - edges[0])
    near = np.exp(-away) * (tail.along < edges[-1])
    backs = unit(np.cross(np.gradient(near @ hair / near.sum(1, keepdims=True), axis=0), [0, 1, 0]))
    angles = np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False)[:, None]
    ways = np.cos(angles) * backs[:, None] + np.sin(angles) * [0, 1, 0]
    return (ways @ hair.T - horse.withers_height * (away[:, None] - 0.5).clip(0)).argmax(2).ravel()


def sight_tail(view: View, vertices: np.ndarray, pixels_per_height: float) -> Sighting:
    points, inside = view.vertices[vertices, :2], (view.mask > 0.5).view(np.uint8)
    off_body = cv2.distanceTransform((~view.body).view(np.uint8), cv2.DIST_L2, 3)
    contours = [contour[:, 0] for contour in cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]]
    pixels = np.concatenate([np.zeros((1, 2), int), *contours])  # a corner, of which no frame is sure
    distances = np.abs((pixels @ [1, 1j])[:, None] - points[::10] @ [1, 1j]).min(1)
    near = (distances < NEIGHBOURHOOD * pixels_per_height) & (off_body[pixels[:, 1], pixels[:, 0]] > 1)
    found = pixels[near] if near.any() else pixels[:1]
    columns, rows = found[np.arange(SAMPLES) * len(found) // SAMPLES].T
    soft = cv2.blur(view.mask, (5, 5))
    normals = -unit(np.stack([cv2.Sobel(soft, -1, *axis)[rows, columns] for axis in ((1, 0), (0, 1))], axis=1))
    outline = np.c_[np.c_[columns, rows] + 0.5 + 0.5 * normals, normals]
    trust = view.sure[rows, columns] * min(len(found) / pixels_per_height, 1)
    outside = (4 * view.sure * (cv2.distanceTransform(1 - inside, cv2.DIST_L2, 3) - 0.5)).clip(0, 255).astype(np.uint8)
    free_share = sample(view.sure * ~view.body, points[None]).mean()
    outside = cv2.resize(outside, (CANVAS_PX // 2,) * 2, interpolation=cv2.INTER_AREA)
    return Sighting(points, outline, off_body[rows, columns], trust, outside, free_share)


def fit_tail(
    horse: Horse,
    tail: Tuft,
    seen: Sighting,
    dock: np.ndarray,
    strands: np.ndarray,
    scales: np.ndarray,
    times_s: np.ndarray,
) -> TailFit:
    """`dock` is [frames, joints, 2] and `strands` [frames, strands, BONES + 1, 2], on the canvas.

    That has `scales` pixels to a withers height.
    """
    chosen, scales = chosen_points(horse, tail), scales[:, None, None].astype(np.float32)
    along, start, bones = tail.along[chosen], seen.points / scales, np.diff(strands, axis=2) / scales[..., None]
    passed = (along[:, None] - np.arange(BONES)).clip(0, 1)
    levers = (tail.shares[chosen, :, None] * passed[:, None]).reshape(POINTS, -1)
    middles = np.stack([middle_of(axis, along) for axis in strands.mean(1) / scales])
    styles = np.stack([passed @ bones.mean(1), _loose(along) * (start - middles)], axis=-1)
    dock_levers, sweeps = _dock_levers(horse, tail, chosen), np.diff(dock, axis=1)[..., ::-1] * [-1, 1] / scales

    prior, own, style = _prior(bones.mean(1)), np.zeros((len(start), UNKNOWNS)), np.zeros(2)
    frames, turns, moves = np.arange(len(start))[:, None], own[:, :DOCK_UNKNOWNS], own[:, DOCK_UNKNOWNS:]
    for step, reach in enumerate(REACHES):
        moved = dock_levers @ (turns[..., None] * sweeps) + levers @ moves.reshape(len(start), -1, 2) + styles @ style
        points = (start + moved).astype(np.float32)
        pairs = _to_outline(points, seen, scales, reach), _into_mask(points, seen, scales, reach)
        indices, normals, misses, weights = (np.concatenate(both, axis=1) for both in zip(*pairs, strict=True))
        by_turn = dock_levers[indices] * (normals @ sweeps.swapaxes(1, 2))
        by_move = (levers[indices][..., None] * normals[:, :, None]).reshape(*indices.shape, -1)
        slopes = np.concatenate([by_turn, by_move, (styles[frames, indices] * normals[..., None]).sum(2)], axis=2)
        wanted = slopes @ np.c_[own, np.tile(style, (len(own), 1))][..., None] - misses[..., None]
        equations = (slopes * weights[..., None] / SPREAD**2).swapaxes(1, 2) @ np.concatenate([slopes, wanted], axis=2)
        own[:], style = _solve(_smoothed(equations, times_s), prior, styled=step >= SWINGING_STEPS)
    appearing = bones * (1 + style[0]) + moves.reshape(bones.shape)
    # A move across a bone also stretches it, which only a longer tail can make good.
    stretch = np.linalg.norm(appearing, axis=3).sum() / np.linalg.norm(bones, axis=3).sum()
    return TailFit(np.clip([stretch - 1, style[1]], *STYLE_LIMITS), turns, appearing)


def restyle_tail(horse: Horse, tail: Tuft, style: np.ndarray) -> Horse:
    """Longer and fuller by these shares."""
    vertices, axis = horse.vertices.copy(), tail.points.mean(0)
    spokes = vertices[tail.vertices] - middle_of(axis, tail.along)
    lengthwise = middle_of(axis, tail.along.clip(0)) - axis[0]
    vertices[tail.vertices] += style[0] * lengthwise + style[1] * _loose(tail.along) * spokes
    return replace(horse, vertices=vertices)


def turn_dock(motion: Motion, Rs_world_joint: Tensor, sights: np.ndarray, turns: np.ndarray) -> Motion:
    """Turn each of the dock's bones about the [frames, 3] lines of sight. The last joint keeps its bearing."""
    rotations, quats = Rs_world_joint[:, [PARENTS[DOCK[0]], *DOCK]], motion.quats_parent_joint.copy()
    rotations[:, 1:-1] = (
        roma.rotvec_to_rotmat(torch.tensor(turns[..., None] * sights[:, None]).float()) @ rotations[:, 1:-1]
    )
    turned = roma.quat_xyzw_to_wxyz(roma.rotmat_to_unitquat(rotations[:, :-1].mT @ rotations[:, 1:])).numpy()
    quats[:, DOCK] = turned * np.where((turned * quats[:, DOCK]).sum(2, keepdims=True) < 0, -1, 1)
    return replace(motion, quats_parent_joint=quats)


def tail_trust(result: Result, rows: np.ndarray, seen: Sighting) -> np.ndarray:
    """[rows] Against the body a tail makes no outline, but its tip's landmark has led the motion's fit to it."""
    tip = result.evidence.landmark_confidence[rows, LANDMARKS.index("tail_tip")]
    return np.maximum((2 * seen.free_share).clip(0, 1), tip)


def _loose(along: np.ndarray) -> np.ndarray:
    """[n, 1] On the dock, hair cannot be thinner or fuller."""
    return ((along + 0.7) / 1.2).clip(0, 1)[:, None]


def _dock_levers(horse: Horse, tail: Tuft, chosen: np.ndarray) -> np.ndarray:
    """[POINTS, dock's bones] How much of each bone lies between the tail's base and each point."""
    joints, points, root = (
        np.linalg.norm(each - horse.joints[DOCK[0]], axis=-1)
        for each in (horse.joints[DOCK], horse.vertices[tail.vertices[chosen]], tail.points[0, 0])
    )
    return (np.interp(points.clip(0, root), joints, np.arange(len(DOCK)))[:, None] - np.arange(DOCK_UNKNOWNS)).clip(
        0, 1
    )


def _smoothed(equations: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """Each frame's equations, shared with the frames next to it in time."""
    interval = max(np.median(np.diff(times_s)), 1e-3) if len(times_s) > 1 else 1.0
    slots = np.round((times_s - times_s[0]) / interval).astype(int)
    timeline = np.zeros((slots[-1] + 1, *equations.shape[1:]))
    timeline[slots] = equations
    return gaussian_filter1d(timeline, SMOOTHING_S / interval, axis=0, mode="nearest")[slots]


def _to_outline(points: np.ndarray, seen: Sighting, scales: np.ndarray, reach: float) -> tuple[np.ndarray, ...]:
    """Each sample of the outline draws the tail's outermost point near it, unless the body is nearer."""
    places, normals = (seen.outline[..., :2] / scales).astype(np.float32), seen.outline[..., 2:].astype(np.float32)
    out, across = (
        ways @ points.swapaxes(1, 2) - (ways * places).sum(2, keepdims=True)
        for ways in (normals, normals[..., ::-1] * np.array([-1, 1], np.float32))
    )
    indices = (out - (across * across) / np.float32(0.05) - (out * out) / np.float32(0.25)).argmax(2)
    misses, aside = (np.take_along_axis(values, indices[..., None], 2)[..., 0] for values in (out, across))
    off_tail, off_body = np.hypot(misses.clip(None, 0), aside), seen.off_body / scales[..., 0]
    claim = off_body**4 / (off_body**4 + (0.7 * off_tail) ** 4 + 0.02**4)
    return indices, normals, misses + OVERHANG, seen.trust * claim / (1 + (misses**2 + aside**2) / reach**2) ** 2


def _into_mask(points: np.ndarray, seen: Sighting, scales: np.ndarray, reach: float) -> tuple[np.ndarray, ...]:
    """Points outside the mask are drawn into it."""
    indices = np.arange(POINTS - 1, 0, -3)
    probes = (points[:, indices] * scales / 2)[:, None] + 0.5 * np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)])[
        :, None
    ]
    read = np.stack([sample(field.astype(np.float32), at) for field, at in zip(seen.outside, probes, strict=True)])
    misses, normals = read[:, 0] / (4 * scales[..., 0]), unit((read[:, 1:3] - read[:, 3:]).swapaxes(1, 2))
    weights = OUTSIDE * (read.min(1) > 0) / (1 + (misses / reach) ** 2) ** 2
    return np.broadcast_to(indices, misses.shape), normals, misses, weights


def _prior(bones: np.ndarray) -> np.ndarray:
    """[frames, UNKNOWNS, UNKNOWNS] The precision of the moves, for [frames, BONES, 2] bones."""
    along = unit(bones)
    of_bone = np.eye(2) + (SLACK**-2 - 1) * along[..., None] * along[..., None, :]
    of_strands = np.linalg.inv(SWING**2 + FAN**2 * np.eye(len(TAIL_SIDES)))
    of_moves = np.einsum("st,bc,fbxy->fsbxtcy", of_strands, np.eye(BONES), of_bone)
    prior = np.tile(np.eye(UNKNOWNS) / DOCK_SWING**2, (len(bones), 1, 1))
    prior[:, DOCK_UNKNOWNS:, DOCK_UNKNOWNS:] = of_moves.reshape(len(bones), UNKNOWNS - DOCK_UNKNOWNS, -1)
    return prior


def _solve(equations: np.ndarray, prior: np.ndarray, styled: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's moves and the style that all share, from [frames, unknowns, unknowns + 1] normal equations."""
    own, shared = equations[:, :UNKNOWNS], equations[:, UNKNOWNS:]
    alone = np.linalg.solve(own[..., :UNKNOWNS] + prior, own[..., UNKNOWNS:])
    reduced = (shared[..., UNKNOWNS:] - shared[..., :UNKNOWNS] @ alone).sum(0)
    style = np.linalg.solve(reduced[:, :2] + np.diag(STYLE_SPREADS**-2), styled * reduced[:, 2]).clip(*STYLE_LIMITS)
    return alone[..., 2] - alone[..., :2] @ style, style
