"""Photos and folders of numbered pictures, decoded by Pillow."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from ..errors import HoofprintError

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".tga", ".webp", ".avif", ".heic", ".heif", ".exr"}
"""The last three are listed to be refused with advice: read as videos, they would come out wrong."""
BACKDROP = (128, 128, 128, 255)
"""Shows through transparent pixels. Both black and white horses stand out from it."""


class Stills:
    fps = 24.0
    truncated = False
    pixel_aspect = 1.0

    def __init__(self, kind: str, paths: list[Path]) -> None:
        self.kind, self.paths = kind, paths
        self.size = _load(paths[0]).size
        with Image.open(paths[0]) as stored:
            self.exif_orientation = int(stored.getexif().get(ExifTags.Base.Orientation, 1))
        self.times_s = np.arange(len(paths)) / self.fps

    @classmethod
    def of_folder(cls, folder: Path) -> "Stills":
        return cls("sequence", pictures_in(folder))

    def read(self, frames: list[int], size: tuple[int, int]) -> Iterator[np.ndarray]:
        for path in (self.paths[frame] for frame in frames):
            image = _load(path)
            if image.size != self.size:
                raise HoofprintError(
                    f"{path} is {image.width}x{image.height}, unlike the first picture in its folder. "
                    "A folder is read as one clip: give separate photos as separate inputs."
                )
            yield np.array(image.resize(size, Image.Resampling.HAMMING))


def pictures_in(folder: Path) -> list[Path]:
    paths = [path for path in folder.iterdir() if path.suffix.lower() in PHOTO_SUFFIXES and path.name[0] != "."]
    if not paths:
        raise HoofprintError(f"{folder} holds no pictures. Give a video, a photo or a folder of numbered pictures.")
    return sorted(paths, key=_natural_order)


def _natural_order(path: Path) -> list[str | int]:
    """Puts 9.png before 10.png."""
    return [int(part) if part.isdecimal() else part.lower() for part in re.split(r"(\d+)", path.name)]


def read_picture(path: Path) -> Image.Image:
    """Upright, in its own mode."""
    try:
        with Image.open(path) as stored:
            return ImageOps.exif_transpose(stored)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, cut short, too large or of an unknown format"
        raise HoofprintError(
            f"{path} cannot be read as a picture: {cause}. Copy it again, or export it as JPEG or PNG."
        ) from error


def _load(path: Path) -> Image.Image:
    """Upright, opaque 8-bit RGB."""
    image = read_picture(path)
    if image.mode.startswith("I;16"):  # Pillow would clip 16-bit grey, not scale it
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, BACKDROP), image.convert("RGBA"))
    return image.convert("RGB")
