"""Linear light, soft thresholds and picture look-ups."""

import cv2
import numpy as np
import torch

_LEVELS = np.linspace(0, 1, 256)
LINEAR_OF_SRGB = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4).astype(np.float32)
SRGB_OF_LINEAR = np.interp(np.linspace(0, 1, 1 << 16), LINEAR_OF_SRGB, np.arange(256)).round().astype(np.uint8)


def to_linear(picture: np.ndarray) -> np.ndarray:
    """uint8 sRGB -> float32 from 0 to 1."""
    return cv2.LUT(picture, LINEAR_OF_SRGB)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    return SRGB_OF_LINEAR[(linear.clip(0, 1) * (len(SRGB_OF_LINEAR) - 1)).astype(np.uint16)]


def difference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """How unlike two linear colours look, from 0 to 1."""
    offset = np.sqrt(a.clip(0)) - np.sqrt(b.clip(0))
    return np.sqrt(np.einsum("...c,...c", offset, offset) / 3)


def ramp(values: np.ndarray, start: float, end: float) -> np.ndarray:
    """Smoothly from 0 at `start` to 1 at `end`."""
    t = ((values - start) / (end - start)).clip(0, 1)
    return t * t * (3 - 2 * t)


def sample(picture: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Bilinear look-up of a float32 [height, width, channels] at [points, 2] from 0 to 1, clamped to its edge."""
    grid = torch.from_numpy(places.astype(np.float32) * 2 - 1)[None, None]
    planes = torch.from_numpy(picture).permute(2, 0, 1)[None]
    return torch.nn.functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)[0, :, 0].T.numpy()


def gamma_encoded(linear: torch.Tensor) -> torch.Tensor:
    """Nearly sRGB, for losses: its slope stays finite at black and below it."""
    return linear.sign() * ((linear.abs() + 0.002) ** 0.42 - 0.002**0.42) * 1.078
