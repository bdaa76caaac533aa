"""VarenPoser: labelled video from a seed. `random_shot` plans a clip, and `clips.filmed` draws it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from .cameras import CAMERAS, random_views
from .clips import Shot
from .encounters import random_company
from .fits import Fit
from .horses import outline_points, random_individual
from .paddock import random_paddock
from .sequences import random_sequence

BENCHMARK_SEEDS = range(4_000_000_000, 4_001_000_000)
"""Kept for measuring. Nothing may train on them."""
FRAME_RATES = {12: 0.05, 15: 0.05, 24: 0.2, 25: 0.2, 30: 0.3, 50: 0.05, 60: 0.1, 120: 0.05}


def random_shot(
    seed: int,
    frames: int,
    fps: float | None = None,
    size: tuple[int, int] = (640, 360),
    camera: str | None = None,
    action: str | None = None,
    zoom: bool | None = None,
    heading: float | None = None,
    plain: bool = False,
    fits: Iterable[Fit] = (),
) -> Shot:
    """What is left at None is drawn. `heading` is about that of `Picture` in the middle of the clip.

    A `plain` shot has a bare horse on its own, sharp and not cut off by a close framing.
    """
    horse_rng, motion_rng, camera_rng, rng = np.random.default_rng(seed).spawn(4)
    drawn_fps = float(rng.choice(list(FRAME_RATES), p=list(FRAME_RATES.values())))
    drawn_camera = str(rng.choice(list(CAMERAS), p=list(CAMERAS.values())))
    drawn_zoom, truncated, drawn_heading = rng.random() < 0.12, rng.random() < 0.1, rng.uniform(0, 2 * np.pi)
    fps, camera, zoom = fps or drawn_fps, camera or drawn_camera, drawn_zoom if zoom is None else zoom

    individual, times_s = random_individual(horse_rng), np.arange(frames) / fps
    sequence = random_sequence(individual.rest_joints, times_s, motion_rng, action, fits)
    points = outline_points(individual, sequence.angles, sequence.pelvis_positions)
    azimuth = float(sequence.angles[frames // 2, 0]) - (drawn_heading if heading is None else heading) - np.pi / 2
    views = random_views(camera, points, azimuth, fps, size, zoom, truncated and not plain, camera_rng)

    paddock_seed, outfit_seed = rng.integers(2**31, size=2).tolist()
    paddock = partial(random_paddock, points.mean(1), views, paddock_seed)
    shot = Shot(individual, times_s, sequence, camera, views, paddock)
    if plain:
        return shot
    eyes, exposure_s = np.array([view.eye for view in views]), 1 / rng.uniform(60, 250)
    return replace(
        shot,
        outfit_seed=outfit_seed,
        company=partial(random_company, sequence, times_s, eyes, int(rng.integers(2**31))),
        shutter=min(exposure_s * fps, 0.5) * (rng.random() < 0.3),
        defocus_px=rng.uniform(0.8, 3) * (rng.random() < 0.35),
        softness_px=rng.uniform(0.5, 1.3) * (rng.random() < 0.2),
    )
