"""H.264 in MP4, in the form that every player and browser takes."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc

QUICK = {"preset": "ultrafast", "crf": "23", "x264-params": "deblock=0,0:subme=1"}
"""x264's options for a third of the time that its "veryfast" takes, and files about 1.6 times as large."""


def write_video(path: Path, pictures: Iterable[np.ndarray], fps: float, options: dict[str, str] = QUICK) -> None:
    """Encode [height, width, 3] uint8 RGB pictures as they come. An odd last row or column is dropped."""
    with av.open(str(path.absolute()), "w", format="mp4", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), dict(options))
        codec = stream.codec_context
        codec.pix_fmt, codec.color_range, codec.colorspace = "yuv420p", ColorRange.MPEG, Colorspace.ITU601
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        for number, picture in enumerate(pictures):
            if number == 0:
                codec.height, codec.width = (side // 2 * 2 for side in picture.shape[:2])
            planes = cv2.cvtColor(picture[: codec.height, : codec.width], cv2.COLOR_RGB2YUV_I420)
            frame = av.VideoFrame.from_ndarray(np.asarray(planes, np.uint8), format="yuv420p")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
