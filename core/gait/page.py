"""The report as one HTML page that needs no other file."""

from math import nan
from pathlib import PureWindowsPath
from string import ascii_lowercase

import numpy as np

from .figures import FIGURES, LENGTH, MAX_DIFFS, MIN_DIFFS, SPEED, STANDING_ANGLES, TIME, standing_angles
from .markup import STYLE, Markup, bullets, cell, joined, number, plot, row, table, tag
from .notes import cautions, counted, left_out, limits
from .plots import footfall_rows, side_by_side
from .sections import gait_section, gait_title, joint_table, tiles
from .signals import LEG_NAMES
from .strides import Status
from .visits import Findings

PURPOSE = (
    "Measured from video by Hoofprint. These are measurements, not a diagnosis: a difference between left and right "
    "can come from a turn, a rider, the ground or the measurement itself, and limits from other systems do not apply."
)
TERMS = {
    "Stride": "From one landing of a hoof to its next. Its time is the delay after which the movement repeats.",
    "Duty factor": "The share of the stride from the first frame with a hoof on the ground to the last.",
    "Suspension": "The share of the stride for which no hoof is on the ground.",
    "Head, withers, pelvis": "The heights of the poll, the withers and the top of the croup, less any steady drift.",
    "Travel": "From a stride's lowest position to its highest.",
    "MinDiff": "The low after the left hoof lands, less the low after the right hoof lands: forelegs for head and "
    "withers, hind legs for the pelvis. It is positive if the part stays higher on the left.",
    "MaxDiff": "Likewise, of the highs that follow those lows. It is positive if the part rises higher after the left.",
}


def page_of(visits: list[Findings]) -> str:
    several = len(visits) > 1
    body = tag(
        "body",
        tag("h1", "Gait report"),
        tag("p.aside", PURPOSE),
        _comparison(visits) if several else "",
        *(_visit(findings, f"Visit {index}: " * several) for index, findings in enumerate(visits, start=1)),
        tag("h2", "Terms"),
        tag("dl.terms", *(tag("div", tag("dt", term), tag("dd", meaning)) for term, meaning in TERMS.items())),
    )
    title = tag("title", f"Gait report: {', '.join(findings.visit.name for findings in visits)}")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"{title}<style>{STYLE}</style></head>{body}</html>\n"
    )


def _visit(findings: Findings, prefix: str) -> Markup:
    signals, footage, groups = findings.signals, findings.visit.result.footage, findings.groups
    source = PureWindowsPath(footage.path).name  # which parts names at either slash
    if len(signals.seen) > 1:
        seconds, rate = signals.frame_s + np.ptp(signals.times_s), footage.fps * footage.slowdown
        source += f", frames {footage.frame_range}: {seconds:.1f} s at {rate:.4g} frames a second"
    used = f"{sum(len(group.entries) for group in groups)} of {counted(len(findings.entries), 'stride')} used"
    others = "".join(f"; also {gait_title(group.gait, group.lead).lower()}" for group in groups[1:])
    return tag(
        "section",
        tag("h2", prefix + findings.visit.name),
        tag("p.aside", source),
        tiles(gait_title(findings.gait, findings.lead), used + others, groups[0].spreads if groups else {}),
        bullets("ul.notes", [*left_out(findings), *cautions(findings)]),
        _footfalls(findings) if len(signals.seen) > 1 else "",
        _standing(findings) if findings.gait == "stand" else "",
        *(gait_section(group, signals.frame_s) for group in groups),
        _strides(findings) if findings.entries else "",
        tag("h3", "Limits of this measurement"),
        bullets("ul", limits(findings)),
    )


def _footfalls(findings: Findings) -> Markup:
    legend = "A bar is a hoof on the ground, and grey is a leg that was not seen."
    if findings.entries:
        legend += f" Strides start as the {LEG_NAMES[findings.first_leg]} lands. Those in brackets are left out."
    rows = tag("div.wide", *map(Markup, footfall_rows(findings)))
    return joined([tag("h3", "Footfalls"), tag("p.aside", legend), rows])


def _standing(findings: Findings) -> Markup:
    legend = "On the flexor side, where 180° is straight. Mean ± standard deviation (number of frames)."
    angles = joint_table("Angle (°)", STANDING_ANGLES, standing_angles(findings.signals))
    return joined([tag("h3", "Joint angles"), tag("p.aside", legend), angles])


def _strides(findings: Findings) -> Markup:
    symmetric = any(entry.gait and not entry.lead for entry in findings.entries)
    shown, rows = (TIME, LENGTH, SPEED, *(*MIN_DIFFS, *MAX_DIFFS) * symmetric), []
    for entry in findings.entries:
        values = entry.measures.figures if entry.measures else {}
        cells = [
            f"{findings.signals.times_s[entry.rows.start]:.2f}",
            entry.status.value,
            gait_title(entry.gait, entry.lead) if entry.gait else "–",
            *(number(figure, values.get(figure, nan)) for figure in shown),
        ]
        rows.append(row(str(entry.number), cells, "tr" if entry.status == Status.USED else "tr.out"))
    legend = "To leave one out, click Reject Stride in Blender's Gait panel, or give its number to --reject."
    header = ["Stride", "Start (s)", "Status", "Gait", *(figure.heading for figure in shown)]
    return joined([tag("h3", "Each stride"), tag("p.aside", legend), table(header, rows)])


def _comparison(visits: list[Findings]) -> Markup:
    """A column for each gait of each visit."""
    groups = {
        f"{index}{letter * (len(findings.groups) > 1)}": group
        for index, findings in enumerate(visits, start=1)
        for letter, group in zip(ascii_lowercase, findings.groups, strict=False)
    }
    spreads = [group.spreads for group in groups.values()]
    measured = [figure for figure in FIGURES if any(figure in each for each in spreads)]
    plots = []
    for figure in (TIME, LENGTH, SPEED, *MIN_DIFFS, *MAX_DIFFS):
        if figure in measured:
            columns = {name: np.array([m.figures[figure] for m in group.measures]) for name, group in groups.items()}
            plots.append(plot(figure.label, side_by_side(columns, figure.unit, figure in MIN_DIFFS + MAX_DIFFS)))
    rows = [row("Gait", (gait_title(group.gait, group.lead) for group in groups.values()))]
    rows += [row(figure.heading, (cell(figure, each.get(figure)) for each in spreads)) for figure in measured]
    names = (tag("li", f"{each.visit.name}: {gait_title(each.gait, each.lead).lower()}") for each in visits)
    legend = (
        "A dot is a stride, and a line their mean. The table has the mean ± standard deviation (number of strides). "
        "Compare only like gaits at like speeds, filmed alike, and read each visit's notes below."
    )
    compared = [tag("p.aside", legend), tag("div.plots.thirds", *plots), table(["Visit", *groups], rows)]
    return tag("section", tag("h2", "Visits side by side"), tag("ol", *names), *compared * bool(groups))
