"""Which pixels of a crop surely show the horse. The mask alone is too coarse: its rim holds grass, sky and rider."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from .colour import ramp

RIM = 0.006
"""Never trusted: this far inside the mask's edge, as a share of the crop's side."""
DOUBT = 0.035
"""Up to this far inside, a pixel must also be unlike what lies around the horse there."""
CREDIT = 0.003
"""Each such step further inside multiplies the odds that a pixel is horse by e."""
COLOUR_BINS = 16
CELLS = 8
"""Along each side. The surroundings are judged cell by cell, so that a white fence does not rule out a white sock."""


def trusted_pixels(picture: np.ndarray, mask: np.ndarray, known: np.ndarray) -> np.ndarray:
    """[side, side] from 0 to 1, given the uint8 crop, its boolean mask, and where that is known."""
    inside, outside = (_depth(region) for region in (mask & known, ~mask))
    bins = (picture.astype(int) * COLOUR_BINS // 256) @ np.array([COLOUR_BINS**2, COLOUR_BINS, 1])
    horse = _colour_shares(bins, ramp(inside, RIM, 2 * RIM), cells=1)
    around = _colour_shares(bins, known * ramp(outside, RIM, 2 * RIM) * ramp(outside, 3 * DOUBT, DOUBT), CELLS)
    red, green, blue = np.moveaxis(picture, 2, 0).astype(np.float32)
    # Deep inside, a blaze may match the clouds and stay, but bright blue is sky in a gap that the mask closed.
    inland = 1 - ramp(blue - red, 12, 24) * ramp(blue, 110, 150)
    horse *= np.exp(inland * (inside - RIM).clip(0, DOUBT) / CREDIT)
    horse_like, deep = ramp(horse / (horse + around), 0.35, 0.7), inland * ramp(inside, 0.7 * DOUBT, DOUBT)
    # No horse is green, beyond the cast of the light.
    greenness = green - np.maximum(red, blue)
    cast = max(float(np.median(greenness[mask])), 0) if mask.any() else 0
    likely = np.asarray(np.maximum(horse_like, deep) * ramp(greenness - cast, 16, 8), np.float32)
    # A pixel beside a doubtful one is a mixture.
    return ramp(inside, 0.7 * RIM, 1.7 * RIM) * cv2.erode(likely, np.ones((3, 3), np.uint8))


def _depth(region: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the region's edge, as a share of the side; 0 outside."""
    return cv2.distanceTransform(region.view(np.uint8), cv2.DIST_L2, 5).clip(0, len(region)) / len(region)


def _colour_shares(bins: np.ndarray, weights: np.ndarray, cells: int) -> np.ndarray:
    """[side, side] How common each pixel's colour is among the weighted pixels in and around its cell."""
    steps = np.arange(len(bins)) * cells // len(bins)
    slots = (steps[:, None] * cells + steps) * COLOUR_BINS**3 + bins
    counts = np.bincount(slots.ravel(), weights.ravel(), cells**2 * COLOUR_BINS**3).astype(np.float32)
    counts = gaussian_filter(counts.reshape(cells, cells, *[COLOUR_BINS] * 3), (0.5, 0.5, 0.4, 0.4, 0.4), radius=1)
    return (counts / (counts.sum(axis=(2, 3, 4), keepdims=True) + 1)).ravel()[slots] + 1e-6
