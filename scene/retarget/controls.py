"""Which bones get keys. A rig with IK is moved through its targets and poles, and Rigify's through its controls."""

from dataclasses import dataclass, field

import bpy
import numpy as np

from ...core.body.skeleton import LEGS
from .body import Leg
from .geometry import aimed, move_of, moved
from .performance import Moves, Performance
from .rigify_bones import control, is_generated


@dataclass(frozen=True)
class Controls:
    moves: Moves = field(default_factory=dict)
    resting: set[str] = field(default_factory=set)
    """Those that would disturb the others if they were left posed."""
    followers: Moves = field(default_factory=dict)
    """Bones with no keys, which constraints are known to move so."""
    turning: set[str] = field(default_factory=set)
    """Those that only turn: the rig puts them in their places."""
    settings: dict[tuple[str, str], float] = field(default_factory=dict)
    """By bone and custom property, the values that these controls need."""


def controls_of(rig: bpy.types.Object, solved: Performance) -> Controls:
    if is_generated(rig):
        return _rigify_controls(rig, solved)
    moves = dict(solved.moves)
    for name, leg in zip(LEGS, solved.body.legs, strict=True):
        moves = _ik_controls(rig, solved, leg, solved.body.bones.get(f"{name}_ik")) | moves
    return Controls(moves, {above for bone in moves for above in solved.body.skeleton.lineage(bone)})


def _ik_controls(rig: bpy.types.Object, solved: Performance, leg: Leg, follower: str | None) -> Moves:
    skeleton, moves, bones = solved.body.skeleton, solved.moves, list(leg.bones.values())
    trunk = {bone for leg in solved.body.legs for bone in skeleton.lineage(leg.bones["upper"])}

    def carrier(bone: str) -> np.ndarray:
        return moves[next((each for each in skeleton.lineage(bone)[::-1] if each in bones), leg.foot)]

    def handle(bone: str) -> str | None:
        """The bone that an animator would grab to move this one."""
        line = [each for each in skeleton.lineage(bone) if each not in trunk]
        alone = [each for each in line if sum(leg.foot in skeleton.family(each) for leg in solved.body.legs) < 2]
        near = [each for each in alone if _nearest_leg(solved, each) is leg and abs(skeleton.heads[each][1]) > 1e-6]
        return next(iter(near or line[-1:]), None)

    controls: Moves = {}
    if follower:
        head = skeleton.heads[follower]
        nearest = bones[np.linalg.norm(leg.joints[:-1] - head, axis=1).argmin()]
        controls[follower] = move_of(moves[leg.foot][:, :3, :3], head, moved(moves[nearest], head))
    steps = [
        (bone, step)
        for bone in dict.fromkeys([*skeleton.family(bones[0]), *bones])
        for step in rig.pose.bones[bone].constraints
        if step.enabled and getattr(step, "target", None) == rig and step.subtarget in skeleton.heads
    ]
    for bone, step in steps:
        if step.type != "IK":
            continue
        goal = skeleton.heads[step.subtarget]
        if grip := handle(step.subtarget):
            copiers = [each for each, other in steps if other.type != "IK" and other.subtarget in skeleton.family(grip)]
            turns = carrier(copiers[-1]) if copiers else moves[leg.foot]
            controls[grip] = move_of(turns[:, :3, :3], goal, moved(carrier(bone), goal))
        if step.pole_target == rig and step.pole_subtarget in skeleton.heads:
            top = skeleton.lineage(bone)[-step.chain_count :][0]
            if top in skeleton.family(bones[0]):
                controls[step.pole_subtarget] = _pole(carrier(top), skeleton.heads[top], carrier(bone), goal)
    return controls


def _nearest_leg(solved: Performance, bone: str) -> Leg:
    return min(solved.body.legs, key=lambda leg: np.linalg.norm(leg.joints[-1] - solved.body.skeleton.heads[bone]))


def _pole(top: np.ndarray, start: np.ndarray, bottom: np.ndarray, end: np.ndarray) -> np.ndarray:
    """A pole swings with the line from a chain's start to its end, and twists with the chain's top bone."""
    place = moved(top, start)
    return move_of(aimed(top[:, :3, :3], end - start, moved(bottom, end) - place), start, place)


def _rigify_controls(rig: bpy.types.Object, solved: Performance) -> Controls:
    body, moves, have = solved.body, solved.moves, rig.pose.bones
    heads, spine, neck = body.skeleton.heads, body.chain("hips", "chest"), body.chain("neck", "head")
    placed, settings = {"root": moves.get("root"), "torso": moves[spine[len(spine) // 2]]}, {}
    legs = [bone for leg in body.legs for bone in leg.bones.values()]
    turned = {control(bone): Ts for bone, Ts in moves.items() if bone not in (*spine, *neck, "root")}
    turned |= {control(bone, "_fk"): Ts for bone, Ts in moves.items() if bone not in legs}
    if neck:
        turned["head"] = moves[neck[-1]]
        turned["neck"] = _pole(moves[neck[0]], heads[neck[0]], moves[neck[-1]], heads[neck[-1]])
    for leg in body.legs:
        bones = list(leg.bones.values())
        if not (top := next((bone for bone in bones if control(bone, "_parent") in have), None)):
            continue
        settings[control(top, "_parent"), "IK_FK"] = 0.0
        turned[control(top, "_ik")] = moves[top]
        ankle, *toes = bones[bones.index(top) + 2 :] or [leg.foot]
        placed[control(top, "_ik_target")] = _pole(moves[top], heads[top], moves[ankle], heads[ankle])
        is_paw = control(ankle, "_spin_ik") not in have
        placed[control(ankle, "_ik")] = moves[leg.foot if is_paw else ankle]
        turned |= {control(ankle, "_heel_ik"): moves[ankle]} if is_paw else {}
        turned |= {control(toe, "_ik"): moves[toe] for toe in toes}
    followers = {bone: Ts for bone, Ts in moves.items() if bone not in spine and control(bone) in have}
    if "root" in moves:
        followers |= {bone.name: moves["root"] for bone in have if not bone.parent}
    moves = {bone: Ts for bone, Ts in (turned | placed).items() if bone in have and Ts is not None}
    resting = {bone.name for bone in have if not bone.name.startswith("MCH-")}
    return Controls(moves, resting, followers, moves.keys() - placed.keys(), settings)
