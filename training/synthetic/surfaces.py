"""Painted triangle meshes, and the simple solids from which riders, fences and trees are built."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import cv2
import numpy as np

# Columns of a surface's paint.
ALBEDO, GRAIN_POINT = slice(0, 3), slice(3, 6)
GRAIN, GLOSS, WHITE, RIPPLE = 6, 7, 8, 9


class Owner(IntEnum):
    HORSE = 0
    OTHER_HORSE = 1
    THING = 2


@dataclass(frozen=True)
class Surface:
    vertices: np.ndarray
    faces: np.ndarray
    normals: np.ndarray
    paint: np.ndarray
    """[vertices, 10] From `paint`."""
    owner: Owner = Owner.THING
    coarse_faces: np.ndarray | None = None
    """Fewer faces that do for blocking the sky; all of them if None."""

    @property
    def sky_blockers(self) -> np.ndarray:
        return self.faces if self.coarse_faces is None else self.coarse_faces


def paint(
    albedo: np.ndarray,
    grain_points: np.ndarray,
    grain: np.ndarray | float = 0.2,
    gloss: np.ndarray | float = 0.2,
    white: np.ndarray | float = -9.0,
    ripple: np.ndarray | float = 0.0,
) -> np.ndarray:
    """Noise at `grain_points` varies the albedo by `grain` per pixel, and frays the edge beyond which `white` > 0.

    `ripple` tilts the normal.
    """
    columns = np.empty((len(grain_points), 10), np.float32)
    columns[:, ALBEDO], columns[:, GRAIN_POINT] = albedo, grain_points
    columns[:, GRAIN], columns[:, GLOSS], columns[:, WHITE], columns[:, RIPPLE] = grain, gloss, white, ripple
    return columns


def merge(surfaces: Sequence[Surface]) -> Surface:
    starts = np.cumsum([0, *(len(surface.vertices) for surface in surfaces[:-1])])
    return Surface(
        np.concatenate([surface.vertices for surface in surfaces], dtype=np.float32),
        np.concatenate(
            [surface.faces + start for surface, start in zip(surfaces, starts, strict=True)], dtype=np.int32
        ),
        np.concatenate([surface.normals for surface in surfaces], dtype=np.float32),
        np.concatenate([surface.paint for surface in surfaces]),
        coarse_faces=np.concatenate(
            [surface.sky_blockers + start for surface, start in zip(surfaces, starts, strict=True)], dtype=np.int32
        ),
    )


def moved(surface: Surface, transform: np.ndarray) -> Surface:
    """By a rigid [3, 4] transform."""
    vertices, normals = transformed(surface.vertices, transform), transformed(surface.normals, transform * (1, 1, 1, 0))
    return replace(surface, vertices=vertices, normals=normals)


def transformed(points: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """[points, 3] by an affine [3, 4] transform; several times faster than a product with so thin a matrix."""
    return cv2.transform(points[None], transform)[0]


def on_floor(x: float, y: float, yaw: float) -> np.ndarray:
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, 0]])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


_SIDES = 10
_LATITUDES = np.radians([-90, -55, -25, 0, 0, 25, 55, 90]).repeat(_SIDES)
_LONGITUDES = np.tile(np.arange(_SIDES) * 2 * np.pi / _SIDES, 8)
_SPHERE = np.column_stack(
    [np.cos(_LATITUDES) * np.cos(_LONGITUDES), np.cos(_LATITUDES) * np.sin(_LONGITUDES), np.sin(_LATITUDES)]
)
_CORNERS = np.arange(7 * _SIDES)
_NEXT = _CORNERS // _SIDES * _SIDES + (_CORNERS + 1) % _SIDES
_CAPSULE_FACES = np.hstack([[_CORNERS, _NEXT, _NEXT + _SIDES], [_CORNERS, _NEXT + _SIDES, _CORNERS + _SIDES]]).T


def capsules(ends: np.ndarray, radii: np.ndarray | float, albedo: np.ndarray, grain: float = 0.3) -> Surface:
    """Rounded rods between [rods, 2, 3] ends, with radii for [rods, 2] and an albedo for all or for [rods, 3]."""
    along = unit(ends[:, 1] - ends[:, 0] + 1e-6)
    across = unit(np.cross(along, (0.31, 0.83, 0.46)))
    normals = _SPHERE @ np.stack([across, np.cross(along, across), along], axis=1)
    end = (np.arange(len(_SPHERE)) >= len(_SPHERE) // 2).astype(int)
    vertices = (ends[:, end] + np.broadcast_to(radii, ends.shape[:2])[:, end, None] * normals).reshape(-1, 3)
    faces = (_CAPSULE_FACES + len(_SPHERE) * np.arange(len(ends))[:, None, None]).reshape(-1, 3)
    albedos = np.broadcast_to(albedo, (len(ends), 3)).repeat(len(_SPHERE), axis=0)
    return Surface(vertices, faces, normals.reshape(-1, 3), paint(albedos, 45 * vertices, grain))


def cord(points: np.ndarray, radius: float, albedo: np.ndarray) -> Surface:
    return capsules(np.stack([points[:-1], points[1:]], axis=1), radius, albedo)


def shards(corners: np.ndarray, normals: np.ndarray, albedos: np.ndarray) -> Surface:
    """Loose triangles such as leaves, from [shards, 3, 3] corners and albedos and a [shards, 3] normal."""
    vertices = corners.reshape(-1, 3)
    faces = np.arange(len(vertices)).reshape(-1, 3)
    return Surface(
        vertices,
        faces,
        normals.repeat(3, axis=0),
        paint(albedos.reshape(-1, 3), vertices, 0, 0),
        coarse_faces=faces[:0],
    )


def cover(base: Surface, inside: np.ndarray, thickness: float, albedo: np.ndarray, owner: Owner) -> Surface:
    """A layer over the part of a surface where the [vertices] field is positive, trimmed to where it is zero."""
    is_inside = inside > 0
    faces = base.faces[is_inside[base.faces[:, 0]] | is_inside[base.faces[:, 1]] | is_inside[base.faces[:, 2]]]
    used, faces = np.unique(faces, return_inverse=True)
    faces, inside, normals = faces.reshape(-1, 3), inside[used], base.normals[used]
    vertices = base.vertices[used] + thickness * normals
    anchors = np.take_along_axis(faces, inside[faces].argmax(1)[:, None], axis=1).repeat(3, axis=1)
    outer, anchors = faces[inside[faces] <= 0], anchors[inside[faces] <= 0]
    share = inside[outer] / (inside[outer] - inside[anchors])
    vertices[outer] += share[:, None] * (vertices[anchors] - vertices[outer])
    return Surface(vertices, faces, normals, paint(albedo, base.paint[used, GRAIN_POINT], 0.15, 0.3), owner)
