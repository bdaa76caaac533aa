"""Model-labelled masks of the people in pictures: DETR finds them, and SAM outlines them."""

from pathlib import Path

import cv2
import numpy as np
import torch
import tyro
from scipy.special import expit
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig, Sam2Model

from ...core.perception.crops import PADDING_RGB, onto_window, warp, window_around
from .labelled import read_picture
from .teacher_masks import TEACHER_PX, load_teacher, logits_of, normalised

DETECTOR, DETECTOR_PX = "facebook/detr-resnet-50", 320
CLASSES, PERSON, SURE = 91, 1, 0.85
SMALLEST, MOST = 0.15, 3
"""A person's least height, as a share of the picture's, and how many are outlined in one."""
PERSON_FILL = 0.6
"""Without the horse around a rider, SAM takes the shirt for the whole."""
FOOTAGE_EVERY = 10
_STEM, _BLOCK = r"backbone\.conv_encoder\.model\.", "backbone.model.encoder.stages.{}.layers.\\1."
_KINDS = {"conv": "convolution", "bn": "normalization"}
RESNET_NAMES = {rf"{_STEM}{old}1\.": f"backbone.model.embedder.embedder.{new}." for old, new in _KINDS.items()} | {
    rf"{_STEM}layer{stage + 1}\.(\d)\.{old}\.": f"{_BLOCK.format(stage)}{new}."
    for stage in range(4)
    for index, (short, kind) in enumerate(_KINDS.items())
    for old, new in [(f"downsample.{index}", f"shortcut.{kind}")]
    + [(f"{short}{layer + 1}", f"layer.{layer}.{kind}") for layer in range(3)]
}
"""From timm's names to those of transformers' own ResNet, which spares timm and torchvision."""


def load_detector() -> DetrForObjectDetection:
    config = DetrConfig(backbone_config=ResNetConfig(out_features=["stage4"]), num_labels=CLASSES)  # pyright: ignore
    return DetrForObjectDetection.from_pretrained(DETECTOR, config=config, key_mapping=RESNET_NAMES).eval()


@torch.inference_mode()
def find_people(detector: DetrForObjectDetection, picture: np.ndarray) -> np.ndarray:
    """[people, 2, 2] Boxes, the tallest first."""
    found = detector(normalised(cv2.resize(picture, (DETECTOR_PX, DETECTOR_PX), interpolation=cv2.INTER_AREA)))
    boxes = found.pred_boxes[0, (found.logits[0].softmax(1)[:, PERSON] > SURE) & (found.pred_boxes[0, :, 3] > SMALLEST)]
    centres, sizes = boxes[boxes[:, 3].argsort(descending=True)[:MOST]].view(-1, 2, 2).unbind(1)
    return torch.stack([centres - sizes / 2, centres + sizes / 2], dim=1).clamp(0, 1).numpy() * picture.shape[1::-1]


def outline_person(teacher: Sam2Model, picture: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A uint8 mask, which is grey where SAM is unsure."""
    window = window_around(box, PERSON_FILL)
    crop = warp(picture, onto_window(window, TEACHER_PX), TEACHER_PX, PADDING_RGB)
    chances = expit(logits_of(teacher, crop, (box - window[:2]) * TEACHER_PX / window[2]))
    back = cv2.invertAffineTransform(onto_window(window, len(chances)))
    height, width = picture.shape[:2]
    return (255 * warp(chances, back, max(height, width), (0,))[:height, :width]).astype(np.uint8)


def frames_of_footage(work: Path) -> list[Path]:
    return sorted((work / "footage").glob("*.jpg"))[::FOOTAGE_EVERY]


def people_path(work: Path, picture: Path) -> Path:
    return work / "people" / picture.parent.name / f"{picture.stem}.png"


def label_people(data: Path, work: Path, /) -> None:
    """Write WORK/people/SET/NAME.png, skipping those that exist."""
    detector, teacher = load_detector(), load_teacher()
    for path in sorted((data / "photos" / "web").glob("*.jpg")) + frames_of_footage(work):
        if (output := people_path(work, path)).exists():
            continue
        picture = read_picture(path)
        people = np.zeros(picture.shape[:2], np.uint8)
        for box in find_people(detector, picture):
            people = np.maximum(people, outline_person(teacher, picture, box))
        output.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(output), people)


if __name__ == "__main__":
    tyro.cli(label_people)
