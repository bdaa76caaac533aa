"""A visit is one reconstruction of a horse. Its findings are its strides, gathered by gait."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

from ..errors import HoofprintError
from ..notices import runs_of
from ..result import Result
from .figures import FIGURES, Figure, Measures, Spread, measure_stride, spread_of
from .naming import lead_of, name_gaits, signs_of
from .signals import Signals, signals_of
from .strides import FEWEST_FRAMES, Status, Stride, find_strides, jumps

STANDING_SPEED, STANDING_HOOVES = 0.15, 3
"""A standing horse covers fewer withers heights a second, and has so many hooves planted."""
SHORTEST_S = 0.25
"""Less of a movement does not show its gait."""


@dataclass(frozen=True)
class Visit:
    name: str
    result: Result
    rejected: Collection[int] = ()
    """Strides to leave out, by their numbers in the report."""
    rejected_rows: Collection[int] = ()
    """Likewise, by any of their rows of the result, which still holds once the strides have changed."""


@dataclass(frozen=True)
class Entry:
    """A stride as the report lists it. One that cannot be measured has no gait."""

    number: int
    rows: slice
    status: Status
    gait: str | None
    lead: str | None
    measures: Measures | None


@dataclass(frozen=True)
class Group:
    """The strides that are used, of one gait on one lead."""

    gait: str
    lead: str | None
    entries: list[Entry]

    @property
    def measures(self) -> list[Measures]:
        return [entry.measures for entry in self.entries if entry.measures]

    @property
    def spreads(self) -> dict[Figure, Spread]:
        return {figure: spread for figure in FIGURES if (spread := spread_of(figure, self.measures))}


@dataclass(frozen=True)
class Findings:
    visit: Visit
    signals: Signals
    gait: str
    """The main one: that of most frames in strides, or where no stride can be measured, what the legs show."""
    lead: str | None
    first_leg: int
    """Its landings part the strides."""
    entries: list[Entry]
    groups: list[Group]
    """The main gait's first."""


def measure(visit: Visit) -> Findings:
    if visit.result.motion.contacts is None:
        raise HoofprintError(f"{visit.name} is of an early version, without hoof contacts. Reconstruct it again.")
    signals = signals_of(visit.result)
    first_leg, strides = find_strides(signals)
    if missing := sorted(set(visit.rejected) - set(range(1, len(strides) + 1))):
        raise HoofprintError(
            f"{visit.name} has no stride {missing[0]}: it has {len(strides)}. Reject strides by the report's numbers."
        )
    entries = _entries(visit, signals, strides)
    groups = _groups([entry for entry in entries if entry.status == Status.USED])
    named = groups or _groups([entry for entry in entries if entry.gait])
    gait, lead = (named[0].gait, named[0].lead) if named else _without_strides(visit, signals)
    return Findings(visit, signals, gait, lead, first_leg, entries, groups)


def _entries(visit: Visit, signals: Signals, strides: list[Stride]) -> list[Entry]:
    gaits: list[str | None] = []
    for usable, run in groupby(strides, lambda stride: stride.status == Status.USED):
        spans = [stride.rows for stride in run]
        gaits += name_gaits([signs_of(signals, rows) for rows in spans]) if usable else [None] * len(spans)
    entries = []
    for number, (stride, gait) in enumerate(zip(strides, gaits, strict=True), start=1):
        rows = stride.rows
        rejected = number in visit.rejected or any(rows.start <= row < rows.stop for row in visit.rejected_rows)
        lead, measures = (lead_of(signals, rows, gait), measure_stride(signals, stride, gait)) if gait else (None, None)
        entries.append(Entry(number, rows, Status.REJECTED if rejected else stride.status, gait, lead, measures))
    return entries


def _groups(entries: list[Entry]) -> list[Group]:
    gathered = defaultdict(list)
    for entry in entries:
        gathered[entry.gait, entry.lead].append(entry)
    groups = [Group(gait, lead, members) for (gait, lead), members in gathered.items()]
    gaits = [entry.gait for entry in entries for _ in range(entry.rows.start, entry.rows.stop)]
    return sorted(groups, key=lambda group: (-gaits.count(group.gait), -len(group.entries)))


def _without_strides(visit: Visit, signals: Signals) -> tuple[str, str | None]:
    """The gait and lead of the longest stretch that shows the legs."""
    if not len(runs := runs_of(signals.legs_seen.sum(1) >= 2)):
        raise HoofprintError(f"{visit.name} does not show the horse's legs. Film the whole horse from the side.")
    start, stop = max(runs.tolist(), key=lambda run: run[1] - run[0])
    rows, span_s = slice(start, stop), signals.times_s[stop - 1] - signals.times_s[start]
    still = signals.travel_m(start, stop - 1) <= STANDING_SPEED * signals.withers_height_m * max(span_s, 1)
    brief = stop - start < FEWEST_FRAMES or span_s < SHORTEST_S
    if still and (not brief or (signals.contacts.sum(1) >= STANDING_HOOVES).all()):
        return "stand", None
    if brief:
        raise HoofprintError(
            f"{visit.name} shows the legs of a moving horse in too few frames to tell its gait. "
            "Film several strides from the side."
        )
    gait = "canter" if jumps(signals, rows) else name_gaits([signs_of(signals, rows, one_stride=False)])[0]
    return gait, lead_of(signals, rows, gait)
