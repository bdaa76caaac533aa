"""A result against exact 3D truth. Each figure comes as its samples, so that clips can be pooled."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import roma
import torch
from scipy.spatial import KDTree

from ..core.body.model import posed_vertices
from ..core.raster import project
from ..core.result import Result
from .runs import frames_of

Figures = dict[str, list[float]]
LEAST_TRAVEL_M = 1.0
HOOVES = ("fore_hoof.L", "fore_hoof.R", "hind_hoof.L", "hind_hoof.R")
"""In the order of `skeleton.LEGS`."""
SOLE_RADIUS_M = 0.10


def score(truth: Result, result: Result | None) -> Figures:
    """A frame that the result lacks has a `pck05` of 0, and lowers `solved`.

    `pck05` counts the landmarks in the picture. The 3D figures count the frames that show at least half of them.
    """
    figures: Figures = defaultdict(list)
    frames = range(len(truth.footage.times_s))
    solved, size = frames[frames_of(result)] if result else range(0), (truth.footage.width, truth.footage.height)
    shown = []
    for frame in frames:
        true_vertices, true_landmarks = _posed(truth, frame)
        pixels = _pixels(truth, frame, true_landmarks)
        inside = ((pixels >= 0) & (pixels < size)).all(1)
        figures["solved"].append(100.0 * (frame in solved))
        if not inside.any():
            continue
        if not result or frame not in solved:
            figures["pck05"].append(0.0)
            continue
        row = frame - solved.start
        vertices, landmarks = _posed(result, row)
        box_side = np.ptp(_pixels(truth, frame, true_vertices).clip(0, size), axis=0).max()
        misses = np.linalg.norm(_pixels(result, row, landmarks) - pixels, axis=1)[inside]
        figures["pck05"].append(100 * np.mean(misses < 0.05 * box_side))
        if inside.mean() >= 0.5:
            shown.append(frame)
            figures["chamfer"].append(chamfer(aligned(vertices, landmarks, true_landmarks), true_vertices))
            figures["landmarks_cm"].append(100 * aligned_errors(landmarks, true_landmarks).mean())
    if result and shown:
        rows = np.subtract(shown, solved.start)
        figures |= path_errors(result.motion.pelvis_positions[rows, :2], truth.motion.pelvis_positions[shown, :2])
        assert truth.motion.contacts is not None
        if result.motion.contacts is not None:
            agree = result.motion.contacts[rows] == truth.motion.contacts[shown]
            figures["contacts"] = (100 * agree.mean(1)).tolist()
        planted = truth.motion.contacts[solved.start : solved.stop] & np.isin(solved, shown)[:, None]
        figures["slide_cm_s"] = hoof_speeds_cm_s(result)[planted[1:] & planted[:-1]].tolist()
    return dict(figures)


def aligned(points: np.ndarray, source: np.ndarray, target: np.ndarray, scaling: bool = True) -> np.ndarray:
    """The points, moved by the similarity that best takes `source` to `target`."""
    start, end = source.mean(0), target.mean(0)
    rotation = roma.special_procrustes(torch.tensor((target - end).T @ (source - start)).double())
    turn = np.asarray(rotation).T
    scale = np.sum((source - start) @ turn * (target - end)) / np.sum((source - start) ** 2) if scaling else 1
    return scale * (points - start) @ turn + end


def aligned_errors(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    return np.linalg.norm(aligned(found, found, true) - true, axis=1)


def chamfer(found: np.ndarray, true: np.ndarray) -> float:
    """4DEquine's: 1000 times the sum, over both directions, of the mean squared metres to the nearest vertex."""
    return 1000 * sum(float(np.mean(KDTree(a).query(b)[0] ** 2)) for a, b in ((found, true), (true, found)))


def path_errors(found: np.ndarray, true: np.ndarray) -> Figures:
    """Of [frames, 2] ground tracks after one turn and shift, as % of the true one's length; none if that is short."""
    covered = np.linalg.norm(np.diff(true, axis=0), axis=1).sum()
    if covered <= LEAST_TRAVEL_M:
        return {}
    errors = 100 * np.linalg.norm(aligned(found, found, true, scaling=False) - true, axis=1) / covered
    return {"path_rms": [float(np.sqrt(np.mean(errors**2)))], "path_end": [float(errors[-1])]}


def hoof_speeds_cm_s(result: Result) -> np.ndarray:
    """[frames - 1, legs] Over the floor. A hoof rolls, so it is judged by its stillest vertex."""
    horse = result.horse
    centres = horse.vertices[horse.landmark_vertices[[list(horse.landmark_names).index(name) for name in HOOVES]]].mean(
        1
    )
    distances = np.linalg.norm(horse.vertices[:, None] - centres, axis=2)
    moves = np.linalg.norm(np.diff(posed_vertices(horse, result.motion, slice(None))[..., :2], axis=0), axis=2)
    soles = [(distances.argmin(1) == leg) & (distances[:, leg] < SOLE_RADIUS_M) for leg in range(len(HOOVES))]
    return 100 * np.column_stack([moves[:, sole].min(1) for sole in soles]) / np.diff(result.footage.times_s)[:, None]


def pooled(clips: Iterable[Figures]) -> dict[str, float]:
    samples: Figures = defaultdict(list)
    for figures in clips:
        for name, values in figures.items():
            samples[name] += values
    return {name: float(np.mean(values)) for name, values in samples.items() if values}


def print_table(groups: Mapping[str, list[Figures]], names: Iterable[str]) -> None:
    """In Markdown, with a row for each group of clips."""
    names = list(names)
    print("| |", " | ".join(["clips", *names]), "|\n" + "|---" * (len(names) + 2) + "|")
    for group, clips in groups.items():
        means = pooled(clips)
        print(f"| {group} | {len(clips)} |", " | ".join(f"{means[n]:.2f}" if n in means else "-" for n in names), "|")


def _posed(result: Result, row: int) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and landmarks."""
    vertices = posed_vertices(result.horse, result.motion, [row])[0]
    return vertices, vertices[result.horse.landmark_vertices].mean(1)


def _pixels(result: Result, row: int, points: np.ndarray) -> np.ndarray:
    size = (result.footage.width, result.footage.height)
    return project(points, result.camera.T_world_camera[row], result.camera.focal_px[row], size)[:, :2]
