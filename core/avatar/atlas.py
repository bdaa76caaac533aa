"""Where each texel lies on the mesh."""

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import KDTree

from ..raster import rasterise
from ..result import Horse

TEXTURE_SIDE = 1024


def texture_places(uvs: np.ndarray) -> np.ndarray:
    """UVs -> places from 0 to 1 in the texture, whose top row is v = 1."""
    return uvs * np.array([1, -1], np.float32) + np.array([0, 1], np.float32)


def mirrored_vertices(faces: np.ndarray, face_uvs: np.ndarray, count: int) -> np.ndarray:
    """[vertices] Each one's twin on the other side. Every body has our UV layout, whose halves mirror each other."""
    images, twins = face_uvs * [-1, 1] + [1, 0], np.arange(count)
    opposite = np.asarray(KDTree(face_uvs.mean(axis=1)).query(images.mean(axis=1))[1])
    corners = np.linalg.norm(images[:, :, None] - face_uvs[opposite][:, None], axis=3).argmin(axis=2)
    twins[faces] = faces[opposite[:, None], corners]
    return twins


class Atlas:
    """The texels that some face covers, in a flat list."""

    def __init__(self, horse: Horse) -> None:
        corners = texture_places(horse.face_uvs) * TEXTURE_SIDE
        points = np.pad(corners.reshape(-1, 2), ((0, 0), (0, 1)), constant_values=1)
        apart = np.arange(len(points), dtype=np.int32).reshape(-1, 3)
        faces, barycentrics, _ = rasterise(points, apart, TEXTURE_SIDE, TEXTURE_SIDE)
        covered = faces >= 0
        self.face = faces[covered]
        self.interpolation = sparse.csr_array(
            (barycentrics[covered].ravel(), horse.faces[self.face].ravel(), 3 * np.arange(len(self.face) + 1)),
            shape=(len(self.face), len(horse.vertices)),
        )
        """[texels, vertices]"""
        nearest = ndimage.distance_transform_edt(~covered, return_distances=False, return_indices=True)
        self._nearest_texel = (covered.cumsum(dtype=np.int32).reshape(covered.shape) - 1)[tuple(np.asarray(nearest))]
        self.mirror = self._nearest_texel[:, ::-1][covered]
        """[texels] The texel at the same spot on the horse's other side."""

    def picture(self, values: np.ndarray) -> np.ndarray:
        """[texels, channels] -> a square picture. Each island's rim is carried out into the gaps around it."""
        return values.take(self._nearest_texel, axis=0)
