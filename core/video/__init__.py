"""Reading footage, be it a video, a photo or a folder of pictures, and writing videos."""

from .reader import Video, open_video
from .writer import write_video

__all__ = ["Video", "open_video", "write_video"]
