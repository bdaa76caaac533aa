"""Examples from result files: a filmed VarenPoser clip with its truth, or real footage with the solver's fit."""

from pathlib import Path

import numpy as np
import roma
import torch
from torch import Tensor

from ...core.animoformer.inputs import Track
from ...core.animoformer.predict import USUAL_FPS, level_axes
from ...core.body.model import angles_of, load_body
from ...core.camera.path import CameraPath
from ...core.result import Horse, Result
from ...core.result_file import RESULT_SUFFIX, load_result
from .examples import Examples, Labels, half_mirrored, joined

DOUBTFUL, SURE = 0.3, 0.75
"""A fit's confidence. Its labels count for nothing at the first, and in full from the second."""


class Recorded:
    """Clips laid end to end. A window is drawn where the labels are trusted."""

    def __init__(self, results: list[Result], device: torch.device) -> None:
        self.examples = joined([examples_of(result) for result in results], device)
        lengths = torch.tensor([len(result.footage.times_s) for result in results])
        rates = torch.tensor([result.footage.fps * result.footage.slowdown for result in results])
        clips = torch.stack([lengths.cumsum(0) - lengths, lengths, (rates / USUAL_FPS).round().clamp(min=1).long()])
        self.clips = clips.repeat_interleave(lengths, dim=1).to(device)
        """[3, frames] The start, length and stride of each frame's clip."""
        self.shares = (self.examples.labels.weights / self.clips[2] + 1e-6).cumsum(0)

    def draw(self, windows: int, frames: int) -> Examples:
        """No clip may be shorter than `frames`."""
        lots = torch.rand(2, windows, device=self.shares.device)
        middles = torch.searchsorted(self.shares, lots[0] * self.shares[-1]).clamp(max=len(self.shares) - 1)
        starts, lengths, strides = self.clips[:, middles]
        strides = (strides * (1 + (lots[1] < 0.25))).minimum(lengths // frames)
        firsts = (middles - strides * (frames // 2)).clamp(starts, starts + lengths - 1 - strides * (frames - 1))
        rows = firsts[:, None] + strides[:, None] * torch.arange(frames, device=lots.device)
        return half_mirrored(self.examples.at(rows))


def load_results(paths: list[Path], least_frames: int) -> list[Result]:
    """Of files, and of all result files under folders."""
    files = [
        file for path in paths for file in (sorted(path.rglob(f"[!.]*{RESULT_SUFFIX}")) if path.is_dir() else [path])
    ]
    return [result for result in map(load_result, files) if len(result.footage.times_s) >= least_frames]


def examples_of(result: Result) -> Examples:
    """[frames, ...]"""
    footage, motion, T_world_camera = result.footage, result.motion, result.camera.T_world_camera
    path = CameraPath(result.camera.focal_px, True, T_world_camera[:, :3, :3], T_world_camera[:, :3, 3])
    track, angles, (shape, height) = Track.of(footage, result.evidence, path), angles_of(motion), shape_of(result.horse)
    pelvis, eyes = (
        torch.tensor(each, dtype=torch.float32) / height for each in (motion.pelvis_positions, path.positions)
    )
    pelvis_in_camera, ups = ((pelvis - eyes)[:, None] @ track.rotations)[:, 0], track.rotations[:, 2]
    right = (track.rotations @ level_axes(ups, pelvis_in_camera))[..., 0]
    velocities = torch.gradient(pelvis, spacing=(track.times_s,), dim=0)[0]
    contacts = np.zeros((len(angles), 4)) if motion.contacts is None else motion.contacts
    legs = np.ones_like(contacts) if motion.leg_confidence is None else motion.leg_confidence
    labels = Labels(
        pose=angles[:, 1:],
        headings=angles[:, 0] - torch.atan2(right[:, 1], right[:, 0]),
        ups=ups,
        pelvis_in_camera=pelvis_in_camera,
        pelvis_heights=pelvis[:, 2],
        velocities=(velocities[:, None] @ roma.euler_to_rotmat("z", [angles[:, 0]]))[:, 0, :2],
        contacts=torch.tensor(contacts, dtype=torch.float32),
        shape=shape.expand(len(angles), -1),
        weights=_trust(motion.confidence),
        contact_weights=_trust(legs) * (motion.contacts is not None),
    )
    return Examples(track, labels)


def _trust(confidence: np.ndarray) -> Tensor:
    return ((torch.tensor(confidence, dtype=torch.float32) - DOUBTFUL) / (SURE - DOUBTFUL)).clamp(0, 1)


def shape_of(horse: Horse) -> tuple[Tensor, float]:
    """The inverse of `Body.horse`: the shape and the withers height."""
    body = load_body()
    basis = torch.cat([body.template[None], body.shape_vertices]).flatten(1).double()
    scaled = torch.linalg.solve(basis @ basis.T, basis @ torch.tensor(horse.vertices).flatten().double())
    return (scaled[1:] / scaled[0]).float(), float(scaled[0])
