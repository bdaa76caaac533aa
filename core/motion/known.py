"""A horse whose shape is settled, in the solver's terms: for another take of it, or to correct one."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from ..body.kinematics import dense_weights, joint_rotations, pose_skeleton, skin
from ..body.model import angles_of, load_body, quats_of, rotations_of
from ..body.skeleton import PARENTS
from ..result import Horse, Motion
from .banded import NormalEquations
from .estimate import TRAVEL, Estimate
from .mounts import PINNED, CameraTerms
from .priors import Priors, load_priors
from .surface import Surface, surface_of
from .timeline import Timeline

NO_SHAPE = torch.zeros(0)


class ScaledCamera(CameraTerms):
    """A track in metres, before a horse whose height is known."""

    def add_to(self, equations: NormalEquations, estimate: Estimate, timeline: Timeline, views: float) -> None:
        super().add_to(equations, estimate, timeline, views)
        equations.corner[TRAVEL, TRAVEL] += PINNED * (1 + estimate.survey.positions.square().sum())


@dataclass(frozen=True)
class KnownHorse:
    horse: Horse

    @cached_property
    def surface(self) -> Surface:
        horse, ours = self.horse, load_body()
        vertices, joints = (points / horse.withers_height for points in self._standing())
        public = torch.tensor(horse.landmark_vertices).long()
        helpers = ours.landmark_vertices[len(public) :]
        if len(vertices) != len(ours.template):  # VAREN's mesh
            offset = (vertices[public] - ours.template[ours.landmark_vertices[: len(public)]]).mean((0, 1))
            helpers = torch.cdist(ours.template[helpers] + offset, vertices).argmin(2)
        body = replace(
            ours,
            template=vertices,
            joints=joints,
            shape_names=(),
            shape_vertices=torch.zeros(0, *vertices.shape),
            shape_joints=torch.zeros(0, *joints.shape),
            landmark_vertices=torch.cat([public, helpers]),
            skin_weights=torch.tensor(horse.skin_weights),
            **{name: torch.tensor(getattr(horse, name)).long() for name in ("faces", "part", "skin_joints")},
        )
        return surface_of(body)

    @property
    def priors(self) -> Priors:
        shapeless = {"shape_mean": NO_SHAPE, "shape_precision": torch.zeros(0, 0), "shape_limits": torch.zeros(2, 0)}
        return replace(load_priors(), **shapeless)

    def angles_of(self, motion: Motion) -> Tensor:
        """[frames, freedoms] The nearest that the solver's joints can turn."""
        rotations = self._parents.mT @ rotations_of(motion.quats_parent_joint) @ self._stance
        return angles_of(replace(motion, quats_parent_joint=quats_of(rotations)))

    def rotations(self, angles: Tensor) -> Tensor:
        """[frames, joints, 3, 3] As `Motion.quats_parent_joint` has them."""
        return self._parents @ joint_rotations(angles) @ self._stance.mT

    @cached_property
    def _stance(self) -> Tensor:
        quats = self.horse.stance_quats
        return torch.eye(3).expand(len(PARENTS), 3, 3) if quats is None else rotations_of(quats)

    @property
    def _parents(self) -> Tensor:
        return torch.cat([torch.eye(3)[None], self._stance[list(PARENTS[1:])]])

    def _standing(self) -> tuple[Tensor, Tensor]:
        """The vertices and the joints where all the solver's angles are 0."""
        horse, joints = self.horse, torch.tensor(self.horse.joints)
        skeleton = pose_skeleton(joints, (self._parents @ self._stance.mT)[None], joints[:1])
        weights = dense_weights(torch.tensor(horse.skin_joints), torch.tensor(horse.skin_weights))
        return skin(skeleton, torch.tensor(horse.vertices), weights)[0], skeleton.joints[0]
