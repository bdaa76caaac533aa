"""The first estimate: AniMoFormer's guess, put into a level world."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..animoformer.predict import Guess, bridged
from ..camera.path import CameraPath
from .estimate import ANGLES, CAMERA, PELVIS, PER_FRAME, POSE, Estimate
from .survey import Survey
from .timeline import Timeline


def first_estimate(guess: Guess, camera: CameraPath, clarity: Tensor, timeline: Timeline) -> Estimate:
    """`clarity` [frames, 1] weighs the frames, and is 0 where the horse is unseen."""
    seen, clarity = np.flatnonzero(clarity[:, 0].numpy() >= 0.02 * float(clarity.max())), clarity + 1e-6
    turns, path = (torch.tensor(values, dtype=torch.float32) for values in (camera.rotations, camera.positions))
    shares = clarity / clarity.sum()
    if not camera.tracked:
        level = _level((shares * (turns @ guess.ups[..., None])[..., 0]).sum(0), turns[0, :, 0])
        turns, path = level @ turns, (path - path.mean(0)) @ level.T
    rays = (turns @ guess.pelvis_in_camera[..., None])[..., 0]
    distances = rays.norm(dim=1, keepdim=True)
    rays *= timeline.blur(distances * clarity, 0.1) / timeline.blur(clarity, 0.1) / distances
    yaws = torch.from_numpy(np.unwrap((guess.headings + torch.atan2(rays[:, 1], rays[:, 0]) - torch.pi / 2).numpy()))
    yaws = _bridged(yaws[:, None], seen)[:, 0]
    strides, heights = _strides_path(guess, yaws, timeline), guess.pelvis_heights - rays[:, 2]

    values = torch.zeros(len(turns), PER_FRAME)
    if camera.tracked:
        travel = float((shares[:, 0] @ heights).clamp(min=0.1) / (shares[:, 0] @ path[:, 2]).clamp(min=0.05))
    else:
        travel = _scale_between(path[:, :2], strides - rays[:, :2], shares)
        values[:, CAMERA.stop - 1] = shares[:, 0] @ (heights - travel * path[:, 2])
    expected = torch.cat([strides, guess.pelvis_heights[:, None]], dim=1)
    values[:, PELVIS] = expected + _bridged(values[:, CAMERA] + travel * path + rays - expected, seen)
    values[:, ANGLES.start], values[:, POSE] = yaws, guess.pose
    survey = Survey.of(torch.tensor(camera.focal_px, dtype=torch.float32), turns, path)
    return Estimate(values, guess.contacts, guess.shape, travel, 1.0, survey)


def _strides_path(guess: Guess, yaws: Tensor, timeline: Timeline) -> Tensor:
    """[frames, 2] Where the legs alone say that the horse goes, from the origin."""
    velocities = torch.view_as_real(torch.view_as_complex(guess.velocities.contiguous()) * (1j * yaws).exp())
    return functional.pad(((velocities[1:] + velocities[:-1]) / 2 * timeline.steps_s).cumsum(0), (0, 0, 1, 0))


def _bridged(values: Tensor, seen: np.ndarray) -> Tensor:
    return bridged(values[seen], seen, np.arange(len(values)))


def _level(up: Tensor, right: Tensor) -> Tensor:
    up = functional.normalize(up, dim=0)
    forward = functional.normalize(torch.linalg.cross(up, right), dim=0)
    return torch.stack([torch.linalg.cross(forward, up), forward, up])


def _scale_between(path: Tensor, target: Tensor, shares: Tensor) -> float:
    path, target = (points - (shares * points).sum(0) for points in (path, target))
    return float(((shares * path * target).sum() / ((shares * path**2).sum() + 1e-12)).clamp(min=0))
