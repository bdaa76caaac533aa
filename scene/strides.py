"""A scene's part in the gait report: what is measured of a horse, and the strides that its user has rejected.

A rejection is kept as a row of the solve, since a re-solve may number the strides anew.
"""

from collections.abc import Iterable
from math import ceil
from pathlib import Path
from typing import NamedTuple

import bpy

from ..core.errors import HoofprintError
from ..core.result_file import RESULT_SUFFIX, load_result, result_to_bytes
from .roles import RESULT_FILE, horses_in
from .solves import Solve, find_solve, solve_of

_STRIDES, _REJECTED = "strides", "rejected_rows"


class ListedStride(NamedTuple):
    number: int
    rows: range
    gait: str
    """Empty if it cannot be measured."""
    rejected: bool


class Measurable(NamedTuple):
    name: str
    result: bytes
    """The result's file."""
    rejected_rows: list[int]


def measurable(horse: bpy.types.Collection) -> Measurable:
    """The latest solve. A scene of an earlier version has none, and then its result file serves."""
    blend = Path(bpy.data.filepath)
    name = f"{horse.name} in {blend.name}" if blend.name else horse.name
    if not find_solve(horse):
        beside = blend.name and len(horses_in(bpy.context.scene)) == 1 and blend.with_suffix(RESULT_SUFFIX)
        if (file := horse.get(RESULT_FILE) or beside) and Path(file).is_file():
            return Measurable(name, result_to_bytes(load_result(Path(file))), [])
    solve = solve_of(horse)
    return Measurable(name, solve.latest_bytes(), _rejected_rows(solve))


def keep_strides(solve: Solve, strides: Iterable[tuple[int, int, str]]) -> None:
    """Each one's first row, the row after its last, and its gait."""
    solve.holder[_STRIDES] = [{"start": start, "stop": stop, "gait": gait} for start, stop, gait in strides]


def strides_of(horse: bpy.types.Collection) -> list[ListedStride]:
    """As the last report from this scene numbered them."""
    if not (solve := find_solve(horse)):
        return []
    strides, rejected = [], _rejected_rows(solve)
    for number, stride in enumerate(solve.holder.get(_STRIDES, ()), start=1):
        rows = range(stride["start"], stride["stop"])
        strides.append(ListedStride(number, rows, stride["gait"], any(row in rows for row in rejected)))
    return strides


def stride_at(horse: bpy.types.Collection, frame: int) -> ListedStride | None:
    if not (strides := strides_of(horse)):
        return None
    row = int(solve_of(horse).frames.searchsorted(frame, side="right")) - 1
    return next((stride for stride in strides if row in stride.rows), None)


def go_to_stride(horse: bpy.types.Collection, scene: bpy.types.Scene, number: int) -> None:
    scene.frame_set(ceil(solve_of(horse).frames[_numbered(horse, number).rows.start]))


def reject_stride(horse: bpy.types.Collection, number: int, rejected: bool = True) -> None:
    """Leave it out of later reports, or take it back."""
    solve, rows = solve_of(horse), _numbered(horse, number).rows
    others = [row for row in _rejected_rows(solve) if row not in rows]
    solve.holder[_REJECTED] = others + [rows[len(rows) // 2]] * rejected


def _numbered(horse: bpy.types.Collection, number: int) -> ListedStride:
    if not 1 <= number <= len(strides := strides_of(horse)):
        raise HoofprintError(f"{horse.name} has no stride {number}. Make the gait report, and use its numbers.")
    return strides[number - 1]


def _rejected_rows(solve: Solve) -> list[int]:
    return list(solve.holder.get(_REJECTED, ()))
