"""A first estimate, from the example pose and the view that best match each frame's landmarks."""

import numpy as np
import roma
import torch
from torch import Tensor

from ..body.kinematics import joint_rotations, pose_skeleton, skin
from .estimate import ANGLES, PELVIS, PER_FRAME, Estimate
from .landmarks import SPREADS, LandmarkTargets
from .priors import POSE, Priors
from .surface import Posed, Surface
from .timeline import Timeline
from .viterbi import cheapest_path

ELEVATIONS = torch.tensor([3.0, 15, 35, 60]).deg2rad()
ELEVATION_COSTS = torch.tensor([0, 0.7, 2.5, 4])
TURN_SPREAD = 0.7
"""Radians in a second."""
_R_WORLD_LEVEL = torch.tensor([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
"""A level camera that looks along +Y."""


def first_estimate(
    surface: Surface,
    priors: Priors,
    targets: LandmarkTargets,
    headings: np.ndarray,
    focal_px: Tensor,
    timeline: Timeline,
    turns: Tensor,
) -> Estimate:
    """`turns` are the [frames, 3, 3] camera axes in the first frame's."""
    seen = np.flatnonzero(headings.any(1))
    angles = torch.arange(headings.shape[1]) * 2 * torch.pi / headings.shape[1]
    views = _example_views(surface, priors, angles)
    weights = (targets.trust[seen] + 1e-3) / SPREADS.square()
    crops_px = targets.spreads_px[seen, :1] / SPREADS[0]
    pixels = targets.pixels[seen] / crops_px[..., None]

    matches = [_match(views, *chunk) for chunk in zip(pixels.split(32), weights.split(32), strict=True)]
    costs, examples = torch.cat([cost for cost, _ in matches]), torch.cat([example for _, example in matches])
    costs += -2 * torch.tensor(headings[seen] + 0.004).log()[:, None] + ELEVATION_COSTS[:, None]
    elevation = int(costs.amin(2).mean(0).argmin())
    costs *= targets.trust[seen].mean(1)[:, None, None] / (targets.trust.mean(1).max() + 1e-6)
    path = _heading_path(costs[:, elevation].numpy(), angles.numpy(), seen, timeline)
    examples = examples[range(len(seen)), elevation, path]

    # Where the pelvis must be for that view to cover the landmarks.
    scales, offsets, _ = _align(views[elevation, path, examples][:, None], pixels, weights)
    depths = focal_px[seen, 0] / (scales * crops_px)
    in_camera = torch.cat([offsets[:, 0] / scales, depths], dim=1)
    Rs_world_camera = _level(turns, seen, in_camera, float(ELEVATIONS[elevation]))
    positions = (Rs_world_camera[seen] @ in_camera[..., None])[..., 0]
    bearings = torch.atan2(positions[:, 1], positions[:, 0])

    known = torch.zeros(len(seen), PER_FRAME)
    known[:, PELVIS], known[:, POSE] = positions, priors.example_poses[examples]
    known[:, ANGLES.start] = torch.from_numpy(np.unwrap((angles[path] + bearings - torch.pi / 2).numpy()))
    filled = np.stack([np.interp(np.arange(len(turns)), seen, column) for column in known.numpy().T], axis=1)
    estimate = Estimate(
        timeline.blur(torch.tensor(filled).float(), 0.04), priors.shape_mean, 1.0, focal_px, Rs_world_camera
    )
    lowest = Posed(surface, estimate).points(surface.probes)[..., 2].amin(1, keepdim=True)
    return estimate.moved(-timeline.blur(lowest, 1.0) * torch.tensor([0, 0, 1]))


def _example_views(surface: Surface, priors: Priors, headings: Tensor) -> Tensor:
    """[elevations, headings, examples, landmarks, 2] Seen from afar, relative to the pelvis."""
    angles = torch.nn.functional.pad(priors.example_poses, (1, 0))
    skeleton = pose_skeleton(
        surface.body.joints_of(priors.shape_mean), joint_rotations(angles), torch.zeros(len(angles), 3)
    )
    rest = (surface.template + priors.shape_mean @ surface.shape_directions)[surface.landmarks]
    points = skin(skeleton, rest, surface.weights[surface.landmarks])
    cameras = roma.euler_to_rotmat("x", [-ELEVATIONS]) @ _R_WORLD_LEVEL
    return torch.einsum("eac,hab,plb->ehplc", cameras[..., :2], roma.euler_to_rotmat("z", [headings]), points)


def _align(views: Tensor, pixels: Tensor, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The scale, offset and squared miss that lay [1 or frames, views, landmarks, 2] on each frame's landmarks."""
    shares = weights / weights.sum(1, keepdim=True)
    centres = torch.einsum("fl,flc->fc", shares, pixels)[:, None]
    view_centres = torch.einsum("fl,fvlc->fvc", shares, views)
    variances = torch.einsum("fl,fvl->fv", shares, views.square().sum(3)) - view_centres.square().sum(2)
    covariances = torch.einsum("flc,fvlc->fv", shares[..., None] * (pixels - centres), views)
    # A horse fills its crop, so it is no smaller than this.
    scales = (covariances / variances.clamp(min=1e-6)).clamp(0.35, 3)
    spread = (shares * (pixels - centres).square().sum(2)).sum(1, keepdim=True)
    misses = (spread - 2 * scales * covariances + scales**2 * variances) * weights.sum(1, keepdim=True)
    return scales, centres - scales[..., None] * view_centres, misses.clamp(min=0)


def _match(views: Tensor, pixels: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """The cost and the index of the best example, [frames, elevations, headings]."""
    misses, examples = _align(views.flatten(0, 2)[None], pixels, weights)[2].unflatten(1, views.shape[:3]).min(3)
    return 8 * (misses + 30).log(), examples


def _heading_path(costs: np.ndarray, angles: np.ndarray, seen: np.ndarray, timeline: Timeline) -> np.ndarray:
    turns = np.abs((angles[:, None] - angles + np.pi) % (2 * np.pi) - np.pi)

    def step_costs(index: int) -> np.ndarray:
        between = slice(seen[index - 1], seen[index])
        seconds = float(timeline.steps_s[between].sum())
        return turns**2 / (2 * TURN_SPREAD**2 * seconds)

    return cheapest_path(costs * min(1.0, 10 / timeline.fps), step_costs)


def _level(turns: Tensor, seen: np.ndarray, in_camera: Tensor, elevation: float) -> Tensor:
    """Each camera's axes in a world whose up puts the horse `elevation` below the horizon, with the least roll."""
    rays = torch.nn.functional.normalize(in_camera, dim=1)
    pitches = elevation - torch.atan2(rays[:, 1], rays[:, 2])
    ups = torch.stack([torch.zeros_like(pitches), -pitches.cos(), -pitches.sin()], dim=1)
    up = torch.nn.functional.normalize((turns[seen] @ ups[..., None])[..., 0].mean(0), dim=0)
    forward = torch.nn.functional.normalize(torch.linalg.cross(up, turns[seen[0], :, 0]), dim=0)
    return torch.stack([torch.linalg.cross(forward, up), forward, up]) @ turns
