"""VAREN as a `Body`. Its vertices come first and keep their order; our hair follows them."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from ..avatar.sites import mirrored_vertices
from ..body.kinematics import dense_weights, pose_skeleton, skin
from ..body.model import Body, load_body
from ..body.skeleton import LANDMARKS, PARENTS, Part
from .files import BETAS, Varen, share_of, sparse_weights
from .registration import Registration, Skin, register
from .transfer import hair_roots, nearest_vertices, transfer_uvs

HAIR_SHAPES = ("mane_", "tail_")
"""Those of our directions that are kept, after VAREN's own."""


@dataclass(frozen=True)
class VarenBody:
    standing: Body
    """In our standing pose, from which the solver's limits and priors count their angles."""
    resting: Body
    """In VAREN's own rest pose, where its skinning and muscles hold exactly. It takes the same shapes."""
    Rs_stance: Tensor
    """[joints, 3, 3] How each resting bone is turned in the world from its standing twin."""
    counterparts: np.ndarray
    """[our vertices] The nearest of this body's."""
    blend: sparse.csr_array
    """[vertices, VAREN's vertices] Spreads what VAREN says of its skin to the hair as well."""
    height: float
    """Of the mean horse's withers, in VAREN's metres."""
    growths: Tensor
    """[betas] By what share each beta raises the withers."""

    def betas_of(self, shape: Tensor) -> tuple[Tensor, float]:
        """VAREN's betas, and the height of their withers: every shape of a `Body` is scaled to 1."""
        growth = 1 / (1 - float(self.growths @ shape[:BETAS]))
        return shape[:BETAS] * growth, self.height * growth


@lru_cache(maxsize=1)
def body_of(varen: Varen) -> VarenBody:
    ours, theirs = load_body(), Skin(varen.template, varen.faces, varen.weights)
    registration = register(ours, theirs, varen.joint_regressor @ varen.template)
    resting, counterparts, blend = _dressed(varen, ours, registration)
    standing = _turned(resting, registration.Rs_stance.mT)

    # Heights are linear in the betas, so dividing them out only renames the shapes: see `betas_of`.
    hooves = (standing.part == Part.HOOF).nonzero()[:, 0]
    sole = hooves[standing.template[hooves, 2].argmin()]
    withers = standing.withers_vertex
    heights = _with_shapes(standing)[:, withers, 2] - _with_shapes(standing)[:, sole, 2]
    standing, resting = (_in_heights(body, heights, withers) for body in (standing, resting))
    growths = heights[1 : 1 + BETAS] / heights[0]
    return VarenBody(standing, resting, registration.Rs_stance, counterparts, blend, float(heights[0]), growths)


def _dressed(varen: Varen, ours: Body, registration: Registration) -> tuple[Body, np.ndarray, sparse.csr_array]:
    """VAREN at rest in its own metres, with our UVs, parts, landmarks and hair."""
    theirs, laid, part = Skin(varen.template, varen.faces, varen.weights), registration.skin, ours.part.numpy()
    count, is_skin, is_hair = len(varen.template), part <= Part.HOOF, part >= Part.MANE
    placed, unstretched = registration.posed.copy(), replace(laid, vertices=registration.posed[is_skin])
    placed[is_skin] = laid.vertices
    placed[~is_skin] += hair_roots(placed[~is_skin], part[~is_skin], unstretched) @ (
        laid.vertices - unstretched.vertices
    )
    # The tail's hair keeps its length, however far the dock was stretched.
    tail, base = part == Part.TAIL, ours.landmark_vertices[LANDMARKS.index("tail_base"), 0]
    placed[tail] = registration.posed[tail] + placed[base] - registration.posed[base]

    counterparts = nearest_vertices(varen.template, placed)
    counterparts[is_skin] = nearest_vertices(theirs.features(), laid.features())
    counterparts[is_hair] = count + np.arange(is_hair.sum())
    parts = part[~is_hair][nearest_vertices(placed[~is_hair], varen.template)]
    parts[share_of(varen.weights, "Tail3", "Tail4", "Tail5") > 0.5] = Part.TAIL
    blend = sparse.csr_array(
        sparse.vstack([sparse.eye_array(count), hair_roots(placed[is_hair], part[is_hair], theirs)])
    )
    weights = torch.tensor(blend @ varen.weights).float()

    hair = ours.part >= Part.MANE
    styles = [index for index, name in enumerate(ours.shape_names) if name.startswith(HAIR_SHAPES)]
    turns = (dense_weights(ours.skin_joints, ours.skin_weights)[hair] @ registration.Rs_stance.flatten(1)).view(
        -1, 3, 3
    )
    directions = torch.zeros(BETAS + len(styles), len(weights), 3)
    directions[:BETAS] = torch.tensor(np.stack([blend @ direction for direction in varen.shape_vertices]))
    directions[BETAS:, count:] = torch.einsum("vab,svb->sva", turns, ours.shape_vertices[styles][:, hair])
    directions[BETAS:] *= registration.height

    locks = is_hair[ours.faces[:, 0]]
    faces = np.r_[varen.faces, counterparts[ours.faces[locks]]]
    uvs = np.r_[
        transfer_uvs(laid, ours.face_uvs[is_skin[ours.faces[:, 0]]].numpy(), theirs), ours.face_uvs[locks].numpy()
    ]
    regressor, (skin_joints, skin_weights) = torch.tensor(varen.joint_regressor), sparse_weights(weights.numpy())
    body = Body(
        template=torch.tensor(np.r_[varen.template, placed[is_hair]]),
        faces=torch.tensor(faces),
        face_uvs=torch.tensor(uvs),
        part=torch.tensor(np.r_[parts, part[is_hair]]),
        mirror=torch.tensor(mirrored_vertices(faces, uvs)),
        joints=regressor @ torch.tensor(varen.template),
        skin_joints=torch.tensor(skin_joints),
        skin_weights=torch.tensor(skin_weights),
        shape_names=(*(f"beta_{index}" for index in range(BETAS)), *(ours.shape_names[index] for index in styles)),
        shape_vertices=directions,
        shape_joints=regressor @ directions[:, :count],
        breed_names=(),
        breed_shapes=torch.zeros(0, len(directions)),
        landmark_names=ours.landmark_names,
        landmark_vertices=torch.tensor(counterparts[ours.landmark_vertices]),
        withers_vertex=torch.tensor(counterparts[int(ours.withers_vertex)]),
    )
    return body, counterparts, blend


def _with_shapes(body: Body) -> Tensor:
    """[1 + shapes, vertices + joints, 3] The mean horse, then each direction."""
    vertices = torch.cat([body.template[None], body.shape_vertices])
    return torch.cat([vertices, torch.cat([body.joints[None], body.shape_joints])], 1)


def _of_shapes(body: Body, points: Tensor) -> Body:
    vertices, joints = (part.contiguous() for part in points.split([len(body.template), len(PARENTS)], 1))
    return replace(body, template=vertices[0], joints=joints[0], shape_vertices=vertices[1:], shape_joints=joints[1:])


def _turned(body: Body, Rs_world_joint: Tensor) -> Body:
    """A fixed pose is linear in the resting points, so each direction is posed as the mean horse is."""
    rotations = torch.cat([Rs_world_joint[:1], Rs_world_joint[list(PARENTS[1:])].mT @ Rs_world_joint[1:]])[None]
    weights, posed = dense_weights(body.skin_joints, body.skin_weights), []
    for points in _with_shapes(body):
        vertices, joints = points.split([len(weights), len(PARENTS)])
        skeleton = pose_skeleton(joints, rotations, joints[:1])
        posed.append(torch.cat([skin(skeleton, vertices, weights), skeleton.joints], 1))
    return _of_shapes(body, torch.cat(posed))


def _in_heights(body: Body, heights: Tensor, withers: Tensor) -> Body:
    """With the withers at (0, 0, 1) in every shape."""
    points = _with_shapes(body)
    points = (points - points[:, withers, None]) / heights[0]
    points[1:] -= (heights[1:] / heights[0]).view(-1, 1, 1) * points[0]
    points[0, :, 2] += 1
    return _of_shapes(body, points)
