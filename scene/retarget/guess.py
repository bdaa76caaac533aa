"""Guess a rig's bone map from its structure and shape. Names are only extra evidence."""

import bpy
import numpy as np

from ...core.body.skeleton import LEGS
from ...core.hair.swing import unit
from ..roles import ROLE, Role
from . import rigify_bones
from .bone_map import OWN_MAP, PARTS, BoneMap
from .extremities import called, find_head, find_tail
from .geometry import UP, move_of
from .limbs import Pair, find_legs
from .segments import FORE, HIND, match_segments
from .skeleton import Skeleton, read_skeleton


def guess_map(rig: bpy.types.Object, skeleton: Skeleton | None = None) -> BoneMap:
    """Refuses a rig that has no four legs. `skeleton` saves reading it again."""
    skeleton = skeleton or read_skeleton(rig)
    if rig.get(ROLE) == Role.ARMATURE and set(OWN_MAP.values()) <= skeleton.heads.keys():
        return dict(OWN_MAP)
    upright, first, second = find_legs(skeleton)
    _, bones = max(_facing(upright, first, second), _facing(upright, second, first), key=lambda guess: guess[0])
    if rigify_bones.is_generated(rig):
        for part in {"neck", "head"} & set(rig.data.bones.keys()):
            joint = rig.data.bones[part].head_local
            line = skeleton.lineage(bones.get("head"))
            if found := [bone for bone in line if (rig.data.bones[bone].head_local - joint).length < 1e-5]:
                bones[part] = found[0]
    return {part: bones[part] for part in PARTS if part in bones}


def _facing(upright: Skeleton, fore: Pair, hind: Pair) -> tuple[float, BoneMap]:
    """The map if these are the forelegs, and how well that fits."""
    forward = unit((fore.middle - hind.middle) * [1, 1, 0])
    height = (fore.height + hind.height) / 2
    floor = (fore.middle + hind.middle) / 2
    floor[2] = upright.joints(fore.chains[0] + fore.chains[1])[:, 2].max() - fore.height
    lowest = min(upright.extent(chain[-1])[:, 2].min() for pair in (fore, hind) for chain in pair.chains)
    origin = upright.T_space_armature[2, 3]
    floor[2] = origin if abs(lowest - origin) < 0.5 * height else min(floor[2], lowest)
    skeleton = upright.placed(move_of(np.array([forward, np.cross(UP, forward), UP]), floor, np.zeros(3)))

    chains = {
        side + girdle: chain
        for girdle, pair in (("F", fore), ("B", hind))
        for side, chain in zip("LR", pair.chains[:: 1 if np.cross(forward, pair.across)[2] > 0 else -1], strict=True)
    }
    chest, hips = (skeleton.fork(chains[f"L{girdle}"][0], chains[f"R{girdle}"][0]) for girdle in "FB")
    bones = {part: bone for part, bone in (("hips", hips), ("chest", chest)) if bone}
    taken = {bone for chain in chains.values() for bone in (*skeleton.lineage(chain[0]), *skeleton.family(chain[0]))}
    for leg in LEGS:
        chains[leg], follower = _with_loose_hoof(skeleton, chains, leg, taken, height)
        chains[leg] = _without_toes(skeleton, chains[leg], height)
        bones |= {f"{leg}_ik": follower} if follower else {}

    merit = 0.0
    for legs, segments in ((LEGS[:2], FORE), (LEGS[2:], HIND)):
        alike = len(chains[legs[0]]) == len(chains[legs[1]])
        for group in [legs] if alike else [legs[:1], legs[1:]]:
            lines = np.array([_line(skeleton, chains[leg]) for leg in group])
            cost, joints = match_segments(lines, segments, min(height, 1.15 * lines[..., 2].max()))
            bones |= {f"{leg}_{segment}": chains[leg][joint] for leg in group for segment, joint in joints.items()}
            merit -= 5 * cost * len(group)
    if hips and chest:
        bones |= _root(skeleton, skeleton.fork(hips, chest), height)
        merit += 0.5 * (hips in skeleton.lineage(chest))
    free = [bone for bone in skeleton.heads if bone not in taken]
    half_trunk = float(np.linalg.norm(fore.middle - hind.middle)) / 2
    bones |= find_head(skeleton, free, half_trunk, height) | find_tail(skeleton, free, half_trunk, height)
    if head := bones.get("head"):
        merit += np.clip(skeleton.heads[head][2] / height - 1, -0.5, 0.5) + 0.2 * min(len(skeleton.children[head]), 3)
    names = {"head": "head|skull", "tail": "tail", "LF_upper": "front|fore|arm", "LB_upper": "back|hind|rear"}
    return merit + sum(called(bones.get(part, ""), words) for part, words in names.items()), bones


def _line(skeleton: Skeleton, chain: list[str]) -> np.ndarray:
    """A leg's joints, and then its sole."""
    joints = skeleton.joints(chain)
    beyond = skeleton.skin.get(chain[-1], skeleton.extent(chain[-1]))
    sole = beyond[np.linalg.norm(beyond - joints[-1], axis=1).argmax()] if len(beyond) > 1 else joints[-1] * [1, 1, 0]
    return np.r_[joints, [np.maximum(sole, [-np.inf, -np.inf, min(joints[-1, 2], 0)])]]


def _with_loose_hoof(
    skeleton: Skeleton, chains: dict[str, list[str]], leg: str, taken: set[str], height: float
) -> tuple[list[str], str | None]:
    """A bone at a leg's end that does not hang from it either is its hoof, or is an IK target that follows that."""

    def gap(bone: str, chain: list[str]) -> float:
        line = _line(skeleton, chain)[-3:]
        return np.linalg.norm(np.linspace(line[:-1], line[1:], 9) - skeleton.heads[bone], axis=2).min()

    chain, gaps = chains[leg], {}
    for bone in (bone for bone, head in skeleton.heads.items() if bone not in taken and head[2] < 0.3 * height):
        if (own := gap(bone, chain)) < 0.12 * height and own <= min(gap(bone, other) for other in chains.values()):
            gaps[bone] = own
    loose = [bone for bone in gaps if skeleton.parents[bone] not in gaps]
    if not loose:
        return chain, None
    top = min(loose, key=lambda bone: (skeleton.deforming.isdisjoint(skeleton.family(bone)), gaps[bone]))
    if hooves := [bone for bone in skeleton.family(top) if bone in skeleton.deforming]:
        line = skeleton.lineage(min(hooves, key=lambda bone: skeleton.heads[bone][2]))
        below = [bone for bone in line if bone in hooves]
        if skeleton.heads[below[0]][2] < skeleton.heads[chain[-1]][2] - 0.02 * height:
            return [*chain, *below], None if top in below else top
    return chain, top


def _without_toes(skeleton: Skeleton, chain: list[str], height: float) -> list[str]:
    """A paw or a cloven hoof ends, for our purpose, in the bone from which its toes fan out."""
    for count, bone in enumerate(chain[2:], start=3):
        toes = [child for child in skeleton.children[bone] if not skeleton.deforming.isdisjoint(skeleton.family(child))]
        if sum(skeleton.extent(toe)[:, 2].min() < 0.08 * height for toe in toes) > 1:
            return chain[:count]
    return chain


def _root(skeleton: Skeleton, trunk: str | None, height: float) -> BoneMap:
    """The last bone on the floor that the trunk hangs from, or else a top one that deforms nothing."""
    line = skeleton.lineage(trunk)
    roots = [bone for bone in line if skeleton.heads[bone][2] < 0.3 * height]
    roots = roots or [bone for bone in line[:-1][:1] if bone not in skeleton.deforming or called(bone, "root")]
    return {"root": roots[-1]} if roots else {}
