"""The mesh as a graph, over which values are smoothed and gaps filled. UV seams do not exist here."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu
from scipy.spatial import KDTree

from ..body.skeleton import Part
from ..result import Horse
from .sites import mirrored_vertices

HAIR_NEIGHBOURS = 6
BUMP_RADIUS = 0.3
LOWER_LEGS = 0.33
"""Their top, as a share of the horse's height."""


class Surface:
    """Lengths are in heights of the resting horse. Nothing spreads from one `Part` to another."""

    def __init__(self, horse: Horse) -> None:
        self.part, self.faces = horse.part, horse.faces
        self.mirror = mirrored_vertices(horse.faces, horse.face_uvs)
        vertices = horse.vertices / horse.vertices[:, 2].max()
        count, hair = len(vertices), np.flatnonzero(horse.part >= Part.MANE)
        # Locks of hair are separate pieces of mesh, so they are tied to those around them.
        neighbours = np.asarray(KDTree(vertices[hair]).query(vertices[hair], HAIR_NEIGHBOURS + 1)[1])[:, 1:]
        a = np.concatenate([horse.faces.ravel(), hair.repeat(HAIR_NEIGHBOURS)])
        b = np.concatenate([np.roll(horse.faces, 1, axis=1).ravel(), hair[neighbours].ravel()])
        self.edges = np.stack([a, b])
        self._spans = edges = vertices[a] - vertices[b]
        squares = np.einsum("ea,ea->e", edges, edges) + 1e-10
        self.areas = np.bincount(a, squares, count) / np.bincount(a, minlength=count)
        # Socks and black points go round a leg, so colour spreads round one more readily than along it.
        self.lower_legs = (vertices[:, 2] < LOWER_LEGS) & (self.part <= Part.HOOF)
        strengths = np.where(self.lower_legs[a], 0.05 + 2 * (1 - edges[:, 2] ** 2 / squares) ** 4, 0.5)
        self._strengths = strengths * (self.part[a] == self.part[b])
        links = sparse.csc_array((self._strengths, (a, b)), shape=(count, count))
        links = links + links.T
        self._laplacian = sparse.diags_array(links.sum(axis=1)) - links
        self._smoothers: dict[float, SuperLU] = {}

    def smooth(self, values: np.ndarray, radius: float) -> np.ndarray:
        """Blur [vertices, ...] over the surface."""
        weights = self.areas / radius**2
        if radius not in self._smoothers:
            self._smoothers[radius] = self._factorise(weights)
        flat = values.reshape(len(values), -1)
        return self._smoothers[radius].solve(weights[:, None] * flat).reshape(values.shape).astype(np.float32)

    def fill(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """[vertices, channels] close to `values` where the weight is above 1, and as smooth as can be elsewhere."""
        return self._factorise(weights).solve(weights[:, None] * values.astype(float)).astype(np.float32)

    def integrate(self, gradients: np.ndarray) -> np.ndarray:
        """[vertices] Heights with about these [vertices, 3] gradients, less what is wider than `BUMP_RADIUS`."""
        rises = self._strengths * np.einsum("ea,ea->e", gradients[self.edges].mean(axis=0), self._spans)
        up, down = (np.bincount(ends, rises, len(gradients)) for ends in self.edges)
        return self.smooth((up - down) * BUMP_RADIUS**2 / self.areas, BUMP_RADIUS)

    def share_of_skin(self, covered: np.ndarray) -> float:
        return float(np.average(covered, weights=self.areas * (self.part == Part.SKIN)))

    def _factorise(self, weights: np.ndarray) -> SuperLU:
        matrix = sparse.csc_array(self._laplacian + sparse.diags_array(weights))
        return splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
