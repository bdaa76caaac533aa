"""Secondary motion: strands under gravity, inertia, drag and stiffness. Numpy only: Blender imports it.

Each step moves the points freely, then gives each bone its length again, from the root outwards and clear of the skin
and the floor. That is Müller, Kim and Chentanez's "dynamic follow the leader". Lengths are in metres.
"""

from dataclasses import dataclass

import numpy as np

from ..result import Strands

STEP_S = 1 / 60
"""Whatever the frame rate."""
SETTLING_STEPS = 45
GRAVITY = np.array([0, 0, -9.81])
UP = np.array([0, 0, 1.0])
DAMPING = 2.5
"""Per second, of a point's speed against its root's."""
DRAG_ALONG = 0.15
"""Of the drag across a strand."""
RECOIL = 0.85
"""How much of the pull on a point is felt by the one before it. With none, a chain whips; with all, it is leaden."""
SKIN_SPACING = 0.045
"""Between the skin's samples, in the horse's heights."""
CLEARANCE = 0.05
"""In heights too. A point keeps this far from the skin, or as far as it is at rest."""
RUFFLED_CLEARANCE = 0.012
"""And this much further for each radian that its bone has swung, since the locks beside it are then askew."""
FLOOR_CLEARANCE = 0.02
TOP_SPEED = 40.0
"""A horse that gets further in a frame was put there, and its hair does not feel it."""


@dataclass(frozen=True)
class Guides:
    """Where the strands were seen: for each bone, bounds on its angle from an axis."""

    axes: np.ndarray
    """[frames, strands, bones, 3] Unit vectors in the world."""
    least: np.ndarray
    """[frames, strands, bones, 1] Radians."""
    most: np.ndarray
    pull: np.ndarray
    """[frames, strands, 1] The share of a miss that one step makes good."""
    sinking: np.ndarray
    """[frames, strands, 1] How much nearer to the skin it may come, since a picture leaves its depth open."""


def swing(
    strands: Strands,
    Ts_world_rest: np.ndarray,
    times_s: np.ndarray,
    floor: np.ndarray | float = 0.0,
    wind: np.ndarray | float = 0.0,
    guides: Guides | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """`Motion.hair_quats` and `hair_shifts`, for joints that move by [frames, joints, 3, 4].

    `floor` is a height, or [frames] of them, and `wind` is [frames, 3] metres a second. The hair starts as it would
    have settled at the first frame's pose and speed.
    """
    count, times_s = len(times_s), times_s - times_s[0]
    Ts, speed = _without_jumps(Ts_world_rest, times_s)
    floor, wind = np.broadcast_to(floor, count), np.broadcast_to(wind, (count, 3))
    steps_s = STEP_S * np.arange(int(np.ceil(times_s[-1] / STEP_S)) + 1)
    chains, trail = _Chains(strands, Ts[0]), []

    def step(row: float, air: np.ndarray | float, damping: float) -> None:
        guide = guides and Guides(*(at(values, row) for values in vars(guides).values()))
        chains.step(at(Ts, row), float(at(floor, row)), at(wind, row) + air, damping, guide)

    for _ in range(SETTLING_STEPS):
        step(0, -speed, 4 * DAMPING)
    chains.velocities += speed
    for number, row in enumerate(np.interp(steps_s, times_s, np.arange(count))):
        if number:
            step(row, 0, DAMPING)
        trail.append(np.diff(chains.points, axis=1) @ np.linalg.inv(chains.parents).swapaxes(1, 2))
    trail = np.array(trail)
    bones = np.array([at(trail, time / STEP_S) for time in times_s])

    parents = Ts[:, strands.parents]
    roots = carry(Ts, strands.points[:, 0], strands.root_weights) - parents[..., 3]
    shifts = np.linalg.solve(parents[..., :3], roots[..., None])[..., 0] - strands.points[:, 0]
    return _quats(chains.rest_directions, unit(bones)).astype(np.float32), shifts.astype(np.float32)


def carry(Ts_world_rest: np.ndarray, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[..., points, 3] Where [..., joints, 3, 4] take a few resting points with [points, joints] weights."""
    homogeneous = np.concatenate([points, np.ones_like(points[:, :1])], axis=1)
    blended = weights @ Ts_world_rest.reshape(*Ts_world_rest.shape[:-2], 12)
    return np.einsum("...pab,pb->...pa", blended.reshape(*blended.shape[:-1], 3, 4), homogeneous)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(_dot(vectors, vectors) + 1e-18)


class Skin:
    """A smooth surface through the strands' samples of the skin."""

    def __init__(self, strands: Strands) -> None:
        self.height = float(strands.skin_points[:, 2].max())
        count, self._joints = len(strands.skin_points), np.flatnonzero(strands.skin_weights.any(0))
        rest = np.block([[strands.skin_points, np.ones((count, 1))], [strands.skin_normals, np.zeros((count, 1))]])
        weighted = np.tile(strands.skin_weights[:, self._joints], (2, 1))[:, :, None] * rest[:, None]
        self._weighted = weighted.reshape(2 * count, -1).T.astype(np.float32, order="C")
        self._at_rest = np.tile(np.eye(3, 4), (strands.skin_weights.shape[1], 1, 1))

    def gaps(self, points: np.ndarray, Ts_world_rest: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """[..., 1] How far outside it the points are, and its [..., 3] normals there."""
        Ts = (self._at_rest if Ts_world_rest is None else Ts_world_rest)[self._joints]
        origin = points.reshape(-1, 3)[0]  # single precision needs one nearby
        Ts[..., 3] -= origin
        posed = Ts.swapaxes(0, 1).reshape(3, -1).astype(np.float32) @ self._weighted
        samples, normals = posed[:, : posed.shape[1] // 2], posed[:, posed.shape[1] // 2 :]
        near = (points.reshape(-1, 3) - origin).astype(np.float32)
        nearness = 2 * near @ samples - (samples * samples).sum(0)
        nearness -= nearness.max(1, keepdims=True)
        shares = np.exp(np.maximum(nearness * np.float32(2 / (SKIN_SPACING * self.height) ** 2), -30))
        normal, offset = shares @ normals.T, shares @ (samples * normals).sum(0)[:, None]
        gaps = (_dot(normal, near) - offset) / shares.sum(1, keepdims=True)
        return gaps.reshape(*points.shape[:-1], 1), unit(normal).reshape(points.shape)


class _Chains:
    """The strands' points and velocities in the world, roots included."""

    def __init__(self, strands: Strands, Ts_world_rest: np.ndarray) -> None:
        self.strands, self.skin, self.joints = strands, Skin(strands), strands.parents
        bones = np.diff(strands.points.astype(float), axis=1)
        self.rest_directions, self.lengths = unit(bones), np.sqrt(_dot(bones, bones))
        self.clearances = np.minimum(self.skin.gaps(strands.points[:, 1:])[0], CLEARANCE * self.skin.height)
        self.ruffles = np.minimum(RUFFLED_CLEARANCE * self.skin.height, 0.3 * self.lengths)
        spring = strands.stiffness[:, None] * STEP_S**2
        self.spring = spring / (1 + spring)
        self.parents = Ts_world_rest[self.joints, :, :3]
        reaches = (strands.points - strands.points[:, :1]) @ self.parents.swapaxes(1, 2)
        self.points = self._roots(Ts_world_rest)[:, None] + reaches
        self.velocities = np.zeros_like(self.points)

    def step(self, Ts: np.ndarray, floor: float, wind: np.ndarray, damping: float, guide: Guides | None) -> None:
        self.parents = Ts[self.joints, :, :3]
        points = np.empty_like(self.points)
        points[:, 0] = self._roots(Ts)
        points[:, 1:] = self._drift((points[:, :1] - self.points[:, :1]) / STEP_S, wind, damping)
        resting = unit(self.rest_directions @ self.parents.swapaxes(1, 2))
        freedom, sinking = (1 - guide.pull, guide.sinking[:, None]) if guide else (1, 0)
        normals, levels = self._contacts(points[:, 1:], Ts, floor, self._directions() - resting, sinking)
        bend, pulls = 0, np.zeros_like(points)
        for bone in range(resting.shape[1]):
            head, length, normal = points[:, bone], self.lengths[:, bone], normals[:, bone]
            reach = points[:, bone + 1] - head
            direction = unit(reach + self.spring * (length * (resting[:, bone] + bend) - reach))
            pulls[:, bone] = direction * freedom * (length - _dot(direction, reach))
            if guide:
                axis = unit(guide.axes[:, bone])
                angle = np.arccos(np.minimum(np.maximum(_dot(direction, axis), -1), 1))
                allowed = np.minimum(np.maximum(angle, guide.least[:, bone]), guide.most[:, bone])
                direction = _tilted(direction, axis, np.cos(allowed + freedom * (angle - allowed)))
            rise = np.maximum(_dot(direction, normal), (levels[:, bone] - _dot(head, normal)) / length)
            direction = _tilted(direction, normal, np.minimum(rise, 1))
            points[:, bone + 1], bend = head + length * direction, 0.5 * (direction - resting[:, bone])
        self.velocities = (points - self.points - RECOIL * pulls) / STEP_S
        self.points = points

    def _roots(self, Ts: np.ndarray) -> np.ndarray:
        return carry(Ts, self.strands.points[:, 0], self.strands.root_weights)

    def _directions(self) -> np.ndarray:
        return (self.points[:, 1:] - self.points[:, :-1]) / self.lengths

    def _drift(self, root_velocities: np.ndarray, wind: np.ndarray, damping: float) -> np.ndarray:
        """Where the points would get to if no bone held them."""
        velocities, directions = self.velocities[:, 1:], self._directions()
        air = wind - velocities
        air -= (1 - DRAG_ALONG) * directions * _dot(air, directions)
        drag = self.strands.drag[:, None, None] * STEP_S * np.sqrt(_dot(air, air))
        changes = air * drag / (1 + drag) + STEP_S * (GRAVITY + damping * (root_velocities - velocities))
        return self.points[:, 1:] + STEP_S * (velocities + changes)

    def _contacts(
        self, points: np.ndarray, Ts: np.ndarray, floor: float, swings: np.ndarray, sinking: np.ndarray | float
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each point, the normal and level of the plane that it must stay above: the skin's or the floor's."""
        gaps, normals = self.skin.gaps(points, Ts)
        gaps -= self.clearances + self.ruffles * np.sqrt(_dot(swings, swings)) - sinking
        floor += FLOOR_CLEARANCE * self.skin.height
        grounded = points[..., 2:] - floor < np.maximum(gaps, 0)
        return np.where(grounded, UP, normals), np.where(grounded, floor, _dot(points, normals) - gaps)


def _without_jumps(Ts_world_rest: np.ndarray, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The motion with its jumps over the floor taken out, as where a cycle starts again, and its first velocity."""
    Ts, intervals = Ts_world_rest.astype(float), np.diff(times_s).clip(1e-6)[:, None]
    velocities = np.diff(Ts[:, 0, :2, 3], axis=0) / intervals
    real = np.flatnonzero(np.linalg.norm(velocities, axis=1) < TOP_SPEED)
    if not len(real):
        return Ts, np.zeros(3)
    kept = velocities[real[(np.searchsorted(real, np.arange(len(velocities)), "right") - 1).clip(0)]]
    Ts[1:, :, :2, 3] += np.cumsum((kept - velocities) * intervals, axis=0)[:, None]
    return Ts, np.append(kept[0], 0)


def _quats(rest_directions: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """[frames, strands, bones, 4] The least turn of each bone from the one before that gives these directions."""
    quats, directions = [], directions.copy()
    for bone in range(rest_directions.shape[1]):
        rest, wanted = rest_directions[:, bone], directions[:, :, bone]
        quats.append(unit(np.concatenate([1 + 1e-6 + _dot(rest, wanted), np.cross(rest, wanted)], axis=-1)))
        w, axis = quats[-1][:, :, None, :1], -quats[-1][:, :, None, 1:]
        directions += 2 * np.cross(axis, np.cross(axis, directions) + w * directions)
    return np.stack(quats, axis=2)


def _tilted(directions: np.ndarray, axes: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """Unit vectors, turned straight towards or away from their axes until the angles have these cosines."""
    return cosines * axes + np.sqrt(np.abs(1 - cosines**2)) * unit(directions - _dot(directions, axes) * axes)


def at(values: np.ndarray, row: float) -> np.ndarray:
    """Between two rows."""
    before = min(int(row), len(values) - 1)
    return values[before] + (row - before) * (values[min(before + 1, len(values) - 1)] - values[before])


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.add.reduce(a * b, axis=-1, keepdims=True)
