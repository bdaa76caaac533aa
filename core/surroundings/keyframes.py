"""The frames that the surroundings are built from, and where in them the horse and its rider are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..body.model import posed_vertices
from ..camera.pinhole import Pinhole
from ..perception.crops import onto_picture
from ..result import Result
from ..video import Video
from .moments import saddle_at
from .pictures import grown, resized

WORKING_SIDE_PX = 640
RATE_HZ = 8
FEWEST, MOST = 32, 480
"""Keyframes, where there are as many frames. Each takes about 4 MB."""
MISFIT = 0.035
"""In withers heights: how far the horse may reach beyond both its mesh and its mask."""


@dataclass(frozen=True)
class Keyframe:
    row: int
    time_s: float
    camera: Pinhole
    picture: np.ndarray
    """[height, width, 3] uint8."""
    horse: np.ndarray
    """[height, width] True where the horse shows."""
    horse_depths: np.ndarray
    """[height, width] Of its mesh, whether that shows or not, and infinite elsewhere."""
    rider: np.ndarray
    """[height, width] True on the rider."""
    seat: np.ndarray
    """[3] The middle of the horse's back, in the world."""
    withers_height: float
    people: np.ndarray | None = None
    """[height, width] True on others who are near the horse, if they were looked for."""

    @property
    def distance(self) -> float:
        """To the horse."""
        return max(float(np.linalg.norm(self.seat - self.camera.eye)), self.withers_height)

    @property
    def horse_px(self) -> float:
        """Its withers height in the picture."""
        return self.camera.focal_px * self.withers_height / self.distance

    @cached_property
    def covered(self) -> np.ndarray:
        """[height, width] True where horse or rider may be."""
        reach = min(1 + MISFIT * self.horse_px, max(self.camera.size) / 40)
        return grown(self.horse | self.rider | np.isfinite(self.horse_depths), reach)

    @cached_property
    def occupied(self) -> np.ndarray:
        """Likewise, with the other people. However still they stand, they are no part of the place."""
        return self.covered if self.people is None else self.covered | grown(self.people, 3)

    def resized(self, size: tuple[int, int]) -> "Keyframe":
        horse, rider = (resized(mask, size) > 0.5 for mask in (self.horse, self.rider))
        on_mesh, nearness = (resized(each, size) for each in (np.isfinite(self.horse_depths), 1 / self.horse_depths))
        depths = np.where(on_mesh > 0.5, on_mesh / nearness.clip(1e-6), np.inf)
        camera, picture = self.camera.resized(size), resized(self.picture, size)
        return replace(self, camera=camera, picture=picture, horse=horse, horse_depths=depths, rider=rider, people=None)


def choose_rows(times_s: np.ndarray, allowed: list[int]) -> list[int]:
    """Evenly spread, with the first and the last."""
    wanted = np.clip(1 + round(RATE_HZ * (times_s[allowed[-1]] - times_s[allowed[0]])), FEWEST, MOST)
    return [allowed[index] for index in np.unique(np.linspace(0, len(allowed) - 1, wanted).round().astype(int))]


def read_keyframes(video: Video, result: Result, rows: list[int]) -> Iterator[Keyframe]:
    """Without people, whom `people.with_people` finds."""
    horse, evidence, seats = result.horse, result.evidence, seats_at(result, rows)
    for row, picture, seat in zip(rows, video.pictures(rows, WORKING_SIDE_PX), seats, strict=True):
        enlargement = min(WORKING_SIDE_PX / max(picture.shape[:2]), 2)  # for Gaussians as small as its pixels
        size = round(enlargement * picture.shape[1]), round(enlargement * picture.shape[0])
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC)
        camera, shrink = Pinhole.of(result, row).resized(size), size[0] / result.footage.width
        mask = evidence.masks[row] * bool(evidence.presence[row])
        shown = onto_picture(mask, shrink * evidence.crops[row], size) > 127
        depths = camera.mesh_depths(posed_vertices(horse, result.motion, [row])[0], horse.faces)
        time_s, nobody = float(result.footage.true_times_s[row]), np.zeros_like(shown)
        yield Keyframe(row, time_s, camera, picture, shown, depths, nobody, seat, horse.withers_height)


def seats_at(result: Result, rows: list[int]) -> np.ndarray:
    """[rows, 3] Where a rider would sit."""
    horse = result.horse
    withers, tail = (
        horse.vertices[horse.landmark_vertices[horse.landmark_names == name][0]].mean(0)
        for name in ("withers", "tail_base")
    )
    return saddle_at(result, rows) @ np.append(0.72 * withers + 0.28 * tail, 1).astype(np.float32)
