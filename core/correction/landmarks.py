"""The user's own landmarks, in the place of perception's."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..body.skeleton import LANDMARKS, PUBLIC_LANDMARKS
from ..errors import HoofprintError
from ..perception.crops import window_around
from ..result import Evidence, Footage
from .body_parts import landmark_of
from .deeplabcut import Labels, read_labels

FURTHEST = 0.25
"""In crops. Labels that are usually further from perception's are of another horse, size or cut."""
FEWEST_SHOWING = 6
"""So many labels show the horse where perception did not find it."""
SURE_ODDS = 10.0


def with_landmarks(evidence: Evidence, footage: Footage, path: Path) -> tuple[Evidence, np.ndarray, list[str]]:
    """Also returns which [frames, landmarks] are the user's, and the body parts that are none of ours."""
    labels = read_labels(path)
    unknown = list(dict.fromkeys(part for parts in labels.points.values() for part in parts if not landmark_of(part)))
    candidates = [_as_ours(parts, labels, evidence, footage) for parts in labels.points.values()]
    if not (candidates := [points for points in candidates if np.isfinite(points).any()]):
        raise HoofprintError(
            f"{path} has no likely point of a known body part in frames {footage.frame_range}. Name them like "
            f"{', '.join(PUBLIC_LANDMARKS[:: len(PUBLIC_LANDMARKS) // 3])}, and give the labels of the whole video."
        )
    points = min(candidates, key=lambda each: _distance(each, evidence))
    if _distance(points, evidence) > FURTHEST:
        raise HoofprintError(
            f"The points of {path} are not on this horse. "
            f"Give those of this video, uncut, uncropped and at {footage.width}x{footage.height}."
        )
    given, crops, headings = np.isfinite(points).all(2), evidence.crops.copy(), evidence.headings.copy()
    seen, found = np.flatnonzero(evidence.presence), (given.sum(1) >= FEWEST_SHOWING) & (evidence.presence == 0)
    for row in np.flatnonzero(found):
        nearest, shown = seen[np.abs(seen - row).argmin()], points[row, given[row]]
        headings[row], side = headings[nearest], window_around(np.stack([shown.min(0), shown.max(0)]))[2]
        if not evidence.masks[row].any():
            side = max(side, crops[nearest, 2])
            crops[row] = *((shown.min(0) + shown.max(0) - side) / 2), side
    given &= ((evidence.presence > 0) | found)[:, None]
    return (
        replace(
            evidence,
            presence=np.maximum(evidence.presence, found),
            crops=crops,
            headings=headings,
            landmarks=np.where(given[..., None], points, evidence.landmarks).astype(np.float32),
            landmark_confidence=np.maximum(evidence.landmark_confidence, given),
            side_odds=np.maximum(evidence.side_odds, np.float32(SURE_ODDS) * given),
        ),
        given,
        unknown,
    )


def _as_ours(parts: dict[str, np.ndarray], labels: Labels, evidence: Evidence, footage: Footage) -> np.ndarray:
    """[frames, landmarks, 2], with NaN where there is none."""
    points, rows = np.full(evidence.landmarks.shape, np.nan), labels.frames - footage.first_frame
    inside = (rows >= 0) & (rows < len(points))
    rows, seen = rows[inside], np.flatnonzero(evidence.presence)
    rightwards = evidence.headings @ np.cos(np.linspace(0, 2 * np.pi, evidence.headings.shape[1], endpoint=False))
    shows_right = np.interp(rows, seen, rightwards[seen]) > 0
    for part, pixels in parts.items():
        if known := landmark_of(part):
            name, side = known
            left, right = (LANDMARKS.index(f"{name}.{each}" if side else name) for each in "LR")
            is_right = {"near": shows_right, "far": ~shows_right}.get(side, side == "R")
            points[rows, np.where(is_right, right, left)] = pixels[inside]
    return points


def _distance(points: np.ndarray, evidence: Evidence) -> float:
    distances = np.linalg.norm(points - evidence.landmarks, axis=2) / evidence.crops[:, 2:]
    compared = np.isfinite(distances) & (evidence.presence[:, None] > 0)
    return float(np.median(distances[compared])) if compared.any() else FURTHEST
