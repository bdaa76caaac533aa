"""What the network reads: the evidence, as a virtual camera that looks along the ray to the crop would see it."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..body.skeleton import LANDMARKS, MIRRORED_LANDMARKS
from ..camera.path import CameraPath
from ..perception.head import HEADINGS
from ..result import Evidence, Footage

FEATURES = 15 * len(LANDMARKS) + HEADINGS + 8
CROP_SIDE = 1.85
"""Usually, in withers heights."""
SLOW = 0.25
"""Crops or withers heights per second. Speeds are linear below it and logarithmic above."""


class Track(NamedTuple):
    """`result.Evidence` in focal lengths from the picture's centre. Leading axes are [frames] or [windows, frames]."""

    presence: Tensor
    crops: Tensor
    """[3] The centre and the side."""
    landmarks: Tensor
    confidence: Tensor
    depths: Tensor
    side_odds: Tensor
    headings: Tensor
    rotations: Tensor
    """[3, 3] The camera's axes, in any that are fixed to the background."""
    times_s: Tensor

    @classmethod
    def of(cls, footage: Footage, evidence: Evidence, camera_path: CameraPath) -> "Track":
        """Times are true ones, if the capture rate is known."""
        centre, focals = np.array([footage.width, footage.height]) / 2, camera_path.focal_px[:, None]
        corners, sides = evidence.crops[:, :2], evidence.crops[:, 2:]
        arrays = (
            evidence.presence,
            np.hstack([corners + sides / 2 - centre, sides]) / focals,
            (evidence.landmarks - centre) / focals[..., None],
            evidence.landmark_confidence,
            evidence.landmark_depths,
            evidence.side_odds,
            evidence.headings,
            camera_path.rotations,
            footage.true_times_s - footage.true_times_s[0],
        )
        return cls(*(torch.tensor(array, dtype=torch.float32) for array in arrays))

    def at(self, rows: Tensor | slice) -> "Track":
        return Track(*(values[rows] for values in self))


class Inputs(NamedTuple):
    """[windows, frames, ...]"""

    features: Tensor
    Rs_camera_view: Tensor
    sizes: Tensor
    """The crop's side in the view, in focal lengths, without its jitter."""


def inputs_of(track: Track) -> Inputs:
    seen, frames = track.presence > 0, track.presence.shape[1]
    Rs_camera_view = looking_along(homogeneous(track.crops[..., :2]))
    order = torch.arange(frames, device=seen.device)
    nearby = (-((order[:, None] - order) ** 2) / 8).masked_fill(~seen[:, None], -1e4).softmax(2)
    log_sizes = (nearby * (track.crops[..., 2] * Rs_camera_view[..., 2, 2] ** 1.5).log()[:, None]).sum(2)
    sizes = log_sizes.exp()
    Rs_fixed_view = track.rotations @ Rs_camera_view
    rays = homogeneous(track.landmarks) @ track.rotations.mT
    points = in_crops(rays @ Rs_fixed_view, sizes)
    trust = ((track.confidence - 0.1) / 0.2).clamp(0, 1) * seen[..., None]

    # Roughly in the horse's own axes as well, where a pose looks the same whichever way it faces.
    bins = heading_bins(seen.device)
    cos, sin = ((track.headings * way).sum(2, keepdim=True) for way in (bins.cos(), bins.sin()))
    centres = (points * trust[..., None]).sum(2, keepdim=True) / (trust.sum(2)[..., None, None] + 1e-3)
    across, depths = (points - centres)[..., 0], track.depths / CROP_SIDE

    # Against the background a planted hoof is still, whether or not it has changed its name to the other side's.
    motion, twins, steps_s = [], twin_landmarks(seen.device), []
    for way in (-1, 1):
        other = (order + way).clamp(0, frames - 1)
        steps_s.append((track.times_s[:, other] - track.times_s).abs())
        there = in_crops(rays[:, other] @ Rs_fixed_view, sizes)
        moves, crossed = there - points, there[:, :, twins] - points
        lengths, crossed_lengths = moves.norm(dim=3, keepdim=True), crossed.norm(dim=3, keepdim=True)
        doubt = ((lengths - crossed_lengths) / (lengths + crossed_lengths + 0.02)).clamp(min=0)
        moves = way * torch.where(doubt > 0.4, crossed, moves) / steps_s[-1].clamp(min=1e-3)[..., None, None]
        known = (trust * trust[:, other] * (other != order)[:, None])[..., None]
        speeds = (moves / SLOW).asinh() / 2
        motion.append((known * torch.cat([speeds, speeds[..., :1] * cos[..., None], 2 * doubt], dim=3)).flatten(2))

    of_horse = [
        (6 * points * trust[..., None]).flatten(2),
        8 * trust * (across * cos + depths * sin),
        8 * trust * (depths * cos - across * sin),
        2 - 2 * track.confidence,
        2 * track.depths,
        track.side_odds.clamp(0, 12).sqrt() / 3,
        *motion,
        3 * track.headings.sqrt(),
        3 * Rs_camera_view[..., :2, 2],
        torch.stack([track.presence, log_sizes + 1, 5 * (log_sizes - log_sizes.mean(1, keepdim=True))], dim=2),
    ]
    of_time = [*((30 * step).log1p() for step in steps_s), seen.float()]
    features = torch.cat([torch.cat(of_horse, dim=2) * seen[..., None], torch.stack(of_time, dim=2)], dim=2)
    return Inputs(features, Rs_camera_view, sizes)


def in_crops(points: Tensor, sizes: Tensor) -> Tensor:
    """Project [..., points, 3] in the view."""
    depths = points[..., 2:].clamp(min=0.2)
    return (points[..., :2] / (depths * sizes[..., None, None])).clamp(-2, 2)


def homogeneous(points: Tensor) -> Tensor:
    return functional.pad(points, (0, 1), value=1.0)


def looking_along(rays: Tensor) -> Tensor:
    """[..., 3, 3] The axes of a camera that has panned and then tilted to look along each ray."""
    forward = functional.normalize(rays, dim=-1)
    x, _, z = forward.unbind(-1)
    right = functional.normalize(torch.stack([z, torch.zeros_like(z), -x], dim=-1), dim=-1)
    return torch.stack([right, torch.linalg.cross(forward, right), forward], dim=-1)


def heading_bins(device: torch.device) -> Tensor:
    return torch.arange(HEADINGS, device=device) * (2 * torch.pi / HEADINGS)


@cache
def twin_landmarks(device: torch.device) -> Tensor:
    return torch.tensor(MIRRORED_LANDMARKS, device=device)
