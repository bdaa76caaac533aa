"""The report as data: two CSV files and the JSON."""

import csv
from collections.abc import Iterable
from io import StringIO
from math import isnan
from typing import Any

import numpy as np

from .figures import FIGURES, Spread, standing_angles
from .notes import cautions, left_out, limits, view_of
from .signals import JOINT_LABELS, JOINT_LEGS, LEG_NAMES, PARTS
from .visits import Entry, Findings

_FORMULA_STARTS = ("=", "+", "-", "@")


def strides_csv(visits: list[Findings]) -> str:
    """A row for each stride. One that cannot be measured has no figures."""
    names = ("stride", "status", "gait", "lead", "first_frame", "stop_frame", "start_s", *(f.key for f in FIGURES))
    rows = (
        [number, findings.visit.name, *map(_stride(findings, entry).get, names)]
        for number, findings in enumerate(visits, start=1)
        for entry in findings.entries
    )
    return _csv(["visit", "name", *names], rows)


def joints_csv(visits: list[Findings]) -> str:
    """A row for each frame. What was not seen is empty."""
    columns = (*(f"{leg} planted" for leg in LEG_NAMES), *(f"{part} height m" for part in PARTS))
    columns = [name.lower().replace(" ", "_") for name in (*columns, *(f"{label} deg" for label in JOINT_LABELS))]
    rows = (
        [number, findings.visit.name, *row]
        for number, findings in enumerate(visits, start=1)
        for row in _frames(findings)
    )
    return _csv(["visit", "name", "frame", "time_s", "filled_in", "stride", "stride_status", *columns], rows)


def summary_of(findings: Findings) -> dict[str, Any]:
    signals, footage = findings.signals, findings.visit.result.footage
    return {
        "name": findings.visit.name,
        "gait": findings.gait,
        "lead": findings.lead,
        "frames": len(signals.seen),
        "filled_in_frames": (footage.first_frame + np.flatnonzero(~signals.seen)).tolist(),
        "frame_time_s": _rounded(signals.frame_s),
        "withers_height_m": _rounded(signals.withers_height_m),
        **{name: _rounded(value) for name, value in view_of(findings)._asdict().items()},
        "notes": [*left_out(findings), *cautions(findings), *limits(findings)],
        "gaits": [
            {
                "gait": group.gait,
                "lead": group.lead,
                "strides": [entry.number for entry in group.entries],
                "figures": {figure.key: _spread(spread) for figure, spread in group.spreads.items()},
            }
            for group in findings.groups
        ],
        "standing": {
            figure.key: _spread(spread)
            for figure, spread in (standing_angles(signals) if findings.gait == "stand" else {}).items()
        },
        "strides": [_stride(findings, entry) for entry in findings.entries],
    }


def _stride(findings: Findings, entry: Entry) -> dict[str, Any]:
    first_frame = findings.visit.result.footage.first_frame
    return {
        "stride": entry.number,
        "status": entry.status.value,
        "gait": entry.gait,
        "lead": entry.lead,
        "first_frame": first_frame + entry.rows.start,
        "stop_frame": first_frame + entry.rows.stop,
        "start_s": _rounded(findings.signals.times_s[entry.rows.start]),
        **{figure.key: _rounded(value) for figure, value in (entry.measures.figures if entry.measures else {}).items()},
    }


def _frames(findings: Findings) -> Iterable[list[Any]]:
    signals, first_frame = findings.signals, findings.visit.result.footage.first_frame
    strides = {row: entry for entry in findings.entries for row in range(entry.rows.start, entry.rows.stop)}
    seen = np.c_[signals.legs_seen, signals.parts_seen, signals.legs_seen[:, JOINT_LEGS]]
    for row, (time_s, entry) in enumerate(zip(signals.times_s, map(strides.get, range(len(seen))), strict=True)):
        values = [
            *signals.contacts[row].astype(int),
            *signals.heights_m[row].round(4),
            *signals.angles_deg[row].round(1),
        ]
        yield [
            *(first_frame + row, _rounded(time_s), int(not signals.seen[row])),
            *((entry.number, entry.status.value) if entry else (None, None)),
            *(value if shown else None for value, shown in zip(values, seen[row], strict=True)),
        ]


def _spread(spread: Spread) -> dict[str, Any]:
    return {"mean": _rounded(spread.mean), "sd": _rounded(spread.sd), "n": spread.n}


def _rounded(value: float) -> float | None:
    return None if isnan(value) else round(float(value), 4)


def _csv(header: list[str], rows: Iterable[list[Any]]) -> str:
    """Excel needs the byte order mark to read UTF-8."""
    csv.writer(text := StringIO()).writerows([header, *(map(_plain, row) for row in rows)])
    return "\ufeff" + text.getvalue()


def _plain(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
