"""Colours are linear RGB until a picture is developed."""

import cv2
import numpy as np

GAMMA = 2.2
_LINEAR = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)


def linear(pixels: np.ndarray) -> np.ndarray:
    return cv2.LUT(pixels, _LINEAR)


def colour(code: str) -> np.ndarray:
    """From six hexadecimal digits of sRGB."""
    return _LINEAR[list(bytes.fromhex(code))]


def vary(base: np.ndarray, rng: np.random.Generator, value: float = 0.2, hue: float = 0.06) -> np.ndarray:
    return (base * np.exp(rng.normal(0, value) + rng.normal(0, hue, 3))).clip(0, 0.9).astype(np.float32)


def pick(codes: str, rng: np.random.Generator) -> np.ndarray:
    """A variation on one of these space-separated colours."""
    return vary(colour(rng.choice(codes.split())), rng)


def mix(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Blend [..., 3] colours by a [...] share of the second."""
    return first + share[..., None].astype(np.float32) * (second - first)


def develop(radiance: np.ndarray) -> np.ndarray:
    """[height, width, 3] -> uint8 sRGB, with highlights that roll off as on film."""
    radiance = np.maximum(radiance, np.float32(1e-6))
    bright = np.maximum(radiance - 0.6, 0)
    return cv2.convertScaleAbs(cv2.pow(radiance - bright + bright / (1 + 2.2 * bright), 1 / GAMMA), alpha=255)
