"""What our horse has and VAREN lacks, carried over by nearest surface point: UVs, parts, landmarks and hair."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ..body.skeleton import Part
from .files import share_of
from .registration import Skin

CANDIDATES = 6
SEAM_JUMP = 0.012
"""In UV. A corner that lies further from where its face's middle would put it is across a seam."""
OVERHANG = 0.01
"""In UV. How far a face may reach out of its island, which is less than the gap to the next."""
ROOTS = 8
"""How many points of the skin a point of hair follows."""


def nearest_vertices(source: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.asarray(KDTree(source).query(points)[1])


def transfer_uvs(ours: Skin, face_uvs: np.ndarray, other: Skin) -> np.ndarray:
    """[faces, 3, 2] A face that straddles a seam stays whole on the side of its middle."""
    corners, tree = ours.vertices[ours.faces], KDTree(ours.features()[ours.faces].mean(1))
    to_barycentrics = np.linalg.pinv(corners[:, 1:] - corners[:, :1], 1e-3)

    def barycentrics(faces: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Of each point's foot on its face's plane."""
        last = np.einsum("...a,...ab->...b", points - corners[faces, 0], to_barycentrics[faces])
        return np.concatenate([1 - last.sum(-1, keepdims=True), last], -1)

    def inside(weights: np.ndarray) -> np.ndarray:
        return weights.clip(0) / weights.clip(0).sum(-1, keepdims=True)

    def locate(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest face, and the UV of its nearest point."""
        faces, points, rows = (
            np.asarray(tree.query(features, CANDIDATES)[1]),
            features[:, None, :3],
            range(len(features)),
        )
        weights = inside(barycentrics(faces, points))
        best = np.linalg.norm(np.einsum("pkc,pkca->pka", weights, corners[faces]) - points, axis=2).argmin(1)
        return faces[rows, best], np.einsum("pc,pca->pa", weights[rows, best], face_uvs[faces[rows, best]])

    features = other.features()
    own = locate(features)[1][other.faces]
    faces, middles = locate(features[other.faces].mean(1))
    continued = barycentrics(faces[:, None], other.vertices[other.faces]) @ face_uvs[faces]
    spokes = continued - continued.mean(1, keepdims=True)
    lengths = np.linalg.norm(spokes, axis=2, keepdims=True)
    across = np.linalg.norm(own - middles[:, None] - spokes, axis=2, keepdims=True) > SEAM_JUMP
    continued = middles[:, None] + spokes * OVERHANG / np.maximum(lengths, OVERHANG)
    return np.where(across, continued, own).clip(0, 1).astype(np.float32)


def hair_roots(hair: np.ndarray, part: np.ndarray, on: Skin) -> sparse.csr_array:
    """[hair, vertices] Each point of hair as a blend of nearby skin. A tail follows no hock, nor a forelock an ear."""
    tail = share_of(on.weights, *(f"Tail{number}" for number in range(1, 6)))
    ears = share_of(on.weights, "LEar", "REar")
    roots, shares = np.zeros((len(hair), ROOTS), int), np.zeros((len(hair), ROOTS), np.float32)
    for chosen, astray in ((part == Part.TAIL, tail < 0.2), (part != Part.TAIL, ears > 0.02)):
        distances, roots[chosen] = KDTree(np.c_[on.vertices, astray]).query(
            np.pad(hair[chosen], ((0, 0), (0, 1))), ROOTS
        )
        shares[chosen] = (np.asarray(distances) + 0.003) ** -2
    shares /= shares.sum(1, keepdims=True)
    starts = ROOTS * np.arange(len(hair) + 1)
    return sparse.csr_array((shares.ravel(), roots.ravel(), starts), shape=(len(hair), len(on.vertices)))
