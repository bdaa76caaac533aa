"""The page's plots, as SVG elements. They are small, so that the page can wrap them, and hold no user's text."""

import re
from collections.abc import Callable, Sequence
from functools import wraps
from io import StringIO
from math import ceil
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..notices import runs_of
from .cycles import SHARES
from .signals import LEG_NAMES, LF, LH, RF, RH
from .strides import Status
from .visits import Findings

LEFT, RIGHT, INK, FAINT = "#d9730d", "#1f6fc4", "#22303c", "#d5dbe1"
"""Orange and blue, as in the overlay."""
STRIDES_IN_A_ROW = 12
_LANES = (LH, LF, RF, RH)
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "hoofprint",
    "font.size": 9,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), "#55626e"),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color", "grid.color"), FAINT),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "axes.spines.left"), False),
}


def _as_svg(draw: Callable[..., Axes]) -> Callable[..., str]:
    @wraps(draw)
    def svg(*arguments: Any) -> str:
        with style.context(["default", _STYLE]):
            nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            draw(*arguments).figure.savefig(text := StringIO(), format="svg", metadata=nothing)  # pyright: ignore
        element = text.getvalue()[text.getvalue().index("<svg") :]
        # Ids would repeat from plot to plot, and HTML needs no namespaces.
        return re.sub(r'(?<=<g) id="[^"]*"| xmlns(:xlink)?="[^"]*"|font-family: [^;"]*;?', "", element)

    return svg


def _axes(width: float, height: float, left: float, top: float = 0.08) -> Axes:
    """In inches."""
    box = (left / width, 0.45 / height, 1 - (left + 0.15) / width, 1 - (0.45 + top) / height)
    return Figure((width, height)).add_axes(box)


def _small_axes(unit: str) -> Axes:
    axes = _axes(3.0, 2.1, 0.64)
    axes.set_ylabel(unit)
    axes.yaxis.set_major_locator(
        MaxNLocator(6, steps=[1, 2, 2.5, 5, 10], integer=unit in ("mm", "Degrees"), min_n_ticks=3)
    )
    axes.grid(axis="y", linewidth=0.5)
    axes.set_axisbelow(True)
    return axes


def footfall_rows(findings: Findings) -> list[str]:
    """The whole clip, in rows of equal length."""
    times_s, count = findings.signals.times_s, max(ceil(len(findings.entries) / STRIDES_IN_A_ROW), 1)
    bounds_s = np.linspace(times_s[0], times_s[-1], count + 1)
    return [_footfalls(findings, *bounds_s[row : row + 2]) for row in range(count)]


@_as_svg
def _footfalls(findings: Findings, first_s: float, last_s: float) -> Axes:
    signals, axes = findings.signals, _axes(10.5, 2.0, 0.8, 0.25)
    for lane, leg in enumerate(_LANES):
        seen, side = signals.legs_seen[:, leg], (LEFT, RIGHT)[leg % 2]
        for flags, half, colour in ((seen & signals.contacts[:, leg], 0.3, side), (~seen, 0.45, FAINT)):
            spans = [(a, b - a) for a, b in signals.times_s[runs_of(flags) - (0, 1)] if b >= first_s and a <= last_s]
            axes.broken_barh(spans, (lane - half, 2 * half), color=colour, linewidth=1)
    for entry in findings.entries:
        start_s, stop_s = signals.times_s[[entry.rows.start, entry.rows.stop]]
        if stop_s < first_s or start_s > last_s:
            continue
        used = entry.status == Status.USED
        axes.vlines([start_s, stop_s], -0.5, 3.5, INK, linewidth=0.5)
        if not used:
            axes.axvspan(start_s, stop_s, color="white", alpha=0.6, linewidth=0)
        if first_s <= (middle_s := (start_s + stop_s) / 2) <= last_s:
            label = str(entry.number) if used else f"({entry.number})"
            axes.text(middle_s, -0.7, label, ha="center", weight="bold" if used else "normal")
    axes.set(xlim=(first_s, last_s), ylim=(3.5, -0.5), xlabel="True time (s)")
    axes.set_yticks(range(4), [LEG_NAMES[leg].capitalize() for leg in _LANES])
    return axes


@_as_svg
def over_the_stride(
    curves: Sequence[tuple[np.ndarray, str]], stances: Sequence[tuple[float, float, str]], unit: str, start: str
) -> Axes:
    """Each [strides, shares] as its mean and a band of one standard deviation. Stances are in % and lie below."""
    axes = _small_axes(unit)
    for strides, colour in curves:
        if len(strides := strides[~np.isnan(strides[:, 0])]):
            mean, sd = strides.mean(0), strides.std(0, ddof=min(len(strides) - 1, 1))
            axes.fill_between(100 * SHARES, mean - sd, mean + sd, color=colour, alpha=0.18, linewidth=0)
            axes.plot(
                100 * SHARES, mean, color=colour, linewidth=1.6, linestyle=(0, (4, 1.2)) if colour == RIGHT else "-"
            )
    for landing, duty, colour in stances:
        spans, lane = [(landing + turn, duty) for turn in (-100, 0, 100)], (0.045 if colour == LEFT else 0.005, 0.028)
        axes.broken_barh(spans, lane, color=colour, linewidth=0, transform=axes.get_xaxis_transform())
    low, high = axes.dataLim.intervaly if axes.lines else (0, 1)
    axes.set(xlim=(0, 100), ylim=(low - 0.2 * (high - low) - 1, high + 1), xlabel=f"% of stride from {start}")
    axes.set_xticks(range(0, 101, 25))
    return axes


@_as_svg
def side_by_side(columns: dict[str, np.ndarray], unit: str, about_zero: bool) -> Axes:
    """A dot for each stride, and a bar at each column's mean."""
    axes = _small_axes(unit)
    for place, values in enumerate(columns.values()):
        if len(values := values[~np.isnan(values)]):
            axes.plot(place + np.linspace(-0.2, 0.2, len(values) + 2)[1:-1], values, "o", color=INK, alpha=0.4, ms=3.5)
            axes.hlines(values.mean(), place - 0.3, place + 0.3, INK, linewidth=1.8)
    if about_zero:
        axes.axhline(0, color=INK, linewidth=0.6)
    axes.margins(y=0.15)
    axes.set(xlim=(-0.6, len(columns) - 0.4), xlabel="Visit")
    axes.set_xticks(range(len(columns)), list(columns))
    return axes
