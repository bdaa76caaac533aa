"""Each frame's mask beside the fitted horse, on one small canvas."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..body.model import posed_vertices
from ..body.skeleton import Part
from ..raster import NEAREST_DEPTH, rasterise
from ..result import Result
from .rigging import DOCK, joint_weights_of

CANVAS_PX = 192
POSED_AT_ONCE = 16
LEAST_CONFIDENCE = 0.15
"""A frame that the body fits worse than this says nothing about the hair."""
LEAST_RATE = 11.9
"""Frames a second that are looked at. Of faster footage, some are skipped."""
MARGIN_PX = 3


@dataclass(frozen=True)
class View:
    row: int
    vertices: np.ndarray
    """[vertices, 3] Canvas x, y and depth."""
    mask: np.ndarray
    """[CANVAS_PX, CANVAS_PX] 0 to 1. What is hidden counts as horse."""
    sure: np.ndarray
    """Likewise: 0 near what hides the horse, and where the picture or the crop ends."""
    body: np.ndarray
    """True where the fitted horse is, less its tail."""


def on_canvas(result: Result, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[rows, n, 3] in the world -> canvas x, y and depth."""
    Ts, crops = result.camera.T_world_camera[rows], result.evidence.crops[rows]
    local = Ts[:, :3, :3].swapaxes(1, 2) @ (points.swapaxes(1, 2) - Ts[:, :3, 3:])
    zoom, centre = CANVAS_PX / crops[:, 2:], np.array([result.footage.width, result.footage.height]) / 2
    local[:, :2] *= (zoom * result.camera.focal_px[rows, None] / np.maximum(local[:, 2], NEAREST_DEPTH))[:, None]
    local[:, :2] += (zoom * (centre - crops[:, :2]))[..., None]
    return local.swapaxes(1, 2)


def pixels_per_metre(result: Result, rows: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """[rows, n] On the canvas, at [rows, n] depths."""
    zoom = CANVAS_PX / result.evidence.crops[rows, 2:]
    return zoom * result.camera.focal_px[rows, None] / np.maximum(depths, NEAREST_DEPTH)


def picture_axes(result: Result, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """[rows, 2, 3] What turns a small step in the world into one to the right and down, at [rows, 2] on the canvas."""
    Ts = result.camera.T_world_camera[rows]
    centres = on_canvas(result, rows, (Ts[:, :3, 3] + Ts[:, :3, 2])[:, None])[:, 0, :2]
    slopes = (places - centres) / pixels_per_metre(result, rows, np.ones((len(rows), 1)))
    return Ts[:, :3, :2].swapaxes(1, 2) - slopes[..., None] * Ts[:, None, :3, 2]


def seen_rows(result: Result) -> np.ndarray:
    """Those that are looked at."""
    return np.flatnonzero(result.motion.confidence > LEAST_CONFIDENCE)[:: max(int(rate_of(result) / LEAST_RATE), 1)]


def rate_of(result: Result) -> float:
    return result.footage.fps * result.footage.slowdown


def views_of(result: Result, rows: np.ndarray) -> Iterator[View]:
    horse, evidence, size = result.horse, result.evidence, (CANVAS_PX, CANVAS_PX)
    in_tail = (horse.part == Part.TAIL) | (joint_weights_of(horse)[:, DOCK[1:]].sum(1) > 0.5)
    faces = horse.faces[~in_tail[horse.faces[:, 0]]]
    for start in range(0, len(rows), POSED_AT_ONCE):
        batch = rows[start : start + POSED_AT_ONCE]
        projected = on_canvas(result, batch, posed_vertices(horse, result.motion, batch))
        for row, vertices in zip(batch, np.ascontiguousarray(projected, np.float32), strict=True):
            shown = cv2.resize(evidence.masks[row], size)
            hidden = 0 * shown if evidence.hidden is None else cv2.resize(evidence.hidden[row], size)
            sure = _in_picture(result, row) * (1 - cv2.dilate(hidden, np.ones((7, 7))) / np.float32(128)).clip(0)
            mask = cv2.add(shown, hidden) / np.float32(255)
            yield View(row, vertices, mask, sure, rasterise(vertices, faces, *size)[0] >= 0)


def sample(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """An image at [rows, columns, 2] points, with 0 outside it."""
    return cv2.remap(image, (points - 0.5).astype(np.float32), None, cv2.INTER_LINEAR)  # pyright: ignore


def _in_picture(result: Result, row: int) -> np.ndarray:
    crop, inside = result.evidence.crops[row], np.zeros((CANVAS_PX, CANVAS_PX), np.float32)
    corners = (np.array([[0, 0], [result.footage.width, result.footage.height]]) - crop[:2]) * CANVAS_PX / crop[2]
    (left, top), (right, bottom) = (corners.clip(0, CANVAS_PX).astype(int) + [[MARGIN_PX], [-MARGIN_PX]]).clip(0)
    inside[top:bottom, left:right] = 1
    return inside
