"""Reading footage, be it a video, a photo or a folder of pictures, and writing videos."""

from .reader import Video, check_appearance_frames, open_video, reopen_video
from .writer import write_video

__all__ = ["Video", "check_appearance_frames", "open_video", "reopen_video", "write_video"]
