"""Tracks as the bundle adjustment reads them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .tracks import FEWEST_POINTS, Tracks

STUCK_PX, MOVING_PX = 0.3, 3.0
"""A point that stays within the first while most move by the second is printed on the picture."""


@dataclass(frozen=True)
class Sightings:
    """Ordered by point and then by camera. Each point has at least two."""

    times_s: np.ndarray
    """[cameras]"""
    starts: np.ndarray
    """[points + 1] Each point's first sighting."""
    cameras: np.ndarray
    """[sightings]"""
    pixels: np.ndarray
    """[sightings, 2]"""
    flaws: np.ndarray
    """[sightings, 2, 2] The last axis has the corrections for a unit of barrel distortion and of rolling shutter."""
    corners: np.ndarray
    """[sightings] -1 in the picture's lower left, 1 in its lower right, otherwise 0."""
    rows: np.ndarray
    """[sightings] Their places in the tracks."""

    @classmethod
    def of(cls, tracks: Tracks, rows: np.ndarray, frames: np.ndarray, times_s: np.ndarray) -> "Sightings":
        """These ascending rows, with a camera for each of these frames."""
        starts = np.flatnonzero(np.diff(tracks.points[rows], prepend=-1))
        earlier, later = (np.clip(rows + way, 0, len(tracks.points) - 1) for way in (-1, 1))
        earlier, later = (np.where(tracks.points[near] == tracks.points[rows], near, rows) for near in (earlier, later))
        velocities = (tracks.pixels[later] - tracks.pixels[earlier]) / (later - earlier)[:, None]
        pixels = tracks.pixels[rows].astype(float)
        barrel = pixels * np.square(pixels / max(tracks.size)).sum(1, keepdims=True)
        scan = int(tracks.size[0] >= tracks.size[1])  # a sensor is read along its shorter side
        flaws = np.stack([barrel, -velocities * pixels[:, scan, None] / tracks.size[scan]], 2)
        cameras = np.searchsorted(frames, tracks.frames[rows])
        across, down = (pixels / tracks.size).T
        corners = np.sign(across) * (np.abs(across) > 1 / 6) * (down > 0.15)
        return cls(times_s[frames], np.append(starts, len(rows)), cameras, pixels, flaws, corners, rows)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def points(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def ages(self) -> np.ndarray:
        """[sightings] Cameras since the point's first."""
        return np.arange(len(self.points)) - self.starts[self.points]

    @cached_property
    def variances(self) -> np.ndarray:
        """[sightings] A followed point slides further with every step."""
        return np.maximum(self.ages, 1.0)

    @cached_property
    def shifts(self) -> np.ndarray:
        """[sightings] Pixels from the point's first."""
        return np.linalg.norm(self.pixels - self.pixels[self.starts[self.points]], axis=1)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """[sightings] -> [points]"""
        return np.bincount(self.points, values, len(self.lengths))

    def count(self, chosen: np.ndarray | bool = True) -> np.ndarray:
        """[sightings] -> [cameras], without the points that are new there."""
        return np.bincount(self.cameras[(self.ages > 0) & chosen], minlength=len(self.times_s))

    def quantile(self, values: np.ndarray, share: float, chosen: np.ndarray | bool = True) -> np.ndarray:
        """[sightings] -> [cameras], without the points that are new there. 0 where that leaves none."""
        old, counts = (self.ages > 0) & chosen, self.count(chosen)
        ranked = np.append(values[old][np.argsort(self.cameras[old] + np.arctan(values[old]) / 4)], 0)
        return ranked[np.where(counts, counts.cumsum() - counts + (share * counts).astype(int), -1)]


def scenery(tracks: Tracks, times_s: np.ndarray) -> Sightings:
    """In the keyframes. Watermarks, captions and borders are left out, as are points too few to check each other."""
    rows = np.flatnonzero(np.isin(tracks.frames, tracks.keyframes))
    rows = rows[np.bincount(tracks.points[rows])[tracks.points[rows]] > 1]
    seen = Sightings.of(tracks, rows, tracks.keyframes, times_s)
    strides, steps = np.linalg.norm(np.diff(seen.pixels, axis=0, prepend=0), axis=1), seen.lengths - 1
    others = seen.sum((seen.ages > 0) * seen.quantile(strides, 0.6)[seen.cameras])
    printed = (seen.sum(seen.shifts) < STUCK_PX * steps) & (others > MOVING_PX * steps)
    lonely = seen.sum((seen.ages > 0) & (seen.count() < FEWEST_POINTS)[seen.cameras]) == steps
    return Sightings.of(tracks, rows[(~printed & ~lonely)[seen.points]], tracks.keyframes, times_s)
