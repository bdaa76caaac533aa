"""The finished left half of the skin: even triangles, with chains of edges along the lips, hooves and UV seams."""

from . import atlas, blender, figure, head, legs, remesh, surface
from .clay import Array, ramp
from .mesh import Mesh
from .remesh import Contour

VERTEX_COUNT = 5400


def _lip_line(offset: float) -> Contour:
    def within(points: Array) -> Array:
        return (head.to_head(points)[:, 0] > head.MOUTH_CORNER - 6) & (points[:, 0] > 600)

    return Contour(lambda points: head.above_mouth(head.to_head(points)) - offset, within)


def _hoof_line(offset: float) -> Contour:
    return Contour(lambda points: legs.above_coronet(points) - offset)


def _press_mouth(points: Array, depth: float) -> Array:
    """Move points of the lips a fraction of the way to the back of the mouth, and nearly close their gap."""
    local = head.to_head(points)
    gap, share = head.above_mouth(local), ramp(local[:, 0], head.MOUTH_CORNER - 6, head.MOUTH_CORNER + 22)
    local[:, :2] -= depth * share[:, None] * (local[:, :2] - [head.MOUTH_CORNER, 0])
    local[:, 2] += gap * (1 - 0.85 * share) - head.above_mouth(local)
    return head.from_head(local)


def sculpt_skin() -> Mesh:
    dense = surface.polygonise()
    coarse = blender.decimate(dense, 2 * VERTEX_COUNT)
    coarse.vertices[coarse.border(), 1] = 0
    sizes = surface.edge_lengths(dense, VERTEX_COUNT)
    mesh = remesh.remesh(coarse, figure.skin, sizes)

    mouth, upper_lip, lower_lip = _lip_line(0), _lip_line(2.4), _lip_line(-2.4)
    rim = Contour(legs.above_rim, lambda points: points[:, 2] < 25)
    wall = Contour(lambda points: points[:, 2] - 7, lambda points: legs.above_rim(points) > -0.2)
    contours = [mouth, lower_lip, upper_lip, rim, wall, _hoof_line(0), _hoof_line(4.5)]
    contours += [Contour(level) for level in atlas.SEAM_LEVELS]
    mesh = remesh.inlay(mesh, contours, figure.skin, sizes)

    # The mouth and the hooves' rims are sharper than marching cubes can resolve, so they are pressed into the mesh.
    vertices = mesh.vertices.copy()
    inside, lips = mouth.holds(vertices), upper_lip.holds(vertices) | lower_lip.holds(vertices)
    vertices[inside] = _press_mouth(vertices[inside], depth=0.5)
    vertices[lips] = _press_mouth(vertices[lips], depth=0.03)
    vertices[rim.holds(mesh.vertices) | (vertices[:, 2] < 0.8), 2] = 0
    vertices[mesh.border(), 1] = 0
    return Mesh(vertices, mesh.faces)
