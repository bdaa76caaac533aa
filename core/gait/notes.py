"""What a reader must know to judge a visit's figures, in plain sentences."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..motion.rhythm import END_ON_DEGREES
from ..notices import USUAL_HEIGHT_M, notices_for
from ..settings import Settings
from .figures import TIME, TURN
from .naming import usual_tempo
from .signals import LEG_NAMES, PARTS
from .strides import Status
from .visits import Findings

FEW_STRIDES = 8
SLOWEST = 1.4
"""A stride's time over its gait's usual one. Only a walk can be much slower."""
TURNING_DEGREES_PER_S = 10
REASONS = {
    Status.REJECTED: "as rejected by you",
    Status.FILLED_IN: "for filled-in frames",
    Status.UNSEEN: "because two or more legs were out of sight",
    Status.JUMP: "as a jump",
    Status.IRREGULAR: "as irregular (a step is missing or added, or the legs fit no gait)",
}


class View(NamedTuple):
    """Medians over the frames that show the horse."""

    mm_per_pixel: float
    degrees_from_side: float


def view_of(findings: Findings) -> View:
    signals, camera = findings.signals, findings.visit.result.camera
    rays = signals.ground_track - camera.T_world_camera[:, :2, 3]
    sizes_mm = 1000 * np.linalg.norm(rays, axis=1) / camera.focal_px
    return View(*(float(np.median(values[signals.seen])) for values in (sizes_mm, signals.degrees_from_side)))


def left_out(findings: Findings) -> list[str]:
    signals, notes = findings.signals, []
    for status, reason in REASONS.items():
        if numbers := [str(entry.number) for entry in findings.entries if entry.status == status]:
            notes.append(f"Left out {reason}: stride{'s' * (len(numbers) > 1)} {', '.join(numbers)}.")
    unseen = Counter(name for group in findings.groups for stride in group.measures for name in stride.unseen)
    notes += [
        f"The {name} was out of sight in {counted(unseen[name], 'used stride')}, and is left out there."
        for name in (*LEG_NAMES, *PARTS)
        if unseen[name]
    ]
    if filled := int((~signals.seen).sum()):
        notes.append(f"{filled} of {len(signals.seen)} frames are filled in, not seen, and are left out.")
    return notes


def cautions(findings: Findings) -> list[str]:
    notes = notices_for(replace(findings.visit.result, avatar=None), Settings())
    if findings.gait == "stand":
        return notes
    if end_on := int((findings.signals.degrees_from_side[findings.signals.seen] > END_ON_DEGREES).sum()):
        notes.append(
            f"In {counted(end_on, 'frame')} the horse is seen from ahead or behind. Doubtful footfalls there are "
            "borrowed from nearby steps, the other side's too, which can hide a difference between left and right."
        )
    if not findings.groups:
        return [*notes, "No whole stride is left to measure, so only the gait is named. Film several in a row."]
    main = findings.groups[0].spreads
    usual_s = np.sqrt(findings.signals.withers_height_m / USUAL_HEIGHT_M) / usual_tempo(findings.gait)
    if findings.gait != "walk" and main[TIME].mean > SLOWEST * usual_s:
        notes.append(
            f"A stride of this gait usually takes about {usual_s:.1f} s. If the footage is slowed, times and speeds "
            "are not true: reconstruct it with the rate at which it was filmed."
        )
    if main[TIME].n < FEW_STRIDES:
        notes.append(f"The figures rest on {counted(main[TIME].n, 'stride')}. Gait trials usually take about 25.")
    if abs(main[TURN].mean) > TURNING_DEGREES_PER_S:
        side = "left" if main[TURN].mean > 0 else "right"
        notes.append(f"The horse turns to the {side}, and a turn itself makes left and right differ.")
    if view_of(findings).degrees_from_side > END_ON_DEGREES:
        notes.append(
            "The horse is seen mostly from ahead or behind. Stride length, speed, joint angles and whatever its body "
            "hides are then largely guessed. Film from the side."
        )
    return notes


def limits(findings: Findings) -> list[str]:
    signals, view = findings.signals, view_of(findings)
    height = f"Lengths and speeds are in proportion to a withers height of {signals.withers_height_m:.2f} m"
    if abs(signals.withers_height_m - Settings.withers_height) < 1e-4:
        height += ". That is the default: unless it is this horse's measured height, they are only estimates"
    else:
        height += ", as it was given or as a tracked camera set it"
    timing = f"One frame is {1000 * signals.frame_s:.0f} ms, and a landing or lift-off may be off by that much or more."
    differences = (
        "On computer-made trots from the side, MinDiff and MaxDiff were off by 2 mm on average, and by up to 6 mm. "
        "They have not been checked against sensors on real horses."
    )
    return [
        *[timing] * (len(signals.times_s) > 1),
        *[differences] * any(not group.lead for group in findings.groups),
        f"One pixel is {view.mm_per_pixel:.1f} mm at the horse, which is seen {view.degrees_from_side:.0f}° from the "
        "side.",
        f"{height}.",
        "Joint angles are those of a fitted skeleton. The shoulder, the hip and the legs on the far side are the "
        "least certain. Check left and right against the footage.",
    ]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
