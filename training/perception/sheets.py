"""Labelled pictures in one fixed layout, so that thousands can lie on the training device and be cropped in batches."""

from enum import IntEnum

import numpy as np
import torch
from torch import Tensor

from ...core.perception.crops import PADDING_RGB, onto_window, warp, window_around
from .labelled import Labelled

SHEET_PX, SHEET_FILL = 320, 0.75

Batch = dict[str, Tensor]
"""The first axis is the picture. Points and boxes run from 0 to 1 across it. What is not labelled is NaN."""


class Layer(IntEnum):
    """After red, green and blue."""

    INSIDE = 3
    MASK = 4
    ANY_HORSE = 5
    HIDDEN = 6


def sheet_of(source: Labelled) -> dict[str, np.ndarray]:
    size = np.array(source.picture.shape[1::-1], float)
    whole = np.stack([0 * size, size])
    box = whole if source.box is None else source.box
    window = window_around(box, SHEET_FILL if source.box is not None else size.max() / size.min())
    affine, masks = onto_window(window, SHEET_PX), (source.mask, source.any_horse, source.hidden)
    inside = np.full(source.picture.shape[:2], 255, np.uint8)
    layers = [warp(0 * inside if mask is None else mask, affine, SHEET_PX, (0,)) for mask in (inside, *masks)]
    return {
        "layers": np.dstack([warp(source.picture, affine, SHEET_PX, PADDING_RGB), *layers]).transpose(2, 0, 1),
        "known_masks": np.array([mask is not None for mask in masks]),
        "box": ((box - window[:2]) / window[2]).clip(0, 1).astype(np.float32),
        "present": np.array(source.present),
        "points": ((source.points - window[:2]) / window[2]).astype(np.float32),
        "absent": source.absent,
        "depths": source.depths.astype(np.float32),
        "heading": np.array(source.heading, np.float32),
        "unsure_sides": np.array(source.unsure_sides),
        "taught_mask": np.array(source.taught_mask),
    }


def stack_sheets(sources: list[Labelled]) -> dict[str, np.ndarray]:
    sheets = [sheet_of(source) for source in sources]
    return {key: np.stack([sheet[key] for sheet in sheets]) for key in sheets[0]}


def on_device(sheets: dict[str, np.ndarray], device: str) -> Batch:
    return {key: torch.from_numpy(array).to(device) for key, array in sheets.items()}


def rows_of(batch: Batch, rows: Tensor | slice) -> Batch:
    return {key: values[rows] for key, values in batch.items()}


def joined(batches: list[Batch]) -> Batch:
    return {key: torch.cat([batch[key] for batch in batches]) for key in batches[0]}
