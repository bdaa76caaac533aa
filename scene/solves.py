"""The solves that a scene keeps, so that it can be corrected and measured with no other file.

Each lies in a hidden text, to which its horse and its actions point. Copies of an action point to it too.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import bpy
import numpy as np

from ..core.errors import HoofprintError
from ..core.result import Result
from ..core.result_file import result_from_bytes, result_to_bytes
from .roles import SOLVE, find_holder

_read = lru_cache(maxsize=3)(result_from_bytes)  # panels and handles ask at every redraw


@dataclass(frozen=True)
class Solve:
    holder: bpy.types.Text

    @property
    def frames(self) -> np.ndarray:
        """The scene frame of each row."""
        return np.array(self.holder["frames"])

    def raw(self) -> Result:
        """As it was reconstructed, without its avatar and its surroundings."""
        return _read(self.holder["raw"], self.holder.name)

    def latest(self) -> Result:
        """With the corrections that were solved."""
        return _read(self.latest_bytes(), self.holder.name)

    def latest_bytes(self) -> bytes:
        """That result's file."""
        return self.holder.get("corrected") or self.holder["raw"]


def keep_solve(horse: bpy.types.Collection, action: bpy.types.Action, result: Result, frames: np.ndarray) -> Solve:
    holder = bpy.data.texts.new(f".{action.name} Solve")
    holder.use_fake_user = False
    holder.write("Hoofprint keeps a solve and its corrections in this text's custom properties.")
    holder["raw"] = result_to_bytes(replace(result, avatar=None, surroundings=None))
    holder["frames"] = frames.astype(float).tolist()
    action[SOLVE], horse[SOLVE] = holder, horse.get(SOLVE) or holder
    return Solve(holder)


def find_solve(horse: bpy.types.Collection) -> Solve | None:
    """That of the take which the horse plays, or else its first."""
    return Solve(holder) if (holder := find_holder(horse)) else None


def solve_of(horse: bpy.types.Collection) -> Solve:
    if solve := find_solve(horse):
        return solve
    raise HoofprintError(
        f"{horse.name} in {bpy.data.filepath or 'this scene'} holds no solve. Import its result file again."
    )
