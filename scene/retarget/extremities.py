"""Find the neck, head, ears, jaw and tail of a skeleton that stands on the origin and faces along X."""

import re

import numpy as np

from .bone_map import BoneMap
from .geometry import arcs
from .skeleton import Skeleton

HEAD_SHARE = 0.45
"""Of the length from the neck's base to the nose."""
TACK = "rein|saddle|stirrup|bridle|rider|pole|target|ik|mane|horn|antler|wing"


def called(bone: str, words: str) -> bool:
    """Whether a word of its name is one of these, as in DEF-head, LEar, Bip01_Tail2 or frontLeg."""
    spaced = re.sub(r"(?<=[A-Za-z])(?=[A-Z][a-z])", " ", bone).lower()
    return bool(re.search(rf"(?<![a-z])({words})s?(?![a-z])", spaced))


def find_head(skeleton: Skeleton, free: list[str], half_trunk: float, height: float) -> BoneMap:
    """`free` are the bones of neither the trunk nor a leg."""
    lines = [line for line in _lines(skeleton, free, height) if skeleton.heads[line[-1]][0] > half_trunk]
    if not lines:
        return {}
    sizes = {line[0]: len(skeleton.family(line[0])) for line in lines}
    line = max(lines, key=lambda line: (min(sizes[line[0]], 3), skeleton.extent(line[-1])[:, 0].max()))
    while len(line) > 2 and _is_in_chest(skeleton.heads[line[0]], skeleton.heads[line[1]], half_trunk):
        line = line[1:]
    ends = np.r_[skeleton.extent(line[-1]), skeleton.skin.get(line[-1], np.empty((0, 3)))]
    points = np.r_[skeleton.joints(line), ends[[np.linalg.norm(ends - ends[0], axis=1).argmax()]]]
    shares = 1 - arcs(points)[:-1] / max(arcs(points)[-1], 1e-9)
    merits = [
        0.25 * min(len(skeleton.children[bone]), 3) + called(bone, "head") + 0.5 * point[2] / height
        for bone, point in zip(line, points, strict=False)
    ]
    if len(ends) == 1 and all(len(skeleton.children[bone]) < 2 for bone in line):  # nothing shows where the nose is
        merits[-1] += 2 * (points[-1, 2] >= points[:, 2].max())
    crowded = [len(skeleton.children[bone]) > 4 for bone in line]  # what follows such a bone is part of the face
    row = np.argmax((merits - 2 * np.abs(shares - HEAD_SHARE))[: [*crowded, True].index(True) + 1])
    head = line[np.argmax(np.linalg.norm(points - points[row], axis=1) < 0.02 * height)]
    face = skeleton.family(head)[1:]
    jaws = [bone for words in ("jaw|mandible", "mouth") for bone in face if called(bone, words)]
    bones = {"head": head} | ({"neck": line[0]} if head != line[0] else {}) | ({"jaw": jaws[0]} if jaws else {})
    for side, sign in (("L", 1), ("R", -1)):
        offsets = {bone: (skeleton.heads[bone] - skeleton.heads[head]) / height for bone in face}
        aside = [bone for bone in face if sign * offsets[bone][1] > 0.02 and not called(bone, f"eye|{TACK}")]
        ears = [bone for bone in aside if called(bone, "ear")] or [bone for bone in aside if offsets[bone][2] > 0.04]
        if ears := [bone for bone in ears if skeleton.parents[bone] not in ears and bone not in jaws]:
            tallest = max(ears, key=lambda bone: skeleton.extent(bone)[:, 2].max())
            bones[f"{side}_ear"] = min(ears, key=len) if called(tallest, "ear") else tallest
    return bones


def find_tail(skeleton: Skeleton, free: list[str], half_trunk: float, height: float) -> BoneMap:
    def merit(line: list[str]) -> float:
        return arcs(skeleton.joints(line))[-1] / height + called(line[0], "tail") - skeleton.heads[line[0]][0] / height

    lines = [
        line
        for line in _lines(skeleton, free, height)
        if skeleton.heads[line[0]][0] < -0.6 * half_trunk
        and abs(skeleton.heads[line[0]][1]) < 0.1 * height
        and skeleton.extent(line[-1])[:, 0].min() < -1.05 * half_trunk
    ]
    if not lines:
        return {}
    line = max(lines, key=merit)
    return {"tail": line[0], "tail_tip": line[-1]}


def _is_in_chest(head: np.ndarray, tail: np.ndarray, half_trunk: float) -> bool:
    """A level bone that starts behind the shoulders."""
    return head[0] < 0.95 * half_trunk and abs(tail[2] - head[2]) < 0.4 * (tail[0] - head[0])


def _lines(skeleton: Skeleton, free: list[str], height: float) -> list[list[str]]:
    """From the trunk to each deforming bone that no other follows."""
    ends = [
        bone for bone in free if bone in skeleton.deforming and skeleton.deforming.isdisjoint(skeleton.family(bone)[1:])
    ]
    lines = [[bone for bone in skeleton.lineage(end) if bone in free] for end in ends]
    return [line for line in lines if skeleton.heads[line[0]][2] > 0.5 * height and not called(line[-1], TACK)]
