"""How the footage's light shades the coat. `scene/` repeats `shade` in Geometry Nodes."""

from dataclasses import replace
from typing import NamedTuple

import numba
import numpy as np
import torch

from ..raster import vertex_normals
from ..result import Avatar, Horse, Light
from ..splatting import Gaussians, posed_gaussians

WIDE_POWER, NARROW_POWER = 8, 48
SHADOW_LIFT = 0.02
"""In withers heights. A shadow ray starts this far out along the normal, clear of its own skin and the mane."""
SHADOW_CELLS = 96


class Spots(NamedTuple):
    """Points of the coat, as light and camera meet them."""

    normals: np.ndarray
    """[..., 3]"""
    to_eye: np.ndarray
    """[..., 3] Unit vectors."""
    sunlit: np.ndarray
    """[...] 0 where the horse's own shadow falls, and 1 elsewhere."""


def shade(light: Light, spots: Spots) -> tuple[np.ndarray, np.ndarray]:
    """[..., 3] each: the factor on the coat's colour, and the gloss that is added to the product. Takes tensors too."""
    normals, to_eye = spots.normals, spots.to_eye
    to_sun, facing = normals @ light.towards_sun, (normals * to_eye).sum(-1)
    direct = to_sun.clip(0) * spots.sunlit
    skyward = 0.5 + 0.5 * normals[..., 2:]
    diffuse = light.ground + skyward * (light.sky - light.ground) + direct[..., None] * light.sun

    half_angle = (0.5001 + 0.5 * (to_eye @ light.towards_sun)) ** 0.5  # the cosine, between the sun and the eye
    halfway = ((to_sun + facing) / (2 * half_angle)).clip(0.2)
    wide, narrow, mirror, rim = light.gloss
    glint = direct * (wide * halfway**WIDE_POWER + narrow * halfway**NARROW_POWER) / half_angle.clip(0.3)
    mirrored_up = (0.3 + 2 * facing * normals[..., 2] - to_eye[..., 2]).clip(0, 1)
    glancing = (1 - abs(facing)) ** 3
    sheen = (mirror * mirrored_up)[..., None] * light.sky + (rim * glancing)[..., None] * (light.sky + light.ground)
    return diffuse, glint[..., None] * light.sun + sheen + light.haze


def spots_on(horse: Horse, avatar: Avatar, vertices: np.ndarray, eye: np.ndarray) -> Spots:
    """The posed vertices, seen from this point. Bumps turn the normals, but cast no shadows."""
    assert avatar.light
    normals, to_eye = vertex_normals(vertices, horse.faces), eye - vertices
    to_eye = (to_eye / np.linalg.norm(to_eye, axis=1, keepdims=True)).astype(np.float32)
    lit = sunlit(horse, vertices, normals, avatar.light.towards_sun)
    return Spots(bumped_normals(horse, vertices, normals, avatar.bumps), to_eye, lit)


def bumped_normals(horse: Horse, vertices: np.ndarray, normals: np.ndarray, bumps: np.ndarray | None) -> np.ndarray:
    """Those of the mesh that `Avatar.bumps` would give, if they moved its vertices."""
    return normals if bumps is None else vertex_normals(vertices + bumps[:, None] * normals, horse.faces)


def sunlit(horse: Horse, vertices: np.ndarray, normals: np.ndarray, towards_sun: np.ndarray) -> np.ndarray:
    """[vertices] 0 where a ray to the sun meets the horse, and 1 elsewhere."""
    starts = vertices + np.float32(SHADOW_LIFT * horse.withers_height) * normals
    return unshadowed(starts, vertices, horse.faces, towards_sun)


def unshadowed(points: np.ndarray, vertices: np.ndarray, faces: np.ndarray, towards_sun: np.ndarray) -> np.ndarray:
    """[points] 0 where a ray to the sun meets the mesh, and 1 elsewhere."""
    axes = np.linalg.svd(towards_sun[None])[2][1:]
    to_sun_frame = np.vstack([axes, towards_sun]).T.astype(np.float32)
    points, vertices, clear = points @ to_sun_frame, vertices @ to_sun_frame, np.ones(len(points), np.float32)
    low, high = vertices.min(0), vertices.max(0)
    near = (points[:, 0] >= low[0]) & (points[:, 1] >= low[1]) & (points[:, 0] <= high[0]) & (points[:, 1] <= high[1])
    if near.any():
        clear[near] = _unblocked(points[near], vertices, faces)
    return clear


def filmed_gaussians(horse: Horse, avatar: Avatar, vertices: np.ndarray, eye: np.ndarray) -> Gaussians:
    """The splats on the posed [vertices, 3], as filmed by a camera at `eye`."""
    gaussians = posed_gaussians(horse, avatar, torch.from_numpy(vertices))
    if avatar.light is None:
        return gaussians
    shading = np.hstack(shade(avatar.light, spots_on(horse, avatar, vertices, eye)))
    at_splats = np.einsum("sc,scx->sx", avatar.splat_barycentrics, shading[horse.faces[avatar.splat_faces]])
    diffuse, gloss = torch.from_numpy(at_splats).float().split(3, dim=1)
    return replace(gaussians, colours=gaussians.colours * diffuse + gloss)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _unblocked(starts: np.ndarray, corners: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Whether a ray up the z axis from each start misses every face. The starts are chained cell by cell."""
    left, top = starts[:, 0].min(), starts[:, 1].min()
    scale = (SHADOW_CELLS - 1) / max(starts[:, 0].max() - left, starts[:, 1].max() - top, 1e-3)
    first, following = np.full((SHADOW_CELLS, SHADOW_CELLS), -1), np.empty(len(starts), np.int64)
    for start in range(len(starts)):
        row, column = int((starts[start, 1] - top) * scale), int((starts[start, 0] - left) * scale)
        following[start], first[row, column] = first[row, column], start
    clear = np.ones(len(starts), np.float32)
    for a, b, c in faces:
        ax, ay, az = corners[a, 0], corners[a, 1], corners[a, 2]
        bx, by, bz = corners[b, 0], corners[b, 1], corners[b, 2]
        cx, cy, cz = corners[c, 0], corners[c, 1], corners[c, 2]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if abs(area) < 1e-12:
            continue
        low, high = int((min(ax, bx, cx) - left) * scale), int((max(ax, bx, cx) - left) * scale)
        for row in range(max(int((min(ay, by, cy) - top) * scale), 0), int((max(ay, by, cy) - top) * scale) + 1):
            for column in range(max(low, 0), min(high + 1, SHADOW_CELLS)):
                start = first[row, column] if row < SHADOW_CELLS else -1
                while start >= 0:
                    x, y = starts[start, 0], starts[start, 1]
                    u = ((bx - x) * (cy - y) - (by - y) * (cx - x)) / area
                    v = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) / area
                    w = 1 - u - v
                    if min(u, v, w) >= 0 and u * az + v * bz + w * cz > starts[start, 2]:
                        clear[start] = 0
                    start = following[start]
    return clear
