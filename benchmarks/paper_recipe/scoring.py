"""`score.py`'s pck05 and iou, from vertices in pixels. That script needs bpy, which a GPU server may lack."""

import json
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from ...core.body.model import load_body
from ...core.body.skeleton import LANDMARKS
from ...core.result import Footage


def score(pixels: np.ndarray, footage: Footage, folder: Path) -> dict[str, float]:
    """Means over the labelled frames among these [frames, vertices, 2]. A figure with no labels is left out."""
    body, figures = load_body(), defaultdict(list)
    for item in json.loads((folder / "labels.json").read_text())["items"]:
        if not 0 <= (row := item["frame"] - footage.first_frame) < len(pixels):
            continue
        if "points" in item:
            found = pixels[row][body.landmark_vertices[[LANDMARKS.index(name) for name in item["points"]]].numpy()]
            truth = np.array(list(item["points"].values()))
            size = np.ptp(np.reshape(item.get("box", truth), (-1, 2)), axis=0).max()
            figures["pck05"].append(100 * np.mean(np.linalg.norm(found.mean(1) - truth, axis=1) < 0.05 * size))
        if "mask" in item:
            mask = np.asarray(cv2.imread(str(folder / item["mask"]), cv2.IMREAD_GRAYSCALE)) > 127
            outline = outline_of(pixels[row], (footage.width, footage.height))
            figures["iou"].append((outline & mask).sum() / (outline | mask).sum())
    return {name: float(np.mean(values)) for name, values in sorted(figures.items(), reverse=True)}


def outline_of(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    over = -(-3000 // max(size))  # OpenCV fills whole edge pixels, so draw large and shrink
    canvas = np.zeros((size[1] * over, size[0] * over), np.uint8)
    for triangle in np.clip(pixels * over - 0.5, -3e4, 3e4).round().astype(np.int32)[load_body().faces.numpy()]:
        cv2.fillConvexPoly(canvas, triangle, (255,))
    return cv2.resize(canvas, size, interpolation=cv2.INTER_AREA) > 127
