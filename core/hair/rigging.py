"""Strands of bones through a horse's hair, and the weights that bind the hair to them."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial.distance import cdist

from ..body.kinematics import dense_weights
from ..body.skeleton import JOINT_NAMES, Part
from ..raster import vertex_normals
from ..result import Hair, Horse, Strands
from .swing import SKIN_SPACING, unit

BONES = 3
MANE_STRANDS = 6
"""On each side."""
NAMES = (
    *(f"{side}Mane{number + 1}" for side in "LR" for number in range(MANE_STRANDS)),
    *("Forelock", "TailHair", "LTailHair", "RTailHair"),
)
MANE, FORELOCK, TAIL = slice(2 * MANE_STRANDS), 2 * MANE_STRANDS, slice(-3, None)
LOCK_ROWS = np.arange(16) // 3
"""A lock of the mane or the forelock is five rows of an edge, a ridge and an edge, and then a tip."""
RIDGE = [1, 4, 7, 10, 13, 15]
DOCK = [JOINT_NAMES.index(f"Tail{number}") for number in range(1, 6)]
DOCK_REACH = 0.26
"""In withers heights from the tail's base. Hair is loose from there on."""
TAIL_SIDES = np.array([(1, 0), (-0.5, 0.866), (-0.5, -0.866)])
"""How far back and how far to the left each of the tail's strands lies."""
TAIL_STIFFNESS, MANE_STIFFNESS, FORELOCK_STIFFNESS, STANDING_STIFFNESS = 3.0, 40.0, 300.0, 8000.0
TAIL_DRAGS, MANE_DRAG = (0.5, 0.42, 0.42), 0.15


@dataclass(frozen=True)
class Tuft:
    """Some of the hair and its strands."""

    points: np.ndarray
    """[strands, BONES + 1, 3]"""
    vertices: np.ndarray
    """[n]"""
    shares: np.ndarray
    """[n, strands]"""
    along: np.ndarray
    """[n] In bones from the root."""

    @property
    def weights(self) -> np.ndarray:
        """[n, strands, BONES] Each bone takes over from the one before within half a bone of its head."""
        past = (self.along[:, None] + 0.5 - np.arange(BONES)).clip(0, 1)
        return self.shares[:, :, None] * -np.diff(past, append=0)[:, None]


def rig_hair(horse: Horse) -> Hair:
    tufts = [*(_of_locks(horse, side, MANE_STRANDS) for side in locks_of(horse, Part.MANE))]
    tufts += [_of_locks(horse, np.concatenate(locks_of(horse, Part.FORELOCK)), 1), tail_of(horse)]
    points, vertices = (np.concatenate([getattr(tuft, name) for tuft in tufts]) for name in ("points", "vertices"))
    weights, row, strand = np.zeros((len(vertices), len(points), BONES), np.float32), 0, 0
    joint_weights, root_weights = joint_weights_of(horse), []
    for tuft in tufts:
        weights[row : row + len(tuft.vertices), strand : strand + len(tuft.points)] = tuft.weights
        row, strand = row + len(tuft.vertices), strand + len(tuft.points)
        distances = np.linalg.norm(horse.vertices[tuft.vertices] - tuft.points[:, :1], axis=2)
        root_weights.append(joint_weights[tuft.vertices[distances.argsort(1)[:, :8]]].mean(1))

    # Short hair is stiff, and so is hair that stands.
    reaches = (points[:, -1] - points[:, 0]) / horse.withers_height
    stiffness = MANE_STIFFNESS * (0.11 / np.linalg.norm(reaches, axis=1)).clip(1, 6) ** 3
    stiffness[FORELOCK] += FORELOCK_STIFFNESS
    stiffness += STANDING_STIFFNESS * unit(reaches)[:, 2].clip(0) ** 2
    drag = np.full(len(points), MANE_DRAG)
    stiffness[TAIL], drag[TAIL] = TAIL_STIFFNESS, TAIL_DRAGS
    samples, normals = _skin_samples(horse, joint_weights, points)
    parents = (weights.sum(2).T @ joint_weights[vertices]).argmax(1)
    parents[MANE] = np.concatenate(root_weights)[MANE].argmax(1)
    arrays = np.concatenate(root_weights), stiffness, drag, horse.vertices[samples], normals, joint_weights[samples]
    strands = Strands(np.array(NAMES), points.astype(np.float32), parents, *(a.astype(np.float32) for a in arrays))
    moved = weights.any((1, 2))
    return Hair(strands, vertices[moved].astype(np.int32), weights[moved])


def locks_of(horse: Horse, part: Part) -> np.ndarray:
    """[2, locks, 16] The vertices of the left and the right mane, from the withers up, or of the forelock."""
    return np.flatnonzero(horse.part == part).reshape(2, -1, len(LOCK_ROWS))


def arcs_of(lines: np.ndarray) -> np.ndarray:
    """[lines, points, 3] -> how far along its line each point is."""
    return np.linalg.norm(np.diff(lines, axis=1, prepend=lines[:, :1]), axis=2).cumsum(1)


def points_at(lines: np.ndarray, arcs: np.ndarray) -> np.ndarray:
    """[lines, n, 3] The points at [lines, n] distances along lines, which go on straight past their ends."""
    known, line = arcs_of(lines), np.arange(len(lines))[:, None]
    piece = (arcs[:, :, None] > known[:, None, 1:-1]).sum(2)
    return lines[line, piece] + unit(np.diff(lines, axis=1))[line, piece] * (arcs - known[line, piece])[..., None]


def joint_weights_of(horse: Horse) -> np.ndarray:
    return dense_weights(torch.tensor(horse.skin_joints), torch.tensor(horse.skin_weights)).numpy()


def tail_of(horse: Horse) -> Tuft:
    """Three strands that part a little from the end of the dock, so that the tail can fan out to any side."""
    vertices = np.flatnonzero(horse.part == Part.TAIL)
    hair, base = horse.vertices[vertices], horse.joints[DOCK[0]]
    reaches = np.linalg.norm(hair - base, axis=1)
    start = min(DOCK_REACH * horse.withers_height, 0.7 * reaches.max())
    along = BONES * (reaches - start) / (reaches.max() - start)
    near = np.exp(-8 * (along - np.arange(BONES + 1)[:, None]) ** 2) + 1e-12
    axis = base + unit(near @ (hair - base)) * np.linspace(start, reaches.max(), BONES + 1)[:, None]
    left = np.array([0, 1.0, 0])
    across = np.stack([unit(np.cross(axis[-1] - axis[0], -left)), left])
    spokes = (hair - middle_of(axis, along)) @ across.T
    radius = np.sqrt((spokes[along > 0] ** 2).sum(1).mean())
    shares = (1 + 1.6 * spokes @ TAIL_SIDES.T / radius).clip(0)
    parting = 0.3 * radius * np.sqrt(np.linspace(0, 1, BONES + 1))[:, None] * (TAIL_SIDES @ across)[:, None]
    return Tuft(axis + parting, vertices, shares / shares.sum(1, keepdims=True), along)


def middle_of(axis: np.ndarray, along: np.ndarray) -> np.ndarray:
    """[n, 3] The points of a [BONES + 1, 3] chain at [n] bones from its root."""
    return axis[0] + (along[:, None] - np.arange(BONES)).clip([-np.inf] + [0] * (BONES - 1), 1) @ np.diff(axis, axis=0)


def _of_locks(horse: Horse, locks: np.ndarray, count: int) -> Tuft:
    """Strands spread evenly over a row of locks. Each lock turns about its second row, which stays on the skin."""
    ridges, places = horse.vertices[locks[:, RIDGE[1:]]], np.linspace(0, count - 1, len(locks))
    shares = (1 - np.abs(places[:, None] - np.arange(count))).clip(0)
    near = shares**6
    lines = np.einsum("ls,lpa->spa", near / near.sum(0), ridges)
    lengths = arcs_of(lines)[:, -1:]
    along = (BONES * arcs_of(ridges) / (shares @ lengths))[:, (LOCK_ROWS - 1).clip(0)]
    along = np.where(LOCK_ROWS > 1, along.clip(0.5), -1)
    points = points_at(lines, lengths * np.linspace(0, 1, BONES + 1))
    return Tuft(points, locks.ravel(), shares.repeat(len(LOCK_ROWS), axis=0), along.ravel())


def _skin_samples(horse: Horse, joint_weights: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spread vertices of the skin that hair can reach, less the ears and the dock, and their normals."""
    height, thin = horse.withers_height, [name.startswith(("Tail", "LEar", "REar")) for name in JOINT_NAMES]
    distances = cdist(points[:, 0], horse.vertices)
    reached = (distances < arcs_of(points)[:, -1:] + 0.25 * height).any(0) | (horse.part == Part.HOOF)
    chosen = np.flatnonzero(reached & (horse.part <= Part.HOOF) & (joint_weights[:, thin].sum(1) < 0.3))
    cells = horse.vertices[chosen] / (1.4 * SKIN_SPACING * height)
    central_first = np.abs(cells % 1 - 0.5).sum(1).argsort()
    keys = np.floor(cells[central_first]) @ [1, 1e3, 1e6]
    chosen = chosen[central_first[np.unique(keys, return_index=True)[1]]]
    return chosen, vertex_normals(horse.vertices, horse.faces)[chosen]
