"""Slide the network over a clip of any length, and blend its windows into one guess."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor
from torch.nn import functional

from ..camera.path import CameraPath
from ..motion.estimate import HIGHEST, LOWEST
from ..motion.viterbi import cheapest_path
from ..result import Evidence, Footage
from .inputs import Track, heading_bins, inputs_of
from .network import WINDOW, AniMoFormer, Prediction, heading_near, load_animoformer

USUAL_FPS = 25
"""Faster footage is read in interleaved strides, at about this rate."""
OVERLAP = 4
"""How many windows hold each frame."""
WINDOWS_AT_ONCE = 64
TURN_COST = 12.0
"""For each radian between one frame's heading and the next, against a frame's negative log probability."""


@dataclass(frozen=True)
class Guess:
    """Radians and withers heights."""

    pose: Tensor
    """[frames, freedoms - 1] All angles but the heading. The pelvis's pitch and roll are against gravity."""
    pose_spreads: Tensor
    """Their standard deviations."""
    headings: Tensor
    """[frames] The pelvis's yaw against the ray to it, from 0 to 2 pi: 0 faces right, and pi / 2 away."""
    ups: Tensor
    """[frames, 3] In the camera's axes."""
    pelvis_in_camera: Tensor
    """[frames, 3]"""
    pelvis_heights: Tensor
    """[frames] Above the floor."""
    velocities: Tensor
    """[frames, 2] The pelvis's over the ground, forward and leftward, per true second."""
    shape: Tensor
    """[directions]"""
    contacts: Tensor
    """[frames, 4] The probability that each of `skeleton.LEGS` is planted."""


@torch.no_grad()
def guess_motion(
    footage: Footage,
    evidence: Evidence,
    camera_path: CameraPath,
    network: AniMoFormer | None = None,
    window: int = WINDOW,
) -> Guess:
    """The horse must be seen in some frame. A `window` of 1 reads each frame alone."""
    if not 1 <= window <= WINDOW:
        raise ValueError(f"A window holds 1 to {WINDOW} frames, not {window}.")
    track = Track.of(footage, evidence, camera_path)
    stride = round(footage.fps * footage.slowdown / USUAL_FPS)
    blend = _blend(network or load_animoformer(), track, sliding_windows(len(track.times_s), window, stride))
    seen = np.flatnonzero(evidence.presence)

    def filled(values: Tensor) -> Tensor:
        return bridged(values, footage.times_s[seen], footage.times_s)

    def filled_against_background(vectors: Tensor) -> Tensor:
        fixed = filled((track.rotations @ vectors[..., None])[seen, :, 0])
        return (fixed[:, None] @ track.rotations)[:, 0]

    return Guess(
        pose=blend.pose.clamp(LOWEST[1:], HIGHEST[1:]),
        pose_spreads=blend.pose_spreads,
        headings=filled(_follow_heading(blend.headings[seen], seen)[:, None])[:, 0] % (2 * torch.pi),
        ups=functional.normalize(filled_against_background(blend.ups), dim=1),
        pelvis_in_camera=filled_against_background(blend.pelvis_in_camera),
        pelvis_heights=blend.pelvis_heights,
        velocities=blend.velocities,
        shape=blend.shape[seen].mean(0),
        contacts=blend.contacts,
    )


def level_axes(ups: Tensor, pelvis_in_camera: Tensor) -> Tensor:
    """[..., 3, 3] In the camera's axes, those in which a heading is the yaw: x to the right, y away and z up."""
    right = functional.normalize(torch.linalg.cross(pelvis_in_camera, ups), dim=-1)
    return torch.stack([right, torch.linalg.cross(ups, right), ups], dim=-1)


def sliding_windows(frames: int, window: int, stride: int) -> Tensor:
    """[windows, window] Rows that lie `stride` apart, or closer in a clip too short for that."""
    window, stride = min(window, frames), max(min(stride, frames // window), 1)
    windows = []
    for phase in range(stride):
        every = torch.arange(phase, frames, stride).unfold(0, window, 1)
        windows += [every[: -1 : max(window // OVERLAP, 1)], every[-1:]]
    return torch.cat(windows)


def _blend(network: AniMoFormer, track: Track, windows: Tensor) -> Prediction:
    """[frames, ...] With probabilities for logits. Spreads take in how far the windows disagree."""
    parts = [network(inputs_of(track.at(rows))) for rows in windows.split(WINDOWS_AT_ONCE)]
    each = Prediction(*(torch.cat(values) for values in zip(*parts, strict=True)))
    each = each._replace(
        pose_spreads=each.pose_spreads**2 + each.pose**2,
        headings=each.headings.softmax(2),
        contacts=each.contacts.sigmoid(),
    )
    rows, length = windows.flatten(), windows.shape[1]
    taper = (torch.pi * (torch.arange(length) + 0.5) / length).sin().square().repeat(len(windows))
    shares = taper / torch.bincount(rows, taper)[rows]

    def mean(values: Tensor) -> Tensor:
        weighted = torch.einsum("r,r...->r...", shares, values.flatten(0, 1))
        return weighted.new_zeros(len(track.times_s), *values.shape[2:]).index_add(0, rows, weighted)

    blend = Prediction(*map(mean, each))
    blend = blend._replace(pose_spreads=(blend.pose_spreads - blend.pose**2).sqrt())
    stride = int(windows[0, 1] - windows[0, 0]) if length > 1 else 1
    return _interwoven(blend, stride) if stride > 1 else blend


def _interwoven(blend: Prediction, stride: int) -> Prediction:
    """Interleaved frames share no window, so they would flicker against each other."""
    return blend._replace(
        **{
            name: torch.from_numpy(gaussian_filter1d(getattr(blend, name).numpy(), 0.4 * stride, 0, mode="nearest"))
            for name in ("pose", "pose_spreads", "pelvis_heights", "velocities", "contacts")
        }
    )


def _follow_heading(probabilities: Tensor, rows: np.ndarray) -> Tensor:
    """Unwrapped. One peak is chosen through the whole clip, so that opposite answers are never averaged."""
    bins = heading_bins(probabilities.device)
    turns = (bins[:, None] - bins).cos().clamp(-1, 1).acos().numpy()
    costs = -(probabilities + 1e-3).log().numpy()
    path = cheapest_path(costs, lambda index: TURN_COST * turns / (rows[index] - rows[index - 1]))
    headings = heading_near(probabilities, heading_near(probabilities, bins[path]))
    return torch.from_numpy(np.unwrap(headings.numpy()))


def bridged(values: Tensor, known: np.ndarray, wanted: np.ndarray) -> Tensor:
    """[known, columns] -> [wanted, columns], linearly between those times."""
    return torch.tensor(np.stack([np.interp(wanted, known, column) for column in values.numpy().T], axis=1)).float()
