"""The tail's length, fullness and bends, from the part of the mask that the body leaves unexplained.

It is a linear model in the picture, in withers heights: each bone of each strand may move its tip, in each frame, and
the whole tail may be longer or fuller, in all of them. Gauss-Newton pairs it with the outline anew at each step.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..body.skeleton import LANDMARKS
from ..result import Horse, Result
from .rigging import BONES, TAIL_SIDES, Tuft, middle_of
from .swing import unit
from .views import CANVAS_PX, View, sample

SAMPLES, POINTS = 40, 200
"""Of the mask's outline, and of the tail's vertices."""
NEIGHBOURHOOD = 0.3
"""Outline further from the tail is not looked at."""
REACHES = (0.15, 0.1, 0.06, 0.04)
"""For each step, the distance at which a pair loses its pull."""
SPREAD = 0.02
"""Of the outline."""
SWING, FAN, SLACK = 0.07, 0.025, 0.15
"""How far a bone's tip is expected to move with the other strands, and apart from them; the share of that lengthwise."""
STYLE_SPREADS = np.array([0.2, 0.3])
STYLE_LIMITS = (-0.5, -0.5), (0.6, 1.0)
"""Of length and fullness, as shares of what the motion's fit found."""
SMOOTHING_S = 0.035
OUTSIDE = 0.25
"""What a point of the tail outside the mask counts for, against a point of the outline."""
UNKNOWNS = len(TAIL_SIDES) * BONES * 2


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


def chosen_points(tail: Tuft) -> np.ndarray:
    """[POINTS] Of the tuft's vertices, from the dock to the very tip."""
    order = tail.along.argsort()[(tail.along < -0.7).sum() :]
    return order[np.linspace(0, len(order) - 1, POINTS).astype(int)]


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
    tail: Tuft, seen: Sighting, strands: np.ndarray, scales: np.ndarray, times_s: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The style, and [frames, strands, BONES, 2] the bones as they appear, in withers heights.

    `strands` are [frames, strands, BONES + 1, 2] on the canvas, and `scales` its [frames] pixels to a withers height.
    """
    chosen, scales = chosen_points(tail), scales[:, None, None].astype(np.float32)
    along, start, bones = tail.along[chosen], seen.points / scales, np.diff(strands, axis=2) / scales[..., None]
    passed = (along[:, None] - np.arange(BONES)).clip(0, 1)
    levers = (tail.shares[chosen, :, None] * passed[:, None]).reshape(POINTS, -1).astype(np.float32)
    middles = np.stack([middle_of(axis, along) for axis in strands.mean(1) / scales])
    styles = np.stack([passed @ bones.mean(1), _loose(along) * (start - middles)], axis=-1)

    prior, moves, style = _prior(bones.mean(1)), np.zeros((len(start), UNKNOWNS)), np.zeros(2)
    interval = np.median(np.diff(times_s)) if len(times_s) > 1 else 1.0
    slots = np.round((times_s - times_s[0]) / max(interval, 1e-3)).astype(int)
    frames = np.arange(len(start))[:, None]
    for reach in REACHES:
        points = (start + levers @ moves.reshape(len(start), -1, 2) + styles @ style).astype(np.float32)
        pairs = _to_outline(points, seen, scales, reach), _into_mask(points, seen, scales, reach)
        indices, normals, misses, weights = (np.concatenate(both, axis=1) for both in zip(*pairs, strict=True))
        by_move = (levers[indices][..., None] * normals[:, :, None]).reshape(*indices.shape, UNKNOWNS)
        slopes = np.concatenate([by_move, (styles[frames, indices] * normals[..., None]).sum(2)], axis=2)
        wanted = slopes @ np.c_[moves, np.tile(style, (len(moves), 1))][..., None] - misses[..., None]
        equations = (slopes * weights[..., None] / SPREAD**2).swapaxes(1, 2) @ np.concatenate([slopes, wanted], axis=2)
        timeline = np.zeros((slots[-1] + 1, *equations.shape[1:]))
        timeline[slots] = equations
        smoothed = gaussian_filter1d(timeline, SMOOTHING_S / max(interval, 1e-3), axis=0, mode="nearest")[slots]
        moves, style = _solve(smoothed, prior)
    return style, bones * (1 + style[0]) + moves.reshape(bones.shape)


def restyle_tail(horse: Horse, tail: Tuft, style: np.ndarray) -> Horse:
    """Longer and fuller by these shares."""
    vertices, axis = horse.vertices.copy(), tail.points.mean(0)
    spokes = vertices[tail.vertices] - middle_of(axis, tail.along)
    lengthwise = middle_of(axis, tail.along.clip(0)) - axis[0]
    vertices[tail.vertices] += style[0] * lengthwise + style[1] * _loose(tail.along) * spokes
    return replace(horse, vertices=vertices)


def tail_trust(result: Result, rows: np.ndarray, seen: Sighting) -> np.ndarray:
    """[rows] Against the body a tail makes no outline, but its tip's landmark has led the motion's fit to it."""
    tip = result.evidence.landmark_confidence[rows, LANDMARKS.index("tail_tip")]
    return np.maximum((2 * seen.free_share).clip(0, 1), tip)


def _loose(along: np.ndarray) -> np.ndarray:
    """[n, 1] On the dock, hair cannot be thinner or fuller."""
    return ((along + 0.7) / 1.2).clip(0, 1)[:, None]


def _to_outline(points: np.ndarray, seen: Sighting, scales: np.ndarray, reach: float) -> tuple[np.ndarray, ...]:
    """Each sample of the outline draws the tail's outermost point near it, unless the body is nearer."""
    places, normals = (seen.outline[..., :2] / scales).astype(np.float32), seen.outline[..., 2:].astype(np.float32)
    out, across = (
        ways @ points.swapaxes(1, 2) - (ways * places).sum(2, keepdims=True)
        for ways in (normals, normals[..., ::-1] * np.float32([-1, 1]))
    )
    indices = (out - (across * across) / np.float32(0.05) - (out * out) / np.float32(0.25)).argmax(2)
    misses, aside = (np.take_along_axis(values, indices[..., None], 2)[..., 0] for values in (out, across))
    off_tail, off_body = np.hypot(misses.clip(None, 0), aside), seen.off_body / scales[..., 0]
    claim = off_body**4 / (off_body**4 + (0.7 * off_tail) ** 4 + 0.02**4)
    return indices, normals, misses, seen.trust * claim / (1 + (misses**2 + aside**2) / reach**2) ** 2


def _into_mask(points: np.ndarray, seen: Sighting, scales: np.ndarray, reach: float) -> tuple[np.ndarray, ...]:
    """Points outside the mask are drawn into it."""
    indices = np.arange(POINTS - 1, 0, -4)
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
    return np.einsum("st,bc,fbxy->fsbxtcy", of_strands, np.eye(BONES), of_bone).reshape(-1, UNKNOWNS, UNKNOWNS)


def _solve(equations: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's moves and the style that all share, from [frames, unknowns, unknowns + 1] normal equations."""
    own, shared = equations[:, :UNKNOWNS], equations[:, UNKNOWNS:]
    alone = np.linalg.solve(own[..., :UNKNOWNS] + prior, own[..., UNKNOWNS:])
    reduced = (shared[..., UNKNOWNS:] - shared[..., :UNKNOWNS] @ alone).sum(0)
    style = np.linalg.solve(reduced[:, :2] + np.diag(STYLE_SPREADS**-2), reduced[:, 2]).clip(*STYLE_LIMITS)
    return alone[..., 2] - alone[..., :2] @ style, style
