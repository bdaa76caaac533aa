"""VAREN's 38 joints, the ways each can turn, and the landmarks' names.

Model axes: +X to the head, +Y to the horse's left, +Z up. A pose is one angle per entry of `FREEDOMS`.
Positive pitch swings a leg back, lowers the neck and lifts the tail. Positive yaw turns to the left.
"""

from enum import IntEnum
from typing import NamedTuple

LEGS = ("LF", "RF", "LB", "RB")
"""Left and right, fore and back."""
JOINT_NAMES = (
    *("Pelvis", "Spine", "Spine1", "Spine2", "LScapula", "RScapula"),
    *(f"{leg}{part}" for leg in LEGS for part in ("Leg1", "Leg2", "Leg3", "Leg4", "Toe")),
    *("Neck", "Neck1", "Neck2", "Head", "Tail1", "Tail2", "Tail3", "Tail4", "Tail5", "Mouth", "LEar", "REar"),
)
PARENTS = (
    *(-1, 0, 1, 2, 3, 3),
    *(4, 6, 7, 8, 9, 5, 11, 12, 13, 14, 0, 16, 17, 18, 19, 0, 21, 22, 23, 24),
    *(3, 26, 27, 28, 0, 30, 31, 32, 33, 29, 29, 29),
)
SADDLE_JOINT = "Spine1"


def _both_sides(*names: str) -> tuple[str, ...]:
    return tuple(f"{name}.{side}" for name in names for side in "LR")


PUBLIC_LANDMARKS = (
    *("nose", "poll", "withers", "tail_base"),
    *_both_sides("eye", "elbow", "carpus", "fore_fetlock", "fore_hoof", "stifle", "hock", "hind_fetlock", "hind_hoof"),
)
LANDMARKS = (
    *PUBLIC_LANDMARKS,
    *("chin", "crest", "back", "belly", "tail_middle", "tail_tip"),
    *_both_sides("shoulder", "hip"),
)
"""The public landmarks, then those that only help the fit."""
MIRRORED_LANDMARKS = tuple(LANDMARKS.index(name.translate(str.maketrans("LR", "RL"))) for name in LANDMARKS)


class Part(IntEnum):
    SKIN = 0
    HOOF = 1
    EYE = 2
    MANE = 3
    FORELOCK = 4
    TAIL = 5


class Axis(IntEnum):
    ROLL = 0
    PITCH = 1
    YAW = 2


class Freedom(NamedTuple):
    """One way in which a joint turns. Degrees from the standing pose."""

    joint: str
    axis: Axis
    lowest: float
    highest: float

    @property
    def name(self) -> str:
        return f"{self.joint}.{self.axis.name.lower()}"


def _joint(name: str, **limits: tuple[float, float] | float) -> list[Freedom]:
    """A joint's freedoms, outermost first. A single number is a symmetric limit."""
    return [
        Freedom(name, Axis[axis.upper()], *(limit if isinstance(limit, tuple) else (-limit, limit)))
        for axis, limit in limits.items()
    ]


def _foreleg(side: str) -> list[Freedom]:
    return [
        *_joint(f"{side}FLeg1", roll=15, pitch=(-33, 32), yaw=15),
        *_joint(f"{side}FLeg2", pitch=(-96, 19)),
        *_joint(f"{side}FLeg3", pitch=(-8, 155)),
        *_joint(f"{side}FLeg4", pitch=(-40, 110)),
        *_joint(f"{side}FToe", pitch=(-35, 50)),
    ]


def _hind_leg(side: str) -> list[Freedom]:
    return [
        *_joint(f"{side}BLeg1", roll=15, pitch=(-55, 45), yaw=15),
        *_joint(f"{side}BLeg2", pitch=(-26, 79)),
        *_joint(f"{side}BLeg3", pitch=(-105, 20)),
        *_joint(f"{side}BLeg4", pitch=(-37, 118)),
        *_joint(f"{side}BToe", pitch=(-35, 50)),
    ]


FREEDOMS = (
    *_joint("Pelvis", yaw=float("inf"), pitch=(-80, 60), roll=100),
    *_joint("Spine", yaw=8, pitch=13),
    *_joint("Spine1", yaw=8, pitch=8, roll=8),
    *_joint("Spine2", yaw=8, pitch=8),
    *_joint("LScapula", pitch=(-26, 24)),
    *_joint("RScapula", pitch=(-26, 24)),
    *_foreleg("L"),
    *_foreleg("R"),
    *_hind_leg("L"),
    *_hind_leg("R"),
    *_joint("Neck", yaw=35, pitch=(-30, 75)),
    *_joint("Neck1", yaw=35, pitch=(-30, 35)),
    *_joint("Neck2", yaw=35, pitch=(-30, 35)),
    *_joint("Head", yaw=25, pitch=(-55, 45), roll=35),
    *_joint("Tail1", yaw=40, pitch=(-25, 60)),
    *_joint("Tail2", pitch=40, roll=40),
    *_joint("Tail3", pitch=40, roll=40),
    *_joint("Tail4", pitch=40, roll=40),
    *_joint("Tail5", pitch=40, roll=40),
    *_joint("Mouth", pitch=(0, 20)),
    *_joint("LEar", pitch=(-70, 30), yaw=90),
    *_joint("REar", pitch=(-70, 30), yaw=90),
)
"""In the joints' order, so a parent's come before its children's."""
FREEDOM_INDEX = {freedom.name: index for index, freedom in enumerate(FREEDOMS)}
"""By name, such as "LFLeg3.pitch"."""
