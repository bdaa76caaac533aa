"""Pictures and videos of a horse: over its footage, or from a camera that follows it.

Each view is a Blender scene of its own that shares the horse, so the user's scene keeps its settings. `views` makes
one, from `follow` or `plate`, `layers` and `compositor`. `run` renders it into one of the `formats`.
"""

from .formats import set_output
from .layers import is_outdated
from .run import render, render_file
from .shot import Backdrop, Shot, View
from .tracing import log_frames
from .views import add_view, remove_view, source_of

__all__ = [
    "Backdrop",
    "Shot",
    "View",
    "add_view",
    "is_outdated",
    "log_frames",
    "remove_view",
    "render",
    "render_file",
    "set_output",
    "source_of",
]
