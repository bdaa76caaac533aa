"""What an armature plays, read from Blender."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ...core.body.skeleton import LEGS
from ...core.errors import HoofprintError
from ..keys import curves_of, playing_curves
from ..poses import at_rest, played
from .body import Body
from .geometry import move_of, moved

Moves = dict[str, np.ndarray]
"""For each bone, [frames, 4, 4] from its place in the resting `Body` to its place about the body's `origin`."""


@dataclass(frozen=True)
class Performance:
    body: Body
    times_s: np.ndarray
    moves: Moves
    contacts: np.ndarray
    """[frames, 4] As the action has them keyed, and false where it has not."""

    def joints(self, bones: list[str]) -> np.ndarray:
        """[frames, bones, 3]"""
        return np.stack([moved(self.moves[bone], self.body.skeleton.heads[bone]) for bone in bones], 1)

    def tripled(self) -> "Performance | None":
        """If it ends in its first pose: with itself before and after, so that what is made of its middle loops too."""
        hips = self.moves[self.body.bones["hips"]]
        lap, joints = hips[-1] @ np.linalg.inv(hips[0]), self.joints(list(self.moves))
        if np.abs(moved(lap, joints[0]) - joints[-1]).max() > 0.002 * self.body.leg_length or lap[2, 2] < 0.9999:
            return None
        duration_s, times_s = np.ptp(self.times_s), self.times_s
        return replace(
            self,
            times_s=np.r_[times_s[:-1] - duration_s, times_s, times_s[1:] + duration_s],
            moves={bone: np.r_[np.linalg.inv(lap) @ Ts[:-1], Ts, lap @ Ts[1:]] for bone, Ts in self.moves.items()},
            contacts=np.r_[self.contacts[:-1], self.contacts, self.contacts[1:]],
        )


@contextmanager
def trying(rig: bpy.types.Object, action: bpy.types.Action | None) -> Iterator[None]:
    """Inside, the rig plays this action alone, if one is given."""
    if not action:
        yield
        return
    slot = slot_moving(rig, action)
    if not slot:
        raise HoofprintError(f"{action.name} moves no bone of {rig.name}. Choose one of that rig's actions.")
    animation = rig.animation_data_create()
    before = {name: getattr(animation, name) for name in ("action", "action_slot", "use_nla")}
    animation.action, animation.action_slot, animation.use_nla = action, slot, False
    try:
        yield
    finally:
        for name, value in before.items():
            if value is not None or name == "action":
                setattr(animation, name, value)


def slot_moving(rig: bpy.types.Object, action: bpy.types.Action) -> bpy.types.ActionSlot | None:
    """The one that moves most of its bones, if they are most of what it moves."""
    own = {bone.path_from_id() for bone in rig.pose.bones}
    moved_by = {
        slot: {curve.data_path.rpartition(".")[0] for curve in curves_of(action, slot)} for slot in action.slots
    }
    fitting = {slot: len(paths & own) for slot, paths in moved_by.items() if len(paths & own) > len(paths) / 2}
    return max(fitting, key=lambda slot: fitting[slot], default=None)


def frames_played(rig: bpy.types.Object) -> np.ndarray:
    """The whole frames of its action and NLA strips, and their two ends."""
    animation, ends = rig.animation_data, []
    if animation and animation.action:
        ends.extend(animation.action.frame_range)
    if animation and animation.use_nla:
        strips = [strip for track in animation.nla_tracks if not track.mute for strip in track.strips if not strip.mute]
        ends += [end for strip in strips for end in (strip.frame_start, strip.frame_end)]
    if not ends:
        raise HoofprintError(f"{rig.name} plays no action. Give it one.")
    first, last = min(ends), max(*ends, min(ends) + 1)
    return np.r_[first, np.arange(np.ceil(first + 0.1), last - 0.1), last]


def repeats(rig: bpy.types.Object) -> bool:
    curves = playing_curves(rig)
    moving = [curve for curve in curves if len(curve.keyframe_points) > 1]
    return sum(any(step.type == "CYCLES" for step in curve.modifiers) for curve in moving) > len(moving) / 2


def watch(rig: bpy.types.Object, body: Body, frames: np.ndarray) -> Performance:
    names = list(dict.fromkeys([*body.bones.values(), *_chains(body)]))
    rests = body.skeleton.T_space_armature @ at_rest(rig, names)
    moves = move_of(np.eye(3), body.origin, np.zeros(3)) @ played(rig, frames, names) @ np.linalg.inv(rests)
    curves = {curve.data_path: curve for curve in playing_curves(rig)}
    contacts = [
        [curve.evaluate(frame) > 0.5 for frame in frames] if curve else [False] * len(frames)
        for curve in (curves.get(f'["contact_{leg}"]') for leg in LEGS)
    ]
    render = bpy.context.scene.render
    times_s = frames * render.fps_base / render.fps
    return Performance(body, times_s, dict(zip(names, moves.swapaxes(0, 1), strict=True)), np.array(contacts).T)


def _chains(body: Body) -> list[str]:
    return [bone for ends in (("hips", "chest"), ("neck", "head"), ("tail", "tail_tip")) for bone in body.chain(*ends)]
