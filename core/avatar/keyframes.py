"""Choosing the few frames that colour the avatar."""

import numpy as np
from scipy.spatial.transform import Rotation

from ..result import Result

KEYFRAMES = 24
SIDE_RADIANS = 0.35
"""Two frames show the same side if their directions differ by less than about this."""
BLURRING_SPEED = 0.03
"""The landmarks' movement per frame, in crops, that halves a frame's worth."""


def choose_keyframes(result: Result, allowed_rows: list[int]) -> list[int]:
    """Ascending rows in which the horse is large, still and surely fitted, spread over its sides and over time."""
    evidence, motion = result.evidence, result.motion
    sureness = motion.confidence * evidence.presence
    rows = np.array([row for row in allowed_rows if sureness[row] > 0], int)
    if len(rows) <= KEYFRAMES:
        return rows.tolist()
    sides = evidence.crops[rows, 2]
    steps = np.linalg.norm(evidence.landmarks[rows] - evidence.landmarks[np.where(rows, rows - 1, 1)], axis=2)
    worth = sureness[rows] ** 2 * np.sqrt(sides) / (1 + np.median(steps, axis=1) / sides / BLURRING_SPEED)

    to_camera = result.camera.T_world_camera[rows, :3, 3] - motion.pelvis_positions[rows]
    pelvis = Rotation.from_quat(motion.quats_parent_joint[rows, 0], scalar_first=True)
    directions = pelvis.apply(to_camera / np.linalg.norm(to_camera, axis=1, keepdims=True), inverse=True)
    spacing, crowding, chosen = len(rows) / KEYFRAMES, np.ones(len(rows)), []
    for _ in range(KEYFRAMES):
        best = int(np.argmax(worth / crowding))
        chosen.append(int(rows[best]))
        crowding += np.exp((directions @ directions[best] - 1) / SIDE_RADIANS**2)
        worth *= 1 - np.exp(-(((rows - rows[best]) / spacing) ** 2))
    return sorted(chosen)
