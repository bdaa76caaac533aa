"""The fit's outline term: points on the mesh's outline and on the mask's are paired both ways, and drawn together."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from ..body.skeleton import Part
from ..raster import rasterise
from ..result import Evidence
from .banded import NormalEquations
from .robust import cauchy, geman_mcclure
from .surface import Posed

CANVAS_PX = 192
SAMPLES, SEEKING = 640, 4
"""Points on an outline. One in so many seeks a partner, among all of the other outline's."""
SPREAD, CLOSE_SPREAD, CLOSE = 0.014, 0.0035, 0.008
"""In crops, like all lengths here. A pair that is close is surely the right one, and is held more firmly. That is
not so on the ears, which masks often lack, nor on a leg whose landmarks were not seen."""
FACING = 0.035
"""What a difference between normals counts for, so that a leg's front does not pair with its back."""
INWARD_SHARE = 0.7
"""Not all that hides a horse is marked, so the mesh gives up sooner on shrinking than on growing."""
HIDDEN_TRUST = 0.1
"""Behind a rider or a fence the outline is the network's guess."""
TAIL_REACH = 2.0


def sample_outline(coverage: np.ndarray) -> np.ndarray:
    """[SAMPLES, 5] Evenly spaced x, y in crops, outward normals, and 1 where there is a point at all."""
    contours, _ = cv2.findContours((coverage > 127).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    contours = [contour[:, 0] for contour in contours if len(contour) > 24]
    if not contours:
        return np.zeros((SAMPLES, 5), np.float32)
    pixels = np.concatenate(contours)
    chosen = np.arange(SAMPLES) * len(pixels) // SAMPLES
    tangents = np.concatenate([np.roll(contour, -3, axis=0) - np.roll(contour, 3, axis=0) for contour in contours])[
        chosen
    ]
    normals = tangents[:, ::-1] * [-1, 1] / np.linalg.norm(tangents, axis=1, keepdims=True).clip(1e-6)
    return np.c_[(pixels[chosen] + 0.5) / CANVAS_PX, normals, np.ones(SAMPLES)].astype(np.float32)


class Pairs(NamedTuple):
    """[frames, pairs, ...] Vertices on the mesh's outline, and how far each lies outside the mask's."""

    vertices: Tensor
    points: Tensor
    normals: Tensor
    """In the picture, in crops per pixel."""
    misses: Tensor
    weights: Tensor


@dataclass(frozen=True)
class OutlineTargets:
    samples: Tensor
    """[frames, SAMPLES, 5]"""
    corners_px: Tensor
    """[frames, 1, 2] Of the crops, from the picture's centre."""
    sides_px: Tensor
    """[frames, 1, 1]"""
    half_size_px: Tensor
    trust: Tensor
    """[frames, SAMPLES]"""
    legs_seen: Tensor
    """[frames, 4]"""

    @classmethod
    def of(cls, evidence: Evidence, clarity: Tensor, legs_seen: Tensor, size: tuple[int, int]) -> "OutlineTargets":
        samples, guessed = [], []
        hidden_masks = 0 * evidence.masks if evidence.hidden is None else evidence.hidden
        for shown, hidden in zip(evidence.masks, hidden_masks, strict=True):
            samples.append(
                sample_outline(cv2.resize(cv2.add(shown, hidden), (CANVAS_PX,) * 2, None, 0, 0, cv2.INTER_CUBIC))
            )
            columns, rows = (samples[-1][:, :2] * len(hidden)).astype(int).T
            guessed.append(cv2.dilate(hidden, np.ones((5, 5)))[rows, columns] / 255)
        trust = clarity * (1 - 2 * torch.tensor(np.stack(guessed)).float()).clamp(min=HIDDEN_TRUST)
        crops, half_size = torch.tensor(evidence.crops)[:, None], torch.tensor(size) / 2
        corners = crops[..., :2] - half_size
        return cls(torch.from_numpy(np.stack(samples)), corners, crops[..., 2:], half_size, trust, legs_seen)

    def add_to(self, equations: NormalEquations, frames: slice, posed: Posed, reach: float) -> None:
        pairs = self.pairs(frames, posed, reach)
        jacobian = posed.pixel_jacobian(pairs.vertices, pairs.points, pairs.normals)
        equations.add(frames, jacobian, pairs.misses, pairs.weights)

    def pairs(self, frames: slice, posed: Posed, reach: float) -> Pairs:
        """Points further apart than `reach` lose their pull."""
        body, theirs, sides = posed.surface.body, self.samples[frames], self.sides_px[frames]
        vertices = posed.points(slice(len(body.template)))
        ours, indices = self._draw(frames, posed, vertices)
        our_keys, their_keys = (self._keys(frames, *each) for each in ((ours, 1), (theirs, -1)))
        (to_theirs, their_partners), (to_ours, our_partners) = (
            torch.cdist(seeking[:, ::SEEKING], sought).min(2)
            for seeking, sought in ((our_keys, their_keys), (their_keys, our_keys))
        )
        rows, seekers = torch.arange(len(ours))[:, None], torch.arange(0, SAMPLES, SEEKING).expand(len(ours), -1)
        our_side, their_side = torch.cat([seekers, our_partners], dim=1), torch.cat([their_partners, seekers], dim=1)
        distances, indices = torch.cat([to_theirs, to_ours], dim=1), indices[rows, our_side]
        ours, theirs = ours[rows, our_side], theirs[rows, their_side]
        normals = torch.nn.functional.normalize(ours[..., 2:4] + theirs[..., 2:4], dim=2)
        misses = (normals * (ours - theirs)[..., :2]).sum(2)

        reaches = (
            reach
            * torch.where(misses > 0, INWARD_SHARE, 1)
            * torch.where(body.part[indices] == Part.TAIL, TAIL_REACH, 1)
        )
        weights = self.trust[frames][rows, their_side] * geman_mcclure(distances, reaches) * (distances < 1)
        doubts = (posed.surface.legs[indices] * (1 - self.legs_seen[frames, None])).sum(2)
        firm = (1 - doubts) * ~posed.surface.ears[indices]
        weights *= 1 / SPREAD**2 + firm * cauchy(misses, CLOSE) / CLOSE_SPREAD**2
        return Pairs(indices, vertices[rows, indices], normals / sides, misses, weights)

    def _draw(self, frames: slice, posed: Posed, vertices: Tensor) -> tuple[Tensor, Tensor]:
        """Samples of the mesh's outline, and the vertex at each."""
        pixels = (posed.pixels(vertices) - self.corners_px[frames]) * (CANVAS_PX / self.sides_px[frames])
        projected = torch.cat([pixels, posed.in_camera(vertices)[..., 2:]], dim=2).numpy()
        faces = posed.surface.body.faces.int().numpy()
        samples, indices = np.zeros((len(pixels), SAMPLES, 5), np.float32), np.zeros((len(pixels), SAMPLES), np.int64)
        for row in np.flatnonzero(self.samples[frames, 0, 4].numpy()):
            nearest, barycentrics, _ = rasterise(projected[row], faces, CANVAS_PX, CANVAS_PX)
            samples[row] = sample_outline(255 * (nearest >= 0).view(np.uint8))
            columns, rows = (samples[row, :, :2] * CANVAS_PX).astype(int).T
            indices[row] = faces[nearest[rows, columns], barycentrics[rows, columns].argmax(1)]
        return torch.from_numpy(samples), torch.from_numpy(indices)

    def _keys(self, frames: slice, samples: Tensor, away: float) -> Tensor:
        """What pairing compares. The horse does not end where the picture or the crop does, so those are put away."""
        sides = self.sides_px[frames]
        pixels = self.corners_px[frames] + samples[..., :2] * sides
        inside = (pixels.abs() < self.half_size_px - 0.015 * sides) & ((samples[..., :2] - 0.5).abs() < 0.49)
        keys = samples * torch.tensor([1, 1, FACING, FACING, 1])
        keys[..., 4] = 2 * away * (1 - inside.all(2) * samples[..., 4])
        return keys
