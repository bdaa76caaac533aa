"""Labelled stills: one horse, framed as perception crops it, in front of a photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ...core.body.skeleton import MIRRORED_LANDMARKS
from ...core.raster import rasterise
from .actions import random_action, random_pose
from .colours import develop, linear, mix
from .company import bystanders, outfit
from .ground import GROUNDS, Ground, grass, random_ground
from .horses import PosedHorse, pose, random_individual
from .light import direction, random_light
from .render import LitStage, Quality, Stage
from .surfaces import Owner
from .view import View


@dataclass(frozen=True)
class Picture:
    image: np.ndarray
    """[height, width, 3] uint8 RGB."""
    mask: np.ndarray
    """[height, width] 0 to 1: what is visible of the main horse, without rider, saddle or occluders."""
    any_horse: np.ndarray
    """[height, width] 0 to 1: what is visible of all horses."""
    hidden: np.ndarray
    """[height, width] 0 to 1: where the main horse is covered."""
    landmarks: np.ndarray
    """[landmarks, 2] Pixels, with centres at half-integers; hidden landmarks too."""
    landmark_depths: np.ndarray
    """[landmarks] Camera depth less the landmarks' mean, in withers heights."""
    heading: float
    """Radians from 0 to 2 pi, anticlockwise from above: 0 faces the picture's right, pi / 2 faces away."""
    box: np.ndarray
    """[4] x0, y0, x1, y1 of the whole horse, hidden parts too."""


def labelled(radiance: np.ndarray, coverage: np.ndarray, horse: PosedHorse, view: View) -> Picture:
    landmarks = horse.landmarks
    projected = view.project(landmarks)
    x, y, _ = landmarks.mean(0) - view.eye
    whole = rasterise(view.project(horse.surface.vertices), horse.surface.faces, *view.size)[0] >= 0
    return Picture(
        image=develop(radiance),
        hidden=cv2.morphologyEx((whole - coverage[Owner.HORSE]).clip(0, 1), cv2.MORPH_OPEN, np.ones((3, 3))),
        mask=coverage[Owner.HORSE].clip(0, 1),
        any_horse=(coverage[Owner.HORSE] + coverage[Owner.OTHER_HORSE]).clip(0, 1),
        landmarks=projected[:, :2],
        landmark_depths=projected[:, 2] - projected[:, 2].mean(),
        heading=float((horse.yaw - np.arctan2(y, x) + np.pi / 2) % (2 * np.pi)),
        box=_box(horse.surface.vertices, view).ravel(),
    )


def mirrored(picture: Picture) -> Picture:
    width, swapped = picture.image.shape[1], list(MIRRORED_LANDMARKS)
    return Picture(
        *(cv2.flip(pixels, 1) for pixels in (picture.image, picture.mask, picture.any_horse, picture.hidden)),
        landmarks=picture.landmarks[swapped] * np.array([-1, 1], np.float32) + np.array([width, 0], np.float32),
        landmark_depths=picture.landmark_depths[swapped],
        heading=(np.pi - picture.heading) % (2 * np.pi),
        box=picture.box[[2, 1, 0, 3]] * np.array([-1, 1, -1, 1], np.float32)
        + np.array([width, 0, width, 0], np.float32),
    )


def random_picture(rng: np.random.Generator, backgrounds: Sequence[Path], size: int = 280) -> Picture:
    """With no backgrounds, the backdrop is a blur of random colours."""
    individual, action = random_individual(rng), random_action(rng)
    horse = pose(individual, *random_pose(individual.rest_joints, rng, action))
    view = random_view(horse, random_heading(rng), size, rng)
    centre = horse.landmarks.mean(0)
    surfaces = [horse.surface, *outfit(horse, action, rng), *bystanders(horse, action, view.eye, rng)]

    backdrop = random_backdrop(backgrounds, size, rng)
    kind = str(rng.choice([*GROUNDS, "photo"], p=(0.37, 0.24, 0.17, 0.22)))
    if kind == "photo":
        albedo = backdrop[size // 2 :: 8, ::8].mean((0, 1))
        ground = Ground(albedo, albedo, 0.0, 0.0, radius=0.0)
    else:
        radius = float(np.linalg.norm(view.eye - centre)) * 1.15 + 1.2 + rng.exponential(9)
        ground = random_ground(kind, rng)._replace(radius=radius, smoothing=rng.uniform(0, 0.5))
    if kind == "grass" and rng.random() < 0.5:
        roots = centre[:2] + rng.normal(0, 0.9, (3500, 2))
        surfaces.append(grass(ground, roots, 0.03 + rng.exponential(0.035), 0.009, rng))

    x, y, _ = view.eye - centre
    light = random_light(np.arctan2(y, x), ground.albedo, rng)
    if rng.random() < 0.07:
        against = direction(np.arctan2(-y, -x) + rng.normal(0, 0.4), rng.uniform(0.1, 0.5))
        dim = rng.uniform(0.05, 0.3)
        light = light._replace(towards_sun=against, sky=dim * light.sky, ground=dim * light.ground)
        backdrop = backdrop * rng.uniform(1, 2) + rng.uniform(0, 0.3)
    radiance, coverage = LitStage(Stage(surfaces, ground, light, centre), Quality()).render(view, backdrop)
    if kind in ("sand", "dirt") and action not in ("stand", "idle", "graze", "lie") and rng.random() < 0.25:
        dust = _random_dust(horse, view, rng)
        radiance = mix(radiance, (1.2 * light.ground).astype(np.float32), dust)
        coverage *= np.minimum(1, 4 * (0.9 - dust)).clip(0)
    # Air and the lens lift the blacks.
    picture = labelled(radiance + np.float32(rng.exponential(0.003)), coverage, horse, view)
    # The body's mane falls to one side, which must not give away left and right.
    return mirrored(picture) if rng.random() < 0.5 else picture


def _box(vertices: np.ndarray, view: View) -> np.ndarray:
    pixels = view.project(vertices).T[:2].copy()
    return np.array([pixels.min(1), pixels.max(1)])


def random_heading(rng: np.random.Generator) -> float:
    """Radians, as a `Picture` has it. Side views are the most common."""
    off_side = rng.uniform(0, 35) if rng.random() < 0.5 else rng.uniform(35, 90)
    return float(np.radians(rng.choice((0, 180)) + rng.choice((-1, 1)) * off_side))


def random_view(horse: PosedHorse, heading: float, size: int, rng: np.random.Generator) -> View:
    elevation = rng.choice((15 * rng.random() ** 1.5, rng.uniform(15, 40), rng.uniform(-7, 0)), p=(0.77, 0.11, 0.12))
    distance, roll = 2.5 * 6 ** rng.random(), np.radians(rng.triangular(-6, 0, 6))
    centre = horse.landmarks.mean(0).astype(np.float64)
    eye = centre + distance * direction(horse.yaw - heading - np.pi / 2, np.radians(elevation))
    eye[2] = max(eye[2], 0.2)
    fill, shift = rng.uniform(0.68, 0.95), rng.uniform(-0.07, 0.07, 2)
    view = View.aimed(eye, centre, float(size), (size, size), roll)
    for every in (16, 16, 5):
        low, high = _box(horse.surface.vertices[::every], view)
        zoom = fill * size / float((high - low).max())
        target = eye + view.ray((low + high) / 2 - shift * size / zoom)
        view = View.aimed(eye, target, view.focal_px * zoom, view.size, roll)
    return view


def random_backdrop(backgrounds: Sequence[Path], size: int, rng: np.random.Generator) -> np.ndarray:
    if not backgrounds:
        return linear(
            cv2.resize(rng.integers(30, 220, (5, 5, 3), np.uint8), (size, size), interpolation=cv2.INTER_CUBIC)
        )
    path = backgrounds[rng.integers(len(backgrounds))]
    photo = cv2.imread(str(path))
    if photo is None:
        raise ValueError(f"The background {path} is not a readable picture.")
    side = max(int(min(photo.shape[:2]) * rng.uniform(0.5, 1)), 1)
    top, left = (rng.integers(extent - side + 1) for extent in photo.shape[:2])
    crop = cv2.resize(photo[top : top + side, left : left + side], (size, size))
    if rng.random() < 0.35:
        crop = cv2.GaussianBlur(crop, (0, 0), rng.uniform(0.5, 2.5))
    return linear(cv2.cvtColor(cv2.flip(crop, 1) if rng.random() < 0.5 else crop, cv2.COLOR_BGR2RGB))


def _random_dust(horse: PosedHorse, view: View, rng: np.random.Generator) -> np.ndarray:
    """[height, width] The opacity of clouds kicked up around the hooves."""
    low = horse.joints[horse.joints[:, 2].argsort()[:4]] * (1, 1, 0) + rng.normal(
        (0, 0, 0.03), (0.12, 0.12, 0.02), (4, 3)
    )
    columns, rows = (np.arange(count, dtype=np.float32) for count in view.size)
    density = np.zeros(view.size[::-1], np.float32)
    for x, y, depth in view.project(low):
        width, height = view.focal_px / depth * rng.uniform((0.1, 0.04), (0.35, 0.13))
        density += rng.uniform(0.2, 1.2) * np.outer(
            np.exp(-(((rows - y) / height) ** 2)), np.exp(-(((columns - x) / width) ** 2))
        )
    billows = cv2.resize(rng.uniform(0.4, 1.4, (20, 20)).astype(np.float32), view.size, interpolation=cv2.INTER_CUBIC)
    return 1 - np.exp(-density * billows)
