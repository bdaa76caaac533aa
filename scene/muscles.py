"""Muscles: offsets that depend on the pose, as keyed shape keys. Blender adds those before any modifier."""

import bpy
import numpy as np

from ..core.result import Horse, Motion
from .keys import Keys


def key_muscles(body: bpy.types.Object, horse: Horse, motion: Motion, frames: np.ndarray) -> None:
    """A horse without `pose_offsets` is left as it is."""
    if horse.pose_offsets is None or motion.offset_weights is None:
        return
    body.shape_key_add(name="Basis")
    keys = Keys(body.data.shape_keys)
    for number, (offsets, weights) in enumerate(zip(horse.pose_offsets, motion.offset_weights.T, strict=True), start=1):
        block = body.shape_key_add(name=f"Muscles {number}", from_mix=False)
        block.points.foreach_set("co", (horse.vertices + offsets).astype(np.float32).ravel())
        block.slider_min = -1
        keys.add(block, "value", frames, weights)
