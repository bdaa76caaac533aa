"""Corrections, takes and second horses in a scene. The re-solve itself is made up here, so no torch is needed."""

from copy import deepcopy
from dataclasses import replace

import bpy
import numpy as np
import pytest
from looking import curves, part, pixels, vertices
from mathutils import Quaternion

from hoofprint.core.body.skeleton import JOINT_NAMES
from hoofprint.core.errors import HoofprintError
from hoofprint.core.result import rows_of
from hoofprint.core.result_file import result_to_bytes
from hoofprint.scene import corrections
from hoofprint.scene.actions import switch_to
from hoofprint.scene.build import add_beside, add_horse, save_scene
from hoofprint.scene.corrections.applying import apply_solved
from hoofprint.scene.corrections.landmarks import landmark_places, pixel_of
from hoofprint.scene.files import open_scene, save_file
from hoofprint.scene.roles import armature_of, find_camera, horses_in
from hoofprint.scene.solves import solve_of
from hoofprint.scene.takes import actions_of, add_take, play, takes_of

HEAD = JOINT_NAMES.index("Head")


@pytest.fixture
def horse(trot, scene):
    return add_horse(trot, scene, start_frame=101, match_scene=True)


def nodding(result, rows):
    motion = deepcopy(result.motion)
    motion.quats_parent_joint[rows, HEAD] = Quaternion((0, 1, 0), 0.6)
    return replace(result, motion=motion)


def apply(horse, result):
    return apply_solved(horse, solve_of(horse), corrections.corrections_of(horse), result_to_bytes(result))


def head_turns(horse):
    keyed = [curve for curve in curves(armature_of(horse)) if '"Head"' in curve.data_path]
    return np.array([[key.co.y for key in curve.keyframe_points] for curve in keyed]).T


def test_a_re_solve_goes_into_a_twin_and_keeps_the_users_keys(horse, trot):
    armature, raw = armature_of(horse), head_turns(horse)
    armature.pose.bones["Head"].rotation_quaternion = mine = Quaternion((0, 0, 1), 0.3)
    armature.pose.bones["Head"].keyframe_insert("rotation_quaternion", frame=113)
    edited = head_turns(horse)
    assert apply(horse, nodding(trot, slice(10, 15))) == 1
    assert np.flatnonzero((head_turns(horse) != edited).any(1)).tolist() == [10, 11, 13, 14]
    assert [action.name for action in actions_of(armature)] == ["horse", "horse Corrected"]
    assert takes_of(armature) == [armature.animation_data.action]

    apply(horse, nodding(trot, slice(30, 32)))
    assert np.flatnonzero(np.abs(head_turns(horse) - raw).max(1) > 1e-6).tolist() == [12, 30, 31]
    assert head_turns(horse)[12] == pytest.approx(mine) and len(actions_of(armature)) == 2
    play(armature, bpy.data.actions["horse"])
    assert (head_turns(horse) == edited).all()
    assert (solve_of(horse).raw().motion.quats_parent_joint == trot.motion.quats_parent_joint).all()


def test_a_raw_solve_is_exported_again_once_its_corrected_twin_is_deleted(horse, trot):
    apply(horse, nodding(trot, slice(10, 15)))
    switch_to(horse, add_take(horse, trot, "other"))
    bpy.data.actions.remove(bpy.data.actions["horse Corrected"])
    assert [action.name for action in takes_of(armature_of(horse))] == ["horse", "other"]


def test_corrections_are_saved_with_the_scene(horse, trot, tmp_path):
    corrections.pin_landmark(horse, "nose", 105, (10, 20))
    corrections.pin_landmark(horse, "nose", 105, (30, 40))
    corrections.swap_sides(horse, 110, 119, "hind")
    assert not corrections.is_solved(horse)
    apply(horse, nodding(trot, slice(4, 5)))
    save_file(tmp_path / "saved.blend")
    (horse,) = horses_in(open_scene(tmp_path / "saved.blend"))
    assert corrections.corrections_of(horse).listed == [(4, "nose", 30, 40), (9, 19, "hind")]
    assert corrections.is_solved(horse) and len(actions_of(armature_of(horse))) == 2
    assert solve_of(horse).latest().motion.quats_parent_joint[4, HEAD] == pytest.approx(Quaternion((0, 1, 0), 0.6))
    with pytest.raises(HoofprintError, match="101 to 160, not 5"):
        corrections.pin_landmark(horse, "nose", 5, (30, 40))


def test_a_pinned_bone_holds_the_pose_as_the_solver_counts_it(horse, trot, scene):
    scene.frame_set(120)
    armature_of(horse).location.x, armature_of(horse).pose.bones["Head"].rotation_quaternion = (
        5,
        Quaternion((1, 0, 0), 0.6),
    )
    corrections.pin_bones(horse, ["Head"])
    (pin,) = corrections.corrections_of(horse).bone_pins
    assert pin.frame == 19 and pin.quats["Head"] == pytest.approx(Quaternion((0, 1, 0), 0.6), abs=0.01)
    assert abs(trot.motion.quats_parent_joint[19, JOINT_NAMES.index("Neck")] @ pin.quats["Neck"]) > 1 - 1e-6
    assert {"Pelvis", "LEar"} <= pin.quats.keys() and "LFLeg1" not in pin.quats
    assert pin.pelvis == pytest.approx(trot.motion.pelvis_positions[19], abs=1e-4)
    with pytest.raises(HoofprintError, match="LMane1_1 is no bone"):
        corrections.pin_bones(horse, ["LMane1_1"])


def test_handles_lie_on_the_landmarks_and_pins_of_the_picture(horse, scene):
    scene.frame_set(120)
    corrections.pin_landmark(horse, "poll", 120, (200, 100))
    places = landmark_places(horse)
    nose = vertices("mesh", 120)[part("mesh")["landmarks"]["nose"].to_list()].mean(0)
    assert pixel_of(horse, places["nose"][0]) == pytest.approx(pixels([nose], scene.camera)[0], abs=0.05)
    assert pixels([places["poll"][0]], scene.camera)[0] == pytest.approx((200, 100), abs=0.05)
    assert [name for name, (_, pinned) in places.items() if pinned] == ["poll"]


def test_markers_follow_the_doubts_and_leave_the_users(trot, scene):
    scene.timeline_markers.new("Mine", frame=3)
    doubted = replace(trot, motion=deepcopy(trot.motion))
    doubted.motion.leg_confidence[20, 1] = 0.1
    horse = add_horse(doubted, scene, start_frame=101)
    assert [(each.name, each.frame) for each in scene.timeline_markers] == [("Mine", 3), ("Right fore? (Horse)", 121)]
    apply(horse, trot)
    assert [each.name for each in scene.timeline_markers] == ["Mine"]


def test_takes_are_actions_of_one_rig_each_with_its_solve_and_camera(trot, result, tmp_path):
    second = replace(nodding(trot, slice(None)), footage=replace(trot.footage, path=str(tmp_path / "nod.mp4")))
    save_scene(second, tmp_path / "takes.blend", same_horse=trot)
    (horse,) = horses_in(scene := open_scene(tmp_path / "takes.blend"))
    armature = armature_of(horse)
    assert {action.name for action in takes_of(armature)} == {"horse", "nod"}
    assert solve_of(horse).raw().footage.path == second.footage.path and find_camera(horse) == scene.camera
    switch_to(horse, bpy.data.actions["horse"])
    assert solve_of(horse).raw().footage.path == trot.footage.path and scene.camera.name == "horse Camera"
    with pytest.raises(HoofprintError, match="another shape"):
        add_take(horse, result)
    assert len(actions_of(armature)) == 2


def test_a_second_horse_takes_the_firsts_place_frames_and_camera(horse, trot, result, scene):
    later = {name: rows_of(getattr(trot, name), slice(10, 30)) for name in ("evidence", "motion", "camera")}
    footage = replace(trot.footage, first_frame=10, times_s=trot.footage.times_s[10:30])
    armature_of(horse).location.y = 3
    bpy.context.view_layer.update()
    second = add_beside(horse, replace(trot, footage=footage, **later), scene)
    scene.frame_set(115)
    heads = [armature_of(each).matrix_world @ armature_of(each).pose.bones["Head"].head for each in (horse, second)]
    assert (heads[1] - heads[0]).length < 1e-4 and find_camera(second) == scene.camera
    with pytest.raises(HoofprintError, match="not in the world of Horse"):
        add_beside(horse, result, scene)
