"""Points of the posed horse, and how each unknown moves them."""

from dataclasses import dataclass
from functools import cache, cached_property

import torch
from torch import Tensor
from torch.nn import functional

from ..body.kinematics import FREEDOM_JOINTS, dense_weights, joint_rotations, pose_skeleton, skin, turns_of
from ..body.model import Body, load_body
from ..body.skeleton import FREEDOM_INDEX, FREEDOMS, JOINT_NAMES, LEGS, PARENTS, Part
from .estimate import ANGLES, CAMERA, PELVIS, PER_FRAME, TILT, TRAVEL, ZOOM, Estimate

NEAREST_DEPTH = 0.2


@dataclass(frozen=True)
class Surface:
    """A body's vertices, followed by one point for each landmark."""

    body: Body
    template: Tensor
    shape_directions: Tensor
    """[points, shapes, 3]"""
    weights: Tensor
    """[points, joints]"""
    reach: Tensor
    """[points, freedoms] The share of a point's weight that each freedom turns."""

    @property
    def landmarks(self) -> Tensor:
        return torch.arange(len(self.body.template), len(self.template))

    @cached_property
    def soles(self) -> Tensor:
        """[4, 6] Vertices round the rim of each hoof, from its toe."""
        x, y, z = self.body.template.T
        hooves = [self._carried_by(f"{leg}Toe") for leg in LEGS]
        ways = [x * angle.cos() + y * angle.sin() for angle in torch.arange(6) * torch.pi / 3]
        return torch.tensor([[_furthest(way, hoof & (z < z[hoof].min() + 0.004)) for way in ways] for hoof in hooves])

    @cached_property
    def extremes(self) -> Tensor:
        """The other vertices that may meet the floor. The last is the tail's, which bears no weight."""
        (x, y, z), part = self.body.template.T, self.body.part
        bones = ("Pelvis", "Spine1", "Spine2", "Neck1", "Head", "Mouth", "LFLeg3", "RFLeg3", "LBLeg1", "RBLeg1")
        skins = [self._carried_by(name) & (part == Part.SKIN) for name in bones]
        return torch.tensor(
            [_furthest(way, skin) for skin in skins for way in (-z, y, -y, x)] + [_furthest(-z, part == Part.TAIL)]
        )

    @cached_property
    def ears(self) -> Tensor:
        """[vertices] True on them."""
        return self._carried_by("LEar") | self._carried_by("REar")

    @cached_property
    def legs(self) -> Tensor:
        """[points, 4] How much of each is below a leg's elbow or stifle."""
        return self.reach[:, [FREEDOM_INDEX[f"{leg}Leg2.pitch"] for leg in LEGS]]

    def _carried_by(self, joint: str) -> Tensor:
        return self.weights[: len(self.body.template)].argmax(1) == JOINT_NAMES.index(joint)


def _furthest(along: Tensor, among: Tensor) -> int:
    return int(along.masked_fill(~among, -torch.inf).argmax())


def surface_of(body: Body) -> Surface:
    def with_landmarks(per_vertex: Tensor) -> Tensor:
        return torch.cat([per_vertex, per_vertex[body.landmark_vertices].mean(1)])

    carried_by = torch.eye(len(PARENTS))
    for joint, parent in enumerate(PARENTS[1:], start=1):
        carried_by[joint] += carried_by[parent]
    weights = with_landmarks(dense_weights(body.skin_joints, body.skin_weights))
    directions = with_landmarks(body.shape_vertices.transpose(0, 1))
    return Surface(body, with_landmarks(body.template), directions, weights, weights @ carried_by[:, FREEDOM_JOINTS])


@cache
def load_surface() -> Surface:
    return surface_of(load_body())


class Posed:
    """The horse and the camera in some frames. `indices` choose points, [points] or [frames, points]."""

    def __init__(self, surface: Surface, estimate: Estimate) -> None:
        self.surface, self.estimate = surface, estimate
        self.rest = surface.template + estimate.shape @ surface.shape_directions
        self.Rs_world_camera, self.camera = estimate.Rs_world_camera, estimate.camera_positions[:, None]
        rotations = joint_rotations(estimate.values[:, ANGLES])
        self.skeleton = pose_skeleton(surface.body.joints_of(estimate.shape), rotations, estimate.values[:, PELVIS])

    def points(self, indices: Tensor | slice) -> Tensor:
        """[frames, points, 3] in the world, of the same points in every frame."""
        return skin(self.skeleton, self.rest[indices], self.surface.weights[indices])

    def in_camera(self, points: Tensor) -> Tensor:
        return (points - self.camera) @ self.Rs_world_camera

    def pixels(self, points: Tensor) -> Tensor:
        """From the picture's centre."""
        local = self.in_camera(points)
        return self.estimate.focal_px * local[..., :2] / local[..., 2:].clamp(min=NEAREST_DEPTH)

    def at_rest(self, indices: Tensor, directions: Tensor) -> Tensor:
        """[frames, points, 3] directions in the world, as they lie at these points of the standing horse."""
        blended = (self.surface.weights[indices] @ self.skeleton.Rs_world_joint.flatten(2)).unflatten(2, (3, 3))
        return (directions[..., None] * blended).sum(2)

    def directions_of(self, points: Tensor, normals: Tensor) -> Tensor:
        """The gradient, in the world, of how many pixels each point lies along its [frames, points, 2] normal."""
        local = self.in_camera(points)
        depths = local[..., 2:].clamp(min=NEAREST_DEPTH)
        slopes = (normals * local[..., :2]).sum(2, keepdim=True) / depths
        return (self.estimate.focal_px / depths * torch.cat([normals, -slopes], dim=2)) @ self.Rs_world_camera.mT

    def jacobian(self, indices: Tensor, points: Tensor, directions: Tensor) -> Tensor:
        """[frames, points, unknowns] How far each point moves along its direction in the world.

        A blended point is treated as if each of its bones held it at the blended position. That is exact for a point
        of one bone, and close for the rest.
        """
        surface, indices = self.surface, indices.expand(points.shape[:2])
        moments = torch.linalg.cross(points - self.skeleton.joints[:, :1], directions)
        by_angle = surface.reach[indices] * (torch.cat([moments, directions], dim=2) @ self._twists)
        weights = surface.weights[indices]
        by_shape = (surface.shape_directions[indices] @ self.at_rest(indices, directions)[..., None])[..., 0]
        by_shape += (weights[..., None] * directions[:, :, None]).flatten(2) @ self._bone_shifts
        camera = points.new_zeros(*indices.shape, PER_FRAME - ANGLES.stop)
        return functional.pad(torch.cat([directions, by_angle, camera, by_shape], dim=2), (0, 2))

    def pixel_jacobian(self, indices: Tensor, points: Tensor, normals: Tensor) -> Tensor:
        """How many pixels each point moves along its [frames, points, 2] normal in the picture."""
        directions = self.directions_of(points, normals)
        jacobian = self.jacobian(indices, points, directions)
        estimate, survey = self.estimate, self.estimate.survey
        spins, shifts = (estimate.tilted(each)[:, None] / estimate.zoom**2 for each in (survey.spins, survey.shifts))
        carried = torch.linalg.cross(spins.expand_as(points), points - self.camera) + estimate.travel * shifts
        jacobian[..., CAMERA] = -directions
        jacobian[..., TILT] = -torch.linalg.cross(points - estimate.values[:, None, CAMERA], directions)[..., :2]
        jacobian[..., TRAVEL] = -(directions * estimate.path[:, None]).sum(2)
        jacobian[..., ZOOM] = (normals * self.pixels(points)).sum(2) / estimate.zoom - (directions * carried).sum(2)
        return jacobian

    @cached_property
    def _twists(self) -> Tensor:
        """[frames, 6, freedoms] Each freedom's axis in the world, and its moment about the pelvis."""
        frames: dict[int, Tensor] = {}
        axes = []
        turns = turns_of(self.estimate.values[:, ANGLES]).unbind(1)
        for freedom, joint, turn in zip(FREEDOMS, FREEDOM_JOINTS, turns, strict=True):
            outer = frames.get(joint, frames.get(PARENTS[joint]))
            frames[joint] = turn if outer is None else outer @ turn
            axes.append(frames[joint][..., freedom.axis])
        axes, joints = torch.stack(axes, dim=1), self.skeleton.joints
        return torch.cat([axes, torch.linalg.cross(joints[:, FREEDOM_JOINTS] - joints[:, :1], axes)], dim=2).mT

    @cached_property
    def _bone_shifts(self) -> Tensor:
        """[frames, joints * 3, shapes] How each shape direction slides each bone's transform."""
        rotations, directions = self.skeleton.Rs_world_joint, self.surface.body.shape_joints.permute(1, 2, 0)
        turned = (rotations - rotations[:, (0, *PARENTS[1:])]) @ directions
        shifts = [-rotations[:, 0] @ directions[0]]
        for joint, parent in enumerate(PARENTS[1:], start=1):
            shifts.append(shifts[parent] - turned[:, joint])
        return torch.cat(shifts, dim=1)
