"""What one keyframe says about each vertex, and how far to believe it."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..body.model import posed_vertices
from ..body.skeleton import Part
from ..raster import NEAREST_DEPTH, project, rasterise, vertex_normals
from ..result import Horse, Result
from ..video import Video
from .colour import ramp, sample, to_linear
from .trust import trusted_pixels

SHARP_SIDE = 1024
"""The largest crop that is kept. The texture can hold no more."""
SIDE = 320
"""Of the crop on which masks, depths and rough colours are worked out."""
MISFIT_PX = 5
"""How far the mesh may typically lie from the horse, in that crop."""


@dataclass(frozen=True)
class View:
    picture: np.ndarray
    """[n, n, 3] uint8: the evidence's crop."""
    trust: np.ndarray
    """[SIDE, SIDE, 1] 0 to 1: where the crop surely shows the horse."""
    places: np.ndarray
    """[vertices, 2] In the crop, from 0 to 1."""
    clear: np.ndarray
    """[vertices] 0 to 1: unhidden, and facing the camera."""
    colours: np.ndarray
    """[vertices, 3] Linear, of the trusted pixels nearby. A leg that the fit just missed still finds its colour."""
    support: np.ndarray
    """[vertices] 0 to 1: how much trusted colour is nearby, where the vertex is clear."""
    merit: np.ndarray
    """[vertices] Against other views: larger where the fit is closer and the picture finer."""
    sharpness: float


def look_at(video: Video, result: Result, rows: list[int]) -> Iterator[View]:
    footage = result.footage
    shrink = min(1.0, SHARP_SIDE / float(np.median(result.evidence.crops[rows, 2])))
    pictures = video.pictures(rows, round(shrink * max(footage.width, footage.height)))
    for row, picture, vertices in zip(rows, pictures, posed_vertices(result.horse, result.motion, rows), strict=True):
        yield _view(result, row, picture, vertices)


def _view(result: Result, row: int, frame: np.ndarray, vertices: np.ndarray) -> View:
    horse, crop, T_world_camera = result.horse, result.evidence.crops[row], result.camera.T_world_camera[row]
    size, focal_px = (result.footage.width, result.footage.height), float(result.camera.focal_px[row])
    picture = _cut(frame, crop * max(frame.shape) / max(size))
    small = cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA if len(picture) > SIDE else cv2.INTER_LINEAR)
    x, y = (crop[axis] + (np.arange(SIDE) + 0.5) * crop[2] / SIDE for axis in (0, 1))
    in_frame = ((y > 0) & (y < size[1]))[:, None] & (x > 0) & (x < size[0])
    mask = cv2.resize(result.evidence.masks[row], (SIDE, SIDE), interpolation=cv2.INTER_CUBIC) > 140
    trust = trusted_pixels(small, mask, in_frame)[..., None]

    points = project(vertices, T_world_camera, focal_px, size)
    points[:, :2] = (points[:, :2] - crop[:2]) * SIDE / crop[2]
    places = points[:, :2] / SIDE
    unhidden, outline = _visibility(points, horse)
    to_camera = T_world_camera[:3, 3] - vertices
    facing = np.einsum("va,va->v", vertex_normals(vertices, horse.faces), to_camera) / np.linalg.norm(to_camera, axis=1)
    facing[horse.part >= Part.MANE] = 0.8  # a lock's normal says nothing about the hair that it stands for
    clear = (unhidden * ramp(facing, 0.1, 0.55)).astype(np.float32)

    trusted = np.dstack([to_linear(small) * trust, trust])
    nearby = sample(0.9 * _blur(trusted, 1) + 0.1 * _blur(trusted, MISFIT_PX), places)
    overlap = sample(_blur(np.dstack([outline & mask, (outline | mask) & in_frame]), 2 * MISFIT_PX), places)
    merit = result.motion.confidence[row] * (0.05 + overlap[:, 0] / (overlap[:, 1] + 1e-3)) ** 3 * facing.clip(0.1)
    merit *= np.sqrt(min(crop[2], SHARP_SIDE) / SHARP_SIDE)
    colours, support = nearby[:, :3] / (nearby[:, 3:] + 1e-9), clear * nearby[:, 3]
    return View(picture, trust, places, clear, colours, support, merit.astype(np.float32), _sharpness(small, trust))


def _cut(frame: np.ndarray, crop: np.ndarray) -> np.ndarray:
    left, top, side = crop.tolist()
    count = int(np.clip(side, 2, 1.5 * SHARP_SIDE))
    step = side / count
    to_frame = np.array([[step, 0, left + step / 2 - 0.5], [0, step, top + step / 2 - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(frame, to_frame, (count, count), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _visibility(points: np.ndarray, horse: Horse) -> tuple[np.ndarray, np.ndarray]:
    """How unhidden each vertex is, from 0 to 1, and the mesh's silhouette. Hair hides skin, but not other hair."""
    hair, tall = horse.part >= Part.MANE, horse.vertices[:, 2].max()
    solid, locks = (rasterise(points, horse.faces[hair[horse.faces[:, 0]] == kind], SIDE, SIDE) for kind in (0, 1))
    everything = np.minimum(solid[2], locks[2])
    # Right beside a nearer leg's edge, a small error of the fit would put that leg's colour here.
    beside = cv2.erode(everything, np.ones((2 * MISFIT_PX - 1,) * 2, np.uint8))
    x, y = points[:, :2].clip(0, SIDE - 1).astype(int).T
    depth = points[:, 2]
    behind = (depth - np.where(hair, solid[2][y, x], everything[y, x])) / tall
    crowded = ~hair * ramp((depth - beside[y, x]) / tall, 0.045, 0.09)
    within = (depth > NEAREST_DEPTH) & (np.abs(points[:, :2] - SIDE / 2) < SIDE / 2).all(axis=1)
    return within * ramp(behind, 0.02, 0.01) * (1 - 0.97 * crowded), (solid[0] >= 0) | (locks[0] >= 0)


def _blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture.astype(np.float32), (2 * int(2.5 * sigma) + 1,) * 2, sigma)


def _sharpness(picture: np.ndarray, trust: np.ndarray) -> float:
    """Fine contrast over coarse contrast, so that neither light nor markings count as sharpness."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    fine, coarse = (float((np.abs(grey - _blur(grey, sigma)) * trust[..., 0]).sum()) + 1 for sigma in (1, 4))
    return fine / coarse
