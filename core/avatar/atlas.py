"""Where each texel lies on the mesh."""

import numpy as np
from scipy import ndimage, sparse

from ..raster import rasterise
from ..result import Horse

TEXTURE_SIDE = 1024


def texture_places(uvs: np.ndarray) -> np.ndarray:
    """UVs -> places from 0 to 1 in the texture, whose top row is v = 1."""
    return uvs * np.array([1, -1], np.float32) + np.array([0, 1], np.float32)


class Atlas:
    """The texels that some face covers, in a flat list."""

    def __init__(self, horse: Horse) -> None:
        self._faces, self._corners = horse.faces, texture_places(horse.face_uvs) * TEXTURE_SIDE
        points = np.pad(self._corners.reshape(-1, 2), ((0, 0), (0, 1)), constant_values=1)
        apart = np.arange(len(points), dtype=np.int32).reshape(-1, 3)
        faces, barycentrics, _ = rasterise(points, apart, TEXTURE_SIDE, TEXTURE_SIDE)
        covered = faces >= 0
        self.face, self._barycentrics = faces[covered], barycentrics[covered]
        self.interpolation = sparse.csr_array(
            (self._barycentrics.ravel(), horse.faces[self.face].ravel(), 3 * np.arange(len(self.face) + 1)),
            shape=(len(self.face), len(horse.vertices)),
        )
        """[texels, vertices]"""
        nearest = ndimage.distance_transform_edt(~covered, return_distances=False, return_indices=True)
        self._nearest_texel = (covered.cumsum(dtype=np.int32).reshape(covered.shape) - 1)[tuple(np.asarray(nearest))]

    def picture(self, values: np.ndarray) -> np.ndarray:
        """[texels, channels] -> a square picture. Each island's rim is carried out into the gaps around it."""
        return values.take(self._nearest_texel, axis=0)

    def mirrored_texels(self, mirror: np.ndarray) -> np.ndarray:
        """[texels] The texel at the same spot on the horse's other side; itself where the mesh has none."""
        images = mirror[self._faces]
        by_corners = {corners: face for face, corners in enumerate(map(frozenset, self._faces.tolist()))}
        twins = [by_corners.get(corners, face) for face, corners in enumerate(map(frozenset, images.tolist()))]
        matches = images[:, :, None] == self._faces[twins][:, None]
        order = np.where(matches.any(axis=2).all(axis=1)[:, None], matches.argmax(axis=2), np.arange(3))
        corners = self._corners[np.array(twins)[:, None], order]
        places = np.einsum("tc,tca->at", self._barycentrics, corners.take(self.face, axis=0))
        x, y = places.clip(0, TEXTURE_SIDE - 1).astype(int)
        return self._nearest_texel[y, x]
