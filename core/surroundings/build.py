"""The surroundings' steps, in order."""

from ..progress import Progress, silent
from ..result import Result, Surroundings
from ..video import Video

STAGE = "Building the surroundings"


def make_surroundings(
    video: Video,
    result: Result,
    appearance_frames: slice | None = None,
    progress: Progress = silent,
    device: str = "cpu",
) -> Surroundings:
    """From the video that the result's horse and camera were fitted to. It needs no avatar."""
    raise NotImplementedError
