"""Pictures with whatever labels they have. What is not labelled is NaN or None."""

import json
from dataclasses import dataclass, field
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
    """[[x0, y0], [x1, y1]]; None where there is no horse."""
    mask: np.ndarray | None = None
    """uint8"""
    any_horse: np.ndarray | None = None
    points: np.ndarray = field(default_factory=lambda: np.full((len(LANDMARKS), 2), np.nan))
    absent: np.ndarray = field(default_factory=lambda: np.zeros(len(LANDMARKS), bool))
    """Landmarks that are known to lie outside the picture."""
    depths: np.ndarray = field(default_factory=lambda: np.full(len(LANDMARKS), np.nan))
    heading: float = np.nan


def read_picture(path: Path) -> np.ndarray:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


def split(items: list, held_out: bool) -> list:
    """Whole horses are held out where a set names them."""
    keys = [item.get("horse", index) if isinstance(item, dict) else index for index, item in enumerate(items)]
    return [item for item, key in zip(items, keys, strict=True) if (key % HELD_OUT_EVERY == 0) == held_out]


def items_of(folder: Path, held_out: bool) -> list[dict]:
    return split(json.loads((folder / "labels.json").read_text())["items"], held_out)


def photo(folder: Path, item: dict, work: Path) -> Labelled:
    """A real photo with its own labels, the teacher's mask, and what a fit of our horse has added."""
    picture, stem = read_picture(folder / item["image"]), Path(item["image"]).stem
    mask_path = folder / item["mask"] if "mask" in item else work / "masks" / folder.name / f"{stem}.png"
    mask = cv2.imread(str(mask_path), cv2.IMREAD_GRAYSCALE) if mask_path.exists() else None
    given = item.get("points", {})
    points = np.array([given.get(name, (np.nan, np.nan)) for name in LANDMARKS], float)
    box = box_of(mask > 127) if mask is not None and mask.any() else np.reshape(item["box"], (2, 2))
    absent = np.zeros(len(LANDMARKS), bool)
    if folder.name == "web":
        absent = np.array([_absent_from_web_photo(name, given) for name in LANDMARKS])
    fitted_path = work / "fits" / folder.name / f"{stem}.npz"
    if not fitted_path.exists():
        return Labelled(picture, box, mask, mask, points, absent)
    fitted = np.load(fitted_path)
    points = np.where(np.isnan(points), fitted["points"], points)
    return Labelled(picture, box, mask, mask, points, absent, fitted["depths"], float(fitted["heading"]))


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
    mask, any_horse = ((255 * coverage).astype(np.uint8) for coverage in (render.mask, render.any_horse))
    return Labelled(
        render.image,
        np.reshape(render.box, (2, 2)),
        mask,
        any_horse,
        render.landmarks,
        depths=render.landmark_depths,
        heading=render.heading,
    )


def without_horse(path: Path) -> Labelled:
    picture = read_picture(path)
    nothing = np.zeros(picture.shape[:2], np.uint8)
    return Labelled(picture, None, nothing, nothing)
