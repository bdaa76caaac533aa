"""The teacher for what moves: canonical Gaussians and their deformation, over a keyframe and its neighbours."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ..avatar.colour import to_linear
from ..camera.pinhole import Pinhole
from ..perception.crops import box_of
from ..result import Splats
from ..splatting import Gaussians
from .changes import SIZE, Canonical, encoded, mismatch, stored
from .deformation import Deformation
from .drawing import draw
from .keyframes import Keyframe
from .parallax import optical_flow
from .pictures import grown, looked_up, pixel_grid

REACH = 0.4
"""The longest step of the deformation, in withers heights."""
RATE, NETWORK_RATE, LAST_SHARE = 0.07, 0.012, 0.2
TOLERANCE = 0.15
MATTE_WEIGHT, FLOW_WEIGHT, RIGIDITY_WEIGHT, DEPTH_WEIGHT = 0.7, 0.6, 0.3, 0.02
NEIGHBOURS, MARGIN_PX = 4, 12


@dataclass(frozen=True)
class Moment:
    keyframe: Keyframe
    matte: np.ndarray
    behind: np.ndarray
    """[height, width, 3] The static Gaussians' picture, in linear light."""
    carrier: np.ndarray
    """[3, 4] From the Gaussians' frame to the world."""
    shifts: np.ndarray
    """[n, 3] In that frame: the prior's steps from the canonical Gaussians, to which the deformation adds."""


def fit_moving(splats: Splats, moments: list[Moment], middle: int, steps: int, device: str) -> list[Splats]:
    """The Gaussians at each moment. They were seeded at the `middle` one."""
    height, centre = moments[0].keyframe.withers_height, moments[middle]
    canonical, network = Canonical(splats, torch.zeros(len(splats.means), 3), device), Deformation().to(device)
    changes = torch.zeros(len(splats.means), SIZE, device=device, requires_grad=True)
    positions, pixel_m = torch.from_numpy(splats.means).to(device), height / centre.keyframe.horse_px
    pairs = np.asarray(KDTree(splats.means).query(splats.means, min(1 + NEIGHBOURS, len(positions)))[1])[:, 1:]
    neighbours = torch.from_numpy(pairs).to(device)
    lengths = (positions[:, None] - positions[neighbours]).norm(dim=-1)
    targets = [_Target(moment, centre, splats.means, device) for moment in moments]

    def at(index: int) -> Gaussians:
        shift, change = network((positions - positions.mean(0)) / height, float(index - middle))
        gaussians = canonical.changed(changes + 3 * change)
        return replace(gaussians, means=gaussians.means + targets[index].shifts + REACH * height * shift)

    groups = [{"params": [changes], "lr": RATE}, {"params": network.parameters(), "lr": NETWORK_RATE}]
    optimiser = torch.optim.Adam(groups, betas=(0.8, 0.98), eps=1e-6)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimiser, LAST_SHARE ** (1 / max(steps, 1)))
    for step in range(steps):
        gaussians, target = at(index := step % len(moments)), targets[index]
        strain = ((gaussians.means[:, None] - gaussians.means[neighbours]).norm(dim=-1) - lengths) / pixel_m
        loss = target.loss(gaussians) + RIGIDITY_WEIGHT * strain.square().log1p().sum()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return [stored(at(index), torch.from_numpy(splats.confidence)) for index in range(len(moments))]


class _Target:
    """One moment, seen from the carrier and cut down to the part of the picture in which things move."""

    def __init__(self, moment: Moment, centre: Moment, means: np.ndarray, device: str) -> None:
        keyframe, self.camera = moment.keyframe, _seen_from_carrier(moment)
        before, expected = _seen_from_carrier(centre).project(means), self.camera.project(means + moment.shifts)
        corners = np.vstack([expected[:, :2], *([box_of(moment.matte)] if moment.matte.any() else [])])
        (left, top), (right, bottom) = (
            each.clip(0, self.camera.size).astype(int)
            for each in (corners.min(0) - MARGIN_PX, corners.max(0) + MARGIN_PX)
        )
        self.window = np.s_[top:bottom, left:right]
        filmed, matte = to_linear(keyframe.picture), moment.matte
        # The horse is not drawn here. Where it shows, the picture itself stands in for it.
        behind = np.where((keyframe.covered & ~grown(matte, 1) | keyframe.horse)[..., None], filmed, moment.behind)
        sure = grown(matte, -2) | ~grown(matte, 2) | np.isfinite(keyframe.horse_depths)
        self.filmed, self.behind, self.matte, self.sure = (
            torch.tensor(each[self.window], dtype=torch.float32, device=device)
            for each in (filmed, behind, matte, sure)
        )
        expected[:, :2], trust = (before[:, :2], 0) if moment is centre else _tracked(centre, moment, before, expected)
        self.expected, self.trust, self.shifts, self.T_camera = (
            torch.tensor(each, dtype=torch.float32, device=device)
            for each in (expected, trust, moment.shifts, np.linalg.inv(self.camera.T_world_camera)[:3])
        )
        self.pixel_m = keyframe.withers_height / keyframe.horse_px

    def loss(self, gaussians: Gaussians) -> Tensor:
        picture, alpha = (each[self.window] for each in draw(gaussians, self.camera))
        loss = mismatch(picture + (1 - alpha[..., None]) * self.behind, encoded(self.filmed), TOLERANCE).sum()
        local = gaussians.means @ self.T_camera[:, :3].T + self.T_camera[:, 3]
        pixels = (
            self.camera.focal_px * local[:, :2] / local[:, 2:].clamp(min=0.1) + local.new_tensor(self.camera.size) / 2
        )
        loss += FLOW_WEIGHT * (self.trust * (1 + (pixels - self.expected[:, :2]).square().sum(1)).sqrt()).sum()
        loss += DEPTH_WEIGHT * ((local[:, 2] - self.expected[:, 2]) / self.pixel_m).square().sum()
        return loss + MATTE_WEIGHT * (self.sure * (alpha - self.matte).square()).sum()


def _seen_from_carrier(moment: Moment) -> Pinhole:
    camera = moment.keyframe.camera
    T_carrier_world = np.linalg.inv(np.vstack([moment.carrier, (0, 0, 0, 1)]))
    return replace(camera, T_world_camera=(T_carrier_world @ camera.T_world_camera).astype(np.float32))


def _tracked(centre: Moment, moment: Moment, before: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where optical flow takes the Gaussians' pixels, and how far to trust it. It sees the mattes' contents alone."""
    corner = (before[:, :2].min(0) - 2 * MARGIN_PX).astype(np.float32)
    size = np.ptp(before[:, :2], axis=0).astype(int) + 4 * MARGIN_PX
    offset, grid = np.median(expected - before, axis=0)[:2], pixel_grid(tuple(size)) + corner
    first, second = (
        looked_up(np.where(each.matte[..., None], each.keyframe.picture, np.uint8(128)), grid + shift, outside=128)
        for each, shift in ((centre, np.float32(0)), (moment, offset))
    )
    places = (before[None, :, :2] - 0.5 - corner).astype(np.float32)
    forth = looked_up(optical_flow(first, second), places)
    round_trip = forth + looked_up(optical_flow(second, first), places + forth)
    return before[:, :2] + offset + forth[0], 1 / (1 + np.square(round_trip[0]).sum(1) / 2)
