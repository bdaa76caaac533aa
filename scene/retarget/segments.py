"""Tell a leg's joints apart by where they lie along it and which way it bends, among twist and helper bones."""

from functools import cache
from typing import NamedTuple

import numpy as np

from .geometry import arcs


class Segment(NamedTuple):
    name: str
    above_sole: float
    """Along the leg, in lengths of it from its upper joint down."""
    slope: float
    """Radians forward of straight down. Below the knee it tells nothing."""
    absence: float
    """What it costs to go without."""


NEEDED = 10.0
FORE = (
    Segment("scapula", 1.3, 0.5, 0.15),
    Segment("upper", 1.0, -0.6, NEEDED),
    Segment("lower", 0.74, 0.0, NEEDED),
    Segment("cannon", 0.37, 0.0, 0.05),
    Segment("pastern", 0.17, 0.0, 0.015),
    Segment("hoof", 0.07, 0.0, 0.06),
)
HIND = (Segment("upper", 1.0, 0.3, NEEDED), Segment("lower", 0.73, -0.5, NEEDED), *FORE[3:])
SLOPE_COST, KINK_COST, HEIGHT_COST, INWARD_COST, TIP_COST, SKIP_COST = 0.06, 1.0, 0.2, 0.03, 0.03, 0.01
PAW_SHARE = 0.3
"""A cannon that is shorter than a horse's costs less, unless a joint above it would do: cats and dogs have such."""
Match = tuple[float, dict[str, int]]


def match_segments(lines: np.ndarray, segments: tuple[Segment, ...], trunk_height: float) -> Match:
    """The cost, and each segment's joint. `lines` [legs, joints + 1, 3] end at the sole, and face along X."""
    count = lines.shape[1] - 1
    above = np.mean([arcs(line)[-1] - arcs(line) for line in lines], axis=0)
    widths = np.abs(lines[..., 1]).mean(0)
    upper = [segment.name for segment in segments].index("upper")

    def link(segment: Segment, start: int, end: int, length: float) -> float:
        """The cost of a segment from one joint to another."""
        chords, share = lines[:, end] - lines[:, start], above[start] / length
        cost, reach = (share - segment.above_sole) ** 2, np.linalg.norm(chords, axis=1).mean()
        if segment.name == "hoof":  # a joint on the floor is a hoof's tip
            return cost + TIP_COST * (share < 0.15 and lines[:, start, 2].mean() < 0.022 * length)
        if segment.name == "cannon" and share < segment.above_sole and above[start - 1] > 0.52 * length:
            cost *= PAW_SHARE
        if segment not in FORE[3:]:
            slopes = np.abs(np.arctan2(chords[:, 0], -chords[:, 2]) - segment.slope).clip(max=1)
            cost += SLOPE_COST * (slopes**2).mean()
        kink, skips = (above[start] - above[end] - reach) / length, min(end, count - 1) > start + 1
        return (
            cost
            + KINK_COST * kink
            + SKIP_COST * (skips and segment.name != "cannon")
            + NEEDED * (reach < 0.02 * length)
        )

    @cache
    def downwards(index: int, start: int, length: float) -> Match:
        """The best way on from a segment that starts at this joint."""
        segment, later = segments[index], segments[index + 1 :]
        left_out = sum(each.absence for each in later)
        ways: list[Match] = [(link(segment, start, count, length) + left_out + NEEDED * (index <= upper + 1), {})]
        for skip in range(len(later)):
            for end in range(start + 1, count):
                cost, rest = downwards(index + 1 + skip, end, length)
                ways.append((cost + link(segment, start, end, length) + sum(s.absence for s in later[:skip]), rest))
        cost, rest = min(ways, key=lambda way: way[0])
        return cost, {segment.name: start, **rest}

    matches: list[Match] = [(4 * NEEDED, {})]
    for top in np.flatnonzero(above[:-1] > 0.55 * min(trunk_height, above[0])).tolist():
        cost, joints = downwards(upper, top, above[top])
        cost += HEIGHT_COST * (above[top] / trunk_height - 1) ** 2 + INWARD_COST * (widths[top] < 0.3 * widths.max())
        if upper:
            blades = [(segments[0].absence * (1 - (above[top] / above[0]) ** 2) + 0.02 * (top > 0), {})]
            blades += [(link(segments[0], start, top, above[top]) / 4, {"scapula": start}) for start in range(top)]
            extra, blade = min(blades, key=lambda way: way[0])
            cost, joints = cost + extra, blade | joints
        matches.append((cost, joints))
    return min(matches, key=lambda match: match[0])
