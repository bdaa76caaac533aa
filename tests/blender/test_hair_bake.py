import bpy
import numpy as np
import pytest
from looking import curves, part, vertices

from hoofprint.core.body.skeleton import Part
from hoofprint.core.errors import HoofprintError
from hoofprint.core.result_file import load_result
from hoofprint.scene.build import add_horse
from hoofprint.scene.hair import bake_hair

LAST = 25


@pytest.fixture(scope="module")
def hairy(sample):
    return load_result(sample / "hairy.hoofprint.npz")


@pytest.fixture
def horse(hairy, scene):
    """Standing, with no keys, in a scene of one second."""
    collection = add_horse(hairy, scene)
    part("armature").animation_data_clear()
    part("mesh").shape_key_clear()
    for bone in part("armature").pose.bones:
        bone.matrix_basis.identity()
    scene.frame_end = LAST
    return collection


@pytest.fixture
def tip(hairy):
    """Where the tail's tip is in a frame, from its base."""
    tail = np.flatnonzero(hairy.horse.part == Part.TAIL)
    base, *_, end = tail[np.argsort(-hairy.horse.vertices[tail, 2])]
    return lambda frame: np.subtract(*vertices("mesh", frame)[[end, base]])


def run(last=LAST, metres=6.0):
    armature = part("armature")
    for frame, x in ((1, 0), (last, metres)):
        armature.location.x = x
        armature.keyframe_insert("location", frame=frame)
    for key in (key for curve in curves(armature) for key in curve.keyframe_points):
        key.interpolation = "LINEAR"


def keys():
    return {(c.data_path, c.array_index): [key.co[:] for key in c.keyframe_points] for c in curves(part("armature"))}


def test_the_hair_bones_pose_the_mesh_as_core_does(hairy, sample, scene):
    add_horse(hairy, scene, match_scene=True)
    for row, posed in enumerate(np.load(sample / "hairy.npy")):
        assert np.abs(vertices("mesh", row + 1) - posed).max() < 1e-4


def test_the_tail_streams_behind_a_moved_object_in_a_saved_file(horse, tip, scene, tmp_path):
    run()
    hanging = tip(LAST)
    scene.frame_set(7)
    assert bake_hair(horse) == [] and scene.frame_current == 7
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "horse.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "horse.blend"))
    assert tip(LAST)[0] < hanging[0] - 0.3 and tip(LAST)[2] > hanging[2] + 0.1
    before = keys()
    bake_hair(bpy.data.collections["Horse"])
    assert keys() == before


def test_a_headwind_stands_for_travel_and_the_nla_is_followed(horse, tip):
    bake_hair(horse, headwind=6)
    in_place, armature = tip(LAST), part("armature")
    armature.animation_data_clear()
    run()
    animation = armature.animation_data
    animation.nla_tracks.new().strips.new("Run", 1, animation.action)
    animation.action = None
    bake_hair(horse)
    assert armature.location.x == pytest.approx(6)
    np.testing.assert_allclose(tip(LAST), in_place, atol=0.03)


@pytest.mark.parametrize("applied", [False, True])
def test_the_swing_is_the_same_at_any_rate_and_scale(horse, tip, scene, applied):
    run()
    bake_hair(horse)
    plain, armature = tip(LAST), part("armature")
    armature.animation_data_clear()
    armature.location, armature.scale, scene.render.fps = (0, 0, -300), (100, 100, 100), 48
    if applied:
        for each in scene.objects:
            each.select_set(each in (armature, part("mesh")))
        bpy.ops.object.transform_apply(location=False)
    run(49, 600)
    bake_hair(horse, 1, 49)
    np.testing.assert_allclose(tip(49) / 100, plain, atol=0.01)


def test_the_users_keys_and_those_outside_the_range_stay(hairy, scene):
    horse = add_horse(hairy, scene, match_scene=True)
    bones = part("armature").pose.bones
    bones["LTailHair_2"].rotation_quaternion = 0.8, 0.6, 0, 0
    bones["LTailHair_2"].keyframe_insert("rotation_quaternion", frame=6)
    before = keys()
    assert bake_hair(horse, 4, 9) == ["LTailHair"]
    after = keys()
    changed = {path for path, values in after.items() if values != before[path]}
    assert {path.split('"')[1] for path, _ in changed} == {
        bone.name for bone in part("armature").data.collections["Hair"].bones if "LTailHair" not in bone.name
    }
    for path in changed:
        assert after[path][:3] + after[path][9:] == before[path][:3] + before[path][9:]


def test_what_cannot_be_baked_is_refused(horse, result, scene):
    with pytest.raises(HoofprintError, match="no hair bones"):
        bake_hair(add_horse(result, bpy.data.scenes.new("Other")))
    with pytest.raises(HoofprintError, match="earlier frame first"):
        bake_hair(horse, 5, 4)
    armature = part("armature")
    armature.scale = 0, 0, 0
    with pytest.raises(HoofprintError, match="scaled to nothing"):
        bake_hair(horse, 1, 2)
    armature.animation_data_create().action_blend_type = "ADD"
    with pytest.raises(HoofprintError, match="Push the action down"):
        bake_hair(horse)
    armature.data.bones["Neck"].name = "Hals"
    with pytest.raises(HoofprintError, match="lost its bone Neck"):
        bake_hair(horse)


def test_the_button_bakes_a_hidden_armature_as_the_function_does(api, horse):
    run()
    bake_hair(horse)
    by_function = keys()
    part("armature").animation_data_clear()
    run()
    part("armature").hide_viewport = True
    assert bpy.ops.hoofprint.bake_hair(horse=horse.name) == {"FINISHED"}
    assert keys() == by_function
