"""The UV layout of the left half, in the left half of the square."""

from itertools import pairwise

import numpy as np
from scipy import ndimage, signal, sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from . import blender, head, legs
from .clay import Array, Field, length
from .mesh import Mesh

_PIXELS = 384
_LEG_TOP = 490
BODY, HEAD, EAR, FORE, HIND, FORE_SOLE, HIND_SOLE, DOCK = range(8)
_MAGNIFY = {HEAD: 1.45, EAR: 1.1, FORE_SOLE: 0.7, HIND_SOLE: 0.7, DOCK: 0.7}


def _above_leg(points: Array) -> Array:
    return points[:, 2] - _LEG_TOP


def _past_dock(points: Array) -> Array:
    return -845 - points[:, 0] + 0.1 * (points[:, 2] - 880)


SEAM_LEVELS: list[Field] = [_above_leg, head.past_throat, _past_dock]
"""Long seams lie on these functions' zero sets; a mesh cut along them has straight ones."""


def _islands(mesh: Mesh) -> Array:
    centres = mesh.vertices[mesh.faces].mean(1)
    x, y, z = centres.T
    ear = (centres - head.EAR_BASE) @ head.EAR_AXES.T
    sole = (z < 20) & (legs.above_rim(centres) < 0)
    choices = {
        EAR: (ear[:, 0] > 24) & (length(ear[:, 1:]) < 34) & (y > 16),
        DOCK: _past_dock(centres) > 0,
        HEAD: head.past_throat(centres) > 0,
        FORE_SOLE: sole & (x > -300),
        HIND_SOLE: sole,
        FORE: (_above_leg(centres) < 0) & (x > -300),
        HIND: _above_leg(centres) < 0,
    }
    return _absorb_specks(mesh, np.select(list(choices.values()), list(choices), BODY))


def _absorb_specks(mesh: Mesh, islands: Array) -> Array:
    """Give every face that is cut off from the bulk of its island to the nearest island."""
    pairs, shape = mesh.face_pairs()[0], (len(islands),) * 2
    inner = pairs[islands[pairs[:, 0]] == islands[pairs[:, 1]]]
    _, piece = connected_components(sparse.csr_matrix((np.ones(len(inner)), inner.T), shape), directed=False)
    bulk = np.isin(piece, [np.bincount(piece[islands == island]).argmax() for island in np.unique(islands)])
    graph = sparse.csr_matrix((np.ones(len(pairs)), pairs.T), shape)
    return islands[dijkstra(graph, False, np.flatnonzero(bulk), return_predecessors=True, min_only=True)[2]]


def _slit(mesh: Mesh, inside: Array, start: Array, end: Array) -> list[int]:
    """The shortest chain of edges from an island's border near `start` to `end`, or to its other border there."""
    border = np.intersect1d(mesh.faces[inside], mesh.faces[~inside])
    goals = border if length(mesh.vertices[border] - end).min() < 40 else np.unique(mesh.faces[inside])
    first, last = (among[length(mesh.vertices[among] - at).argmin()] for among, at in ((border, start), (goals, end)))
    edges = Mesh(mesh.vertices, mesh.faces[inside]).edges()
    spans = length(mesh.vertices[edges[:, 0]] - mesh.vertices[edges[:, 1]])
    graph = sparse.csr_matrix((spans, edges.T), (len(mesh.vertices),) * 2)
    previous, path = dijkstra(graph, False, first, return_predecessors=True)[1], [int(last)]
    while path[-1] != first:
        path.append(int(previous[path[-1]]))
    return path


def _area(uvs: Array) -> Array:
    a, b = uvs[:, 1] - uvs[:, 0], uvs[:, 2] - uvs[:, 0]
    return (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2


def _poses(island: Array) -> list[Array]:
    """An island turned so that its smallest bounding box is upright, four ways."""
    angles = np.linspace(0, np.pi / 2, 45, endpoint=False)
    points = island @ [1, 1j]
    turned = points.ravel() * np.exp(1j * angles)[:, None]
    points = points * np.exp(1j * angles[(np.ptp(turned.real, axis=1) * np.ptp(turned.imag, axis=1)).argmin()])
    poses = [np.stack([(points * 1j**turn).real, (points * 1j**turn).imag], -1) for turn in range(4)]
    return [pose - pose.min((0, 1)) for pose in poses]


def _pack(islands: list[list[Array]], scale: float) -> list[Array] | None:
    """Drop each island into the lowest free place, or give up."""
    taken, placed = np.zeros((_PIXELS // 2, _PIXELS)), []
    for poses in islands:
        best = None
        for pose in poses:
            pixels = pose * scale * _PIXELS + 2
            mask = np.zeros(pixels.max((0, 1)).astype(int) + 3, bool)
            if (np.array(mask.shape) > taken.shape).any():
                continue
            steps = np.array([(i, j, 4 - i - j) for i in range(5) for j in range(5 - i)]) / 4
            mask[tuple((steps @ pixels).reshape(-1, 2).astype(int).T)] = True
            mask = np.asarray(ndimage.binary_fill_holes(ndimage.binary_dilation(mask, np.ones((3, 3)))))
            free = np.argwhere(signal.correlate(taken, mask.astype(float), "valid", "fft").T < 0.5)
            if len(free) and (best is None or free[0, 0] + pixels[..., 1].mean() < best[0]):
                best = free[0, 0] + pixels[..., 1].mean(), free[0, ::-1], mask, pixels
        if best is None:
            return None
        _, corner, mask, pixels = best
        taken[corner[0] : corner[0] + mask.shape[0], corner[1] : corner[1] + mask.shape[1]] += mask
        placed.append((pixels + corner) / _PIXELS)
    return placed


def _seams(mesh: Mesh, islands: Array) -> set[tuple[int, int]]:
    """The islands' borders, a slit down the inside of each leg, and one up the back of the ear."""
    pairs, quads = mesh.face_pairs()
    edges = np.sort(quads[:, :2], axis=1)
    seams = {(a, b) for a, b in edges[islands[pairs[:, 0]] != islands[pairs[:, 1]]].tolist()}
    for leg, top, heel in ((FORE, (10, 50, 490), (40, 50, 0)), (HIND, (-740, 55, 490), (-740, 52, 0))):
        path = _slit(mesh, islands == leg, np.array(top), np.array(heel))
        seams |= {(min(edge), max(edge)) for edge in pairwise(path)}
    ear = np.unique(mesh.faces[islands == EAR])
    tip = mesh.vertices[ear[mesh.vertices[ear, 2].argmax()]]
    path = _slit(mesh, islands == EAR, head.EAR_BASE + np.array([24, -20, 0]) @ head.EAR_AXES, tip)
    return seams | {(min(edge), max(edge)) for edge in pairwise(path)}


def lay_out(skin: Mesh, patches: list[Array]) -> Array:
    """UVs [faces, 3, 2] of the skin, followed by those of the flat `patches`, which stay upright."""
    islands = _islands(skin)
    flat, areas = blender.unwrap(skin, _seams(skin, islands)), length(skin.area_vectors())
    uvs = np.concatenate([flat, *patches])
    owner = np.concatenate([islands, *(np.full(len(patch), -1 - index) for index, patch in enumerate(patches))])
    for island in np.unique(islands):
        inside = islands == island
        uvs[owner == island] *= _MAGNIFY.get(island, 1) * np.sqrt(areas[inside].sum() / _area(flat[inside]).sum())
    order = sorted(np.unique(owner), key=lambda island: -np.abs(_area(uvs[owner == island])).sum())
    poses = [_poses(uvs[owner == island]) if island >= 0 else [uvs[owner == island]] for island in order]
    scale = np.sqrt(0.8 / 2 / np.abs(_area(uvs)).sum())
    while (placed := _pack(poses, scale)) is None:
        scale *= 0.985
    for island, island_uvs in zip(order, placed, strict=True):
        uvs[owner == island] = island_uvs
    return uvs
