"""What one keyframe says about each vertex, and how far to believe it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..body.skeleton import Part
from ..raster import NEAREST_DEPTH, project, rasterise, vertex_normals
from ..result import Horse
from .colour import ramp, sample, to_linear
from .keyframes import SHARP_SIDE, SIDE, Keyframe
from .trust import trusted_pixels

MISFIT_PX = 5
"""How far the mesh may typically lie from the horse, in a picture of `SIDE`."""


@dataclass(frozen=True)
class View:
    keyframe: Keyframe
    small: np.ndarray
    """[SIDE, SIDE, 3] Linear."""
    trust: np.ndarray
    """[SIDE, SIDE, 1] 0 to 1: where the picture surely shows the horse."""
    nearby: np.ndarray
    """[SIDE, SIDE, 4] The trusted colour around each pixel times its share, and that share."""
    drawn: tuple[np.ndarray, np.ndarray]
    """The mesh's nearest face at each pixel, or -1, and its barycentrics."""
    normals: np.ndarray
    to_eye: np.ndarray
    places: np.ndarray
    """[vertices, 2] In the picture, from 0 to 1."""
    clear: np.ndarray
    """[vertices] 0 to 1: unhidden, and facing the camera."""
    merit: np.ndarray
    """[vertices] Against other views: larger where the fit is closer and the picture finer."""
    sharpness: float
    flow: np.ndarray | None = None
    """[SIDE, SIDE, 2] Pixels from where the mesh is drawn to where the picture shows that spot. `places` include it."""

    def sampled(self) -> tuple[np.ndarray, np.ndarray]:
        """Each vertex's linear colour, hidden or not, and its share of trusted pixels."""
        nearby = sample(self.nearby, self.places)
        return nearby[:, :3] / (nearby[:, 3:] + 1e-9), nearby[:, 3]

    def painted(self, horse: Horse, values: np.ndarray) -> np.ndarray:
        """[vertices, channels] -> [SIDE, SIDE, channels], with zeros around the mesh."""
        faces, barycentrics = self.drawn
        picture, on = np.zeros((SIDE, SIDE, values.shape[1]), np.float32), faces >= 0
        picture[on] = np.einsum("pk,pkc->pc", barycentrics[on], values[horse.faces[faces[on]]])
        return picture

    def shifted(self, flow: np.ndarray) -> "View":
        return replace(self, places=self.places + sample(flow, self.places) / SIDE, flow=flow)


def all_sampled(views: list[View]) -> tuple[np.ndarray, np.ndarray]:
    """[views, vertices, 3] colours, and their support: how much trusted colour is nearby, where a vertex is clear."""
    colours, trusted = (np.stack(values) for values in zip(*(view.sampled() for view in views), strict=True))
    return colours, trusted * np.stack([view.clear for view in views])


def look_at(keyframe: Keyframe, horse: Horse) -> View:
    picture, vertices, mask = keyframe.picture, keyframe.vertices, keyframe.mask > 0.55
    small = cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    trust = trusted_pixels(small, mask, keyframe.known)[..., None]
    linear = to_linear(small)
    trusted = np.dstack([linear * trust, trust])

    points = project(vertices, keyframe.T_world_camera, keyframe.focal * SIDE, (SIDE, SIDE))
    places = points[:, :2] / SIDE
    unhidden, drawn = _visibility(points, horse)
    normals, to_eye = vertex_normals(vertices, horse.faces), keyframe.eye - vertices
    to_eye /= np.linalg.norm(to_eye, axis=1, keepdims=True)
    facing = np.einsum("va,va->v", normals, to_eye)
    facing[horse.part >= Part.MANE] = 0.8  # a lock's normal says nothing about the hair that it stands for

    outline = drawn[0] >= 0
    overlap = sample(_blur(np.dstack([outline & mask, (outline | mask) & keyframe.known]), 2 * MISFIT_PX), places)
    merit = keyframe.confidence * (0.05 + overlap[:, 0] / (overlap[:, 1] + 1e-3)) ** 3 * facing.clip(0.1)
    return View(
        keyframe,
        linear,
        trust,
        nearby=0.9 * _blur(trusted, 1) + 0.1 * _blur(trusted, MISFIT_PX),
        drawn=drawn,
        normals=normals,
        to_eye=to_eye,
        places=places,
        clear=(unhidden * ramp(facing, 0.1, 0.55)).astype(np.float32),
        merit=(merit * np.sqrt(min(len(picture) / SHARP_SIDE, 1))).astype(np.float32),
        sharpness=_sharpness(small, trust),
    )


def _visibility(points: np.ndarray, horse: Horse) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """How unhidden each vertex is, from 0 to 1, and the mesh as drawn. Hair hides skin, but not other hair."""
    hair, tall = horse.part >= Part.MANE, horse.vertices[:, 2].max()
    *drawn, everything = rasterise(points, horse.faces, SIDE, SIDE)
    solid = rasterise(points, horse.faces[~hair[horse.faces[:, 0]]], SIDE, SIDE)[2]
    # Right beside a nearer leg's edge, a small error of the fit would put that leg's colour here.
    beside = cv2.erode(everything, np.ones((2 * MISFIT_PX - 1,) * 2, np.uint8))
    x, y = points[:, :2].clip(0, SIDE - 1).astype(int).T
    depth = points[:, 2]
    behind = (depth - np.where(hair, solid[y, x], everything[y, x])) / tall
    crowded = ~hair * ramp((depth - beside[y, x]) / tall, 0.045, 0.09)
    within = (depth > NEAREST_DEPTH) & (np.abs(points[:, :2] - SIDE / 2) < SIDE / 2).all(axis=1)
    return within * ramp(behind, 0.02, 0.01) * (1 - 0.97 * crowded), (drawn[0], drawn[1])


def _blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture.astype(np.float32), (2 * int(2.5 * sigma) + 1,) * 2, sigma)


def _sharpness(picture: np.ndarray, trust: np.ndarray) -> float:
    """Fine contrast over coarse contrast, so that neither light nor markings count as sharpness."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    fine, coarse = (float((np.abs(grey - _blur(grey, sigma)) * trust[..., 0]).sum()) + 1 for sigma in (1, 4))
    return fine / coarse
