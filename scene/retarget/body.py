"""A skeleton and its bone map, as an animal: it stands on the origin, faces along X, and has soles."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...core.body.skeleton import LEGS
from ...core.errors import HoofprintError
from ...core.hair.swing import unit
from .bone_map import BoneMap, leg_of
from .geometry import LEFT, UP, angle_between, arcs, move_of
from .skeleton import Skeleton

LEAN_OF_LEG, LEAN_OF_CANNON = np.radians([18, 20])
"""Beyond these, a leg was not modelled standing."""
HEEL_AND_TOE = np.array([-0.3, 0.9])
"""Where nothing shows a hoof, its sole reaches so far forward of its joint, in heights of that."""


@dataclass(frozen=True)
class Leg:
    bones: BoneMap
    """By segment, from the top."""
    joints: np.ndarray
    """[bones + 1, 3] The last is the middle of the sole."""
    sole: np.ndarray
    """[points, 3] All of the last bone's skin that may touch the floor."""
    stands: bool
    """Whether it rests flat on the floor."""

    @property
    def foot(self) -> str:
        return list(self.bones.values())[-1]

    @property
    def foot_length(self) -> float:
        return max(float(np.linalg.norm(self.joints[-1] - self.joints[-2])), 1e-9)

    @property
    def free_joints(self) -> np.ndarray:
        """From the upper joint down."""
        return self.joints[int("scapula" in self.bones) :]


@dataclass(frozen=True)
class Body:
    skeleton: Skeleton
    bones: BoneMap
    legs: list[Leg]
    T_world_armature: np.ndarray
    origin: np.ndarray
    """[3] In the world, on the floor at the armature's origin."""

    @property
    def leg_length(self) -> float:
        return float(np.mean([arcs(leg.free_joints)[-1] for leg in self.legs]))

    @property
    def leg_units(self) -> float:
        """That length in the armature's own space."""
        return self.leg_length / float(np.linalg.norm(self.T_world_armature[:3, 0]))

    def chain(self, first: str, last: str) -> list[str]:
        """The bones from one part to another, or those of the two that the rig has."""
        ends = [self.bones[part] for part in (first, last) if part in self.bones]
        return (
            [bone for bone in self.skeleton.path(ends[0], ends[-1]) if bone != self.bones.get("root")] if ends else []
        )


def body_of(skeleton: Skeleton, bones: BoneMap) -> Body:
    chains = [list(leg_of(bones, leg).values()) for leg in LEGS]
    tops = skeleton.joints([bones[f"{leg}_upper"] for leg in LEGS])
    down = (skeleton.joints([chain[-1] for chain in chains]) - tops).mean(0)
    up = -np.sign(down) * np.eye(3)[np.argmax(np.abs(down) * [1, 1, 1.5])]
    left = np.cross(up, tops[:2].sum(0) - tops[2:].sum(0))
    _check_sides(skeleton, bones, tops, left)
    turn = np.array([np.cross(unit(left), up), unit(left), up])
    upright = skeleton.placed(move_of(turn, tops.mean(0), np.zeros(3)))

    length = float(np.mean([arcs(skeleton.joints(chain))[-1] for chain in chains]))
    known = [_known_sole(upright, chain, length) for chain in chains]
    lows = [min(upright.heads[chain[-1]][2], *sole[:, 2], np.inf) for chain, sole in zip(chains, known, strict=True)]
    origin = upright.T_space_armature[2, 3]
    on_origin = abs(min(lows) - origin) < (0.25 if len(known[0]) else 0.8) * length
    floor = min(lows) if len(known[0]) or not on_origin else min(origin, *lows)
    upright = upright.placed(move_of(np.eye(3), floor * UP, np.zeros(3)))
    hoof_height = min(upright.heads[chain[-1]][2] for chain in chains)
    legs = [
        _leg(upright, leg_of(bones, leg), sole - floor * UP, hoof_height, abs(floor - origin) < 0.03 * length)
        for leg, sole in zip(LEGS, known, strict=True)
    ]
    lift = 0 if on_origin or up[2] < 1 else floor - origin
    return Body(upright, bones, legs, skeleton.T_space_armature, skeleton.T_space_armature[:3, 3] + lift * UP)


def _check_sides(skeleton: Skeleton, bones: BoneMap, tops: np.ndarray, left: np.ndarray) -> None:
    for girdle, (first, second) in (("F", tops[:2]), ("B", tops[2:])):
        if (first - second) @ left < 0 or not left.any():
            raise HoofprintError(
                f"{bones[f'L{girdle}_upper']} of {skeleton.name} is mapped as a left leg, but is not on the left. "
                "Exchange left and right, or fore and hind, in the map."
            )
    for leg in LEGS:
        for above, below in pairwise(leg_of(bones, leg).values()):
            if below in skeleton.lineage(above) or np.allclose(skeleton.heads[above], skeleton.heads[below], 0, 1e-7):
                raise HoofprintError(f"{below} of {skeleton.name} is not below {above}. Map the leg from the top down.")


def _known_sole(skeleton: Skeleton, chain: list[str], length: float) -> np.ndarray:
    """[points, 3] The far part of the foot's skin, or else its tip. There are none if neither shows."""
    joint = skeleton.heads[chain[-1]]
    skin = [skeleton.skin[bone] for bone in skeleton.family(chain[-1]) if bone in skeleton.skin]
    if skin:
        points = np.concatenate(skin)
        depths = points @ unit(joint - skeleton.heads[chain[-2]])
        return points[depths > depths.max() - 0.15 * length]
    tips = [skeleton.heads[bone] for bone in skeleton.family(chain[-1])]
    if chain[-1] in skeleton.tails:
        tip, floor = skeleton.tails[chain[-1]], skeleton.T_space_armature[2, 3]
        if not joint[2] > floor > tip[2] + 0.02 * length:  # an importer makes up the length of a last bone
            tips.append(tip)
    return np.array(tips)[np.linalg.norm(tips - joint, axis=1) > 0.01 * length]


def _leg(skeleton: Skeleton, bones: BoneMap, sole: np.ndarray, hoof_height: float, on_floor: bool) -> Leg:
    joints = skeleton.joints(list(bones.values()))
    top, length = skeleton.heads[bones["upper"]], arcs(joints)[-1]
    lean, cannon = joints[-1] - top, np.diff(joints, axis=0)[min(list(bones).index("lower") + 1, len(joints) - 2)]
    lift = sole[:, 2].min() if len(sole) else joints[-1, 2] - hoof_height
    upright = angle_between(lean, -UP) < LEAN_OF_LEG and (on_floor or angle_between(cannon, -UP) < LEAN_OF_CANNON)
    stands = bool(upright and lift < 0.03 * length)
    if not len(sole):
        down, size = -UP if stands else unit(joints[-1] - joints[-2]), min(hoof_height, 0.08 * length)
        sole = joints[-1] + hoof_height * down + size * HEEL_AND_TOE[:, None] * np.cross(down, LEFT)
    depths = sole @ (-UP if stands else unit(joints[-1] - joints[-2]))
    return Leg(bones, np.r_[joints, [sole[depths > depths.max() - 0.02 * length].mean(0)]], sole, stands)
