"""Lays out the overlay's panels, and writes them as a video or a picture."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ..body.model import posed_vertices
from ..progress import Progress, silent
from ..raster import vertex_normals
from ..result import Footage, Result
from ..video import open_video, write_video
from . import palette
from .footage_view import FootageView
from .footer import Footer
from .world_view import WorldView

FOOTAGE_PIXELS = 854 * 480
LARGEST_FOOTAGE = 1280, 640
WORLD_WIDTH, LEAST_HEIGHT = 600, 420
POSED_AT_ONCE = 16


def save_overlay(result: Result, path: Path, progress: Progress = silent) -> None:
    """Write an H.264 video, or a JPEG for a photo. The footage must still be where the result says."""
    pictures = overlay_pictures(result, progress)
    if result.footage.kind == "photo":
        Image.fromarray(next(pictures)).save(path, "JPEG", quality=92)
    else:
        write_video(path, pictures, result.footage.fps)


def overlay_pictures(result: Result, progress: Progress = silent) -> Iterator[np.ndarray]:
    """One [height, width, 3] uint8 RGB picture for each row of the result."""
    footage, count = result.footage, len(result.footage.times_s)
    video = open_video(Path(footage.path), slice(footage.first_frame, footage.first_frame + count))
    size = _footage_panel_size(footage)
    height = max(size[1], LEAST_HEIGHT)
    above, below = (height - size[1]) // 2, (height - size[1] + 1) // 2
    footage_view, world_view = FootageView(result, size), WorldView(result, (WORLD_WIDTH, height))
    footer = Footer(result, size[0] + WORLD_WIDTH)
    pictures = video.pictures(longest_side=max(size))
    for row, (picture, (vertices, normals)) in enumerate(zip(pictures, _posed(result), strict=True)):
        left = footage_view.draw(row, picture, vertices, normals)
        left = cv2.copyMakeBorder(left, above, below, 0, 0, cv2.BORDER_CONSTANT, value=palette.BAR)
        yield np.vstack([np.hstack([left, world_view.draw(row, vertices, normals)]), footer.draw(row)])
        progress("Drawing the overlay", row + 1, count)


def _footage_panel_size(footage: Footage) -> tuple[int, int]:
    """About the same area for all footage, with the even sides that H.264 needs."""
    size = np.array([footage.width, footage.height])
    scale = min(np.sqrt(FOOTAGE_PIXELS / size.prod()), *(LARGEST_FOOTAGE / size))
    width, height = (2 * np.round(size * scale / 2).clip(1)).astype(int).tolist()
    return width, height


def _posed(result: Result) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each row's vertices and normals. Skinning the normals' tips is quicker than finding them anew."""
    horse = result.horse
    tips = replace(horse, vertices=horse.vertices + vertex_normals(horse.vertices, horse.faces))
    for start in range(0, len(result.footage.times_s), POSED_AT_ONCE):
        rows = slice(start, start + POSED_AT_ONCE)
        vertices = posed_vertices(horse, result.motion, rows)
        yield from zip(vertices, posed_vertices(tips, result.motion, rows) - vertices, strict=True)
