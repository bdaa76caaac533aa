"""The paper's unknowns, and how they put our horse into a crop through its fixed long lens."""

from typing import NamedTuple

import roma
import torch
from torch import Tensor

from ...core.animoformer.inputs import looking_along
from ...core.animoformer.predict import Guess, level_axes
from ...core.body.kinematics import dense_weights, joint_rotations, pose_skeleton
from ...core.body.model import load_body
from .silhouette import SIZE_PX

FOCAL = 5000 / SIZE_PX
"""In crops."""
METRES = 1.6
"""Per withers height. Adam's steps have a size, so the camera's unknowns need the paper's unit."""


class Unknowns(NamedTuple):
    """One of each for every frame."""

    orientation: Tensor
    """[frames, 1, 3, 2] The pelvis's rotation in the camera's axes, as its first two columns."""
    pose: Tensor
    """[frames, joints - 1, 3, 2] The other joints', each free to turn any way."""
    shape: Tensor
    camera: Tensor
    """[frames, 3] Scale in half crops per metre, and the pelvis's x and y in metres."""


class Model:
    """Points are [frames, axes, points], as torch is slow over short inner axes."""

    def __init__(self, device: torch.device) -> None:
        body = load_body()
        self.faces, self.landmark_vertices = body.faces.to(device), body.landmark_vertices.to(device)
        self.template, self.directions = (
            METRES * points.mT.contiguous().to(device) for points in (body.template, body.shape_vertices)
        )
        self.joints, self.joint_directions = METRES * body.joints.to(device), METRES * body.shape_joints.to(device)
        self.weights = dense_weights(body.skin_joints, body.skin_weights).T.contiguous().to(device)

    def vertices(self, rotations: Tensor, shape: Tensor) -> Tensor:
        """About the pelvis."""

        def bones(joints: Tensor, rotations: Tensor) -> Tensor:
            return pose_skeleton(joints, rotations[None], joints.new_zeros(1, 3)).Ts_world_rest[0]

        Ts_camera_rest = torch.vmap(bones)(self.joints + torch.tensordot(shape, self.joint_directions, 1), rotations)
        x, y, z, shift = (Ts_camera_rest.permute(3, 0, 2, 1).contiguous() @ self.weights).unbind(0)
        rest = (self.template + torch.tensordot(shape, self.directions, 1)).split(1, dim=1)
        return x * rest[0] + y * rest[1] + z * rest[2] + shift

    def landmarks(self, vertices: Tensor) -> Tensor:
        return vertices[..., self.landmark_vertices].mean(-1)

    def in_crops(self, unknowns: Unknowns) -> Tensor:
        """The vertices, from 0 to 1 across the crop."""
        rotations = roma.special_gramschmidt(torch.cat([unknowns.orientation, unknowns.pose], dim=1))
        sideways, depths = self.vertices(rotations, unknowns.shape).split(2, dim=1)
        scale, shift = unknowns.camera[..., None].split([1, 2], dim=1)
        return FOCAL * (sideways + shift) / (depths + 2 * FOCAL / scale) + 0.5

    def start_from(self, guess: Guess, focal_px: Tensor, windows: Tensor) -> Unknowns:
        """The guess as seen along its ray, with the camera that best keeps its landmarks where they were.

        `windows` is each crop's left, top and side, from the picture's centre.
        """
        guess = Guess(**{name: values.to(windows) for name, values in vars(guess).items()})
        rotations = joint_rotations(torch.cat([guess.headings[:, None], guess.pose], dim=1))
        Rs_camera_view, shape = looking_along(guess.pelvis_in_camera), guess.shape.repeat(len(rotations), 1)
        rotations[:, 0] = Rs_camera_view.mT @ level_axes(guess.ups, guess.pelvis_in_camera) @ rotations[:, 0]
        points = self.landmarks(self.vertices(rotations, shape))
        in_camera = Rs_camera_view @ points + METRES * guess.pelvis_in_camera[..., None]
        pixels = focal_px[:, None, None] * in_camera[:, :2] / in_camera[:, 2:].clamp(min=0.1)
        flat, places = points[:, :2], (pixels - windows[:, :2, None]) / windows[:, 2:, None] - 0.5
        offsets = flat - flat.mean(2, keepdim=True)
        scale = ((offsets * places).sum((1, 2)) / offsets.square().sum((1, 2)))[:, None]
        camera = torch.cat([2 * scale, places.mean(2) / scale - flat.mean(2)], dim=1)
        return Unknowns(rotations[:, :1, :, :2].contiguous(), rotations[:, 1:, :, :2].contiguous(), shape, camera)
