"""Reconstruct Surroundings in the installed extension, with a mock in the worker."""

import importlib
import shutil
import time
from dataclasses import replace

import bpy
import pytest
from looking import contents


@pytest.fixture
def horse(api, jobs, scene, sample):
    return api.import_result(sample / "sample.hoofprint.npz", scene, match_scene=True)


def names():
    return sorted(each.name for each in bpy.context.scene.objects if each.get("hoofprint_role") == "surroundings")


def test_the_button_uses_the_stored_solve_and_is_one_undo_step(horse, jobs, result):
    bpy.ops.ed.undo_push(message="Before")
    before = contents()
    bpy.ops.hoofprint.reconstruct_surroundings("EXEC_DEFAULT", True)
    assert [(job["footage"], job["frames"]) for job in jobs()] == [(result.footage.path, "3:15")]
    assert names() == ["Horse Others", "Horse Rider", "Horse Static"]
    horse.hoofprint_look.hide_below = 0.25
    assert horse.hoofprint_look.hide_below == 0.25
    bpy.ops.ed.undo()
    assert contents() == before


def test_a_cancelled_or_failed_job_leaves_the_earlier_ones(api, horse, scene, result, tmp_path):
    bpy.ops.hoofprint.reconstruct_surroundings()
    before = contents()
    with pytest.raises(RuntimeError, match="shows nothing"):
        bpy.ops.hoofprint.reconstruct_surroundings(footage=shutil.copy(result.footage.path, str(tmp_path / "bare.mp4")))
    task = api.reconstruct_surroundings(scene, horse, shutil.copy(result.footage.path, tmp_path / "slow.mp4"))
    while next(task).fraction == 0:
        time.sleep(0.02)
    task.close()
    assert contents() == before


def test_moved_footage_is_found_or_asked_for(api, jobs, scene, result, repository, tmp_path):
    horse = api.add_horse(replace(result, footage=replace(result.footage, path=str(tmp_path / "gone.mp4"))), scene)
    with pytest.raises(RuntimeError, match="gone.mp4 has moved"):
        bpy.ops.hoofprint.reconstruct_surroundings()
    with pytest.raises(RuntimeError, match="another size or length"):
        bpy.ops.hoofprint.reconstruct_surroundings(footage=str(repository / "demo" / "horse.mp4"))
    horse.objects["Horse Camera"].data.background_images[0].image.filepath = result.footage.path
    bpy.ops.hoofprint.reconstruct_surroundings()
    assert len(names()) == 3


def test_the_main_button_can_add_them_too(api, jobs, scene):
    scene.hoofprint.footage, scene.hoofprint.surroundings = "clip.mp4", True
    bpy.ops.hoofprint.reconstruct()
    assert len(names()) == 3
    bpy.ops.hoofprint.remove_surroundings()
    assert not names()


def test_a_saved_scene_gets_them_in_a_copy(api, horse, jobs, tmp_path):
    saved, first, second = (
        importlib.import_module(f"{api.ADD_ON}.operators.saved"),
        tmp_path / "a.blend",
        tmp_path / "b.blend",
    )
    bpy.ops.wm.save_as_mainfile(filepath=str(first))
    with pytest.raises(api.HoofprintError, match="exists already"):
        saved.surroundings_file(first, first)
    with pytest.raises(api.HoofprintError, match="no frames in the appearance frames"):
        saved.surroundings_file(first, second, settings=api.Settings(appearance_frames=slice(0, 2)))
    assert saved.surroundings_file(first, second, settings=api.Settings(appearance_frames=slice(4, 9))) == ("Made up.",)
    assert jobs()[0]["appearance_frames"] == "slice(4, 9, None)"
    bpy.ops.wm.open_mainfile(filepath=str(second))
    assert len(names()) == 3
