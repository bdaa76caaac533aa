"""Places on the mesh at which the coat is worked out: the texture's texels, or the splats."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import KDTree

from ..raster import rasterise
from ..result import Horse


@dataclass(frozen=True)
class Sites:
    face: np.ndarray
    interpolation: sparse.csr_array
    """[sites, vertices]"""
    mirror: np.ndarray
    """[sites] The one at the same spot on the horse's other side."""

    @classmethod
    def on(cls, horse: Horse, faces: np.ndarray, barycentrics: np.ndarray) -> "Sites":
        uvs = np.einsum("sk,ska->sa", barycentrics, horse.face_uvs[faces])
        mirror = np.asarray(KDTree(uvs).query(mirrored_uvs(uvs))[1])
        return cls(faces, interpolation_at(horse, faces, barycentrics), mirror)


class Atlas:
    """The texels that some face covers, in a flat list."""

    def __init__(self, horse: Horse, side: int) -> None:
        corners = texture_places(horse.face_uvs) * side
        points = np.pad(corners.reshape(-1, 2), ((0, 0), (0, 1)), constant_values=1)
        apart = np.arange(len(points), dtype=np.int32).reshape(-1, 3)
        faces, barycentrics, _ = rasterise(points, apart, side, side)
        covered = faces >= 0
        nearest = ndimage.distance_transform_edt(~covered, return_distances=False, return_indices=True)
        self._nearest_texel = (covered.cumsum(dtype=np.int32).reshape(covered.shape) - 1)[tuple(np.asarray(nearest))]
        interpolation = interpolation_at(horse, faces[covered], barycentrics[covered])
        self.sites = Sites(faces[covered], interpolation, self._nearest_texel[:, ::-1][covered])

    def picture(self, values: np.ndarray) -> np.ndarray:
        """[texels, channels] -> a square picture. Each island's rim is carried out into the gaps around it."""
        return values.take(self._nearest_texel, axis=0)


def interpolation_at(horse: Horse, faces: np.ndarray, barycentrics: np.ndarray) -> sparse.csr_array:
    entries = barycentrics.ravel(), horse.faces[faces].ravel(), 3 * np.arange(len(faces) + 1)
    return sparse.csr_array(entries, shape=(len(faces), len(horse.vertices)))


def texture_places(uvs: np.ndarray) -> np.ndarray:
    """UVs -> places from 0 to 1 in the texture, whose top row is v = 1."""
    return uvs * np.array([1, -1], np.float32) + np.array([0, 1], np.float32)


def mirrored_vertices(faces: np.ndarray, face_uvs: np.ndarray) -> np.ndarray:
    """[vertices] Each one's twin on the other side."""
    return vertices_at(mirrored_uvs(face_uvs), faces, face_uvs, faces)


def mirrored_uvs(uvs: np.ndarray) -> np.ndarray:
    """Every body has our UV layout, whose halves mirror each other."""
    return uvs * [-1, 1] + [1, 0]


def vertices_at(face_uvs: np.ndarray, faces: np.ndarray, other_uvs: np.ndarray, other_faces: np.ndarray) -> np.ndarray:
    """For each vertex of one mesh, the other mesh's vertex at the same place in the texture."""
    nearest = np.asarray(KDTree(other_uvs.mean(axis=1)).query(face_uvs.mean(axis=1))[1])
    corners = np.linalg.norm(face_uvs[:, :, None] - other_uvs[nearest][:, None], axis=3).argmin(axis=2)
    matches = np.zeros(faces.max() + 1, int)
    matches[faces] = other_faces[nearest[:, None], corners]
    return matches
