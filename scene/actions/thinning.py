"""Choose the few keys through which smooth curves keep every bone's tip near its place."""

import numpy as np

from ...core.errors import HoofprintError
from .clip import Clip
from .skeleton import CHANNELS, LOCATION, ROTATION, SCALE

WIDTHS = [span.stop - span.start for span in CHANNELS.values()]
TIGHTENING = 0.85
TOLERANCE_MM, FINEST_MM = 10.0, 0.1


def checked_mm(tolerance_mm: float) -> float:
    if not FINEST_MM <= tolerance_mm < np.inf:
        raise HoofprintError(f"Keys cannot be thinned within {tolerance_mm:g} mm. Give {FINEST_MM} or more.")
    return tolerance_mm


def slopes_of(clip: Clip) -> np.ndarray:
    """[rows, bones, 10] The change per frame. A loop's is the same at both ends."""
    frames, values = clip.frames, clip.values
    slopes = np.gradient(values, frames, axis=0)
    if clip.is_loop:
        slopes[0] = slopes[-1] = (slopes[0] + slopes[-1]) / 2
    return slopes


def thinned(clip: Clip, tolerance: float) -> np.ndarray:
    """[rows, bones, 3] Whether location, rotation and scale need a key. `tolerance` is in the armature's units.

    Each curve gets keys where it strays most, until it is within its allowance. Errors add up along a limb, so the
    allowances of the bones above a tip that is still too far off shrink.
    """
    skeleton, slopes, ancestry = clip.skeleton, slopes_of(clip), clip.skeleton.ancestry
    tips = skeleton.tips(clip.poses)
    spans = np.linalg.norm(skeleton.tips(skeleton.rests)[:, None] - skeleton.rests[:, :3, 3], axis=2)
    levers = (spans * ancestry).max(0)
    effects = np.c_[np.ones_like(levers), 2 * levers, levers]  # a quaternion changes by half of the angle
    kept = np.zeros((*clip.values.shape[:2], len(CHANNELS)), bool)
    kept[[0, -1]] = True
    allowances = np.full(len(levers), tolerance)
    while True:
        values = _through(kept.repeat(WIDTHS, 2), clip.frames, clip.values, slopes)
        misses = values - clip.values
        errors = effects * np.stack([np.linalg.norm(misses[..., s], axis=2) for s in (LOCATION, ROTATION, SCALE)], 2)
        if (worst := _worst_between(kept, errors) & (errors > allowances[:, None])).any():
            kept |= worst
            continue
        strays = np.linalg.norm(skeleton.tips(skeleton.poses(values)) - tips, axis=2).max(0) > tolerance
        if not strays.any():
            return kept
        allowances[ancestry[strays].any(0)] *= TIGHTENING


def _through(kept: np.ndarray, frames: np.ndarray, values: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """The cubics through the kept rows, as Blender will play them."""
    rows = np.arange(len(frames))[:, None, None]
    before = np.maximum.accumulate(np.where(kept, rows, 0))
    after = np.minimum.accumulate(np.where(kept, rows, len(frames))[::-1])[::-1]
    gaps = frames[after] - frames[before]
    t = (frames[rows] - frames[before]) / np.where(kept, 1, gaps)
    start, end, leaving, arriving = (np.take_along_axis(a, r, 0) for a in (values, slopes) for r in (before, after))
    return start + t * t * (3 - 2 * t) * (end - start) + gaps * t * (1 - t) * ((1 - t) * leaving - t * arriving)


def _worst_between(kept: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Flags the largest error from each key to the next."""
    keys, flat = kept.T.ravel(), errors.T.ravel()
    largest = np.maximum.reduceat(flat, np.flatnonzero(keys))[keys.cumsum() - 1]
    return (flat == largest).reshape(kept.T.shape).T
