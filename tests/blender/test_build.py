import shutil
import time
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest
from looking import contents, curves, part, render, vertices

from hoofprint.core.errors import HoofprintError
from hoofprint.core.result import Camera, Motion
from hoofprint.scene.build import add_horse, save_scene
from hoofprint.scene.roles import Role, find_part, horses_in


def settings_of(scene):
    sizes = scene.render.fps, scene.render.fps_base, scene.render.resolution_x, scene.render.resolution_y
    return *sizes, scene.frame_start, scene.frame_end, scene.camera.name, scene.view_settings.view_transform


def with_rows(result, rows, fps=30.0, **footage):
    motion, camera = result.motion, result.camera
    return replace(
        result,
        footage=replace(result.footage, **{"times_s": np.arange(len(rows)) / fps, "fps": fps, **footage}),
        motion=Motion(motion.pelvis_positions[rows], motion.quats_parent_joint[rows], motion.confidence[rows]),
        camera=Camera(camera.focal_px[rows], camera.T_world_camera[rows]),
    )


def key_frames():
    return [key.co.x for key in curves(part("armature"))[0].keyframe_points]


@pytest.mark.parametrize("fps", [25, 30000 / 1001, 60, 120])
def test_the_users_scene_keeps_its_settings_and_the_horse_its_speed(result, expected, scene, fps):
    before = settings_of(scene)
    add_horse(with_rows(result, np.arange(12), fps), scene, start_frame=50)
    assert settings_of(scene) == before
    assert bpy.context.active_object.name == "Cube"
    np.testing.assert_allclose(key_frames(), 50 + np.arange(12) * 24 / fps, atol=1e-4)
    assert np.abs(vertices("mesh", key_frames()[-1]) - expected["vertices"][-1]).max() < 1e-4


def test_uneven_frames_keep_their_times(result, scene):
    add_horse(with_rows(result, [0, 1, 2], times_s=np.array([2.0, 2.125, 2.5])), scene)
    assert key_frames() == [1, 4, 13]


def test_timestamps_rounded_to_milliseconds_land_on_whole_frames(result, scene):
    add_horse(with_rows(result, [0, 1, 2], times_s=np.array([0, 0.042, 0.083])), scene)
    assert key_frames() == [1, 2, 3]


def test_the_scene_matches_the_footage_on_request(result, scene):
    add_horse(with_rows(result, np.arange(12), 30000 / 1001), scene, start_frame=5, match_scene=True)
    assert settings_of(scene) == (30, pytest.approx(1.001), 160, 90, 5, 16, "Horse Camera", "Standard")


def test_each_horse_has_a_collection_and_data_of_its_own(result, scene):
    first, second = add_horse(result, scene), add_horse(result, scene, start_frame=20)
    assert horses_in(scene) == [first, second]
    assert find_part(second, Role.MESH).modifiers[0].object == find_part(second, Role.ARMATURE)
    nodes = find_part(second, Role.SPLATS).modifiers[0].node_group.nodes
    objects = {node.inputs["Object"].default_value for node in nodes if node.type == "OBJECT_INFO"}
    assert objects - {None} == {find_part(second, Role.MESH)}


def test_a_horse_goes_to_another_scene_while_the_user_edits(result, scene):
    other = bpy.data.scenes.new("Other")
    bpy.ops.object.mode_set(mode="EDIT")
    horse = add_horse(result, other)
    assert len(find_part(horse, Role.ARMATURE).data.bones) == 39
    assert (bpy.context.mode, horses_in(scene), other.camera.name) == ("EDIT_MESH", [], "Horse Camera")


@pytest.mark.parametrize("broken", ["camera", "horse"])
def test_a_failure_leaves_the_file_as_it_was(result, scene, broken):
    parts = {
        "camera": replace(result.camera, T_world_camera=result.camera.T_world_camera[:2]),
        "horse": replace(result.horse, parents=result.horse.parents[:5]),
    }
    before = contents(), settings_of(scene)
    with pytest.raises(ValueError):
        add_horse(replace(result, **{broken: parts[broken]}), scene, match_scene=True)
    assert (contents(), settings_of(scene)) == before
    assert bpy.context.mode == "OBJECT"


def test_a_thousand_frames_import_within_three_seconds(result, scene):
    long = with_rows(result, np.arange(1000) % 12)
    start = time.process_time()
    add_horse(long, scene)
    assert time.process_time() - start < 3
    assert len(key_frames()) == 1000


def test_a_saved_scene_keeps_the_contract_and_is_lit(result, expected, tmp_path):
    save_scene(result, tmp_path / "horse.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "horse.blend"), use_scripts=False)
    scene = bpy.context.scene
    assert settings_of(scene) == (30, 1, 160, 90, 4, 15, "Horse Camera", "Standard")
    assert np.abs(vertices("mesh", 4) - expected["vertices"][0]).max() < 1e-4
    assert [part(role).type for role in ("armature", "mesh", "splats")] == ["ARMATURE", "MESH", "MESH"]
    picture = render(tmp_path, scene.render.engine, 2)[..., :3]
    sky, floor, colourful = picture[0].mean(), picture[-1].mean(), np.ptp(picture, axis=2) > 0.4
    assert 0.2 < floor < sky < 1 and colourful.mean() > 0.03


def test_saving_again_is_quiet_and_leaves_one_compressed_file(result, tmp_path, capfd):
    for _ in range(2):
        save_scene(result, tmp_path / "horse.blend")
    assert capfd.readouterr().out == ""
    assert [path.name for path in tmp_path.iterdir()] == ["horse.blend"]
    assert (tmp_path / "horse.blend").read_bytes()[:4] == b"\x28\xb5\x2f\xfd"  # Zstandard
    assert len(horses_in(bpy.context.scene)) == 1


def test_a_renamed_scene_in_a_moved_project_finds_its_footage(result, tmp_path):
    (tmp_path / "project" / "out").mkdir(parents=True)
    clip = shutil.copy(result.footage.path, tmp_path / "project")
    save_scene(replace(result, footage=replace(result.footage, path=clip)), tmp_path / "project/out/.draft")
    (tmp_path / "project/out/.draft").rename(tmp_path / "project/out/horse.blend")
    (tmp_path / "project").rename(tmp_path / "moved")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "moved/out/horse.blend"))
    image = bpy.context.scene.camera.data.background_images[0].image
    assert Path(bpy.path.abspath(image.filepath)).resolve() == tmp_path / "moved" / Path(clip).name
    assert image.size[:] == (160, 90)


def test_a_photo_is_a_scene_of_one_frame(result, tmp_path):
    bpy.data.images.new("photo", 160, 90).save(filepath=str(photo := tmp_path / "photo.png"))
    save_scene(with_rows(result, [0], path=str(photo), kind="photo", first_frame=0), tmp_path / "photo.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "photo.blend"))
    scene = bpy.context.scene
    image = scene.camera.data.background_images[0].image
    assert (scene.frame_start, scene.frame_end, image.source, image.size[:]) == (1, 1, "FILE", (160, 90))


def test_a_scene_that_cannot_be_written_gives_a_message(result, tmp_path):
    with pytest.raises(HoofprintError, match=r"horse\.blend cannot be written: No such file"):
        save_scene(result, tmp_path / "missing" / "horse.blend")
