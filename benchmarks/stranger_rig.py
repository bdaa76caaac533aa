"""What filming and scoring both know of Mesh2Motion's horse."""

from pathlib import Path

CLIPS = ("Walk", "Trot", "Run")
AZIMUTHS = range(0, 360, 45)
_LEFT_OR_RIGHT = {
    "FLeg1": "front_humerus",
    "FLeg2": "front_leg_upper",
    "FLeg3": "front_leg_lower",
    "FLeg4": "front_leg_ankle",
    "FToe": "front_leg_foot",
    "BLeg1": "back_leg_upper",
    "BLeg2": "back_leg_lower",
    "BLeg3": "back_leg_ankle",
    "BLeg4": "back_leg_foot",
    "BToe": "back_leg_toe",
}
BONES = {side + joint: f"{bone}_{side.lower()}" for side in "LR" for joint, bone in _LEFT_OR_RIGHT.items()}
"""For each of our leg joints, the bone whose head is the same joint."""


def video_file(folder: Path, clip: str, azimuth: int) -> Path:
    return folder / f"{clip.lower()}-{azimuth:03}.mp4"


def truth_file(folder: Path, clip: str, azimuth: int) -> Path:
    return video_file(folder, clip, azimuth).with_suffix(".truth.npz")
