"""A clip's strides, each from one landing of a hoof to its next."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

import numpy as np

from ..notices import runs_of
from .naming import fits_a_gait, signs_of
from .signals import LF, LH, PARTS, RF, RH, Signals

MOSTLY = 0.9
"""The share of a stride in which a leg or a part must be seen to be measured."""
FEWEST_FRAMES = 5
ONE_STANCE = 0.8
"""How closely a hoof's planted frames must gather, as a share of how closely those of one stance would."""
LARGEST_MISMATCH = 0.5
"""Between the legs at a stride's start and at its end, as a share of their swing."""
JUMP_RISE = 0.22
"""In withers heights. A canter's is about half that."""


class Status(StrEnum):
    USED = "used"
    REJECTED = "rejected"
    FILLED_IN = "filled in"
    UNSEEN = "legs unseen"
    JUMP = "jump"
    IRREGULAR = "irregular"


@dataclass(frozen=True)
class Stride:
    rows: slice
    """The next stride's first frame is the stop."""
    status: Status
    legs_seen: np.ndarray
    """[4]"""
    duties: np.ndarray
    """[4] The share of the stride from each hoof's first planted frame to its last."""
    landings: np.ndarray
    """[4] When each lands, as a share of the stride after its first frame."""


def find_strides(signals: Signals) -> tuple[int, list[Stride]]:
    """The leg whose landings give about the most usable frames, a hind leg for choice, and its strides."""
    options = [_strides_of(signals, leg) for leg in range(4)]
    frames = [sum(s.rows.stop - s.rows.start for s in strides if s.status == Status.USED) for strides in options]
    leg = next(leg for leg in (LH, RH, LF, RF) if frames[leg] >= MOSTLY * max(frames))
    return leg, options[leg]


def _strides_of(signals: Signals, leg: int) -> list[Stride]:
    landings = [int(start) for start, _ in runs_of(signals.contacts[:, leg]) if start]
    return [_stride(signals, slice(start, stop)) for start, stop in pairwise(landings)]


def _stride(signals: Signals, rows: slice) -> Stride:
    """The stride is taken for a circle, so a stance that runs over its end goes on at its start."""
    times_s, contacts = signals.times_s[rows.start : rows.stop + 1], signals.contacts[rows]
    edges = (times_s - times_s[0]) / (times_s[-1] - times_s[0])
    planted, frame = np.diff(edges) @ contacts, 1 / len(contacts)
    centres = np.diff(np.exp(2j * np.pi * edges)) / 2j @ contacts
    # The fit takes hold of a hoof about half a frame early, and lets go as late.
    duties = np.maximum(planted - frame, frame / 2)
    landings = (np.angle(centres) / (2 * np.pi) - (frame + duties) / 2) % 1
    one_stance = contacts.any(0) & ~contacts.all(0) & (np.abs(centres) >= ONE_STANCE * np.sin(np.pi * planted))
    mismatch = np.abs(signals.reaches[rows.stop] - signals.reaches[rows.start]).max()
    closes = mismatch < LARGEST_MISMATCH * np.ptp(signals.reaches[rows], axis=0).mean()
    legs_seen = signals.legs_seen[rows].mean(0) >= MOSTLY
    regular = len(contacts) >= FEWEST_FRAMES and closes and one_stance[legs_seen].all()

    status = Status.USED
    if not signals.seen[rows.start : rows.stop + 1].all():
        status = Status.FILLED_IN
    elif legs_seen.sum() < 3:
        status = Status.UNSEEN
    elif jumps(signals, rows):
        status = Status.JUMP
    elif not (regular and fits_a_gait(signs_of(signals, rows))):
        status = Status.IRREGULAR
    return Stride(rows, status, legs_seen, duties, landings)


def jumps(signals: Signals, rows: slice) -> bool:
    withers_m, airborne = signals.heights_m[:, PARTS.index("withers")], ~signals.contacts[rows].any(1)
    usual_m = np.quantile(withers_m[signals.seen], 0.25)
    return bool((airborne & (withers_m[rows] - usual_m > JUMP_RISE * signals.withers_height_m)).any())
