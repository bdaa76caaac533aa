"""Projection and a z-buffer for triangle meshes. Pixel centres lie at half-integers."""

import numba
import numpy as np

NEAREST_DEPTH = 1e-3


def project(points: np.ndarray, T_world_camera: np.ndarray, focal_px: float, size: tuple[int, int]) -> np.ndarray:
    """[points, 3] in the world -> pixel x, pixel y and depth, in a picture of this width and height."""
    local = (points - T_world_camera[:3, 3]) @ T_world_camera[:3, :3]
    pixels = focal_px * local[:, :2] / np.maximum(local[:, 2:], NEAREST_DEPTH) + np.divide(size, 2)
    return np.concatenate([pixels, local[:, 2:]], axis=1).astype(np.float32)


@numba.njit(cache=True, nogil=True, fastmath=True)
def rasterise(
    points: np.ndarray, faces: np.ndarray, width: int, height: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draw both sides of [faces, 3] over [points, 3] of pixel x, pixel y and depth.

    Returns, for each pixel, the nearest face (-1 for none), its perspective-correct barycentrics and its depth.
    """
    nearest = np.full((height, width), -1, np.int32)
    barycentrics = np.zeros((height, width, 3), np.float32)
    depth = np.full((height, width), np.float32(1e30))
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, ay, az = points[a, 0], points[a, 1], points[a, 2]
        bx, by, bz = points[b, 0], points[b, 1], points[b, 2]
        cx, cy, cz = points[c, 0], points[c, 1], points[c, 2]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if abs(area) < 1e-12 or min(az, bz, cz) <= NEAREST_DEPTH:
            continue
        left, right = max(np.ceil(min(ax, bx, cx) - 0.5), 0.0), min(max(ax, bx, cx) + 0.5, width)
        top, bottom = max(np.ceil(min(ay, by, cy) - 0.5), 0.0), min(max(ay, by, cy) + 0.5, height)
        for row in range(int(top), int(bottom)):
            for column in range(int(left), int(right)):
                x, y = column + 0.5, row + 0.5
                u = ((bx - x) * (cy - y) - (by - y) * (cx - x)) / area
                v = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) / area
                w = 1 - u - v
                if min(u, v, w) < -1e-5:
                    continue
                z = 1 / (u / az + v / bz + w / cz)
                if z < depth[row, column]:
                    nearest[row, column], depth[row, column] = face, z
                    barycentrics[row, column, 0] = u * z / az
                    barycentrics[row, column, 1] = v * z / bz
                    barycentrics[row, column, 2] = w * z / cz
    return nearest, barycentrics, depth


def vertex_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """[vertices, 3] unit normals, weighted by area."""
    a, b, c = vertices[faces.T]
    per_corner = np.repeat(np.cross(b - a, c - a), 3, axis=0)
    summed = np.stack([np.bincount(faces.ravel(), axis, len(vertices)) for axis in per_corner.T], axis=1)
    return (summed / np.linalg.norm(summed, axis=1, keepdims=True).clip(1e-20)).astype(np.float32)


def coarsened(vertices: np.ndarray, faces: np.ndarray, cell: float) -> np.ndarray:
    """The faces that remain when the vertices in each cell of a grid collapse onto one of them."""
    _, first, cells = np.unique(np.floor(vertices / cell), axis=0, return_index=True, return_inverse=True)
    collapsed = np.unique(np.sort(first[cells.ravel()][faces], axis=1), axis=0)
    return collapsed[(np.diff(collapsed, axis=1) > 0).all(1)].astype(np.int32)
