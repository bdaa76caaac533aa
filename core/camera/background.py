"""How the camera turns, and its lens, from points followed in the background."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from ..progress import Progress
from ..result import Evidence
from ..video import Video

STAGE = "Following the camera"
WORKING_SIDE_PX = 480
POINTS, FEWEST_POINTS = 200, 10
SPAN = 12
"""Frames for which one set of points is followed. The lens shows only over a long turn."""
STILL_PX = 0.1
SLOWEST_ZOOM = 0.12
"""Of the focal length, per second. Anything slower is drift."""
ZOOM_MISS = 0.07
"""A zoom enlarges all things alike. A camera that moves forwards enlarges near ones more, and so misses by more."""
CUT_LIKENESS = 0.6
"""Pictures correlate less than this across a cut."""
FOCALS = np.geomspace(0.5, 5, 21)
"""The lenses that are tried, in longer sides of the picture."""

Matches = tuple[np.ndarray, np.ndarray]
"""The same [points, 2] in two frames, from the picture's centre, in its longer side."""


@dataclass(frozen=True)
class BackgroundTracks:
    steps: list[Matches | None]
    """From each frame to the next. None where the camera is still or nothing could be followed."""
    spans: list[Matches]
    """Across `SPAN` frames."""
    cuts: np.ndarray
    """[frames - 1] True where the next frame is another shot."""


def follow_background(video: Video, evidence: Evidence, progress: Progress) -> BackgroundTracks:
    count = len(video.footage.times_s)
    steps, spans, cuts = [], [], []
    before, origins, points, age = None, np.zeros((0, 2)), np.zeros((0, 2)), 0
    for row, picture in enumerate(video.pictures(longest_side=WORKING_SIDE_PX) if count > 1 else ()):
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        size = np.array(grey.shape[::-1])
        if before is not None:
            moved, kept = _flow(before, grey, points)
            followed = kept.sum() >= FEWEST_POINTS
            turned = followed and np.median(np.linalg.norm(moved - points, axis=1)[kept]) > STILL_PX
            steps.append(_matches(points[kept], moved[kept], size) if turned else None)
            cuts.append(kept.sum() <= 0.1 * len(kept) and _likeness(before, grey) < CUT_LIKENESS)
            origins, points, age = origins[kept], moved[kept], age + 1
        if age == SPAN or len(points) < 2 * FEWEST_POINTS:
            if len(points) >= FEWEST_POINTS:
                spans.append(_matches(origins, points, size))
            corners = _corners(grey, evidence, row, size[0] / video.footage.width)
            origins, points, age = corners, corners, 0
        before = grey
        progress(STAGE, row + 1, count)
    return BackgroundTracks(steps, spans, np.array(cuts, bool))


def camera_turns(tracks: BackgroundTracks, focals: np.ndarray) -> np.ndarray:
    """[frames, 3, 3] Each frame's camera axes in the first frame's."""
    turns = [np.eye(3)]
    for matches, focal in zip(tracks.steps, focals[:-1], strict=True):
        turns.append(turns[-1] @ _align(matches, focal).turn if matches else turns[-1])
    return np.stack(turns)


def follow_zoom(tracks: BackgroundTracks, focal: float, fps: float) -> np.ndarray:
    """[frames] Focal lengths whose median is `focal`."""
    steps = [
        _align(matches, focal) if matches else _Alignment(np.eye(3), 1.0, 0.0) for matches in [None, *tracks.steps]
    ]
    rates, misses = np.array([(np.log(step.zoom), step.miss) for step in steps]).T
    speed, miss = (
        np.abs(ndimage.median_filter(values, int(0.15 * fps) * 2 + 1, mode="nearest")) for values in (rates, misses)
    )
    zooming = (speed * fps > SLOWEST_ZOOM) & (miss < ZOOM_MISS * speed)
    logs = np.cumsum(rates * zooming)
    return focal * np.exp(logs - np.median(logs))


def estimate_focal(tracks: BackgroundTracks, usual: float) -> tuple[float, bool]:
    """The lens under which the background best moves as one turn, and whether the camera turned enough to tell."""
    spans = [span for span in tracks.spans if np.median(np.linalg.norm(span[0] - span[1], axis=1)) > 0.03]
    if not spans:
        return usual, False
    misfits = np.array([[_align(span, focal).miss for focal in FOCALS] for span in spans])
    cost = 6 * np.log(misfits + 2e-4).sum(0) + np.log(FOCALS / usual) ** 2 / (2 * 0.45**2)
    return float(FOCALS[cost.argmin()]), True


class _Alignment(NamedTuple):
    turn: np.ndarray
    """From the second camera to the first."""
    zoom: float
    """The second focal length over the first."""
    miss: float


def _align(matches: Matches, focal: float) -> _Alignment:
    def rays_of(points: np.ndarray) -> np.ndarray:
        rays = np.c_[points, np.full(len(points), focal)]
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    first, second = matches
    turn, zoom, misses = np.eye(3), 1.0, np.linalg.norm(first - second - np.median(first - second, axis=0), axis=1)
    for _ in range(5):
        weights = 1 / (1 + (misses / (1.5 * np.median(misses) + 1e-9)) ** 2) ** 2
        rays = rays_of(second / zoom)
        left, _, right = np.linalg.svd((rays_of(first).T * weights) @ rays)
        turn = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
        rays = rays @ turn.T
        landed = focal * rays[:, :2] / rays[:, 2:]
        ours, theirs = (points - weights @ points / weights.sum() for points in (landed, first))
        excess = np.sqrt((weights @ ours**2).sum() / (weights @ theirs**2).sum())
        zoom, misses = zoom * excess, np.linalg.norm(ours / excess - theirs, axis=1)
    return _Alignment(turn, zoom, float(np.median(misses)))


def _corners(grey: np.ndarray, evidence: Evidence, row: int, scale: float) -> np.ndarray:
    """Away from the horse and from where a rider would be."""
    allowed = np.full_like(grey, 255)
    if evidence.presence[row]:
        left, top, side = evidence.crops[row] * scale
        x, y, width, height = (
            np.array(cv2.boundingRect((evidence.masks[row] > 127).astype(np.uint8))) * side / len(evidence.masks[row])
        )
        corner = np.array([left + x, top + y])
        low, high = corner - [0.05 * side, 0.3 * height], corner + [width, height] + 0.05 * side
        cv2.rectangle(allowed, low.astype(int).tolist(), high.astype(int).tolist(), (0,), cv2.FILLED)
    corners = cv2.goodFeaturesToTrack(grey, POINTS, 0.005, max(grey.shape) / 40, mask=allowed)
    return np.zeros((0, 2), np.float32) if corners is None else corners[:, 0]


def _flow(before: np.ndarray, after: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the points went, and which of them lead back to where they were."""
    if not len(points):
        return points, np.zeros(0, bool)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, points, points.copy(), winSize=(15, 15))
    back, _, _ = cv2.calcOpticalFlowPyrLK(after, before, moved, moved.copy(), winSize=(15, 15))
    return moved, (found[:, 0] == 1) & (np.linalg.norm(back - points, axis=1) < 0.5)


def _likeness(before: np.ndarray, after: np.ndarray) -> float:
    first, second = (cv2.resize(grey, (24, 24), interpolation=cv2.INTER_AREA) for grey in (before, after))
    return float(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0])


def _matches(first: np.ndarray, second: np.ndarray, size: np.ndarray) -> Matches:
    return (first + 0.5 - size / 2) / size.max(), (second + 0.5 - size / 2) / size.max()
