"""Find a skeleton's four legs from its shape alone."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...core.errors import HoofprintError
from ...core.hair.swing import unit
from .geometry import UP, arcs, move_of, swing
from .skeleton import Skeleton

HIGHEST_END = 0.65
"""A leg's last joint is lower than this share of its first one's height."""
MOST_PAIRS = 60
_UPRIGHTS = [np.eye(3), *(swing(axis, UP) for axis in (*np.eye(3)[1::-1], *-np.eye(3)[:2])), np.diag([1.0, -1, -1])]


@dataclass(frozen=True)
class Pair:
    """Two chains that hang side by side."""

    chains: tuple[list[str], list[str]]
    middle: np.ndarray
    across: np.ndarray
    height: float
    merit: float


def find_legs(skeleton: Skeleton) -> tuple[Skeleton, Pair, Pair]:
    """The skeleton stood upright, and its two pairs of legs in either order."""
    best: list[Pair] = []
    for turn in _UPRIGHTS:
        upright = skeleton.placed(move_of(turn, np.zeros(3), np.zeros(3)))
        pairs = sorted(_pairs(upright), key=lambda pair: -pair.merit)[:MOST_PAIRS]
        if fours := [(merit, *four) for four in combinations(pairs, 2) if (merit := _merit(*four)) > 0]:
            return upright, *max(fours, key=lambda four: four[0])[1:]
        best = best or pairs
    if best:
        cause = f"only those that end in {' and '.join(chain[-1] for chain in best[0].chains)} stand as a pair"
    else:
        lowest = sorted(skeleton.heads, key=lambda bone: skeleton.heads[bone][2])[:2]
        cause = f"no pair of chains leads down to its lowest bones ({', '.join(lowest) or 'it has none'})"
    raise HoofprintError(
        f"{skeleton.name} has no four legs: {cause}. Choose a four-legged rig, or name its legs in a bone map."
    )


def _pairs(skeleton: Skeleton) -> list[Pair]:
    used = {bone for each in skeleton.deforming for bone in skeleton.lineage(each)}
    heights = {bone: skeleton.heads[bone][2] for bone in sorted(used) if used.isdisjoint(skeleton.children[bone])}
    if not heights:
        return []
    floor = min(skeleton.extent(bone)[:, 2].min() for bone in heights)
    lines = {bone: skeleton.lineage(bone) for bone in heights}
    tops = {bone: skeleton.joints(line)[:, 2].max() for bone, line in lines.items()}
    ends = [bone for bone in heights if heights[bone] - floor < HIGHEST_END * (tops[bone] - floor)]
    pairs = []
    for two in combinations(sorted(ends, key=lambda bone: heights[bone])[:MOST_PAIRS], 2):
        depth = len(skeleton.lineage(skeleton.fork(*two)))
        chains = lines[two[0]][depth:], lines[two[1]][depth:]
        if min(map(len, chains)) > 1 and (pair := _pair(skeleton, chains, floor)):
            pairs.append(pair)
    return pairs


def _pair(skeleton: Skeleton, chains: tuple[list[str], list[str]], floor: float) -> Pair | None:
    lines = [skeleton.joints(chain) - floor * UP for chain in chains]
    lengths, (first, second) = [arcs(line)[-1] for line in lines], lines
    height = min(line[:, 2].max() for line in lines)
    if height <= 0 or max(first[-1, 2], second[-1, 2]) >= HIGHEST_END * height:
        return None
    # Bones at the very top may start on the spine, and those further down may rest in mid-stride.
    start = int(np.linalg.norm(first[0] - second[0]) < 0.05 * height)
    across, middle = first[start] - second[start], (first[start] + second[start]) / 2
    drop = height - (first[-1, 2] + second[-1, 2]) / 2
    unlike = abs(lengths[0] - lengths[1]) + abs(across[2])
    if np.linalg.norm(across) < 0.02 * height or unlike > 0.3 * height or drop < 0.35 * max(lengths):
        return None
    return Pair(chains, middle + floor * UP, across, height, drop - 2 * unlike)


def _merit(first: Pair, second: Pair) -> float:
    """Nothing, unless a level trunk runs from between one pair to between the other."""
    trunk = first.middle - second.middle
    askew = max(abs(unit(pair.across) @ unit(trunk)) for pair in (first, second))
    apart = {*first.chains[0], *first.chains[1]}.isdisjoint({*second.chains[0], *second.chains[1]})
    width, height = max(np.linalg.norm(pair.across) for pair in (first, second)), max(first.height, second.height)
    if not apart or askew > 0.6 or abs(unit(trunk)[2]) > 0.6 or np.linalg.norm(trunk) < max(width, 0.2 * height):
        return 0
    return (first.merit + second.merit) * (1 - askew / 2)
