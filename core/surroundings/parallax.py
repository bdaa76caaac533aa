"""Optical flow between keyframes, and the depth that it shows if nothing moves."""

from dataclasses import dataclass

import cv2
import numpy as np

from .keyframes import Keyframe
from .pictures import blurred, looked_up, pixel_grid

LEAST_SHIFT, WIDEST_SHIFT = 0.002, 0.08
"""By which the step between two cameras moves a point at the horse's distance, in picture widths."""
LEAST_OVERLAP = 0.5
MATCH_PX, GRAIN = 0.35, 2.0
"""A match errs by the first in the best texture, and by a pixel more where the slope is the second, in grey levels."""


@dataclass(frozen=True)
class Parallax:
    nearness: np.ndarray
    """[height, width] Inverse depth."""
    precision: np.ndarray
    """[height, width] The inverse of its variance: 0 where the camera does not travel."""


def optical_flow(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[height, width, 2] between RGB pictures."""
    margin = max(32 - min(first.shape[:2]), 0)  # OpenCV refuses small ones
    greys = [np.pad(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), (0, margin), "edge") for each in (first, second)]
    search = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setPatchStride(4)
    search.setGradientDescentIterations(12)
    return search.calc(*greys, None)[: first.shape[0], : first.shape[1]]  # pyright: ignore


def stray_flow(keyframe: Keyframe, other: Keyframe, depths: np.ndarray) -> np.ndarray:
    """The flow to the other that the camera's motion leaves unexplained at these depths, in this one's pixels."""
    return optical_flow(keyframe.picture, _aligned(keyframe, other, depths)[0])


def measure_parallax(keyframe: Keyframe, partners: list[Keyframe], depths: np.ndarray) -> Parallax:
    """The search starts at these depths."""
    camera, total, precision = keyframe.camera, np.zeros_like(depths), np.zeros_like(depths)
    grey = cv2.cvtColor(keyframe.picture, cv2.COLOR_RGB2GRAY)
    slopes = np.dstack([cv2.Sobel(grey, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1))])
    for other in partners:
        aligned, places = _aligned(keyframe, other, depths)
        forth, back = optical_flow(keyframe.picture, aligned), optical_flow(aligned, keyframe.picture)
        matches = looked_up(places, pixel_grid(camera.size) + forth)
        round_trip = forth + looked_up(back, pixel_grid(camera.size) + forth)

        turn, focal_px = other.camera.T_world_camera[:3, :3].astype(np.float32), other.camera.focal_px
        rays, step = camera.rays() @ turn, (camera.eye - other.camera.eye).astype(np.float32) @ turn
        seen = (matches + 0.5 - np.array(other.camera.size, np.float32) / 2) / focal_px
        pull, miss = focal_px * (step[:2] - seen * step[2]), focal_px * (seen * rays[..., 2:] - rays[..., :2])
        strength = _dot(pull, pull) + 1e-9
        nearness = _dot(pull, miss) / strength
        astray = miss - nearness[..., None] * pull

        texture = blurred(_dot(slopes, pull) ** 2 / strength, 2.5) + 1e-3
        variance = (
            MATCH_PX**2 + GRAIN**2 / texture + 4 * blurred(_dot(astray, astray) + _dot(round_trip, round_trip), 1)
        )
        weight = strength / variance * ~keyframe.covered * (looked_up(other.covered, matches, outside=1) == 0)
        total, precision = total + weight * nearness, precision + weight
    return Parallax(total / (precision + 1e-9), precision)


def partners_of(keyframes: list[Keyframe], index: int) -> list[Keyframe]:
    """On either side, the keyframe with the widest step that flow can bridge, and the one half as far."""
    keyframe, partners = keyframes[index], []
    camera = keyframe.camera
    probes = camera.with_width(8)
    probes = probes.points(np.full(probes.size[::-1], keyframe.distance, np.float32)).reshape(-1, 3)
    for side in (keyframes[:index][::-1], keyframes[index + 1 :]):
        shifts = []
        for other in side:
            shift = np.linalg.norm(other.camera.eye - camera.eye) * camera.focal_px / keyframe.distance / camera.size[0]
            if shifts and (shift > WIDEST_SHIFT or other.camera.sees(probes).mean() < LEAST_OVERLAP):
                break
            shifts.append(shift)
        if shifts and max(shifts) > LEAST_SHIFT:
            widest = int(np.argmax(shifts))
            partners += [side[each] for each in sorted({widest, widest // 2})]
    return partners


def _aligned(keyframe: Keyframe, other: Keyframe, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The other's picture in this camera, and where each pixel came from.

    What it lacks is taken from this one, as is the horse, which would drag the flow around it along.
    """
    places = other.camera.map_of(keyframe.camera.points(depths))[0]
    lacking = keyframe.covered | (looked_up(other.covered, places, outside=1) > 0.5)
    return np.where(lacking[..., None], keyframe.picture, looked_up(other.picture, places)), places


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1]
