"""Square windows on a picture, as the networks see them."""

import cv2
import numpy as np

from .backbone import CROP_PX

PADDING_RGB = (124, 116, 104)
"""What lies beyond the picture's edge: the backbone's zero."""
FILL = 0.84
"""The share of a crop that the horse's longer side takes."""


def window_around(box: np.ndarray, fill: float = FILL) -> np.ndarray:
    """[[x0, y0], [x1, y1]] -> left, top and side."""
    side = np.ptp(box, axis=0).max() / fill
    return np.array([*(box.mean(0) - side / 2), side])


def box_of(mask: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.array([[left, top], [left + width, top + height]], float)


def warp(picture: np.ndarray, affine: np.ndarray, size: int, padding: tuple[int, ...]) -> np.ndarray:
    """Resample without aliasing through a [2, 3] map between continuous pixel coordinates."""
    linear = affine[:, :2]
    while abs(np.linalg.det(linear)) < 0.4 and min(picture.shape[:2]) > 1:
        height, width = picture.shape[:2]
        picture = cv2.resize(picture, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
        linear = linear * [width / (width // 2), height / (height // 2)]
    between_centres = np.c_[linear, affine[:, 2] + linear.sum(1) / 2 - 0.5]
    return cv2.warpAffine(picture, between_centres, (size, size), flags=cv2.INTER_LINEAR, borderValue=padding)


def onto_window(window: np.ndarray, size: int) -> np.ndarray:
    """The [2, 3] map from a picture's pixels to those of a crop of this size."""
    return np.c_[np.eye(2), -window[:2]] * size / window[2]


def onto_picture(crop: np.ndarray, window: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A square map over a window, in a picture of this width and height. It is 0 outside the window."""
    cell = window[2] / len(crop)
    return cv2.warpAffine(crop, np.c_[cell * np.eye(2), window[:2] + cell / 2 - 0.5], size)


def cut(picture: np.ndarray, window: np.ndarray) -> np.ndarray:
    """The [280, 280, 3] crop under a window."""
    return warp(picture, onto_window(window, CROP_PX), CROP_PX, PADDING_RGB)
