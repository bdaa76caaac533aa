"""The paper's two stages of AdamW over four terms.

Steps, rate, weights and what each stage frees are the paper's. It does not say how the terms are scaled, so they are as
in the official code: means, with squared landmark errors in crops, and a pull towards the network's output.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...core.animoformer.predict import Guess
from ...core.camera.path import CameraPath
from ...core.perception.crops import box_of, warp, window_around
from ...core.result import Evidence, Footage
from .model import Model, Unknowns
from .silhouette import SIZE_PX, soft_silhouettes

STEPS, LEARNING_RATE = 100, 5e-3


class Stage(NamedTuple):
    free: tuple[str, ...]
    landmarks: float
    smoothness: float
    mask: float
    regularity: float


STAGES = Stage(Unknowns._fields, 10_000, 100, 100, 1000), Stage(("shape",), 100, 100, 10_000, 300)


@dataclass(frozen=True)
class Targets:
    """The evidence in the paper's crops: squares on the mask's box, with no margin."""

    windows: Tensor
    """[frames, 3] Left, top and side in pixels."""
    landmarks: Tensor
    """[frames, 2, landmarks] From 0 to 1 across the crop."""
    confidence: Tensor
    masks: Tensor
    seen: Tensor

    @classmethod
    def of(cls, evidence: Evidence, device: torch.device) -> "Targets":
        windows, masks = evidence.crops.copy(), np.zeros((len(evidence.masks), SIZE_PX, SIZE_PX))
        for row, mask in enumerate(evidence.masks):
            if (mask > 127).any():
                window = window_around(box_of(mask > 127), fill=1)
                masks[row] = warp(mask, np.c_[np.eye(2), -window[:2]] * SIZE_PX / window[2], SIZE_PX, (0,)) > 127
                windows[row] = window * evidence.crops[row, 2] / len(mask) + [*evidence.crops[row, :2], 0]
        landmarks = (evidence.landmarks.transpose(0, 2, 1) - windows[:, :2, None]) / windows[:, 2:, None]
        seen = (evidence.presence > 0)[:, None, None]
        arrays = windows, landmarks, evidence.landmark_confidence[:, None] * seen, masks, seen
        return cls(*(torch.tensor(array, dtype=torch.float32, device=device) for array in arrays))


def post_optimise(
    footage: Footage, evidence: Evidence, camera_path: CameraPath, guess: Guess, device: str, steps: int = STEPS
) -> np.ndarray:
    """[frames, vertices, 2] Our horse's vertices in the footage's pixels, after `steps` steps of each stage."""
    model, targets = Model(torch.device(device)), Targets.of(evidence, torch.device(device))
    windows = targets.windows
    centre = windows.new_tensor([footage.width / 2, footage.height / 2, 0])
    start = model.start_from(guess, windows.new_tensor(camera_path.focal_px), windows - centre)
    unknowns = Unknowns(*(values.clone() for values in start))
    for stage in STAGES:
        for name, values in unknowns._asdict().items():
            values.requires_grad_(name in stage.free)
        optimiser = torch.optim.AdamW([getattr(unknowns, name) for name in stage.free], LEARNING_RATE, fused=True)
        for _ in range(steps):
            optimiser.zero_grad()
            loss(stage, model, unknowns, start, targets).backward()
            optimiser.step()
    return (windows[:, :2, None] + windows[:, 2:, None] * model.in_crops(unknowns).detach()).mT.cpu().numpy()


def loss(stage: Stage, model: Model, unknowns: Unknowns, start: Unknowns, targets: Targets) -> Tensor:
    vertices = model.in_crops(unknowns)
    landmarks = (targets.confidence * (model.landmarks(vertices) - targets.landmarks).square()).mean()
    mask = (targets.seen * (soft_silhouettes(SIZE_PX * vertices.mT, model.faces) - targets.masks).abs()).mean()
    moving = (unknowns.orientation, unknowns.pose, unknowns.shape) if len(vertices) > 1 else ()
    smoothness = sum(values.diff(dim=0).square().mean() for values in moving)
    regularity = sum((now - then).square().mean() for now, then in zip(unknowns, start, strict=True))
    return (
        stage.landmarks * landmarks + stage.smoothness * smoothness + stage.mask * mask + stage.regularity * regularity
    )
