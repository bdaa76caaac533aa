"""A triangle mesh and its connectivity."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .clay import Array, unit

FLIP_Y = np.array([1, -1, 1])


@dataclass(frozen=True)
class Mesh:
    vertices: Array
    faces: Array

    def _edge_uses(self) -> tuple[Array, Array]:
        pairs = np.sort(self.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1).astype(np.int64)
        keys, uses = np.unique(pairs @ [len(self.vertices), 1], return_counts=True)
        return np.stack(np.divmod(keys, len(self.vertices)), 1), uses

    def edges(self) -> Array:
        return self._edge_uses()[0]

    def border(self) -> Array:
        """Which vertices lie on an open edge."""
        edges, uses = self._edge_uses()
        return np.isin(np.arange(len(self.vertices)), edges[uses == 1])

    def face_pairs(self) -> tuple[Array, Array]:
        """The two faces at each inner edge, and its quad: the edge as the first face runs, then each face's apex."""
        corners = self.faces[:, [0, 1, 2, 1, 2, 0, 2, 0, 1]].reshape(-1, 3)
        edges = np.sort(corners[:, :2], axis=1)
        order = np.lexsort(edges.T)
        shared = np.flatnonzero((edges[order[1:]] == edges[order[:-1]]).all(1))
        first, second = order[shared], order[shared + 1]
        return np.c_[first, second] // 3, np.c_[corners[first], corners[second, 2]]

    def adjacency(self) -> sparse.csr_matrix:
        a, b = self.edges().T
        return sparse.csr_matrix((np.ones(2 * len(a)), (np.r_[a, b], np.r_[b, a])), shape=(len(self.vertices),) * 2)

    def area_vectors(self) -> Array:
        a, b, c = self.vertices[self.faces.T]
        return np.cross(b - a, c - a) / 2

    def normals(self) -> Array:
        normals = np.zeros_like(self.vertices)
        np.add.at(normals, self.faces, self.area_vectors()[:, None])
        return unit(normals)

    def subset(self, keep: Array) -> "Mesh":
        """The chosen faces and only their vertices."""
        used, faces = np.unique(self.faces[keep], return_inverse=True)
        return Mesh(self.vertices[used], faces.reshape(-1, 3))


def join(meshes: list[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))
