"""Points followed through the background."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from ..perception.crops import box_of
from ..progress import Progress
from ..result import Evidence
from ..video import Video

STAGE = "Following the camera"
WORKING_SIDE_PX = 640
CELLS = 280
"""The picture is divided into about this many, and each is given a point, so that pale sand counts as much as trees."""
FEWEST_POINTS, SCOUTS = 10, 40
MASK_LEVEL = 100
FAINTEST_CORNER = 3e-5
WINDOW_PX = 16
"""OpenCV is much faster with a multiple of 8."""
KEYFRAME_GAP, KEYFRAME_SHIFT, KEYFRAME_SURVIVORS = 10, 0.06, 0.6
"""A keyframe is due after this many frames, this share of the longer side, or with this share of its points left."""
LIFETIMES = np.arange(8, 17)
"""In keyframes. Old points have slid. Their ends are staggered so that others carry the scale across."""

_POINT = np.dtype([("point", "i4"), ("frame", "i4"), ("life", "i4"), ("pixel", "f4", 2), ("velocity", "f4", 2)])


@dataclass(frozen=True)
class Tracks:
    """One row for each sighting of a point, ordered by point and then by frame. A point is seen without a break."""

    points: np.ndarray
    """[sightings]"""
    frames: np.ndarray
    """[sightings]"""
    pixels: np.ndarray
    """[sightings, 2] From the picture's centre."""
    keyframes: np.ndarray
    """Ascending, with the first frame and the last. Every point is first seen in one."""
    size: tuple[int, int]
    """Of the pictures in which the points were followed."""


def follow_background(video: Video, evidence: Evidence, progress: Progress) -> Tracks:
    def views() -> Iterable[tuple[np.ndarray, np.ndarray]]:
        for row, picture in enumerate(video.pictures(longest_side=WORKING_SIDE_PX)):
            grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
            yield grey, _background(grey, evidence, row, grey.shape[1] / video.footage.width)
            progress(STAGE, row + 1, len(video.footage.times_s))

    return follow_points(views())


def follow_points(views: Iterable[tuple[np.ndarray, np.ndarray]]) -> Tracks:
    """Through pairs of a grey picture and a mask of its background."""
    live, seen, keyframes, born, newest = np.zeros(0, _POINT), [], [], 0, 0
    before, shift, travelled, proven, frame = np.zeros((0, 0), np.uint8), np.zeros(2), 0.0, 0, 0
    for frame, (grey, background) in enumerate(views):
        if len(live):
            moved, kept = _flow(before, grey, live, live["point"] >= newest)
            kept[kept] = background[tuple(moved[kept].round().astype(int).T[::-1])]
            if kept.mean() < 0.3:
                keyframes.append(frame - 1)
            live["velocity"], live["pixel"], live["frame"] = moved - live["pixel"], moved, frame
            live = live[kept]
            if len(live) >= FEWEST_POINTS:
                shift = np.median(live["velocity"], axis=0)
                travelled += np.median(np.linalg.norm(live["velocity"], axis=1)) / max(grey.shape)
            proven = max(proven, len(live))
            seen.append(live.copy())
        newest = born
        depleted = len(live) <= max(KEYFRAME_SURVIVORS * proven, FEWEST_POINTS)
        if depleted or travelled > KEYFRAME_SHIFT or frame - keyframes[-1] >= KEYFRAME_GAP:
            live["life"] -= 1
            live = live[live["life"] > 0]
            corners = _corners(grey, background, live["pixel"])[: 2 * CELLS - len(live)]
            fresh = np.zeros(len(corners), _POINT)
            fresh["point"], fresh["frame"] = born + np.arange(len(fresh)), frame
            fresh["pixel"] = corners
            fresh["velocity"] = _likely_velocities(corners, live) if len(live) >= FEWEST_POINTS else shift
            fresh["life"] = LIFETIMES[fresh["point"] % len(LIFETIMES)]
            seen.append(fresh)
            keyframes.append(frame)
            live, born, travelled, proven = np.concatenate([live, fresh]), born + len(fresh), 0.0, 0
        before = grey
    rows, (height, width) = np.concatenate(seen), before.shape
    rows = rows[np.argsort(rows["point"], kind="stable")]
    pixels = rows["pixel"] - np.array([width - 1, height - 1], np.float32) / 2
    return Tracks(rows["point"].copy(), rows["frame"].copy(), pixels, np.unique([*keyframes, frame]), (width, height))


def horse_box(evidence: Evidence, row: int) -> np.ndarray:
    """[[x0, y0], [x1, y1]] in the footage's pixels, or NaN where the horse was not seen."""
    mask, crop = evidence.masks[row] > MASK_LEVEL, evidence.crops[row]
    return (
        crop[:2] + box_of(mask) * crop[2] / len(mask)
        if evidence.presence[row] and mask.any()
        else np.full((2, 2), np.nan)
    )


def _background(grey: np.ndarray, evidence: Evidence, row: int, scale: float) -> np.ndarray:
    """False near the picture's edge, near the horse and where a rider would be. The ground at its hooves is left."""
    margin, box, covered = WINDOW_PX // 2, horse_box(evidence, row) * scale, np.zeros_like(grey)
    if np.isfinite(box).all():
        (left, top, side), mask = evidence.crops[row] * scale, (evidence.masks[row] > MASK_LEVEL).astype(np.uint8)
        cell = side / len(mask)
        grown = cv2.dilate(mask, np.ones((3, 3), np.uint8), iterations=1 + round(margin / cell))
        placement = np.array([[cell, 0, left + cell / 2], [0, cell, top + cell / 2]])
        covered = cv2.warpAffine(grown, placement, grey.shape[::-1], flags=cv2.INTER_NEAREST)
        rider = [box[:, 0].mean(), box[0, 1]] + np.ptp(box[:, 1]) * np.array([[-0.3, -0.4], [0.3, 0.4]])
        cv2.rectangle(covered, rider[0].astype(int).tolist(), rider[1].astype(int).tolist(), (1,), cv2.FILLED)
    background = np.zeros(grey.shape, bool)
    background[margin:-margin, margin:-margin] = covered[margin:-margin, margin:-margin] == 0
    return background


def _corners(grey: np.ndarray, background: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """The best corner of each cell that has no point yet. They are sought at half size, where blur matters less."""
    strength = cv2.cornerMinEigenVal(cv2.pyrDown(grey), 5) * background[::2, ::2]
    cell = max(round(np.sqrt(strength.size / CELLS)), 5)
    strength = np.pad(strength, [(0, -side % cell) for side in strength.shape])
    cells = strength.reshape(len(strength) // cell, cell, -1, cell).swapaxes(1, 2)
    vacant = cells.max((2, 3)) > FAINTEST_CORNER
    vacant[tuple((taken // (2 * cell)).astype(int).T[::-1])] = False
    within = np.divmod(cells[vacant].reshape(-1, cell * cell).argmax(1), cell)
    return (2 * (np.argwhere(vacant) * cell + np.stack(within, 1))[:, ::-1]).astype(np.float32)


def _flow(before: np.ndarray, after: np.ndarray, live: np.ndarray, fresh: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the points went, and which of them are in the picture and lead back to where they were.

    Only some scouts and the `fresh` points use coarse pictures, in which the horse drags the ground beside it along.
    """
    pixels, expected = live["pixel"], live["pixel"] + live["velocity"]
    scouts = fresh | (np.arange(len(live)) % (1 + len(live) // SCOUTS) == 0)
    scouted, scouts_unlikeness = _follow(before, after, pixels[scouts], expected[scouts], 3)
    moved, unlikeness = _follow(before, after, pixels, expected + np.median(scouted - expected[scouts], axis=0), 1)
    moved[scouts] = np.where((scouts_unlikeness < unlikeness[scouts])[:, None], scouted, moved[scouts])
    back, unlikeness = _follow(after, before, moved, pixels + 0.7, 0)
    inside = ((moved >= 0) & (moved <= np.array(after.shape[::-1]) - 1)).all(1)
    return moved, inside & np.isfinite(unlikeness) & (np.linalg.norm(back - pixels, axis=1) < 0.3)


def _follow(
    first: np.ndarray, second: np.ndarray, pixels: np.ndarray, guesses: np.ndarray, halvings: int
) -> tuple[np.ndarray, np.ndarray]:
    """Also returns how unlike each point's two windows are: infinitely, if it was lost."""
    moved, found, unlikeness = cv2.calcOpticalFlowPyrLK(
        first,
        second,
        pixels.copy(),
        guesses.copy(),
        winSize=(WINDOW_PX, WINDOW_PX),
        maxLevel=halvings,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.01),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-5,
    )
    return moved, np.where(found, unlikeness, np.inf)[:, 0]


def _likely_velocities(corners: np.ndarray, live: np.ndarray) -> np.ndarray:
    """Those of their neighbours, above all in the same row, where the ground is as far away."""
    _, neighbours = KDTree(live["pixel"] * [1, 4]).query(corners * [1, 4], k=3)
    return np.median(live["velocity"][neighbours], axis=1)
