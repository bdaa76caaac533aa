"""Pictures with whatever labels they have. What is not labelled is NaN or None."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from ...core.body.skeleton import LANDMARKS
from ...core.perception.crops import box_of
from ..synthetic.pictures import random_picture

HELD_OUT_EVERY = 10
"""Every tenth photo of a set is kept for validation."""


@dataclass(frozen=True)
class Labelled:
    picture: np.ndarray
    box: np.ndarray | None
    """[[x0, y0], [x1, y1]]"""
    mask: np.ndarray | None = None
    """uint8"""
    any_horse: np.ndarray | None = None
    hidden: np.ndarray | None = None
    points: np.ndarray = field(default_factory=lambda: np.full((len(LANDMARKS), 2), np.nan))
    absent: np.ndarray = field(default_factory=lambda: np.zeros(len(LANDMARKS), bool))
    """Landmarks that are known to lie outside the picture."""
    depths: np.ndarray = field(default_factory=lambda: np.full(len(LANDMARKS), np.nan))
    heading: float = np.nan
    present: bool = True
    unsure_sides: bool = False
    taught_mask: bool = False


def read_picture(path: Path) -> np.ndarray:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


def split(items: list, held_out: bool) -> list:
    """Whole horses are held out where a set names them."""
    keys = [item.get("horse", index) if isinstance(item, dict) else index for index, item in enumerate(items)]
    return [item for item, key in zip(items, keys, strict=True) if (key % HELD_OUT_EVERY == 0) == held_out]


def items_of(folder: Path, held_out: bool) -> list[dict]:
    return split(json.loads((folder / "labels.json").read_text())["items"], held_out)


def photo(folder: Path, item: dict, work: Path) -> Labelled:
    """A real photo with its own labels, and the teacher's mask."""
    picture, stem = read_picture(folder / item["image"]), Path(item["image"]).stem
    mask_path = folder / item["mask"] if "mask" in item else work / "masks" / folder.name / f"{stem}.png"
    mask = cv2.imread(str(mask_path), cv2.IMREAD_GRAYSCALE) if mask_path.exists() else None
    given = item.get("points", {})
    points = np.array([given.get(name, (np.nan, np.nan)) for name in LANDMARKS], float)
    box = box_of(mask > 127) if mask is not None and mask.any() else np.reshape(item["box"], (2, 2))
    absent = np.zeros(len(LANDMARKS), bool)
    if folder.name == "web":
        absent = np.array([_absent_from_web_photo(name, given) for name in LANDMARKS])
    hidden = 0 * mask if mask is not None and folder.name in ("outline", "barn") else None
    labelled = Labelled(picture, box, mask, mask, hidden, points, absent)
    return replace(labelled, unsure_sides=folder.name == "web", taught_mask="mask" not in item)


def _absent_from_web_photo(name: str, given: dict) -> bool:
    """That set labels covered points too, so a missing one is outside the picture, and so are those that go with it."""
    part, _, side = name.partition(".")
    if part in ("eye", "chin", "crest", "shoulder"):
        return False
    goes_with = {
        "fore_fetlock": f"fore_hoof.{side}",
        "hind_fetlock": f"hind_hoof.{side}",
        **dict.fromkeys(("tail_middle", "tail_tip", "hip"), "tail_base"),
        **dict.fromkeys(("back", "belly"), "withers"),
    }
    return goes_with.get(part, name) not in given


def rendered(rng: np.random.Generator, backgrounds: list[Path]) -> Labelled:
    render = random_picture(rng, backgrounds)
    mask, any_horse, hidden = ((255 * each).astype(np.uint8) for each in (render.mask, render.any_horse, render.hidden))
    return Labelled(
        render.image,
        np.reshape(render.box, (2, 2)),
        mask,
        any_horse,
        hidden,
        render.landmarks,
        depths=render.landmark_depths,
        heading=render.heading,
    )


def unlabelled(path: Path, present: bool) -> Labelled:
    picture = read_picture(path)
    nothing = None if present else np.zeros(picture.shape[:2], np.uint8)
    return Labelled(picture, None, nothing, nothing, nothing, present=present)
