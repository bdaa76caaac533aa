"""The clean plate: the shot without its horse."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from ..avatar.colour import ramp, to_srgb
from ..camera.pinhole import Pinhole
from ..result import Result, Splats, Surroundings
from ..surroundings.drawing import drawn
from ..surroundings.pictures import filled_in, resized
from ..video import Video
from .drawing import camera_of, splats_of
from .frames import Frame
from .matte import matte_of

MATTE_PX, FILL_PX = 480, 1280
"""The longer side at which the matte is made, and that at which it is filled: the Gaussians hold no finer detail."""
HOLE = 0.05, 0.3
"""From the first alpha to the second, the Gaussians' own colour takes over from that around them."""


def drawn_plates(surroundings: Surroundings, frames: Iterable[Frame], hide_below: float) -> Iterator[np.ndarray]:
    """[height, width, 3] uint8 sRGB, from the Gaussians alone, for any camera."""
    return (_whole(splats_of(surroundings, frame, hide_below), camera_of(frame)) for frame in frames)


def filmed_plates(result: Result, video: Video, frames: list[Frame], hide_below: float) -> Iterator[np.ndarray]:
    """Likewise for the camera that filmed it, with the footage's own pixels outside the matte."""
    rows = [int(frame.row) for frame in frames]
    first_of = {row: frames[rows.index(row)] for row in sorted(set(rows))}
    for (row, frame), picture in zip(first_of.items(), video.pictures(first_of), strict=True):
        yield from [_cleaned(picture, result, frame, hide_below)] * rows.count(row)


def _cleaned(picture: np.ndarray, result: Result, frame: Frame, hide_below: float) -> np.ndarray:
    assert result.surroundings
    camera = Pinhole.of(result, row := int(frame.row))
    coarse, fine = (_within(camera, longest) for longest in (MATTE_PX, FILL_PX))
    matte = matte_of(result, row, coarse, keep_others="others" in frame.moving_parts)
    fill = _whole(splats_of(result.surroundings, frame, hide_below), fine)
    # What the Gaussians get wrong around the matte is carried into it, so that no seam shows. In linear light, an
    # error on sunlit ground would blacken a shadow beside it.
    errors = resized(picture, coarse.size).astype(np.float32) - resized(fill, coarse.size)
    fill = cv2.add(fill, resized(filled_in(errors, matte == 0), fine.size), dtype=cv2.CV_8U)
    matte = resized(matte, camera.size)
    return cv2.blendLinear(resized(fill, camera.size), picture, matte, 1 - matte)


def _within(camera: Pinhole, longest_px: int) -> Pinhole:
    width, height = (max(round(side * min(longest_px / max(camera.size), 1)), 1) for side in camera.size)
    return camera.resized((width, height))


def _whole(splats: Splats, camera: Pinhole) -> np.ndarray:
    colour, alpha = drawn(splats, camera)
    return to_srgb(filled_in(colour, ramp(alpha, *HOLE)))
