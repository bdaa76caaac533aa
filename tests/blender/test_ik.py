import bpy
import numpy as np
import pytest
from animated import TOES, played, rig
from looking import curves

from hoofprint.scene import actions
from hoofprint.scene.build import add_horse

FRAMES = range(1, 20)
LIFT = np.array([(0, 0, 0.1), (0, 0, 0), (0, 0, 0), (0, 0, 0)])


@pytest.fixture
def horse(trot, scene):
    return add_horse(trot, scene)


def lift_left_fore():
    (height,) = [c for c in curves(rig()) if c.data_path.endswith('"LFHoofIK"].location') and c.array_index == 2]
    for key in height.keyframe_points:
        key.co.y += 0.1
    height.update()


def test_nothing_moves_until_a_target_does(horse):
    before, toes = played(FRAMES), played(FRAMES, TOES)
    actions.add_ik(horse)
    np.testing.assert_allclose(played(FRAMES), before, atol=1e-4)
    assert [bone.name for bone in rig().data.bones if not bone.parent] == ["Root"]
    lift_left_fore()
    np.testing.assert_allclose(played(FRAMES, TOES), toes + LIFT, atol=1e-3)


def test_a_knee_that_was_keyed_past_its_limit_stays_there(horse):
    knee = rig().pose.bones["RFLeg3"]
    knee.rotation_quaternion = np.cos(0.5), -np.sin(0.5), 0, 0
    knee.keyframe_insert("rotation_quaternion", frame=5)
    before = played([5])
    actions.add_ik(horse)
    np.testing.assert_allclose(played([5]), before, atol=1e-4)


def test_the_switch_belongs_to_the_action_and_needs_no_script(horse, tmp_path):
    source, toes = rig().animation_data.action.name, played(FRAMES, TOES)
    edited = actions.add_ik(horse).name
    lift_left_fore()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "horse.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "horse.blend"), use_scripts=False)
    animation = rig().animation_data
    for name, lift in ((source, 0), (edited, LIFT), (source, 0), (edited, LIFT)):
        animation.action = bpy.data.actions[name]
        np.testing.assert_allclose(played(FRAMES, TOES), toes + lift, atol=1e-3)
    target = rig().pose.bones["LFHoofIK"]
    for frame, switch in ((1, 1.0), (9, 1.0), (10, 0.0)):
        target["ik"] = switch
        target.keyframe_insert('["ik"]', frame=frame)
    np.testing.assert_allclose(played([5, 15], TOES), [toes[4] + LIFT, toes[14]], atol=1e-3)


def test_in_the_nla_each_strip_keeps_its_switch(horse):
    source, toes = rig().animation_data.action, played(FRAMES, TOES)
    edited = actions.add_ik(horse)
    lift_left_fore()
    rig().animation_data.action, strips = None, rig().animation_data.nla_tracks.new().strips
    strips.new("IK", 1, edited)
    strips.new("FK", 101, source)
    np.testing.assert_allclose(played(FRAMES, TOES), toes + LIFT, atol=1e-3)
    np.testing.assert_allclose(played(np.add(FRAMES, 100), TOES), toes, atol=1e-3)


def test_an_edit_survives_other_tools_and_the_targets_removal(horse):
    bones = rig().data.bones.keys()
    first = actions.add_ik(horse)
    lift_left_fore()
    edited = played(FRAMES)
    actions.make_in_place(horse)
    actions.make_travelling(horse)
    assert rig().animation_data.action["hoofprint_ik"]
    np.testing.assert_allclose(played(FRAMES), edited, atol=2e-3)
    actions.remove_ik(horse)
    assert rig().data.bones.keys() == bones and not rig().animation_data.drivers
    assert not any(bone.constraints for bone in rig().pose.bones)
    np.testing.assert_allclose(played(FRAMES), edited, atol=2e-3)
    actions.switch_to(horse, first)
    np.testing.assert_allclose(played(FRAMES), edited, atol=2e-3)
    assert not any("Hoof" in curve.data_path for curve in curves(rig()))
