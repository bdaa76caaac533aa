"""Flat Gaussians that tile the mesh. Faces are halved until there are enough, and each piece becomes one."""

from typing import NamedTuple

import numpy as np
import torch

from ..body.model import motion_of, posed_vertices
from ..body.skeleton import FREEDOMS, Part
from ..raster import vertex_normals
from ..result import Avatar, Horse, Motion
from .colour import sample, to_linear
from .sites import texture_places

SPLATS = 55_000
SPREAD, HAIR_SPREAD = 2.0, 1.3
"""A splat's size over its piece's standard deviation. Locks lie in layers, so they need less overlap."""
HAIR_COARSENESS = 3.0
"""How much longer than the skin's the pieces of hair may be."""
MOST_STRETCH = 2.5
THICKNESS = 0.1
SINKING = 1.5
"""Flat splats stick out of a curved surface. Each is lowered by this times its variance times the curvature."""
COLOUR_SAMPLES = np.array([[2, 2, 2], [4, 1, 1], [1, 4, 1], [1, 1, 4]], np.float32) / 6


class Tiles(NamedTuple):
    """The splats before they have a colour. The fields are an `Avatar`'s."""

    faces: np.ndarray
    barycentrics: np.ndarray
    offsets: np.ndarray
    quats: np.ndarray
    scales: np.ndarray
    places: np.ndarray
    """[splats, samples, 2] In the texture, from 0 to 1."""

    def colours_in(self, texture: np.ndarray) -> np.ndarray:
        """[splats, channels] The mean of a linear texture over each."""
        return sample(texture, self.places.reshape(-1, 2)).reshape(*self.places.shape[:2], -1).mean(axis=1)

    def wearing(self, texture: np.ndarray) -> Avatar:
        """Opaque and unlit, in the colours of a uint8 texture."""
        colours = np.pad(self.colours_in(to_linear(texture)), ((0, 0), (0, 1)), constant_values=1)
        return Avatar(texture, 1.0, self.faces, self.barycentrics, self.offsets, self.quats, self.scales, colours)


def tile(horse: Horse, motion: Motion, count: int = SPLATS) -> Tiles:
    hair = horse.part[horse.faces[:, 0]] >= Part.MANE
    flat = _flatten(_longest_edges(horse, motion))
    faces, pieces = _subdivide(flat, np.where(hair, 1 / HAIR_COARSENESS, 1), count)

    corners = pieces @ flat[faces]
    corners -= corners.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(corners.transpose(0, 2, 1) @ corners / 12)  # of a uniform triangle
    minor, major = np.sqrt(variances.clip(1e-10)).T * np.where(hair[faces], HAIR_SPREAD, SPREAD)
    half_turn, zero = np.arctan2(axes[:, 1, 1], axes[:, 0, 1]) / 2, np.zeros(len(faces))
    depth = np.minimum(SINKING * major * minor * _curvatures(horse)[faces].clip(0), minor) * ~hair[faces]
    arrays = (
        pieces.mean(axis=1),
        np.column_stack([zero, zero, -depth]),
        np.column_stack([np.cos(half_turn), zero, zero, np.sin(half_turn)]),
        np.column_stack([major, minor, THICKNESS * minor]),
        texture_places(COLOUR_SAMPLES @ pieces @ horse.face_uvs[faces]),
    )
    return Tiles(faces.astype(np.int32), *(array.astype(np.float32) for array in arrays))


def _edge_lengths(corners: np.ndarray) -> np.ndarray:
    """[triangles, 3, axes] -> the lengths of ab, bc and ca."""
    edges = np.roll(corners, -1, axis=1) - corners
    return np.sqrt(np.einsum("tea,tea->te", edges, edges))


def _longest_edges(horse: Horse, motion: Motion) -> np.ndarray:
    """[faces, 3] over the clip's poses and two near the joints' limits: a splat does not stretch with its face."""
    limits = torch.tensor([(freedom.lowest, freedom.highest) for freedom in FREEDOMS]).T.clip(-180, 180).deg2rad()
    bent = motion_of(0.6 * limits, torch.zeros(2, 3), np.ones(2))
    rows = np.unique(np.linspace(0, len(motion.confidence) - 1, 12).astype(int))
    poses = [horse.vertices, *posed_vertices(horse, bent, slice(None)), *posed_vertices(horse, motion, rows)]
    lengths = np.stack([_edge_lengths(vertices.take(horse.faces, axis=0)) for vertices in poses])
    return np.minimum(lengths.max(axis=0), MOST_STRETCH * lengths[0])


def _flatten(lengths: np.ndarray) -> np.ndarray:
    """[faces, 3, 2] The corners, in the face's own frame, of triangles with these edges."""
    ab, bc, ca = lengths.T
    flat = np.zeros((len(lengths), 3, 2), np.float32)
    flat[:, 1, 0], flat[:, 2, 0] = ab, (ab**2 + ca**2 - bc**2) / (2 * ab + 1e-12)
    flat[:, 2, 1] = np.sqrt((ca**2 - flat[:, 2, 0] ** 2).clip(0))
    return flat


def _subdivide(flat: np.ndarray, importance: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Halve the longest pieces across their longest edge. Returns each piece's face and [3, 3] barycentric corners."""
    faces, pieces = np.arange(len(flat)), np.tile(np.eye(3, dtype=np.float32), (len(flat), 1, 1))
    while (missing := count - len(faces)) > 0:
        lengths = _edge_lengths(pieces @ flat[faces])
        cut = np.argsort(-lengths.max(axis=1) * importance[faces], kind="stable")[: min(missing, len(faces) // 8)]
        a, b, c = (pieces[cut, (lengths[cut].argmax(axis=1) + corner) % 3] for corner in range(3))
        pieces[cut] = np.stack([a, (a + b) / 2, c], axis=1)
        faces, pieces = np.append(faces, faces[cut]), np.concatenate([pieces, np.stack([(a + b) / 2, b, c], axis=1)])
    return faces, pieces


def _curvatures(horse: Horse) -> np.ndarray:
    """[faces] Per metre, along the edge that bends most; positive where the surface is convex."""
    corners, normals = horse.vertices[horse.faces], vertex_normals(horse.vertices, horse.faces)[horse.faces]
    edges, turns = (np.roll(values, 1, axis=1) - values for values in (corners, normals))
    return ((edges * turns).sum(axis=2) / ((edges**2).sum(axis=2) + 1e-12)).max(axis=1)
