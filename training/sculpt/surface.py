"""From the field to a dense mesh of the left half, and the edge length that each place deserves."""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree
from skimage.measure import marching_cubes

from . import figure
from .clay import Array, Field, length, ramp
from .mesh import Mesh

CELL = 2.5
_COARSE = 3


def polygonise() -> Mesh:
    """Marching cubes, with the field sampled finely only near its surface."""
    coarse_points = figure.grid(CELL * _COARSE)
    coarse = figure.skin(coarse_points.reshape(-1, 3)).reshape(coarse_points.shape[:3]).astype(np.float32)
    crossed = (ndimage.minimum_filter(coarse, 3) < 2) & (ndimage.maximum_filter(coarse, 3) > 0)
    nearest = np.ix_(*[(np.arange((size - 1) * _COARSE) + 1) // _COARSE for size in coarse.shape])
    values, band = coarse[nearest], crossed[nearest]
    values[band] = figure.skin(np.argwhere(band) * CELL + figure.BOUNDS[0])
    vertices, faces, _, _ = marching_cubes(values, 0, allow_degenerate=False)
    mesh = Mesh(vertices.astype(float) * CELL + figure.BOUNDS[0], faces)
    _, piece = connected_components(mesh.adjacency())
    return mesh.subset(piece[faces[:, 0]] == np.bincount(piece).argmax())


def edge_lengths(dense: Mesh, vertex_count: int) -> Field:
    """Target edge lengths that spend about `vertex_count` vertices: short where the skin curves, and on the head."""
    graph = dense.adjacency()
    average = sparse.diags(1 / np.asarray(graph.sum(1)).ravel()) @ graph
    normals, points = average @ dense.normals(), average @ dense.vertices
    a, b = dense.edges().T
    spans = length(points[a] - points[b]) + 1e-3
    curvature = np.zeros(len(points))
    for ends in (a, b):
        np.maximum.at(curvature, ends, length(normals[a] - normals[b]) / np.maximum(spans, CELL / 2))
    curvature = average @ (average @ curvature)

    x, _, z = points.T
    on_head = ramp(x, 440, 520)
    wanted = np.clip(2.3 * (1 - 0.25 * on_head) / np.sqrt(curvature + 1e-6), 0, 22 - 12.5 * on_head)
    hidden = 7 * ramp(z, 16, 6) + 8 * ramp(x, -835, -850)  # soles and dock
    wanted *= 1 + 0.1 * ramp(z, 520, 420)
    wanted = np.maximum(wanted, 3 + 5.8 * (1 - on_head) + 2 * ramp(z, 1165, 1190) * on_head + 0.5 * hidden)

    # Lengths grow by at most 0.4 per unit of distance: shortest paths from a source joined to every vertex.
    source = len(points)
    rows, columns = np.r_[a, np.full(source, source)], np.r_[b, np.arange(source)]
    paths = sparse.csr_matrix((np.r_[0.4 * spans, wanted], (rows, columns)), shape=(source + 1, source + 1))
    graded = dijkstra(paths, directed=False, indices=source)[:source]
    areas = length(dense.area_vectors())
    graded *= np.sqrt((areas / (0.866 * graded[dense.faces[:, 0]] ** 2)).sum() / vertex_count)
    tree = KDTree(points[::3])

    def look_up(at: Array) -> Array:
        return graded[::3][tree.query(at)[1]]

    return look_up
