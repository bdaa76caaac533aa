"""H.264 in MP4, in the form that every player and browser takes."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter


def write_video(path: Path, pictures: Iterable[np.ndarray], fps: float, crf: int = 20) -> None:
    """Encode [height, width, 3] uint8 RGB pictures as they come. An odd last row or column is dropped."""
    converter = VideoReformatter()
    with av.open(str(path.absolute()), "w", format="mp4", options={"movflags": "faststart"}) as container:
        options = {"crf": str(crf), "preset": "veryfast"}
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        codec = stream.codec_context
        codec.pix_fmt, codec.color_range, codec.colorspace = "yuv420p", ColorRange.MPEG, Colorspace.ITU709
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        for number, picture in enumerate(pictures):
            if number == 0:
                codec.height, codec.width = (side // 2 * 2 for side in picture.shape[:2])
            rgb = av.VideoFrame.from_ndarray(picture[: codec.height, : codec.width], format="rgb24")
            frame = converter.reformat(
                rgb, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
