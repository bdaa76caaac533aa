"""Our horse laid over another's resting mesh: first by pose and shape, then by a smooth stretch of the skin."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree
from torch import Tensor

from ..body.kinematics import dense_weights, joint_rotations, pose_skeleton, skin
from ..body.model import Body
from ..body.skeleton import FREEDOMS, LEGS, Axis, Part
from ..raster import vertex_normals
from .files import share_of

LIMBS = [
    *([f"{leg}{bone}" for bone in ("Leg2", "Leg3", "Leg4", "Toe")] for leg in LEGS),
    *(["Tail2", "Tail3", "Tail4", "Tail5"], ["Head", "Mouth"], ["Mouth"], ["LEar"], ["REar"]),
]
"""Parts that come close to others. Points are paired within them."""
LIMB_GAP, NORMAL_GAP = 0.08, 0.02
"""What another limb, and another normal, count for as a distance. All lengths are in withers heights."""
SAMPLE_STEP = 6
JOINT_STEPS, SURFACE_STEPS = 4, 8
JOINT_SPREAD, SHAPE_SPREAD = 0.03, 2.0
"""Two rigs put a joint in different places, so joints only guide the surface."""
BUILD = ("Spine", "Spine1", "Spine2", "Neck1", "Neck2")
ANGLE_SPREADS = [0.3 if freedom.axis == Axis.PITCH and freedom.joint not in BUILD else 0.01 for freedom in FREEDOMS]
"""A dipped back, an arched neck or a turned-out toe is the horse's build, which no pose should undo."""
SURFACE_SPREAD, SURFACE_REACH = 0.02, 0.02
STIFFNESSES = 100, 30, 10, 3, 1
NUDGE = 1e-3


@dataclass(frozen=True)
class Skin:
    vertices: np.ndarray
    faces: np.ndarray
    weights: np.ndarray
    """[vertices, joints]"""

    def features(self) -> np.ndarray:
        """[vertices, n] Position, normal and limb: near each other only where two skins correspond."""
        limbs = np.stack([share_of(self.weights, *limb) for limb in LIMBS], axis=1)
        return np.c_[self.vertices, NORMAL_GAP * vertex_normals(self.vertices, self.faces), LIMB_GAP * limbs]


@dataclass(frozen=True)
class Registration:
    Rs_stance: Tensor
    """[joints, 3, 3] How each bone is turned in the world, where our horse stands as the other rests."""
    posed: np.ndarray
    """[vertices, 3] All of our horse in that pose and nearest shape, in the other's units."""
    skin: Skin
    """Our skin and hooves, stretched onto the other's."""
    height: float
    """About the other's withers height."""


def register(ours: Body, other: Skin, joints: np.ndarray) -> Registration:
    height = float((joints - joints.mean(0))[:30].std() / (ours.joints - ours.joints.mean(0))[:30].std(correction=0))
    targets = Skin(other.vertices / height, other.faces, other.weights).features()
    is_skin, faces = ours.part.numpy() <= Part.HOOF, ours.faces.numpy()
    weights = dense_weights(ours.skin_joints, ours.skin_weights).numpy()[is_skin]
    bare = Skin(ours.template.numpy()[is_skin], (is_skin.cumsum() - 1)[faces[is_skin[faces[:, 0]]]], weights)
    rotations, posed = _pose(ours, bare, targets, torch.tensor(joints / height).float())
    stretched = _stretch(replace(bare, vertices=posed[is_skin]), targets)
    return Registration(rotations, height * posed, replace(bare, vertices=height * stretched), height)


def _pose(ours: Body, bare: Skin, targets: np.ndarray, joints: Tensor) -> tuple[Tensor, np.ndarray]:
    """Gauss-Newton on the pelvis's position, the size, the angles and the shape, by finite differences."""
    weights, tree = dense_weights(ours.skin_joints, ours.skin_weights), KDTree(targets)
    whole = (ours.part <= Part.HOOF).nonzero()[:, 0]
    samples, sizes = whole[::SAMPLE_STEP], [3, 1, len(FREEDOMS), len(ours.shape_names)]
    spreads = torch.tensor([10, 10, 10, 1, *ANGLE_SPREADS, *[SHAPE_SPREAD] * sizes[3]])

    def place(rows: Tensor, chosen: Tensor | slice) -> Tensor:
        """[rows, joints + chosen, 3] for rows of unknowns that share a shape."""
        pelvis, size, angles, shapes = rows.split(sizes, 1)
        skeleton = pose_skeleton(ours.joints_of(shapes[0]), joint_rotations(angles), 0 * pelvis)
        rest = ours.template[chosen] + torch.tensordot(shapes[0], ours.shape_vertices[:, chosen], 1)
        points = torch.cat([skeleton.joints, skin(skeleton, rest, weights[chosen])], 1)
        return pelvis[:, None] + (1 + size[:, None]) * points

    unknowns = torch.zeros(sum(sizes))
    for step in range(JOINT_STEPS + SURFACE_STEPS):
        now = place(unknowns[None], whole)[0]
        features = replace(bare, vertices=now[len(joints) :].numpy()).features()[::SAMPLE_STEP]
        nearest = torch.tensor(targets[tree.query(features)[1]]).float()
        now = torch.cat([now[: len(joints)], now[len(joints) :: SAMPLE_STEP]])
        misses, normals = now - torch.cat([joints, nearest[:, :3]]), nearest[:, 3:6] / NORMAL_GAP
        nudged = (unknowns + NUDGE * torch.eye(len(unknowns))).split([sum(sizes[:3]), *[1] * sizes[3]])
        slopes = (torch.cat([place(rows, samples) for rows in nudged]) - now) / NUDGE

        # A joint is drawn to its twin, and a point of the skin to the plane at its nearest point.
        distances = misses.norm(dim=1, keepdim=True)
        pulls = (1 + (distances[: len(joints)] / JOINT_SPREAD) ** 2 * (step > 1)) ** -0.5 / JOINT_SPREAD
        normals *= (
            (step >= JOINT_STEPS) * (1 + (distances[len(joints) :] / SURFACE_REACH) ** 2) ** -0.5 / SURFACE_SPREAD
        )
        by_joint, by_skin = torch.cat([misses[None], slopes]).split([len(joints), len(samples)], 1)
        terms = torch.cat([(by_joint * pulls).flatten(1), (by_skin * normals).sum(2)], 1)
        residuals, jacobian = terms[0], terms[1:]
        gradient = jacobian @ residuals + unknowns / spreads**2
        unknowns -= torch.linalg.solve(jacobian @ jacobian.T + (spreads**-2).diag(), gradient)
    rotations = pose_skeleton(ours.joints, joint_rotations(unknowns.split(sizes)[2][None]), torch.zeros(1, 3))
    return rotations.Rs_world_joint[0], place(unknowns[None], slice(None))[0, len(joints) :].numpy()


def _stretch(ours: Skin, targets: np.ndarray) -> np.ndarray:
    """Nearest points pull both ways on an ever softer skin, so that it also reaches what only the other has."""
    count, tree, vertices = len(ours.vertices), KDTree(targets), ours.vertices
    edges = ours.faces.ravel(), np.roll(ours.faces, 1, axis=1).ravel()
    links = sparse.csc_array((np.ones(ours.faces.size), edges), shape=(count, count))
    laplacian = sparse.diags_array(links.sum(axis=1)) - links
    for stiffness in STIFFNESSES:
        features = Skin(vertices, ours.faces, ours.weights).features()
        pulled = np.r_[np.arange(count), KDTree(features).query(targets)[1]]
        pulls = np.r_[targets[tree.query(features)[1], :3], targets[:, :3]] - ours.vertices[pulled]
        totals = np.stack([np.bincount(pulled, axis) for axis in pulls.T], axis=1)
        matrix = sparse.csc_array(stiffness * laplacian + sparse.diags_array(np.bincount(pulled).astype(float)))
        vertices = ours.vertices + splu(matrix, "MMD_AT_PLUS_A", options={"SymmetricMode": True}).solve(totals)
    return vertices
