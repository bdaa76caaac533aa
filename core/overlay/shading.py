"""Drawing a lit mesh into a picture, with smooth edges."""

from dataclasses import dataclass

import cv2
import numba
import numpy as np

from ..raster import NEAREST_DEPTH, project, rasterise

TO_KEY_LIGHT = np.array([-0.42, -0.66, -0.62], np.float32)
"""In the camera's axes: above the viewer's left shoulder."""
HALFWAY = np.array([-0.233, -0.367, -0.9], np.float32)
"""Between the key light and the viewer."""
EDGE_M = 0.04


@dataclass(frozen=True)
class Look:
    """A surface's colour: the texture times the tint."""

    faces: np.ndarray
    face_uvs: np.ndarray
    texture: np.ndarray
    """[n, n, 3] uint8"""
    tints: np.ndarray
    """[vertices, 3] 0 to 1."""
    ambient: float
    """The brightness of a side that faces away from the light. High for a coat, which has shading of its own."""


def draw_mesh(
    picture: np.ndarray,
    look: Look,
    vertices: np.ndarray,
    normals: np.ndarray,
    T_world_camera: np.ndarray,
    focal_px: float,
    opacity: float = 1.0,
) -> None:
    size = picture.shape[1], picture.shape[0]
    points = project(vertices, T_world_camera, focal_px, size)
    x, y = (points[:, axis][points[:, 2] > NEAREST_DEPTH] for axis in (0, 1))
    left, top = int(max(x.min(initial=size[0]) - 2, 0)), int(max(y.min(initial=size[1]) - 2, 0))
    right, bottom = int(min(x.max(initial=0) + 3, size[0])), int(min(y.max(initial=0) + 3, size[1]))
    if left >= right or top >= bottom:
        return
    points -= np.array([left, top, 0], np.float32)
    front = _front_faces(points, look.faces)
    faces, face_uvs = look.faces.take(front, axis=0), look.face_uvs.take(front, axis=0)
    nearest, barycentrics, depth = rasterise(points, faces, right - left, bottom - top)

    local = normals @ T_world_camera[:3, :3].astype(np.float32)
    light = look.ambient + (1.06 - look.ambient) * (local @ TO_KEY_LIGHT * 0.6 + 0.4).clip(0)
    sheen = 26 * (local @ HALFWAY).clip(0.5) ** 24 + 22 * (1 - np.abs(local[:, 2])).clip(0.01) ** 3
    layer = _shade(nearest, barycentrics, faces, face_uvs, look.texture, look.tints * light[:, None], sheen)

    # Blurring along the depth's steps looks almost as good as four samples a pixel, at a third of the cost.
    steps = np.abs(cv2.Laplacian(depth, -1)) > EDGE_M
    cv2.copyTo(cv2.GaussianBlur(layer, (3, 3), 0.62), steps.view(np.uint8), layer)
    behind = picture[top:bottom, left:right]
    hidden = cv2.multiply(behind, cv2.cvtColor(cv2.extractChannel(layer, 3), cv2.COLOR_GRAY2RGB), scale=opacity / 255)
    behind[:] = cv2.addWeighted(cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), opacity, behind - hidden, 1, 0)


def _front_faces(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    (ax, bx, cx), (ay, by, cy) = points[:, 0][faces.T], points[:, 1][faces.T]
    return np.flatnonzero((bx - ax) * (cy - ay) < (by - ay) * (cx - ax))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _shade(
    nearest: np.ndarray,
    barycentrics: np.ndarray,
    faces: np.ndarray,
    face_uvs: np.ndarray,
    texture: np.ndarray,
    shades: np.ndarray,
    sheens: np.ndarray,
) -> np.ndarray:
    """[height, width, 4] uint8: the texture times the vertices' shade plus their sheen, and the coverage."""
    layer, side = np.zeros((*nearest.shape, 4), np.uint8), len(texture)
    for y, x in np.ndindex(nearest.shape):
        face = nearest[y, x]
        if face < 0:
            continue
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        wa, wb, wc = barycentrics[y, x, 0], barycentrics[y, x, 1], barycentrics[y, x, 2]
        u = wa * face_uvs[face, 0, 0] + wb * face_uvs[face, 1, 0] + wc * face_uvs[face, 2, 0]
        v = wa * face_uvs[face, 0, 1] + wb * face_uvs[face, 1, 1] + wc * face_uvs[face, 2, 1]
        row, column = min(max(int((1 - v) * side), 0), side - 1), min(max(int(u * side), 0), side - 1)
        sheen = wa * sheens[a] + wb * sheens[b] + wc * sheens[c]
        for channel in range(3):
            shade = wa * shades[a, channel] + wb * shades[b, channel] + wc * shades[c, channel]
            layer[y, x, channel] = min(texture[row, column, channel] * shade + sheen, 255.0)
        layer[y, x, 3] = 255
    return layer
