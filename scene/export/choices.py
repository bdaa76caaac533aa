"""What the user asks of an export, and the clips that this gives."""

from dataclasses import dataclass, replace

import bpy
import numpy as np

from ..actions import action_named
from ..actions.clip import Clip
from ..actions.locking import locked
from ..actions.looping import looped
from ..actions.reading import read_clip
from ..actions.timing import resampled, trimmed
from ..actions.travel import in_place
from ..roles import armature_of
from ..takes import takes_of


@dataclass(frozen=True)
class Choices:
    """For the formats that hold the animated mesh or rig. They apply to each take."""

    in_place: bool = False
    loop: bool = False
    lock_hooves: bool = False
    fps: float | None = None
    """By default the first take's own: its footage's, until it is resampled."""
    camera: bool = False
    action: str | None = None
    """The name of one action to export alone."""
    ik: bool = False
    """For .blend only, like the next."""
    thin_mm: float | None = None
    only: str | None = None
    """For .ply, which takes no other choice: "horse", "surroundings" or "static". All its splats by default."""


@dataclass(frozen=True)
class Take:
    clip: Clip
    """On whole frames at the export's rate."""
    source_frames: np.ndarray
    """[rows] Where each row lies on the timeline of the user's scene."""


def chosen_takes(
    horse: bpy.types.Collection, scene: bpy.types.Scene, choices: Choices, span: tuple[int, int] | None, several: bool
) -> list[Take]:
    """The playing one, and then the others if `several` are wanted. A `span` of frames or a camera suits only one."""
    armature = armature_of(horse)
    actions = [armature.animation_data and armature.animation_data.action]
    if choices.action is not None:
        actions = [action_named(horse, choices.action)]
    elif several and not span and not choices.camera:
        actions += [action for action in takes_of(armature) if action != actions[0]]
    clips = [read_clip(horse, scene, action) for action in actions]
    fps = clips[0].fps if choices.fps is None else choices.fps
    return [_derived(trimmed(clip, *span) if span else clip, choices, fps) for clip in clips]


def _derived(source: Clip, choices: Choices, fps: float) -> Take:
    clip = resampled(looped(source) if choices.loop else source, fps)
    clip = locked(clip) if choices.lock_hooves else clip
    clip = in_place(clip) if choices.in_place else clip
    if choices.in_place or choices.loop:  # these start from the origin, wherever the object stands
        size = np.cbrt(abs(np.linalg.det(clip.Ts_world_armature[0])))
        clip = replace(clip, Ts_world_armature=np.tile(np.diag([size, size, size, 1]), (len(clip.frames), 1, 1)))
    return Take(clip, np.interp(clip.times_s, source.times_s, source.frames))
