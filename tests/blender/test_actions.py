import bpy
import numpy as np
import pytest
from animated import TOES, at_rate, keys, played, rig, rows_of, turning, unevenly_timed, with_motion, with_muscle
from looking import contents, curves, part

from hoofprint.core.body.skeleton import JOINT_NAMES, LEGS
from hoofprint.core.errors import HoofprintError
from hoofprint.scene import actions
from hoofprint.scene.build import add_horse
from hoofprint.scene.takes import actions_of

FRAMES = range(1, 61)
STRIDE = 17
TOOLS = actions.make_in_place, actions.lock_hooves, actions.resample, actions.thin_keys, actions.make_loop


@pytest.fixture
def horse(trot, scene):
    return add_horse(trot, scene)


def slide(frames):
    """The mean step of a planted toe, in metres."""
    planted = [[c.evaluate(frame) for frame in frames] for c in curves(rig()) if "contact_" in c.data_path]
    planted, toes = np.transpose(planted) > 0, played(frames, TOES)
    assert planted.shape[1] == len(LEGS) and planted.mean() > 0.3
    return np.linalg.norm(np.diff(toes, axis=0), axis=2)[planted[1:] & planted[:-1]].mean()


def test_each_tool_makes_a_new_action_that_plays_also_after_saving(horse, tmp_path):
    """From Blender 4.4 on, an action plays only through its slot."""
    source, before = rig().animation_data.action, keys()
    for tool in (*TOOLS, actions.add_ik):
        actions.switch_to(horse, source)
        assert keys() == before
        made = tool(horse)
        assert made == rig().animation_data.action != source and rig().animation_data.action_slot
        assert made["hoofprint_solve"] == source["hoofprint_solve"]
        assert "hoofprint_solved" not in made
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "horse.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "horse.blend"), use_scripts=False)
    assert len(actions_of(rig())) == 7
    for action in actions_of(rig()):
        actions.switch_to(bpy.data.collections["Horse"], action)
        assert np.ptp(played([1, 5, 9], TOES), axis=0).max() > 0.3, action.name


def test_switching_rests_the_bones_that_only_the_last_action_keyed(horse):
    source, root = rig().animation_data.action, rig().pose.bones["Root"]
    before = played([7])
    actions.resample(horse)
    root.scale = 2, 2, 2
    root.keyframe_insert("scale")
    for _ in range(2):
        actions.switch_to(horse, source)
        bpy.context.view_layer.update()
        np.testing.assert_allclose(rig().pose.bones["Head"].tail, before[0, JOINT_NAMES.index("Head")], atol=1e-5)


def test_a_horse_that_turns_faces_one_way_in_place_and_travels_again(trot, scene):
    horse = add_horse(turning(trot, 200), scene)
    before = played(FRAMES)
    actions.make_in_place(horse)
    root, hips, chest = played(FRAMES, ["Root", "Pelvis", "Spine2"], "head").swapaxes(0, 1)
    assert np.abs(root).max() < 1e-5 and np.ptp(hips, axis=0).max() < 0.25
    assert np.degrees(np.abs(np.arctan2(*(chest - hips).T[1::-1]))).max() < 6
    actions.make_travelling(horse)
    np.testing.assert_allclose(played(FRAMES), before, atol=1e-4)


@pytest.mark.parametrize("in_place", [False, True])
def test_locked_hooves_stand_still_and_only_the_legs_change(trot, scene, in_place):
    horse = add_horse(with_motion(trot, pelvis_positions=trot.motion.pelvis_positions * [1.08, 1.08, 1]), scene)
    trunk = ["Pelvis", "Head", "Tail3", "LScapula"]
    before = played(FRAMES, trunk)
    assert slide(FRAMES) > 0.01
    if in_place:
        actions.make_in_place(horse)
    actions.lock_hooves(horse)
    if in_place:
        actions.make_travelling(horse)
    assert slide(FRAMES) < 0.0005
    np.testing.assert_allclose(played(FRAMES, trunk), before, atol=1e-4)


@pytest.mark.parametrize(("tolerance_mm", "share"), [(2, 0.9), (30, 0.45)])
def test_thinned_keys_keep_every_tip_within_the_tolerance(horse, tolerance_mm, share):
    rig().scale = 2, 2, 2
    bones = rig().data.bones.keys()
    before, count = played(FRAMES, bones), sum(map(len, keys().values()))
    actions.thin_keys(horse, 2 * tolerance_mm)
    assert tolerance_mm < 1000 * np.linalg.norm(played(FRAMES, bones) - before, axis=2).max() <= 2 * tolerance_mm + 0.01
    assert sum(map(len, keys().values())) < share * count


@pytest.mark.parametrize("fps", [25, 30000 / 1001, 60, 120])
def test_a_resampled_clip_has_whole_frames_and_keeps_its_speed(trot, scene, fps):
    horse = add_horse(at_rate(trot, fps), scene)
    whole = range(1, 1 + int(59 * 24 / fps))
    before = played(whole)
    first, last = actions.resample(horse).frame_range
    assert (last - first) / 24 == pytest.approx(59 / fps, abs=0.5 / 24) and scene.render.fps == 24
    assert all(frame % 1 == 0 for curve in keys().values() for frame, _ in curve)
    np.testing.assert_allclose(played(whole), before, atol=1e-4)


def test_uneven_frames_are_resampled_at_their_true_times(trot, scene):
    horse = add_horse(unevenly_timed(trot), scene, match_scene=True)
    scene.render.fps, scene.render.fps_base = 24, 1
    actions.lock_hooves(horse)
    actions.resample(horse)
    np.testing.assert_allclose(played(FRAMES, ["Pelvis"], "head")[:, 0], trot.motion.pelvis_positions, atol=0.03)


@pytest.mark.parametrize("in_place", [False, True])
def test_a_loop_repeats_one_straight_stride_without_a_pop(trot, scene, in_place):
    horse = add_horse(turning(trot, 40), scene)
    if in_place:
        actions.make_in_place(horse)
    assert tuple(actions.make_loop(horse).frame_range) == (1, 1 + STRIDE)
    laps = played(range(1, 2 * STRIDE + 2), rig().data.bones.keys())
    travel = laps[STRIDE:] - laps[:-STRIDE]
    speed = np.linalg.norm(trot.motion.pelvis_positions[-1] - trot.motion.pelvis_positions[0]) / 59
    np.testing.assert_allclose(travel - travel[0, 0], 0, atol=1e-4)
    np.testing.assert_allclose(travel[0, 0], [0 if in_place else STRIDE * speed, 0, 0], rtol=0.03, atol=1e-4)
    jolts = np.linalg.norm(np.diff(laps, 2, axis=0), axis=2)[:STRIDE]
    for bones in (slice(1, 39), slice(39, None)):
        assert jolts[-1, bones].mean() < jolts[:-1, bones].mean(1).max()
    assert in_place or slide(range(1, 2 * STRIDE)) < 0.0005


def test_a_loop_avoids_doubtful_frames(trot, scene):
    confidence = np.r_[np.zeros(5), np.full(20, 0.9), np.full(35, 0.2)].astype(np.float32)
    actions.make_loop(add_horse(with_motion(trot, confidence=confidence), scene))
    assert min(value for _, value in keys()['["confidence"]', 0]) > 0.8


@pytest.mark.parametrize("case", ["photo", "half a stride", "standing", "unseen"])
def test_a_clip_without_a_stride_says_so(trot, scene, case):
    rows = {"photo": [0], "half a stride": range(11), "standing": [0] * 60}.get(case, range(60))
    result = at_rate(rows_of(trot, list(rows)), 24)
    if case == "unseen":
        result = with_motion(result, confidence=np.float32(np.arange(60) % 10 > 0))
    horse, before = add_horse(result, scene), contents()
    with pytest.raises(HoofprintError, match="no whole stride"):
        actions.make_loop(horse)
    assert contents() == before


def test_no_tool_turns_a_bone_the_long_way(trot, scene):
    spinning = turning(trot, 720)
    quats = spinning.motion.quats_parent_joint * np.where(np.arange(60) % 2, -1, 1)[:, None, None]
    horse = add_horse(with_motion(spinning, quats_parent_joint=quats), scene)
    for tool in (None, actions.add_ik, *TOOLS[:3], actions.make_travelling, *TOOLS[3:]):
        if tool:
            tool(horse)
        keyed = keys()
        for bone in (bone for bone in rig().pose.bones if (bone.path_from_id("rotation_quaternion"), 0) in keyed):
            turns = np.array([keyed[bone.path_from_id("rotation_quaternion"), index] for index in range(4)])[..., 1]
            assert (turns[:, 1:] * turns[:, :-1]).sum(0).min() >= 0, bone.name
        spine = np.diff(played(np.arange(1, 18, 0.5), ["Pelvis", "Spine2"], "head"), axis=1)[:, 0]
        assert np.linalg.norm(spine[1::2][:-1] - (spine[2::2] + spine[:-2:2]) / 2, axis=1).max() < 0.02


def test_a_bone_that_the_user_set_up_otherwise_keeps_its_pose(horse):
    neck = rig().pose.bones["Neck1"]
    neck.rotation_mode, neck.bone.use_inherit_rotation = "XYZ", False
    for frame, angle in ((1, 0), (60, 0.8)):
        neck.rotation_euler.x = angle
        neck.keyframe_insert("rotation_euler", frame=frame)
    before = played(FRAMES)
    actions.resample(horse)
    np.testing.assert_allclose(played(FRAMES), before, atol=1e-4)


def test_muscles_keep_in_step_with_a_derived_action(trot, scene):
    horse = add_horse(with_muscle(trot), scene)
    source, muscle = rig().animation_data.action, part("mesh").data.shape_keys.key_blocks[1]
    actions.make_loop(horse)
    scene.frame_set(5)
    looped = muscle.value
    scene.frame_set(5 + 2 * STRIDE)
    assert muscle.value == pytest.approx(looped) and looped > 0.1
    actions.switch_to(horse, source)
    scene.frame_set(60)
    assert muscle.value == 1


def test_what_cannot_be_derived_is_refused(trot, scene):
    horse = add_horse(with_motion(trot, contacts=None), scene)
    before = contents()
    for tool, message in (
        (actions.lock_hooves, "does not say when its hooves are planted"),
        (actions.make_travelling, "no travel to put back"),
        (actions.remove_ik, "no IK hooves"),
        (lambda horse: actions.thin_keys(horse, float("nan")), "cannot be thinned within nan mm"),
    ):
        with pytest.raises(HoofprintError, match=message):
            tool(horse)
    rig().data.bones["LBLeg3"].name = "Hock"
    with pytest.raises(HoofprintError, match="lost its bone LBLeg3"):
        actions.add_ik(horse)
    assert contents() == before
