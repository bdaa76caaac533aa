"""A labelled picture as a random crop of poor footage."""

import cv2
import numpy as np

from ...core.body.skeleton import MIRRORED_LANDMARKS
from ...core.perception.backbone import CROP_PX
from ...core.perception.crops import PADDING_RGB, box_of, warp
from ...core.perception.head import MASK_PX
from .labelled import Labelled

Example = dict[str, np.ndarray]


def example(source: Labelled, backdrop: np.ndarray, wide: bool, rng: np.random.Generator) -> Example:
    """A `wide` example shows the horse small and anywhere, as a search of a whole frame does."""
    inside, box = _truncate(source, rng)
    affine, mirrored = _random_affine(box, wide, rng)
    shown = warp(inside, affine, CROP_PX, (0,)) / 255
    crop = warp(source.picture, affine, CROP_PX, PADDING_RGB)
    backdrop = cv2.resize(backdrop, (CROP_PX, CROP_PX))
    uncovered = 1 - _occluders(rng) if rng.random() < 0.15 else np.ones_like(shown)
    filled = shown
    if wide:
        filled, uncovered = _letterbox(rng), uncovered * shown
    crop = _degrade(_blend(crop, backdrop, uncovered), rng)
    crop = _blend(crop, np.array(PADDING_RGB), filled)
    shown = shown * filled

    def coverage(mask: np.ndarray | None) -> np.ndarray:
        if mask is None:
            return np.full((MASK_PX, MASK_PX), np.nan)
        seen = warp(mask, affine, CROP_PX, (0,)) / 255 * shown * uncovered
        return cv2.resize(seen, (MASK_PX, MASK_PX), interpolation=cv2.INTER_AREA)

    order = list(MIRRORED_LANDMARKS) if mirrored else slice(None)
    points = source.points[order] @ affine[:, :2].T + affine[:, 2]
    known = np.isfinite(points[:, 0])
    columns, rows = np.nan_to_num(points).clip(0, CROP_PX - 1).astype(int).T
    in_picture = known & (shown[rows, columns] > 0.5) & (np.abs(points - CROP_PX / 2).max(1) < CROP_PX / 2)
    return {
        "crop": crop,
        "mask": coverage(None if wide and source.box is not None else source.mask).astype(np.float16),
        "any_horse": coverage(source.any_horse).astype(np.float16),
        "present": np.array(0 if source.box is None else np.nan if wide else 1, np.float32),
        "points": np.where(in_picture[:, None] & (not wide), points / CROP_PX, np.nan).astype(np.float32),
        "in_picture": np.where((known | source.absent[order]) & (not wide), in_picture, np.nan).astype(np.float32),
        "depths": np.where(wide, np.nan, source.depths[order]).astype(np.float32),
        "heading": np.array(np.nan if wide else np.pi - source.heading if mirrored else source.heading, np.float32),
    }


def _blend(front: np.ndarray, back: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return (front * alpha[..., None] + back * (1 - alpha[..., None])).round().astype(np.uint8)


def _truncate(source: Labelled, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Sometimes let the picture end part way across the horse. Returns what is left of it, and of the horse's box."""
    inside = np.full(source.picture.shape[:2], 255, np.uint8)
    size = np.array(inside.shape[::-1])
    if source.box is None:
        half = size * rng.uniform(0.2, 0.45)
        centre = size / 2 + (size / 2 - half) * rng.uniform(-0.7, 0.7, 2)
        return inside, np.stack([centre - half, centre + half])
    if rng.random() > 0.17:
        return inside, source.box
    (left, top), (right, bottom) = source.box
    share = rng.uniform(0, 0.55)
    inside[
        (
            np.s_[:, : max(int(left + share * (right - left)), 0)],
            np.s_[:, int(right - share * (right - left)) :],
            np.s_[int(bottom - 0.8 * share * (bottom - top)) :],
        )[rng.choice(3, p=(0.4, 0.4, 0.2))]
    ] = 0
    if source.mask is not None and (rest := (source.mask & inside) > 127).any():
        return inside, box_of(rest)
    return inside, source.box.clip(*box_of(inside))


def _random_affine(box: np.ndarray, wide: bool, rng: np.random.Generator) -> tuple[np.ndarray, bool]:
    mirrored, angle, stretch = rng.random() < 0.5, rng.normal(0, 0.09), np.exp(rng.normal(0, 0.04))
    fill = np.exp(rng.uniform(np.log(0.1), np.log(0.6))) if wide else np.clip(rng.normal(0.82, 0.09), 0.55, 1.05)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * [-stretch if mirrored else stretch, 1 / stretch] * fill * CROP_PX / np.ptp(box, axis=0).max()
    centre = 0.5 + (rng.uniform(-1, 1, 2) * [0.5 - fill / 3, 0.2] if wide else rng.normal(0, 0.035, 2))
    return np.c_[linear, centre * CROP_PX - linear @ box.mean(0)], mirrored


def _letterbox(rng: np.random.Generator) -> np.ndarray:
    filled, bar = np.ones((CROP_PX, CROP_PX)), int(rng.choice([0, 0.125, 0.22]) * CROP_PX)
    filled[:bar] = filled[CROP_PX - bar :] = 0
    return filled


def _occluders(rng: np.random.Generator) -> np.ndarray:
    """Posts and rails."""
    covered = np.zeros((CROP_PX, CROP_PX), np.uint8)
    for _ in range(rng.integers(1, 4)):
        at, slant = rng.integers(40, CROP_PX - 40), rng.integers(-25, 25)
        ends = np.array([[at - slant, 0], [at + slant, CROP_PX]])[:, :: rng.choice([1, -1])]
        cv2.line(covered, ends[0].tolist(), ends[1].tolist(), (255,), int(rng.integers(3, 20)), cv2.LINE_AA)
    return covered / 255


def _degrade(crop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    colours = crop.astype(np.float32) / 255
    grey = colours.mean(-1, keepdims=True)
    colours = (grey + (colours - grey) * (0 if rng.random() < 0.05 else rng.uniform(0.6, 1.3))).clip(0)
    colours = colours ** np.exp(rng.normal(0.05, 0.25)) * np.exp(rng.normal(-0.05, 0.17) + rng.normal(0, 0.035, 3))
    colours = (colours + rng.uniform(-0.02, 0.06)).astype(np.float32)
    if rng.random() < 0.2:
        colours = cv2.blur(colours, (int(rng.choice([3, 5, 7])), 1))
    size = int(CROP_PX * rng.uniform(0.25, 0.9)) if rng.random() < 0.55 else CROP_PX
    colours = cv2.resize(colours, (size, size), interpolation=cv2.INTER_AREA)
    colours = colours + rng.normal(0, rng.uniform(0, 0.012), colours.shape)
    jpeg = cv2.imencode(
        ".jpg", (255 * colours.clip(0, 1)).astype(np.uint8), (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 96)))
    )
    return cv2.resize(np.asarray(cv2.imdecode(jpeg[1], cv2.IMREAD_COLOR)), (CROP_PX, CROP_PX))
