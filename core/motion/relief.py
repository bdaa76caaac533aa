"""What the shape directions cannot say of one horse: smooth, symmetric offsets of its skin, found from its outlines."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from ..body.model import Body, load_body
from ..body.skeleton import Part
from ..raster import vertex_normals
from .outline import Pairs
from .robust import geman_mcclure
from .surface import Posed

SMOOTHING_EDGES = 2.5
"""The mesh is finer where the form is, so lengths that are counted in its edges suit the legs as well as the trunk."""
STIFFNESS = 0.1
HIGHEST_EDGES = 2.0
REACH = 0.03
"""In crops. What lies further from the outline is a wrong pose, or not this horse."""
ABOVE_HOOVES = (0.04, 0.09)
"""The heights over which the offsets fade in."""
WITHERS_RADIUS = 0.06


@dataclass(frozen=True)
class Relief:
    """There is one unknown height for each vertex of the left side, in edges."""

    unknowns: np.ndarray
    """[vertices] Whose height each takes. Eyes and hair ride on the nearest skin."""
    directions: np.ndarray
    """[vertices, 3] How far a height of 1 moves each. The soles and the withers stay, as they set the horse's size."""
    precision: sparse.csc_array

    def flat(self) -> np.ndarray:
        return np.zeros(self.unknowns.max() + 1)

    def carved(self, heights: np.ndarray) -> Body:
        offsets = torch.from_numpy(heights[self.unknowns, None] * self.directions).float()
        return replace(load_body(), template=load_body().template + offsets)

    def refitted(self, heights: np.ndarray, posed: Posed, pairs: Pairs, views: float) -> np.ndarray:
        """The heights that suit the outline best in these poses, which are of the horse with the given heights."""
        vertices, count = pairs.vertices.numpy(), len(heights)
        pulls = posed.at_rest(pairs.vertices, posed.directions_of(pairs.points, pairs.normals)).numpy()
        slopes, unknowns = (pulls * self.directions[vertices]).sum(2), self.unknowns[vertices]
        on_skin = posed.surface.body.part[pairs.vertices] == Part.SKIN
        weights = (pairs.weights * on_skin * geman_mcclure(pairs.misses, REACH)).numpy() * slopes / views
        wanted = slopes * heights[unknowns] - pairs.misses.numpy()
        diagonal, right = (np.bincount(unknowns.ravel(), (weights * each).ravel(), count) for each in (slopes, wanted))
        heights = splu(sparse.csc_array(self.precision + sparse.diags_array(diagonal))).solve(right)
        return HIGHEST_EDGES * np.tanh(heights / HIGHEST_EDGES)


@cache
def load_relief() -> Relief:
    body = load_body()
    points, faces, part, mirror = (each.numpy() for each in (body.template, body.faces, body.part, body.mirror))
    left = np.where(points[:, 1] >= 0, np.arange(len(points)), mirror)
    skin = np.unique(left[part <= Part.HOOF])
    unknowns = np.asarray(KDTree(points[skin]).query(points[left])[1])

    edges = faces[part[faces[:, 0]] <= Part.HOOF][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    starts, ends = unknowns[edges].T
    links = sparse.csc_array((np.full(len(edges), 0.5), (starts, ends)))
    laplacian = sparse.diags_array(links.sum(1)) - links
    roughness = sparse.csc_array(sparse.eye_array(len(skin)) + SMOOTHING_EDGES**2 * laplacian)
    lengths = np.bincount(starts, np.linalg.norm(np.subtract(*points[edges.T]), axis=1)) / np.bincount(starts)
    # Smoothed normals do not cross in creases, and cancel on what is thin, like an ear.
    smoothing = splu(sparse.csc_array(sparse.eye_array(len(skin)) + laplacian))
    directions = smoothing.solve(vertex_normals(points, faces)[skin] * splu(roughness).solve(lengths)[:, None])
    directions[:, 1] *= (points[skin, 1] / lengths / SMOOTHING_EDGES).clip(max=1)
    from_withers = np.linalg.norm(points[skin] - points[body.withers_vertex], axis=1)
    free = np.interp(points[skin, 2], ABOVE_HOOVES, (0, 1)) * (1 - np.exp(-((from_withers / WITHERS_RADIUS) ** 2)))
    directions = (directions * free[:, None])[unknowns] * (part != Part.TAIL)[:, None]
    directions[:, 1] *= np.sign(points[:, 1])
    return Relief(unknowns, directions, sparse.csc_array(STIFFNESS * roughness @ roughness / SMOOTHING_EDGES**2))
