"""Model-labelled masks of ridden horses. No labelled photo has a rider, and without these the mask takes one in."""

import json
from pathlib import Path

import cv2
import numpy as np
import tyro
from transformers import Sam2Model

from ...core.body.model import load_body, posed_vertices
from ...core.body.skeleton import LANDMARKS
from ...core.raster import project, rasterise
from ...core.result import Result
from ...core.result_file import load_result
from ...core.video import open_video
from .teacher_masks import load_teacher, segment

FRAMES_PER_CLIP = 12
RIDER_CORNERS = np.array([[x, y, z] for x in (-0.42, 0.05) for y in (-0.17, 0.17) for z in (-0.55, 0.68)])
RIDER_POINTS = np.array([[-0.17, 0, 0.3], [-0.2, 0, 0.05], [-0.13, 0, -0.08], [-0.13, 0, -0.22]])
"""Along the horse from its withers, in withers heights."""


def horse_without_rider(teacher: Sam2Model, result: Result, row: int, picture: np.ndarray) -> np.ndarray:
    """The head's mask, kept near the fitted mesh, less the rider that the teacher finds on its back."""
    size, camera = (result.footage.width, result.footage.height), result.camera
    vertices = posed_vertices(result.horse, result.motion, [row])[0]
    landmarks = dict(zip(LANDMARKS, vertices[load_body().landmark_vertices].mean(1), strict=True))
    forward = (landmarks["withers"] - landmarks["tail_base"]) * (1, 1, 0)
    forward /= np.linalg.norm(forward)
    axes = np.array([forward, np.cross((0, 0, 1), forward), (0, 0, 1)]) * result.horse.vertices[:, 2].max() / 1.27

    def pixels(points: np.ndarray) -> np.ndarray:
        return project(points, camera.T_world_camera[row], camera.focal_px[row], size)

    corners, points = (
        pixels(vertices[result.horse.withers_vertex] + each @ axes)[:, :2] for each in (RIDER_CORNERS, RIDER_POINTS)
    )
    rider = segment(teacher, picture, np.stack([corners.min(0), corners.max(0)]).clip(0, size), points)
    crop, mask = result.evidence.crops[row], result.evidence.masks[row]
    cell = crop[2] / len(mask)
    mask = cv2.warpAffine(mask, np.c_[cell * np.eye(2), crop[:2] + cell / 2 - 0.5], size)
    rows, columns = np.indices(mask.shape)
    drawn = rasterise(pixels(vertices), result.horse.faces, *size)[0] >= 0
    over_back = (
        (columns > corners[:, 0].min()) & (columns < corners[:, 0].max()) & (rows < corners[:, 1].mean() + cell * 8)
    )
    return 255 * ((mask > 127) & (rider == 0) & (drawn | ~over_back)).astype(np.uint8)


def label_riders(work: Path, results: list[Path], /) -> None:
    """Write the set WORK/ridden from the surest frames of reconstructions of ridden horses."""
    teacher, folder, items = load_teacher(), work / "ridden", []
    folder.mkdir(parents=True, exist_ok=True)
    for result in map(load_result, results):
        path, confidence = Path(result.footage.path), result.motion.confidence
        sure = np.flatnonzero(confidence > 0.65 * confidence.max())
        rows = np.unique(sure[np.linspace(0, len(sure) - 1, FRAMES_PER_CLIP).astype(int)]).tolist()
        for row, picture in zip(rows, open_video(path).pictures(rows), strict=True):
            items.append({"image": f"{path.stem}-{row}.jpg", "mask": f"{path.stem}-{row}.png"})
            cv2.imwrite(str(folder / items[-1]["image"]), picture[..., ::-1])
            cv2.imwrite(str(folder / items[-1]["mask"]), horse_without_rider(teacher, result, row, picture))
    (folder / "labels.json").write_text(json.dumps({"items": items}))


if __name__ == "__main__":
    tyro.cli(label_riders)
