"""Choosing the few frames that colour the avatar, and cutting the horse out of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ..body.model import posed_vertices
from ..result import Result
from ..video import Video

KEYFRAMES = 24
SIDE_RADIANS = 0.35
"""Two frames show the same side if their directions differ by less than about this."""
BLURRING_SPEED = 0.03
"""The landmarks' movement per frame, in crops, that halves a frame's worth."""
SHARP_SIDE = 1536
"""The largest picture that is kept. The texture can hold no more."""
SIDE = 320
"""Of the picture on which masks, depths and rough colours are worked out."""


@dataclass(frozen=True)
class Keyframe:
    """The horse as a square camera that points straight at it would have seen it."""

    picture: np.ndarray
    """[n, n, 3] uint8."""
    mask: np.ndarray
    """[SIDE, SIDE] 0 to 1: where the horse shows."""
    known: np.ndarray
    """[SIDE, SIDE] False beyond the footage's edge, and where something is in front of the horse."""
    T_world_camera: np.ndarray
    focal: float
    """In sides of the picture."""
    vertices: np.ndarray
    """[vertices, 3] Posed."""
    confidence: float = 1.0

    @property
    def eye(self) -> np.ndarray:
        return self.T_world_camera[:3, 3]


def choose_keyframes(result: Result, allowed_rows: list[int]) -> list[int]:
    """Ascending rows in which the horse is large, still, uncovered and surely fitted, spread over sides and time."""
    evidence, motion = result.evidence, result.motion
    sureness = motion.confidence * evidence.presence
    rows = np.array([row for row in allowed_rows if sureness[row] > 0], int)
    if len(rows) <= KEYFRAMES:
        return rows.tolist()
    sides = evidence.crops[rows, 2]
    steps = np.linalg.norm(evidence.landmarks[rows] - evidence.landmarks[np.where(rows, rows - 1, 1)], axis=2)
    worth = sureness[rows] ** 2 * np.sqrt(sides) / (1 + np.median(steps, axis=1) / sides / BLURRING_SPEED)
    if evidence.hidden is not None:
        shown, covered = (masks[rows, ::4, ::4].sum(axis=(1, 2)) + 1.0 for masks in (evidence.masks, evidence.hidden))
        worth *= (shown / (shown + covered)) ** 4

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


def read_keyframes(video: Video, result: Result, rows: list[int]) -> Iterator[Keyframe]:
    footage = result.footage
    shrink = min(1.0, SHARP_SIDE / float(np.median(result.evidence.crops[rows, 2])))
    frames = video.pictures(rows, round(shrink * max(footage.width, footage.height)))
    for row, frame, vertices in zip(rows, frames, posed_vertices(result.horse, result.motion, rows), strict=True):
        yield _keyframe(result, row, frame, vertices)


def _keyframe(result: Result, row: int, frame: np.ndarray, vertices: np.ndarray) -> Keyframe:
    evidence, size = result.evidence, np.array([result.footage.width, result.footage.height])
    crop, focal_px = evidence.crops[row].astype(float), float(result.camera.focal_px[row])
    sight = np.append(crop[:2] + crop[2] / 2 - size / 2, focal_px)
    R_camera_aimed = Rotation.align_vectors([sight], [[0, 0, 1]])[0].as_matrix()
    focal = float(np.linalg.norm(sight) / crop[2])
    to_footage = _lens(focal_px, size / 2) @ R_camera_aimed @ np.linalg.inv(_lens(focal, 0.5))

    def aimed(pixels: np.ndarray, corner: np.ndarray, extent: float, side: int, border: int) -> np.ndarray:
        """Resample pixels whose top left corner and width in the footage are given."""
        scale = pixels.shape[1] / extent
        between_centres = _lens(scale, -scale * corner - 0.5) @ to_footage @ _lens(1 / side, 0.5 / side)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(pixels, between_centres, (side, side), flags=flags, borderMode=border)

    side = int(np.clip(crop[2] * frame.shape[1] / size[0], SIDE, 1.5 * SHARP_SIDE))
    picture = aimed(frame, np.zeros(2), size[0], side, cv2.BORDER_REPLICATE)
    known = aimed(np.full(frame.shape[:2], 255, np.uint8), np.zeros(2), size[0], SIDE, cv2.BORDER_CONSTANT) > 250
    mask = aimed(evidence.masks[row], crop[:2], crop[2], SIDE, cv2.BORDER_CONSTANT) * known / np.float32(255)
    if evidence.hidden is not None:
        known &= (mask > 0.5) | (aimed(evidence.hidden[row], crop[:2], crop[2], SIDE, cv2.BORDER_CONSTANT) < 80)
    T_world_aimed = result.camera.T_world_camera[row].astype(np.float32)
    T_world_aimed[:3, :3] = T_world_aimed[:3, :3] @ R_camera_aimed
    return Keyframe(picture, mask, known, T_world_aimed, focal, vertices, float(result.motion.confidence[row]))


def _lens(scale: float, shift: np.ndarray | float) -> np.ndarray:
    matrix = np.diag([scale, scale, 1.0])
    matrix[:2, 2] = shift
    return matrix
