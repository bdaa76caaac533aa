"""The figures of one stride, and their spread over several."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .cycles import SHARES, differences, from_landing, rise_and_fall, stride_time_s
from .naming import LEADING_GAITS
from .signals import JOINT_LABELS, JOINT_LEGS, LEG_NAMES, LF, LH, PARTS, Signals
from .strides import MOSTLY, Stride


class Figure(NamedTuple):
    label: str
    unit: str
    decimals: int

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})"

    @property
    def key(self) -> str:
        """Its name in the CSV and the JSON, such as "left_fore_stance_s"."""
        unit = {"m/s": "m_s", "%": "percent", "°": "deg", "°/s": "deg_s", "/min": "per_min"}.get(self.unit, self.unit)
        return f"{self.label} {unit}".lower().replace(" ", "_")


TIME, LENGTH = Figure("Stride time", "s", 3), Figure("Stride length", "m", 2)
SPEED, RATE = Figure("Speed", "m/s", 2), Figure("Stride rate", "/min", 1)
AIRBORNE, TURN = Figure("Suspension", "%", 0), Figure("Turn to the left", "°/s", 0)
DUTIES, STANCES, LANDINGS = (
    [Figure(f"{leg.capitalize()} {name}", unit, decimals) for leg in LEG_NAMES]
    for name, unit, decimals in (("duty factor", "%", 0), ("stance", "s", 2), ("landing", "%", 0))
)
TRAVELS, MIN_DIFFS, MAX_DIFFS = (
    [Figure(f"{part.capitalize()} {name}", "mm", 0) for part in PARTS] for name in ("travel", "MinDiff", "MaxDiff")
)
RANGES, STANDING_ANGLES = ([Figure(f"{label} {name}", "°", 0) for label in JOINT_LABELS] for name in ("range", "angle"))
FIGURES = (
    *(TIME, RATE, LENGTH, SPEED, AIRBORNE, TURN),
    *(*DUTIES, *STANCES, *LANDINGS),
    *(*TRAVELS, *MIN_DIFFS, *MAX_DIFFS, *RANGES),
)
_EARLIEST = 0.1
"""A hoof that lands within this share of a stride before the left hind is early, not late."""


@dataclass(frozen=True)
class Measures:
    """Of one stride. What was not seen is NaN."""

    figures: dict[Figure, float]
    heights_mm: np.ndarray
    """[shares, parts] From the left hind's landing."""
    angles_deg: np.ndarray
    """[shares, joints] Each from its own leg's landing."""
    unseen: list[str]
    """The names of legs and parts."""


class Spread(NamedTuple):
    mean: float
    sd: float
    """NaN for a single value."""
    n: int


def measure_stride(signals: Signals, stride: Stride, gait: str) -> Measures:
    rows, time_s = stride.rows, stride_time_s(signals, stride.rows)
    span_s = signals.times_s[rows.stop] - signals.times_s[rows.start]
    speed = signals.travel_m(rows.start, rows.stop) / span_s
    legs = np.where(stride.legs_seen, 1, np.nan)
    parts = np.where(signals.parts_seen[rows].mean(0) >= MOSTLY, 1, np.nan)
    landings = (stride.landings - stride.landings[LH] + _EARLIEST) % 1 - _EARLIEST
    heights_mm = 1000 * rise_and_fall(signals, rows, time_s, stride.landings[LH])
    by_leg = np.stack([from_landing(signals, signals.angles_deg, rows, landing) for landing in stride.landings])
    angles_deg = by_leg[JOINT_LEGS, :, range(len(JOINT_LEGS))].T * legs[JOINT_LEGS]
    diffs = np.array([differences(curve, landings[leg]) for curve, leg in zip(heights_mm.T, (LF, LF, LH), strict=True)])
    diffs *= np.nan if gait in LEADING_GAITS else parts[:, None]

    figures = {
        TIME: time_s,
        RATE: 60 / time_s,
        LENGTH: speed * time_s,
        SPEED: speed,
        AIRBORNE: 100 * ((SHARES[:, None] - landings) % 1 > stride.duties).all(1).mean() * legs.prod(),
        TURN: np.degrees(signals.headings[rows.stop] - signals.headings[rows.start]) / span_s,
    }
    for names, values in (
        (DUTIES, 100 * stride.duties * legs),
        (STANCES, time_s * stride.duties * legs),
        (LANDINGS, 100 * landings * legs * legs[LH]),
        (TRAVELS, np.ptp(heights_mm, axis=0) * parts),
        (MIN_DIFFS, diffs[:, 0]),
        (MAX_DIFFS, diffs[:, 1]),
        (RANGES, np.ptp(angles_deg, axis=0)),
    ):
        figures |= dict(zip(names, values, strict=True))
    unseen = [name for name, seen in zip(LEG_NAMES + PARTS, (*legs, *parts), strict=True) if np.isnan(seen)]
    return Measures(figures, heights_mm * parts, angles_deg, unseen)


def spread_of(figure: Figure, strides: list[Measures]) -> Spread | None:
    """None if no stride has the figure."""
    values = np.array([stride.figures[figure] for stride in strides])
    if not len(values := values[~np.isnan(values)]):
        return None
    if figure in LANDINGS:  # they lie on a circle
        values = np.unwrap(values, period=100)
        values -= 100 * np.floor(values.mean() / 100 + _EARLIEST)
    return _spread(values)


def standing_angles(signals: Signals) -> dict[Figure, Spread]:
    """Over the frames in which each joint's leg is seen and planted."""
    stands = (signals.legs_seen & signals.contacts).T[JOINT_LEGS]
    columns = zip(STANDING_ANGLES, signals.angles_deg.T, stands, strict=True)
    return {figure: _spread(angles[rows]) for figure, angles, rows in columns if rows.any()}


def _spread(values: np.ndarray) -> Spread:
    return Spread(float(values.mean()), float(values.std(ddof=1)) if len(values) > 1 else np.nan, len(values))
