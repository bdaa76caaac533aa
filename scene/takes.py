"""The actions of one rig. Those that it does not play are stashed in the NLA, as Blender itself keeps them."""

import bpy

SUPERSEDED = "hoofprint_superseded"
"""The custom property that marks a raw solve's action once it has a corrected twin."""


def actions_of(armature: bpy.types.Object) -> list[bpy.types.Action]:
    if not (animation := armature.animation_data):
        return []
    stashed = [strip.action for track in animation.nla_tracks for strip in track.strips]
    return [action for action in dict.fromkeys([*stashed, animation.action]) if action]


def takes_of(armature: bpy.types.Object) -> list[bpy.types.Action]:
    """What an export holds: its actions, less the raw solves that have been corrected, unless it plays one."""
    playing = armature.animation_data and armature.animation_data.action
    return [action for action in actions_of(armature) if action == playing or not action.get(SUPERSEDED)]


def stash(armature: bpy.types.Object) -> None:
    """Keep the action that it plays, so that giving it another loses nothing."""
    animation = armature.animation_data_create()
    action = animation.action
    if action and all(strip.action != action for track in animation.nla_tracks for strip in track.strips):
        track = animation.nla_tracks.new()
        strip = track.strips.new(action.name, int(action.frame_range[0]), action)
        strip.action_slot, strip.use_sync_length = animation.action_slot, True
        track.name, track.mute, track.lock = action.name, True, True


def play(armature: bpy.types.Object, action: bpy.types.Action) -> None:
    stash(armature)
    animation = armature.animation_data
    animation.action = action
    animation.action_slot = animation.action_slot or next(iter(animation.action_suitable_slots), None)
