"""The parts of the page that show one gait of one visit."""

from collections.abc import Sequence
from math import isnan

import numpy as np

from . import figures
from .figures import DUTIES, LANDINGS, LENGTH, SPEED, TIME, Figure, Spread
from .markup import Markup, cell, joined, number, plot, row, table, tag
from .notes import counted
from .plots import INK, LEFT, RIGHT, over_the_stride
from .signals import JOINTS, LEG_NAMES, LF, LH, PARTS
from .visits import Group

Spreads = dict[Figure, Spread]
_SIDES = joined([tag("span.left", "left"), " (solid) and ", tag("span.right", "right"), " (dashed)"])
_JOINT_PAIRS = {
    name: (index, JOINTS.index((leg + 1, name))) for index, (leg, name) in enumerate(JOINTS) if leg % 2 == 0
}


def gait_title(gait: str, lead: str | None) -> str:
    name = {"tolt": "Tölt", "stand": "Standing"}.get(gait, gait.capitalize())
    return f"{name}, {lead}{' lead' * (lead != 'disunited')}" if lead else name


def tiles(title: str, detail: str, spreads: Spreads) -> Markup:
    shown = [("Gait", title, detail)]
    for figure in (TIME, LENGTH, SPEED):
        if spread := spreads.get(figure):
            deviation = "" if isnan(spread.sd) else f"± {number(figure, spread.sd)} {figure.unit}, "
            value = f"{number(figure, spread.mean)} {figure.unit}"
            shown.append((figure.label, value, deviation + counted(spread.n, "stride")))
    cards = (tag("div", tag("dt", name), tag("dd", value, tag("small", small))) for name, value, small in shown)
    return tag("dl.tiles", *cards)


def gait_section(group: Group, frame_s: float) -> Markup:
    spreads, numbers = group.spreads, ", ".join(str(entry.number) for entry in group.entries)
    whole = (TIME, figures.RATE, LENGTH, SPEED, figures.AIRBORNE, figures.TURN)
    return joined(
        [
            tag("h3", gait_title(group.gait, group.lead)),
            tag(
                "p.aside",
                f"Mean ± standard deviation (number of strides), of stride{'s' * (',' in numbers)} {numbers}.",
            ),
            table(["", *(figure.heading for figure in whole)], [_row("Stride", whole, spreads)]),
            table(
                ["", *(leg.capitalize() for leg in LEG_NAMES)],
                [
                    _row("Duty factor (%)", DUTIES, spreads),
                    _row("Stance (s)", figures.STANCES, spreads),
                    _row("Landing (% of stride after the left hind)", LANDINGS, spreads),
                ],
            ),
            tag("p.aside", f"These go in steps of a frame, which is {frame_s / spreads[TIME].mean:.0%} of a stride."),
            _rise_and_fall(group, spreads),
            _joints(group, spreads),
        ]
    )


def joint_table(title: str, per_joint: Sequence[Figure], spreads: Spreads) -> Markup:
    rows = (
        _row(side, [per_joint[pair[index]] for pair in _JOINT_PAIRS.values()], spreads)
        for index, side in enumerate(("Left", "Right"))
    )
    return table([title, *(name.capitalize() for name in _JOINT_PAIRS)], rows)


def _rise_and_fall(group: Group, spreads: Spreads) -> Markup:
    heights = np.stack([stride.heights_mm for stride in group.measures], axis=1).T
    plots = (
        plot(part.capitalize(), over_the_stride([(curves, INK)], _stances(spreads, leg), "mm", "left hind landing"))
        for part, curves, leg in zip(PARTS, heights, (LF, LF, LH), strict=True)
    )
    rows = [_row("Travel (mm)", figures.TRAVELS, spreads)]
    if not group.lead:
        rows += [_row("MinDiff (mm)", figures.MIN_DIFFS, spreads), _row("MaxDiff (mm)", figures.MAX_DIFFS, spreads)]
    legend = tag(
        "p.aside",
        *("Height about the stride's mean, with one standard deviation. The bars are the ", tag("span.left", "left")),
        *(" and ", tag("span.right", "right"), " stances: of the forelegs under head and withers, and of the hind "),
        "legs under the pelvis. "
        + "MinDiff and MaxDiff are the left step's height less the right's." * (not group.lead),
    )
    parts = table(["", *(part.capitalize() for part in PARTS)], rows)
    return joined([tag("h4", "Rise and fall"), legend, tag("div.plots.thirds", *plots), parts])


def _joints(group: Group, spreads: Spreads) -> Markup:
    angles, plots = np.stack([stride.angles_deg for stride in group.measures], axis=1).T, []
    for name, pair in _JOINT_PAIRS.items():
        sides = list(zip(pair, (LEFT, RIGHT), strict=True))
        stances = [(0, duty.mean, colour) for joint, colour in sides if (duty := spreads.get(DUTIES[JOINTS[joint][0]]))]
        curves = [(angles[joint], colour) for joint, colour in sides]
        plots.append(plot(name.capitalize(), over_the_stride(curves, stances, "Degrees", "own landing")))
    legend = tag("p.aside", "On the flexor side, where 180° is straight, of ", _SIDES, ". The bars are the stances.")
    ranges = joint_table("Range (°)", figures.RANGES, spreads)
    return joined([tag("h4", "Joint angles"), legend, tag("div.plots", *plots), ranges])


def _stances(spreads: Spreads, left: int) -> list[tuple[float, float, str]]:
    return [
        (spreads[LANDINGS[leg]].mean, spreads[DUTIES[leg]].mean, colour)
        for leg, colour in ((left, LEFT), (left + 1, RIGHT))
        if LANDINGS[leg] in spreads
    ]


def _row(heading: str, shown: Sequence[Figure], spreads: Spreads) -> Markup:
    return row(heading, (cell(figure, spreads.get(figure)) for figure in shown))
