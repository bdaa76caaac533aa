"""Joint positions, and the skin weights of the left half."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree

from ...core.body.skeleton import JOINT_NAMES
from . import figure, head, legs
from .clay import Array, length, ramp, tube
from .mesh import FLIP_Y, Mesh


def _starting(*prefixes: str) -> list[int]:
    return [index for index, name in enumerate(JOINT_NAMES) if name.startswith(prefixes)]


TRUNK, NECK, TAIL = _starting("Pelvis", "Spine"), _starting("Neck"), _starting("Tail")
FORE, HIND = _starting("LScapula", "LF"), _starting("LB")
HEAD, JAW, EAR = _starting("Head", "Mouth", "LEar")
_LEFT, _RIGHT = _starting("L"), _starting("R")
JOINT_COUNT = len(JOINT_NAMES)
TWIN = np.arange(JOINT_COUNT)
TWIN[_LEFT + _RIGHT] = _RIGHT + _LEFT

JOINTS = np.zeros((JOINT_COUNT, 3))
JOINTS[TRUNK] = [(-560, 0, 895), (-400, 0, 875), (-220, 0, 855), (-40, 0, 815)]
JOINTS[FORE] = [(15, 60, 905), (150, 95, 705), (35, 95, 565), (35, 80, 300), (35, 72, 113), (80, 72, 35)]
JOINTS[HIND] = [(-680, 90, 800), (-600, 105, 575), (-735, 85, 350), (-740, 75, 115), (-700, 75, 35)]
JOINTS[[*NECK, HEAD]] = [(110, 0, 765), (250, 0, 860), (370, 0, 1000), (485, 0, 1115)]
JOINTS[TAIL] = [(-760, 0, 915), (-825, 0, 885), (-865, 0, 825), (-880, 0, 755), (-885, 0, 685)]
JOINTS[[JAW, EAR]] = [(540, 0, 1100), (500, 40, 1175)]
JOINTS[_RIGHT] = JOINTS[_LEFT] * FLIP_Y


def _chain(joints: list[int], crossings: list[Array]) -> Array:
    """Weights [points, joints] along a chain, given how far each point is past each joint after the first (0 to 1)."""
    past = np.cumprod([np.ones_like(crossings[0]), *crossings, np.zeros_like(crossings[0])], axis=0)
    weights = np.zeros((past.shape[1], JOINT_COUNT))
    weights[:, joints] = (past[:-1] - past[1:]).T
    return weights


def _blend(base: Array, other: Array, share: Array) -> Array:
    return base + (other - base) * share[:, None]


def _spread(mesh: Mesh, ones: Array, zeros: Array) -> Array:
    """The smoothest (biharmonic) function over the surface with the given ones and zeros."""
    graph = mesh.adjacency()
    laplacian = sparse.diags(np.asarray(graph.sum(1)).ravel()) - graph
    energy = sparse.csr_matrix(laplacian @ laplacian + 0.05 * laplacian)
    free, values = ~(ones | zeros), (ones & ~zeros).astype(float)
    values[free] = spsolve(energy[free][:, free].tocsc(), -energy[free] @ values)
    return np.clip(values, 0, 1)


def _side_distance(points: Array, knots: list[tuple[float, float, float]]) -> Array:
    """Side-view distance to a chain of (x, z, radius)."""
    return tube(points * [1, 0, 1], [(x, 0, z, radius) for x, z, radius in knots])


def _axial(points: Array) -> Array:
    x = points[:, 0]
    along, _, up = (points @ figure.NECK_AXES.T).T
    crest = ramp(up, 450, 760)
    crossings = [ramp(x, -520, -290), ramp(x, -350, -110), ramp(x, -190, 10)]
    crossings += [ramp(along, 520 - 10 * crest, 750 + 60 * crest), ramp(along, 650, 850 + 40 * crest)]
    crossings += [ramp(along, 810, 1000), ramp(head.past_throat(points), -75 + 30 * crest, 45)]
    weights = _chain([*TRUNK, *NECK, HEAD], crossings)

    local = head.to_head(points)
    width = 0.35 + 34 * ramp(local[:, 0], head.MOUTH_CORNER + 16, 230)
    jaw = ramp(head.above_mouth(local), width, -width) * ramp(local[:, 0], 60, 190) * weights[:, HEAD]
    ear = (points - head.EAR_BASE) @ head.EAR_AXES.T
    ear = ramp(ear[:, 0], 2, 30) * ramp(length(ear[:, 1:]) - 0.25 * ear[:, 0], 34, 20)
    return _blend(_blend(weights, np.eye(JOINT_COUNT)[JAW], jaw), np.eye(JOINT_COUNT)[EAR], ear)


def _fore(points: Array) -> Array:
    x, _, z = points.T
    shoulder = ramp(z, 770 + 70 * ramp(x, 180, 0), 650)
    elbow = ramp(z + 0.12 * (x - 35), 645, 535)
    coffin = ramp(legs.above_coronet(points), 26, 3)
    return _chain(FORE, [shoulder, elbow, ramp(z, 324, 276), ramp(z - 0.25 * (x - 35), 134, 92), coffin])


def _hind(points: Array) -> Array:
    x, _, z = points.T
    behind = ramp(x, -580, -790)
    stifle = ramp(z, 665 + 135 * behind, 530 - 60 * behind)
    heel = ramp(x, -730, -785)  # the point of the hock turns with the cannon
    hock = ramp(z, 400 + 100 * heel, 308 + 55 * heel)
    coffin = ramp(legs.above_coronet(points), 26, 3)
    return _chain(HIND, [stifle, hock, ramp(z - 0.25 * (x + 740), 136, 94), coffin])


def tail_weights(points: Array) -> Array:
    """Weights along the dock, by the angle round the buttock; hair past its end follows the last joint."""

    def turn(at: Array) -> Array:
        return np.degrees(np.arctan2(-680 - at[:, 0], at[:, 2] - 740))

    angle = turn(points) % 360
    return _chain([TRUNK[0], *TAIL], [ramp(angle, joint - 13, joint + 15) for joint in turn(JOINTS[TAIL])])


def skin_weights(mesh: Mesh) -> Array:
    """Weights [vertices, joints]: each limb's chain fades into the spine's across the shoulder or the quarters."""
    points = mesh.vertices
    x, y, z = points.T
    free_leg, midline = z < 495, (y < 14) & (z > 495)

    core = _side_distance(points, [(45, 500, 55), (60, 620, 70), (105, 715, 70), (55, 820, 25)])
    reach = _side_distance(points, [(-10, 580, 205), (60, 710, 210), (15, 880, 115)])
    fore = _spread(
        mesh, (free_leg & (x > -300)) | ((core < 0) & (y > 100)), midline | ((reach > 0) & ~(free_leg & (x > -300)))
    )

    core = _side_distance(points, [(-690, 500, 90), (-660, 620, 105), (-665, 690, 70)])
    reach = _side_distance(points, [(-600, 620, 270), (-660, 760, 220)])
    hind = _spread(
        mesh, (free_leg & (x < -300)) | ((core < 0) & (y > 110)), midline | ((reach > 0) & ~(free_leg & (x < -300)))
    )

    from_dock = tube(points, figure.DOCK)
    dock = _spread(mesh, (from_dock < 3) & (x < -790) & ((x < -848) | (z > 890)), from_dock > 12)
    weights = _blend(_blend(_axial(points), _fore(points), fore), _hind(points), hind)
    return _blend(weights, tail_weights(points), dock)


def borrow(points: Array, skin: Array, values: Array) -> Array:
    """Per-vertex `values` of the skin, interpolated at nearby points."""
    distances, nearest = KDTree(skin).query(points, 6)
    shares = 1 / (distances + 2) ** 2
    return np.einsum("pk,pk...->p...", shares / shares.sum(1, keepdims=True), values[nearest])


def strongest_four(weights: Array) -> tuple[Array, Array]:
    """Joints and weights [vertices, 4]. The fifth weight is taken off the others, which keeps them continuous."""
    order = np.argsort(-weights, axis=1, kind="stable")[:, :5]
    top = np.take_along_axis(weights, order, 1)
    kept = top[:, :4] - top[:, 4:]
    kept[kept < 1e-3] = 0
    return np.where(kept > 0, order[:, :4], order[:, :1]), kept / kept.sum(1, keepdims=True)
