"""Small operations on pictures and masks."""

import cv2
import numpy as np


def resized(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Masks become shares of each pixel."""
    picture = picture if picture.dtype == np.uint8 else picture.astype(np.float32)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if size[0] <= picture.shape[1] else cv2.INTER_LINEAR)


def blurred(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture.astype(np.float32), (0, 0), sigma)


def grown(mask: np.ndarray, pixels: float) -> np.ndarray:
    """A negative number shrinks it."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(abs(pixels)) + 1,) * 2)
    return (cv2.dilate if pixels > 0 else cv2.erode)(mask.astype(np.uint8), disc) > 0


def patches_of(mask: np.ndarray) -> tuple[int, np.ndarray]:
    """One more than the number of its connected parts, and each pixel's part. 0 is what lies outside the mask."""
    return cv2.connectedComponents(mask.astype(np.uint8))


def touching(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The connected parts of a mask that hold a seed."""
    labels = patches_of(mask)[1]
    return np.isin(labels, np.unique(labels[seeds & mask]))


def looked_up(picture: np.ndarray, places: np.ndarray, outside: float | None = None) -> np.ndarray:
    """At [height, width, 2] places, with pixel centres at whole numbers. By default the edge goes on outside."""
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    picture = picture if picture.dtype == np.uint8 else picture.astype(np.float32, copy=False)
    places, fill = places.astype(np.float32, copy=False), (outside or 0,) * 4
    return cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=border, borderValue=fill)  # pyright: ignore


def pixel_grid(size: tuple[int, int]) -> np.ndarray:
    """[height, width, 2] The places at which `looked_up` changes nothing."""
    return np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size)))


def filled_in(picture: np.ndarray, known: np.ndarray) -> np.ndarray:
    """[height, width, channels] with what is not known drawn smoothly from around it, and most from the same rows."""
    (height, width), share = known.shape, known.astype(np.float32)[..., None]
    if share.min() >= 1 or height * width == 1:
        return picture.astype(np.float32)
    smaller = -(-width // 4), -(-height // 2)
    coarse = resized(np.dstack([picture * share, share]), smaller)
    coarse = filled_in(coarse[..., :-1] / coarse[..., -1:].clip(1e-6), (8 * coarse[..., -1]).clip(max=1))
    around = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR).reshape(picture.shape)
    return share * picture + (1 - share) * around
