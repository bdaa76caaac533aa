"""What an action wishes for, and the inverse kinematics that plant its hooves."""

from dataclasses import dataclass

import numba
import numpy as np

from ...core.body import skeleton
from ...core.body.kinematics import FREEDOM_JOINTS
from ...core.body.skeleton import FREEDOM_INDEX, FREEDOMS, JOINT_NAMES

Varying = np.ndarray | float
"""One value for each frame, or one for all."""

LEGS = ("LB", "RB", "LF", "RF")
SKELETON_LEGS = [LEGS.index(leg) for leg in skeleton.LEGS]
"""Puts them in the order of `skeleton.LEGS`."""
HINDS, FORES = (0, 1), (2, 3)
TOE_AHEAD_OF_COFFIN = 0.055
HOOF_LENGTH = 0.088
PLANTED_WITHIN = 0.002
LOWEST, HIGHEST = np.radians([(freedom.lowest, freedom.highest) for freedom in FREEDOMS]).T.copy()
AXES = np.array([int(freedom.axis) for freedom in FREEDOMS])


def hinges(leg: int) -> list[int]:
    """A leg's pitch freedoms, from the scapula or the hip down to the coffin joint."""
    name = LEGS[leg]
    scapula = [f"{name[0]}Scapula"] if leg in FORES else []
    joints = [*scapula, *(name + part for part in ("Leg1", "Leg2", "Leg3", "Leg4", "Toe"))]
    return [FREEDOM_INDEX[f"{joint}.pitch"] for joint in joints]


def rest_toe(rest_joints: np.ndarray, leg: int) -> np.ndarray:
    x, y, _ = rest_joints[JOINT_NAMES.index(f"{LEGS[leg]}Toe")]
    return np.array([x + TOE_AHEAD_OF_COFFIN, y, 0.0])


@dataclass(frozen=True)
class Plan:
    """An action fills the arrays in. Angles are in degrees."""

    rest_joints: np.ndarray
    times_s: np.ndarray
    angles: np.ndarray
    """[frames, freedoms] The legs' are preferences, which give way to the toes."""
    pelvis_positions: np.ndarray
    """[frames, 3]"""
    toes: np.ndarray
    """[frames, legs, 3] In the world."""
    hoof_pitches: np.ndarray
    """[frames, legs] Against the floor; positive lifts the heel."""
    hold: np.ndarray
    """[frames, legs] 1 puts the hoof where it is wished; 0 leaves the leg as preferred, though above the floor."""

    @classmethod
    def empty(cls, rest_joints: np.ndarray, times_s: np.ndarray) -> "Plan":
        shapes = ((len(FREEDOMS),), (3,), (len(LEGS), 3), (len(LEGS),), (len(LEGS),))
        return cls(rest_joints, times_s, *(np.zeros((len(times_s), *shape)) for shape in shapes))

    def __getitem__(self, freedom: str) -> np.ndarray:
        return self.angles[:, FREEDOM_INDEX[freedom]]

    def add(self, freedom: str, degrees: Varying) -> None:
        self.angles[:, FREEDOM_INDEX[freedom]] += degrees

    def joint(self, name: str) -> np.ndarray:
        return self.rest_joints[JOINT_NAMES.index(name)]


def solve(plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    """[frames, freedoms] radians within the joints' limits, and [frames, legs] whether each toe is planted."""
    misses = np.zeros(plan.hold.shape)
    angles = np.radians(plan.angles).clip(LOWEST, HIGHEST)
    for leg, name in enumerate(LEGS):
        trunk = FREEDOM_JOINTS.index(JOINT_NAMES.index("LScapula" if leg in FORES else "Spine"))
        own = sorted([*hinges(leg), FREEDOM_INDEX[f"{name}Leg1.roll"], FREEDOM_INDEX[f"{name}Leg1.yaw"]])
        chain = np.array([*range(trunk), *own])
        pivots = np.vstack([plan.rest_joints[np.array(FREEDOM_JOINTS)[chain]], rest_toe(plan.rest_joints, leg)])
        angles[:, chain], misses[:, leg] = _reach(
            np.ascontiguousarray(angles[:, chain]),
            np.stack([LOWEST[chain], HIGHEST[chain]]),
            AXES[chain],
            np.diff(pivots, axis=0),
            _COMPLIANCES[leg][np.ix_(chain, chain)].copy(),
            plan.pelvis_positions,
            np.column_stack([plan.toes[:, leg], np.radians(plan.hoof_pitches[:, leg]), plan.hold[:, leg]]),
        )
    return angles, (plan.hold > 1 - 1e-9) & (plan.toes[..., 2] < 1e-9) & (misses < PLANTED_WITHIN)


def _compliance(leg: int) -> np.ndarray:
    """[freedoms, freedoms] How readily a leg's joints give way. The carpus never does; stifle and hock go together."""
    give = np.zeros((len(FREEDOMS), len(FREEDOMS)))
    own = hinges(leg)
    give[own, own] = (0.8, 0.9, 1.0, 0.0, 2.0, 4.0) if leg in FORES else (1.0, 1.0, 1.25, 1.5, 3.0)
    if leg in HINDS:
        give[own[1], own[2]] = give[own[2], own[1]] = -1.05
    roll = FREEDOM_INDEX[f"{LEGS[leg]}Leg1.roll"]
    give[roll, roll] = 1.0
    return give


_COMPLIANCES = [_compliance(leg) for leg in range(len(LEGS))]


@numba.njit(cache=True)
def _hoof(angles: np.ndarray, axes: np.ndarray, bones: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The toe's position and the hoof's pitch at a chain's end, and their [4, chain] Jacobian."""
    frame, hoof = np.eye(3), np.zeros(4)
    pivots, jacobian = np.zeros((len(angles), 3)), np.zeros((4, len(angles)))
    for row in range(3):
        hoof[row] = start[row]
    for link in range(len(angles)):
        cos, sin, a, b = np.cos(angles[link]), np.sin(angles[link]), (axes[link] + 1) % 3, (axes[link] + 2) % 3
        for row in range(3):
            pivots[link, row], jacobian[row, link] = hoof[row], frame[row, axes[link]]
            frame[row, a], frame[row, b] = (
                cos * frame[row, a] + sin * frame[row, b],
                cos * frame[row, b] - sin * frame[row, a],
            )
            for column in range(3):
                hoof[row] += frame[row, column] * bones[link, column]
    hoof[3] = np.arctan2(-frame[2, 0], frame[2, 2])
    for link in range(len(angles)):
        axis = (jacobian[0, link], jacobian[1, link], jacobian[2, link])
        for row in range(3):
            a, b = (row + 1) % 3, (row + 2) % 3
            jacobian[row, link] = axis[a] * (hoof[b] - pivots[link, b]) - axis[b] * (hoof[a] - pivots[link, a])
        jacobian[3, link] = axes[link] == 1
    return hoof, jacobian


@numba.njit(cache=True)
def _reach(
    angles: np.ndarray,
    limits: np.ndarray,
    axes: np.ndarray,
    bones: np.ndarray,
    compliance: np.ndarray,
    starts: np.ndarray,
    wishes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Damped least squares on [frames, chain] angles, and by how far each toe misses.

    A wish is the toe's x, y and z, the hoof's pitch and the hold.
    """
    misses = np.zeros(len(angles))
    damping = np.diag(np.array([1e-3, 1e-3, 1e-3, 1e-2]))
    for frame in range(len(angles)):
        pose, hold = angles[frame], wishes[frame, 4]
        goal = _hoof(pose, axes, bones, starts[frame])[0]
        if goal[3] < -0.6 * np.pi:
            goal[3] += 2 * np.pi
        for row in range(4):
            goal[row] += hold * (wishes[frame, row] - goal[row])
        goal[2] = max(goal[2], -HOOF_LENGTH * np.sin(min(goal[3], 0.0)))
        for _ in range(24):
            hoof, jacobian = _hoof(pose, axes, bones, starts[frame])
            error = goal - hoof
            misses[frame] = np.sqrt(error[0] ** 2 + error[1] ** 2 + error[2] ** 2)
            error[3] = (error[3] + np.pi) % (2 * np.pi) - np.pi
            yielding = compliance @ jacobian.T
            for link in range(len(pose)):
                room = min(pose[link] - limits[0, link], limits[1, link] - pose[link])
                for row in range(4):
                    yielding[link, row] *= min(room / 0.15 + 0.01, 1.0)
            step = yielding @ np.linalg.solve(jacobian @ yielding + damping, error)
            shrink = 0.15 / max(np.abs(step).max(), 0.15)
            for link in range(len(pose)):
                pose[link] = min(max(pose[link] + shrink * step[link], limits[0, link]), limits[1, link])
            if np.abs(step).max() < 2e-4:
                break
    return angles, misses
