"""The avatar's steps, in order."""

from ..errors import HoofprintError
from ..progress import Progress, silent
from ..result import Avatar, Result
from ..settings import format_frames
from ..video import Video
from .atlas import Atlas
from .fill import complete_texture
from .fusion import fuse
from .keyframes import choose_keyframes
from .splats import bind_splats
from .surface import Surface
from .views import look_at

STAGE = "Painting the coat"
LAST_STEPS = 8
"""What follows the reading of the keyframes takes about as long as this many of them."""


def make_avatar(
    video: Video, result: Result, appearance_frames: slice | None = None, progress: Progress = silent
) -> Avatar:
    """Colour the result's horse from the video that it was fitted to."""
    rows = choose_keyframes(result, video.rows_of(appearance_frames))
    if not rows:
        frames = format_frames(appearance_frames or slice(None))
        raise HoofprintError(
            f"{video.footage.path} does not show the horse in frames {frames}. "
            "Choose appearance frames in which it can be seen."
        )
    views = []
    for view in look_at(video, result, rows):
        views.append(view)
        progress(STAGE, len(views), len(rows) + LAST_STEPS)
    horse = result.horse
    surface, atlas = Surface(horse), Atlas(horse)
    coat = fuse(views, surface, atlas)
    texture = complete_texture(coat, surface, atlas)
    return Avatar(texture, surface.share_of_skin(coat.seen), **bind_splats(horse, result.motion, texture))
