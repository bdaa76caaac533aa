"""Adaptive isotropic remeshing (Botsch and Kobbelt, 2004) of a half surface whose border is the midline."""

from dataclasses import dataclass
from math import dist

import numpy as np

from .clay import Array, Field, gradient, length, project, unit
from .mesh import Mesh

Point = tuple[float, float, float]


def _normal(a: Point, b: Point, c: Point) -> Point:
    """Twice the area vector. Plain floats: numpy is ten times slower on single triangles."""
    p, q = (b[0] - a[0], b[1] - a[1], b[2] - a[2]), (c[0] - a[0], c[1] - a[1], c[2] - a[2])
    return p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]


def _agree(p: Point, q: Point, cosine: float) -> bool:
    return p[0] * q[0] + p[1] * q[1] + p[2] * q[2] > cosine * dist(p, (0, 0, 0)) * dist(q, (0, 0, 0))


class Editor:
    """Local edits that keep a mesh manifold. `apex[a][b]` is the third corner of the face with the edge a to b."""

    def __init__(self, mesh: Mesh) -> None:
        self.points: list[Point] = [tuple(point) for point in mesh.vertices.tolist()]
        self.on_border: list[bool] = mesh.border().tolist()
        self.apex: list[dict[int, int]] = [{} for _ in self.points]
        for face in mesh.faces.tolist():
            self._add(*face)

    def _add(self, a: int, b: int, c: int) -> None:
        self.apex[a][b], self.apex[b][c], self.apex[c][a] = c, a, b

    def _remove(self, a: int, b: int, c: int) -> None:
        del self.apex[a][b], self.apex[b][c], self.apex[c][a]

    def _normal(self, a: int, b: int, c: int) -> Point:
        return _normal(self.points[a], self.points[b], self.points[c])

    def ring(self, a: int) -> set[int]:
        return {*self.apex[a], *self.apex[a].values()}

    def opposite(self, a: int, b: int) -> list[int]:
        return [self.apex[p][q] for p, q in ((a, b), (b, a)) if q in self.apex[p]]

    def split(self, a: int, b: int, point: Point) -> None:
        middle = len(self.points)
        self.on_border.append(len(self.opposite(a, b)) == 1)
        self.points.append(point)
        self.apex.append({})
        for p, q in ((a, b), (b, a)):
            if (r := self.apex[p].get(q)) is not None:
                self._remove(p, q, r)
                self._add(p, middle, r)
                self._add(middle, q, r)

    def collapse(self, a: int, b: int, longest: float) -> bool:
        """Merge `a` into `b`, unless that pinches or folds the surface or leaves an edge over `longest`."""
        opposite, ring = self.opposite(a, b), self.ring(a)
        if not opposite or (self.on_border[a] and len(opposite) == 2) or ring & self.ring(b) != set(opposite):
            return False
        kept = [(p, q) for p, q in self.apex[a].items() if b not in (p, q)]
        if any(dist(self.points[b], self.points[p]) > longest for p in ring):
            return False
        if not all(_agree(self._normal(a, p, q), self._normal(b, p, q), 0.3) for p, q in kept):
            return False
        for p, q in list(self.apex[a].items()):
            self._remove(a, p, q)
        for p, q in kept:
            self._add(b, p, q)
        return True

    def flip(self, a: int, b: int, cosine: float, fewest_edges: int = 5) -> bool:
        """Swap an edge for its quad's other diagonal, if the new faces' normals agree to `cosine`."""
        c, d = self.opposite(a, b)
        if d in self.ring(c) or (self.on_border[c] and self.on_border[d]):
            return False
        if min(len(self.apex[p]) + 2 * self.on_border[p] for p in (a, b)) < fewest_edges:
            return False
        if not _agree(self._normal(a, d, c), self._normal(b, c, d), cosine):
            return False
        self._remove(a, b, c)
        self._remove(b, a, d)
        self._add(a, d, c)
        self._add(b, c, d)
        return True

    def mesh(self) -> Mesh:
        faces = np.array([(a, b, c) for a, fan in enumerate(self.apex) for b, c in fan.items() if a < min(b, c)])
        return Mesh(np.array(self.points), faces).subset(np.ones(len(faces), bool))


@dataclass(frozen=True)
class Contour:
    """The curve on the skin where `level` is zero and `within` is true."""

    level: Field
    within: Field = lambda points: np.ones(len(points), bool)

    def holds(self, points: Array) -> Array:
        return (np.abs(self.level(points)) < 0.05) & self.within(points)

    def settle(self, points: Array, field: Field) -> Array:
        for _ in range(4):
            points = project(field, points, steps=1)
            value, slope = gradient(self.level, points)
            points -= slope * (value / length(slope) ** 2)[:, None]
        return points


def _on_any(contours: list[Contour], points: Array) -> Array:
    return np.any([np.zeros(len(points), bool), *(contour.holds(points) for contour in contours)], axis=0)


def _resize_edges(mesh: Mesh, sizes: Field) -> Mesh:
    edges = mesh.edges()
    ends, wanted = mesh.vertices[edges], sizes(mesh.vertices)[edges].mean(1)
    ratio = length(ends[:, 0] - ends[:, 1]) / wanted
    editor = Editor(mesh)
    for edge in np.argsort(ratio)[: (ratio < 0.72).sum()]:
        a, b = edges[edge].tolist()
        if not editor.collapse(a, b, 1.45 * wanted[edge]):
            editor.collapse(b, a, 1.45 * wanted[edge])
    for edge in np.argsort(-ratio)[: (ratio > 1.4).sum()]:
        a, b = edges[edge].tolist()
        if editor.opposite(a, b):
            editor.split(a, b, tuple(ends[edge].mean(0).tolist()))
    return editor.mesh()


def _even_valences(mesh: Mesh, locked: Array) -> Mesh:
    editor, edges = Editor(mesh), mesh.edges()
    for a, b in edges[~locked[edges].all(1)].tolist():
        if len(opposite := editor.opposite(a, b)) == 2 and not (locked[opposite[0]] and locked[opposite[1]]):
            valence = [len(editor.apex[p]) + 3 * editor.on_border[p] for p in (a, b, *opposite)]
            chord = editor.on_border[a] and editor.on_border[b]
            if chord or valence[0] + valence[1] - valence[2] - valence[3] > 2:
                editor.flip(a, b, 0.6)
    return editor.mesh()


def _relax(mesh: Mesh, field: Field, sizes: Field) -> Mesh:
    """Slide each vertex towards the centre of its faces, weighted by their excess of area, and back onto the skin."""
    border, vertices = mesh.border(), mesh.vertices
    density = sizes(vertices)[mesh.faces].mean(1) ** -2
    for _ in range(2):
        moved = Mesh(vertices, mesh.faces)
        weights = length(moved.area_vectors()) * density + 1e-9
        sums = np.zeros((len(vertices), 4))
        np.add.at(
            sums, mesh.faces, (np.c_[vertices[mesh.faces].mean(1), np.ones(len(weights))] * weights[:, None])[:, None]
        )
        step, normals = sums[:, :3] / sums[:, 3:] - vertices, moved.normals()
        step[border, 1] = normals[border, 1] = 0
        normals = unit(normals)
        vertices = vertices + step - normals * (step * normals).sum(1, keepdims=True)
    vertices[border, 1] = 0
    vertices[~border, 1] = np.maximum(vertices[~border, 1], 1)
    return Mesh(project(field, vertices), mesh.faces)


def remesh(mesh: Mesh, field: Field, sizes: Field, rounds: int = 8) -> Mesh:
    """Triangles of about the edge lengths `sizes` on the zero set of `field`."""
    for _ in range(rounds):
        mesh = _resize_edges(mesh, sizes)
        mesh = _relax(_even_valences(mesh, np.zeros(len(mesh.vertices), bool)), field, sizes)
    return mesh


def _follow_creases(mesh: Mesh, field: Field, locked: Array) -> Mesh:
    """Flip edges to the diagonal that lies closer to the skin, so that they run along ridges and grooves."""
    editor, quads = Editor(mesh), mesh.face_pairs()[1]
    quads = quads[~locked[quads[:, :2]].all(1)]
    diagonals = mesh.vertices[quads].reshape(-1, 2, 3)
    value, slope = gradient(field, diagonals.mean(1))
    error = (np.abs(value) / length(slope)).reshape(-1, 2)
    spans = length(diagonals[:, 0] - diagonals[:, 1]).reshape(-1, 2)
    gain = (error[:, 0] - 1.5 * error[:, 1]) / spans[:, 0] * (spans[:, 1] < 1.8 * spans[:, 0])
    flipped = mesh.vertices[quads[:, [[0, 2, 3], [1, 2, 3]]]]
    sides = unit(flipped - np.roll(flipped, 1, axis=2))
    gain *= length(np.cross(sides, np.roll(sides, 1, axis=2))).min((1, 2)) > np.sin(np.radians(17))
    for a, b, c, d in quads[np.argsort(-gain)[: (gain > 0.015).sum()]].tolist():
        if editor.opposite(a, b) == [c, d] and not (locked[c] and locked[d]):
            editor.flip(a, b, 0.3)
    return editor.mesh()


def _open_slivers(mesh: Mesh, contour: Contour) -> Mesh:
    """Flip the long edge of each face whose three corners all lie on the contour."""
    editor = Editor(mesh)
    for face in mesh.faces[contour.holds(mesh.vertices)[mesh.faces].all(1)]:
        longest = length(mesh.vertices[face] - mesh.vertices[np.roll(face, -1)]).argmax()
        a, b = np.roll(face, -longest)[:2].tolist()
        if len(editor.opposite(a, b)) == 2:
            editor.flip(a, b, -1, fewest_edges=4)
    return editor.mesh()


def _cut(mesh: Mesh, contour: Contour, field: Field, locked: Array) -> Mesh:
    """Run a chain of edges along a contour, by moving free vertices onto it or adding new ones."""
    values, edges = contour.level(mesh.vertices), mesh.edges()
    edges = edges[(values[edges].prod(1) < 0) & contour.within(mesh.vertices)[edges].all(1)]
    t = values[edges[:, 0]] / (values[edges[:, 0]] - values[edges[:, 1]])
    crossings = contour.settle(
        mesh.vertices[edges[:, 0]] * (1 - t[:, None]) + mesh.vertices[edges[:, 1]] * t[:, None], field
    )
    editor, moved = Editor(mesh), set()
    for edge in np.argsort(np.minimum(t, 1 - t)):
        a, b = edges[edge].tolist()
        if moved & {a, b}:
            continue
        along_border = len(editor.opposite(a, b)) == 1
        point = tuple((crossings[edge] * [1, not along_border, 1]).tolist())
        shifts = [(shift, end) for shift, end in ((t[edge], a), (1 - t[edge], b)) if not locked[end]]
        shift, end = min(shifts, default=(1, a))
        if shift < 0.5 and editor.on_border[end] == along_border:
            editor.points[end] = point
            moved.add(end)
        else:
            editor.split(a, b, point)
    return _open_slivers(editor.mesh(), contour)


def inlay(mesh: Mesh, contours: list[Contour], field: Field, sizes: Field) -> Mesh:
    """Cut the mesh along each contour, then even out the triangles round the cuts."""
    for done, contour in enumerate(contours):
        mesh = _cut(mesh, contour, field, _on_any(contours[:done], mesh.vertices))
    on_contour = [contour.holds(mesh.vertices) for contour in contours]
    locked = _on_any(contours, mesh.vertices)
    for _ in range(3):
        mesh = _relax(_even_valences(mesh, locked), field, sizes)
        for contour, on in zip(contours, on_contour, strict=True):
            mesh.vertices[on] = contour.settle(mesh.vertices[on], field)
    return _follow_creases(_follow_creases(mesh, field, locked), field, locked)
