"""How a clip is filmed: where the camera is, what it aims at, and its lens."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .light import direction
from .noise import ramp, wander
from .view import View

CAMERAS = {"fixed": 0.15, "pan": 0.25, "handheld": 0.3, "orbit": 0.1, "dolly": 0.2}
"""Each kind's share of random shots."""
_WIDEST_MM, _LONGEST_MM = 24, 200
"""On a sensor whose longer side is 36 mm."""
_CLEARANCE = 1.7
_SMALLEST_HORSE = 0.2
"""Its withers height over the picture's shorter side. A fixed camera rather lets the horse leave."""


def smoothed(path: np.ndarray, frames: float) -> np.ndarray:
    """[frames, n] through a Gaussian of this deviation. Steady travel stays as it is, at the ends too."""
    steps = np.arange(len(path))[:, None]
    slope, start = np.polyfit(steps[:, 0], path, 1) if len(path) > 1 else (0, 0)
    trend = start + slope * steps
    return trend + gaussian_filter1d(path - trend, frames, axis=0, mode="nearest")


def random_views(
    kind: str,
    points: np.ndarray,
    azimuth: float,
    fps: float,
    size: tuple[int, int],
    zoom: bool,
    truncated: bool,
    rng: np.random.Generator,
) -> list[View]:
    """Frame the [frames, points, 3] of a horse, from this azimuth around it in the middle of the clip."""
    if kind not in CAMERAS:
        raise ValueError(f"There is no camera {kind!r}: choose one of {', '.join(CAMERAS)}.")
    times = (np.arange(len(points)) - len(points) // 2) / fps
    path = smoothed((points.min(1) + points.max(1)) / 2, 0.35 * fps)
    targets = np.broadcast_to(path.mean(0), path.shape) if kind == "fixed" else path + 0.05 * _drift(times, 0.3, rng)
    shake = np.radians(rng.uniform(0.05, 0.3)) * (kind == "handheld")
    tremor = shake * (_drift(times, 1.2, rng) + 0.2 * _drift(times, 5, rng))
    rolls = np.radians(rng.normal(0, 1.5 if kind == "handheld" else 0.5)) + 2 * tremor[:, 0]
    zooms = np.exp(zoom * rng.choice((-1, 1)) * rng.uniform(0.25, 0.6) * ramp(times, -0.9, 0.9))
    fill = (
        rng.uniform(1.15, 1.6) if truncated else rng.uniform(0.8, 0.97) if kind == "fixed" else rng.uniform(0.55, 0.92)
    )

    distance, seed = 2.8 * 5 ** rng.random(), rng.integers(2**31)
    while True:
        eyes = _eyes(kind, path, times, azimuth, distance, np.random.default_rng(seed))
        ranges = np.linalg.norm(eyes - path, axis=1)
        views = [
            View.aimed(eye, target, scale, (0, 0), roll)
            for eye, target, scale, roll in zip(eyes, targets + ranges[:, None] * tremor, zooms, rolls, strict=True)
        ]
        extent = np.max([np.abs(view.project(at)[:, :2]).max(0) for view, at in zip(views, points, strict=True)], 0)
        focal_px = max(fill * (np.divide(size, 2) / extent).min(), _SMALLEST_HORSE * min(size) * np.median(ranges))
        focal_px = min(focal_px, _LONGEST_MM / 36 * max(size) / zooms.max())
        clear = ranges.min() > max(_CLEARANCE, 0.4 * ranges.max())
        if clear and focal_px * zooms.min() > _WIDEST_MM / 36 * max(size):
            return [replace(view, focal_px=float(focal_px * view.focal_px), size=size) for view in views]
        distance *= 1.25


def _drift(times: np.ndarray, hertz: float, rng: np.random.Generator) -> np.ndarray:
    return np.column_stack([wander(times, hertz, rng) for _ in range(3)])


def _eyes(
    kind: str, path: np.ndarray, times: np.ndarray, azimuth: float, distance: float, rng: np.random.Generator
) -> np.ndarray:
    """[frames, 3] Mostly at eye height; otherwise crouching, or from a stand."""
    raised = 1.2 + rng.uniform(0, 0.2) * distance
    height = rng.choice((rng.uniform(0.8, 1.12), rng.uniform(0.4, 0.8), raised), p=(0.72, 0.14, 0.14))
    track = path * (1, 1, 0) + (0, 0, height)
    middle, outward = track[len(track) // 2], direction(azimuth, 0.0)
    still = np.tile(middle + distance * outward, (len(track), 1))
    if kind == "orbit":
        turning = rng.choice((-1, 1)) * min(rng.uniform(0.15, 0.6), 3 / distance)
        return track + distance * direction(azimuth + turning * times, 0 * times)
    if kind == "dolly":
        if np.linalg.norm(track[-1] - track[0]) > 1 and rng.random() < 0.65:
            return still + rng.uniform(0.8, 1.1) * (track - middle)
        speed = min(rng.uniform(0.4, 1.2), 0.3 * distance / max(-times[0], 1e-3))
        return still + speed * times[:, None] * direction(azimuth + np.pi / 2 * rng.integers(4), 0.0)
    if kind == "handheld":
        eyes = still + 0.012 * _drift(times, 0.4, rng)
        if rng.random() < 0.4:
            eyes += rng.uniform(0.3, 0.9) * times[:, None] * direction(rng.uniform(0, 2 * np.pi), 0.0)
            eyes[:, 2] += 0.01 * np.sin(2 * np.pi * (1.8 * times + rng.random()))
        return eyes
    return still
