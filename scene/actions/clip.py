"""An action as arrays. Each way of deriving one is a function from a clip to a clip, so they compose."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import bpy
import numpy as np

from .skeleton import Skeleton

TRAVEL = "travel"
"""The armature's keyed property in which an action that plays in place keeps `Clip.travel`."""
RATE = "hoofprint_fps"
"""The custom property of an action whose frames are evenly spaced at this rate, and so are not its solve's."""
IK = "hoofprint_ik"
"""The custom property of an action whose hooves follow their targets."""
SAME_FRAME = 0.01


class Curve(NamedTuple):
    """What is keyed beside the bones' poses."""

    path: str
    component: int = 0
    stepped: bool = True
    """It holds its value from key to key."""
    muscle: bool = False
    """It belongs to the mesh's shape keys."""


@dataclass(frozen=True)
class Clip:
    name: str
    skeleton: Skeleton
    frames: np.ndarray
    """[rows] On the scene's timeline. They may be fractions."""
    times_s: np.ndarray
    """[rows] From 0."""
    fps: float
    """Its own rate: the footage's, until it is resampled."""
    values: np.ndarray
    """[rows, bones, 10] Location, quaternion and scale, with constraints baked."""
    Ts_world_armature: np.ndarray
    """[rows, 4, 4]"""
    keyed: frozenset[tuple[str, str]] = frozenset()
    """The bones and properties that get keys even if they stay at rest."""
    curves: dict[Curve, np.ndarray] = field(default_factory=dict)
    travel: np.ndarray | None = None
    """[rows, 3] If it plays in place: the x, y and heading that would carry it along its way."""
    is_loop: bool = False
    """The last row is the first again, a stride further on."""
    is_retimed: bool = False
    has_ik: bool = False
    solve: bpy.types.Text | None = None

    @property
    def poses(self) -> np.ndarray:
        return self.skeleton.poses(self.values)

    @property
    def confidence(self) -> np.ndarray:
        """[rows] 0 where the horse was not seen."""
        return self.curves.get(Curve('["confidence"]'), np.ones(len(self.frames)))

    def posed(self, poses: np.ndarray) -> Self:
        return replace(self, values=self.skeleton.values(poses))

    def at(self, rows: np.ndarray) -> Self:
        """A fraction lies between two rows."""
        before = rows.astype(int)
        after, share = np.minimum(before + 1, len(self.frames) - 1), rows - before

        def blended(array: np.ndarray) -> np.ndarray:
            return array[before] + ((array[after] - array[before]).T * share).T

        nearest = rows.round().astype(int)
        return replace(
            self,
            frames=blended(self.frames),
            times_s=blended(self.times_s) - blended(self.times_s)[0],
            values=blended(self.values),
            Ts_world_armature=blended(self.Ts_world_armature),
            curves={curve: each[nearest] if curve.stepped else blended(each) for curve, each in self.curves.items()},
            travel=None if self.travel is None else blended(self.travel),
        )
