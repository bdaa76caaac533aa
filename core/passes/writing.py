"""Plates and depths as files."""

from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np
from PIL import Image

from ..video import write_video

CLOSE_TO_LOSSLESS = {"preset": "veryfast", "crf": "14"}


def write_plates(plates: Iterable[np.ndarray], paths: list[Path], fps: float) -> None:
    """Into one MP4, or a PNG or a JPEG for each."""
    if paths[0].suffix.lower() == ".mp4":
        write_video(paths[0], plates, fps, CLOSE_TO_LOSSLESS)
        return
    for plate, path in zip(plates, paths, strict=True):
        Image.fromarray(plate).save(path, quality=95, compress_level=1)


def write_depth(depths: np.ndarray, path: Path) -> None:
    """As OpenEXR, with one channel of 32-bit floats."""
    codec = av.CodecContext.create("exr", "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.pix_fmt, codec.options, (codec.height, codec.width) = "grayf32le", {"compression": "zip16"}, depths.shape
    packets = *codec.encode(av.VideoFrame.from_ndarray(depths, format="grayf32le")), *codec.encode()
    path.write_bytes(b"".join(map(bytes, packets)))
