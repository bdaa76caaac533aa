"""A clip at another rate, or a part of it."""

from dataclasses import replace

import numpy as np

from ...core.errors import HoofprintError
from .clip import SAME_FRAME, Clip

SLOWEST_FPS, FASTEST_FPS = 1, 1000


def resampled(clip: Clip, fps: float) -> Clip:
    """On whole frames at this rate, as fast as it was filmed. A loop is stretched by up to half a frame to stay one."""
    if not SLOWEST_FPS <= fps <= FASTEST_FPS:
        raise HoofprintError(f"{clip.name} cannot have {fps:g} frames a second. Give {SLOWEST_FPS} to {FASTEST_FPS}.")
    steps = np.arange(max(round(clip.times_s[-1] * fps), len(clip.frames) > 1) + 1)
    times_s = steps * (clip.times_s[-1] / steps[-1] if clip.is_loop else 1 / fps)
    even = clip.at(np.interp(times_s, clip.times_s, np.arange(len(clip.frames))))
    return replace(even, frames=round(clip.frames[0]) + steps, times_s=steps / fps, fps=fps, is_retimed=True)


def trimmed(clip: Clip, first: float, last: float) -> Clip:
    """From one frame of the scene to another, with both."""
    rows = np.flatnonzero((clip.frames > first - SAME_FRAME) & (clip.frames < last + SAME_FRAME))
    if not len(rows):
        raise HoofprintError(f"{clip.name} has no keys in the chosen frames. Choose others, or another action.")
    return clip if len(rows) == len(clip.frames) else replace(clip.at(rows), is_loop=False)
