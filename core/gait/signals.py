"""What the report measures in each frame of a result."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from ..body.chain import chained
from ..body.skeleton import JOINT_NAMES, LANDMARKS, LEGS, PARENTS
from ..result import Horse, Motion, Result

LEG_NAMES = ("left fore", "right fore", "left hind", "right hind")
"""Of `skeleton.LEGS`."""
LF, RF, LH, RH = range(4)
PARTS = ("head", "withers", "pelvis")
FORE_JOINTS = ("shoulder", "elbow", "carpus", "fore fetlock")
HIND_JOINTS = ("hip", "stifle", "hock", "hind fetlock")
JOINTS = tuple((leg, name) for leg in range(4) for name in (FORE_JOINTS if leg < LH else HIND_JOINTS))
"""Each measured joint's leg and name."""
JOINT_LEGS = [leg for leg, _ in JOINTS]
JOINT_LABELS = [f"{('Left', 'Right')[leg % 2]} {name}" for leg, name in JOINTS]
_FLEXOR_SIDES = {"elbow": -1, "hip": -1, "hock": -1}
"""These close towards the head, and the others towards the tail."""
_SHOWN_BY = (("poll", "nose", "eye.L", "eye.R"), ("withers", "crest", "back"), ("tail_base", "hip.L", "hip.R"))
"""The landmarks of which one must show for each of `PARTS` to count as seen."""
SEEN = 0.15
"""The least confidence of a leg or a landmark that was seen."""


@dataclass(frozen=True)
class Signals:
    times_s: np.ndarray
    """[frames] True time."""
    seen: np.ndarray
    """[frames] False where the pose is filled in."""
    leg_confidence: np.ndarray
    """[frames, 4]"""
    parts_seen: np.ndarray
    """[frames, 3] Of `PARTS`."""
    contacts: np.ndarray
    """[frames, 4]"""
    ground_track: np.ndarray
    """[frames, 2] Of the middle of the trunk, in metres."""
    headings: np.ndarray
    """[frames] Radians, unwrapped."""
    degrees_from_side: np.ndarray
    """[frames] Of the camera: 90 is straight ahead of the horse or behind it."""
    reaches: np.ndarray
    """[frames, 4] How far each hoof is ahead of its standing place under the trunk, in withers heights."""
    heights_m: np.ndarray
    """[frames, 3] Of `PARTS`: the poll, the top of the withers and the top of the croup."""
    angles_deg: np.ndarray
    """[frames, joints] Of `JOINTS`, on the flexor side: 180 is straight."""
    withers_height_m: float

    @cached_property
    def legs_seen(self) -> np.ndarray:
        return self.leg_confidence >= SEEN

    @property
    def frame_s(self) -> float:
        return float(np.median(np.diff(self.times_s))) if len(self.times_s) > 1 else 0.0

    def travel_m(self, first: int, last: int) -> float:
        """Along the arc from one frame's place to another's, which leaves out the trunk's sway."""
        turn = min(abs(self.headings[last] - self.headings[first]), np.pi)
        return float(np.linalg.norm(self.ground_track[last] - self.ground_track[first]) / np.sinc(turn / (2 * np.pi)))


def signals_of(result: Result) -> Signals:
    """The result must have contacts."""
    footage, horse, motion = result.footage, result.horse, result.motion
    joints, Rs_world_joint = _posed(horse, motion)
    pelvis, chest = (joints[:, JOINT_NAMES.index(name), :2] for name in ("Pelvis", "Spine2"))
    forward = Rs_world_joint[:, JOINT_NAMES.index("Spine1"), :, 0]
    headings = np.unwrap(np.arctan2(forward[:, 1], forward[:, 0]))
    ground_track = (pelvis + chest) / 2
    east, north = (ground_track - result.camera.T_world_camera[:, :2, 3]).T

    toes = [JOINT_NAMES.index(f"{leg}Toe") for leg in LEGS]
    girdles = [JOINT_NAMES.index(name) for name in ("Spine2", "Spine2", "Pelvis", "Pelvis")]
    ahead = np.c_[np.cos(headings), np.sin(headings)][:, None]
    reaches = ((joints[:, toes] - joints[:, girdles])[..., :2] * ahead).sum(2)
    reaches -= (horse.joints[toes] - horse.joints[girdles])[:, 0]

    seen = motion.confidence > 0
    least_s = np.arange(len(seen)) / (10 * footage.fps * footage.slowdown)  # a video may repeat a timestamp
    legs = np.ones((len(seen), 4)) if motion.leg_confidence is None else motion.leg_confidence
    shown = result.evidence.landmark_confidence
    parts = np.stack([shown[:, [LANDMARKS.index(name) for name in names]].max(1) for names in _SHOWN_BY], axis=1)
    return Signals(
        times_s=np.maximum.accumulate(footage.true_times_s - least_s) + least_s,
        seen=seen,
        leg_confidence=legs * seen[:, None],
        parts_seen=(parts >= SEEN) & seen[:, None],
        contacts=np.asarray(motion.contacts, bool),
        ground_track=ground_track,
        headings=headings,
        degrees_from_side=np.degrees(np.arcsin(np.abs(np.cos(np.arctan2(north, east) - headings)))),
        reaches=reaches / horse.withers_height,
        heights_m=_heights(horse, joints, Rs_world_joint),
        angles_deg=np.stack([_angle(joints, Rs_world_joint, leg, name) for leg, name in JOINTS], axis=1),
        withers_height_m=horse.withers_height,
    )


def _posed(horse: Horse, motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    turns = Rotation.from_quat(motion.quats_parent_joint.reshape(-1, 4), scalar_first=True).as_matrix()
    joints, rotations = chained(horse.joints, turns.reshape(len(motion.confidence), -1, 3, 3), motion.pelvis_positions)
    return np.stack(joints, axis=1), np.stack(rotations, axis=1)


def _heights(horse: Horse, joints: np.ndarray, Rs_world_joint: np.ndarray) -> np.ndarray:
    poll, withers = (horse.landmark_vertices[horse.landmark_names == name][0, 0] for name in ("poll", "withers"))
    above_pelvis = horse.joints[0] + (0, 0, 0.1 * horse.withers_height)
    marks = [poll, withers, np.linalg.norm(horse.vertices - above_pelvis, axis=1).argmin()]
    bones = horse.skin_joints[marks]
    rises = (Rs_world_joint[:, bones, 2] * (horse.vertices[marks, None] - horse.joints[bones])).sum(3)
    return ((joints[:, bones, 2] + rises) * horse.skin_weights[marks]).sum(2)


def _angle(joints: np.ndarray, Rs_world_joint: np.ndarray, leg: int, name: str) -> np.ndarray:
    """[frames] Between the bones above and below, seen along the joint's own hinge."""
    joint = JOINT_NAMES.index(f"{LEGS[leg]}Leg1") + (FORE_JOINTS if leg < LH else HIND_JOINTS).index(name)
    bones = joints[:, [PARENTS[joint], joint + 1]] - joints[:, [joint]]
    above, below = (bones @ Rs_world_joint[:, joint]).transpose(1, 2, 0)
    between = np.degrees(np.arctan2(below[2], below[0]) - np.arctan2(above[2], above[0]))
    return (_FLEXOR_SIDES.get(name, 1) * between) % 360
