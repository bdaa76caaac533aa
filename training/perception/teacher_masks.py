"""Model-labelled masks for the photos that have only points and a box, by SAM 2.1 tiny."""

import json
from pathlib import Path

import cv2
import numpy as np
import torch
import tyro
from transformers import Sam2Config, Sam2Model

from ...core.perception.backbone import IMAGENET_MEAN, IMAGENET_STD

TEACHER = "facebook/sam2.1-hiera-tiny"
TEACHER_PX = 512
"""Half of its native size: four times as fast, and ample for crops of 280 px."""
EVERY = {"web": 1, "barn": 4}
"""The barn photos come in runs of near twins."""
PROMPT_PARTS = ("carpus", "hock", "elbow", "stifle", "eye")


def load_teacher() -> Sam2Model:
    config = Sam2Config.from_pretrained(TEACHER)
    config.prompt_encoder_config.image_size = TEACHER_PX  # pyright: ignore
    config.vision_config.backbone_feature_sizes = [[TEACHER_PX // stride] * 2 for stride in (4, 8, 16)]  # pyright: ignore
    return Sam2Model.from_pretrained(TEACHER, config=config).eval()


def normalised(picture: np.ndarray) -> torch.Tensor:
    """[1, 3, height, width] As the teachers take it."""
    return torch.tensor((picture / 255 - IMAGENET_MEAN) / IMAGENET_STD).permute(2, 0, 1)[None].float()


@torch.inference_mode()
def logits_of(teacher: Sam2Model, crop: np.ndarray, box: np.ndarray, points: np.ndarray | None = None) -> np.ndarray:
    """Of the thing in the box, over a crop of TEACHER_PX and at a quarter of its size."""
    prompts = {"input_boxes": torch.tensor(box).view(1, 1, 4).float()}
    if points is not None:
        prompts["input_points"] = torch.tensor(points).view(1, 1, -1, 2).float()
        prompts["input_labels"] = torch.ones(1, 1, len(points), dtype=torch.long)
    return teacher(pixel_values=normalised(crop), multimask_output=False, **prompts).pred_masks[0, 0, 0].numpy()


def segment(teacher: Sam2Model, picture: np.ndarray, box: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A uint8 mask of the thing in the box that covers the points."""
    size = np.array(picture.shape[1::-1])
    margin = 0.1 * np.ptp(box, axis=0).max()
    low, high = (box[0] - margin).clip(0).astype(int), np.minimum(box[1] + margin, size).astype(int)
    window = np.s_[low[1] : high[1], low[0] : high[0]]
    box, points = ((corners - low) / (high - low) * TEACHER_PX for corners in (box, points))
    logits = logits_of(teacher, cv2.resize(picture[window], (TEACHER_PX, TEACHER_PX)), box, points)
    mask = np.zeros(picture.shape[:2], np.uint8)
    mask[window] = 255 * (cv2.resize(logits, (high - low).tolist(), interpolation=cv2.INTER_CUBIC) > 0)
    return mask


def label_photos(data: Path, work: Path, /) -> None:
    """Write WORK/masks/SET/NAME.png, skipping those that exist."""
    teacher = load_teacher()
    for name, every in EVERY.items():
        folder, output = data / "photos" / name, work / "masks" / name
        output.mkdir(parents=True, exist_ok=True)
        for item in json.loads((folder / "labels.json").read_text())["items"][::every]:
            path = (output / item["image"]).with_suffix(".png")
            if path.exists():
                continue
            seen = {key: np.array(point) for key, point in item["points"].items() if key not in item["hidden"]}
            points = [point for key, point in seen.items() if key.startswith(PROMPT_PARTS)]
            points += [(seen["nose"] + seen["poll"]) / 2] if {"nose", "poll"} <= seen.keys() else []
            box = np.reshape(item["box"], (2, 2))
            picture = cv2.imread(str(folder / item["image"]), cv2.IMREAD_COLOR_RGB)
            cv2.imwrite(str(path), segment(teacher, picture, box, np.array(points or [box.mean(0)])))


if __name__ == "__main__":
    tyro.cli(label_photos)
