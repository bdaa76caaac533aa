"""The installed extension with the real pipeline in its worker."""

import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from looking import contents, part, pixels, vertices

pytest.importorskip("torch")

from hoofprint.cli import run
from hoofprint.core.body.model import posed_vertices
from hoofprint.core.perception.backbone import download_backbone
from hoofprint.core.pipeline import reconstruct
from hoofprint.core.settings import Settings
from hoofprint.scene.build import save_scene
from hoofprint.scene.corrections import pin_landmark
from hoofprint.scene.files import open_scene, save_file
from hoofprint.scene.solves import solve_of


@pytest.fixture(autouse=True)
def real_worker(api, monkeypatch):
    download_backbone()  # Blender is offline here, and so is its worker
    monkeypatch.setenv("HOOFPRINT_PYTHON", sys.executable)


def test_the_button_gives_what_the_function_gives(repository, scene):
    clip, options = repository / "demo" / "horse.mp4", scene.hoofprint
    result, _ = reconstruct(clip, Settings(frames=slice(10, 16), withers_height=1.5))
    options.footage, options.withers_height, options.match_scene = str(clip), 1.5, True
    options.use_range, options.first_frame, options.last_frame = True, 11, 16
    assert bpy.ops.hoofprint.reconstruct() == {"FINISHED"}
    assert (scene.frame_start, scene.frame_end) == (1, 6)
    for row, posed in enumerate(posed_vertices(result.horse, result.motion, slice(None))):
        assert np.abs(vertices("mesh", row + 1) - posed).max() < 1e-3
    assert len(part("splats").data.vertices) == len(result.avatar.splat_faces)


def test_bad_footage_gives_a_message_and_changes_nothing(scene, tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    bpy.data.images.new("blank", 320, 240).save(filepath=str(tmp_path / "blank.png"))
    before = contents()
    for name, cause in (("missing.mp4", "does not exist"), ("text.mp4", "cannot be read"), ("blank.png", "horse")):
        scene.hoofprint.footage = str(tmp_path / name)
        with pytest.raises(RuntimeError, match=f"{name}.*{cause}|{cause}.*{name}"):
            bpy.ops.hoofprint.reconstruct()
        assert contents() == before and not Path(scene.hoofprint.results_folder).exists()


def test_re_solve_brings_the_scenes_landmark_to_its_pin(api, trot, scene):
    scene.hoofprint.match_scene = True
    bpy.ops.hoofprint.import_result(filepath=str(Path(__file__).with_name("trot.hoofprint.npz")))
    hoof = part("mesh")["landmarks"]["fore_hoof.L"].to_list()
    far, wanted = vertices("mesh", 60), pixels([vertices("mesh", 14)[hoof].mean(0)], scene.camera)[0] + (12, -15)
    bpy.ops.hoofprint.pin_landmark(landmark="fore_hoof.L", pixel=wanted)
    assert bpy.ops.hoofprint.resolve() == {"FINISHED"}
    assert np.abs(pixels([vertices("mesh", 14)[hoof].mean(0)], scene.camera)[0] - wanted).max() < 1
    assert (vertices("mesh", 60) == far).all()


def test_the_button_adds_another_take_and_a_second_horse(repository, scene):
    options = scene.hoofprint
    bpy.ops.hoofprint.import_result(filepath=str(Path(__file__).with_name("trot.hoofprint.npz")))
    options.footage, options.relation = str(repository / "demo" / "horse.mp4"), "TAKE"
    options.use_range, options.first_frame, options.last_frame, options.avatar = True, 11, 16, False
    bpy.ops.hoofprint.reconstruct()
    first = part("armature")
    assert first.animation_data.action.frame_range[:] == (1, 6) and len(first.animation_data.nla_tracks) == 2

    options.relation, options.use_horse, options.horse_frame = "BESIDE", True, 11
    options.horse_point = solve_of(bpy.data.collections["Horse"]).raw().evidence.landmarks[0, 2:4].mean(0) + (0, 25)
    bpy.ops.hoofprint.reconstruct()
    scene.frame_set(3)
    second = bpy.data.objects["Horse 2"]  # the clip has only one, so it is found in the first one's place
    assert (second.pose.bones["Pelvis"].head - first.pose.bones["Pelvis"].head).length < 0.3


def test_the_command_solves_the_saved_corrections_and_those_given(trot, tmp_path, capfd):
    save_scene(trot, saved := tmp_path / "horse.blend")
    wanted = trot.evidence.landmarks[[10, 50], 0] + (6, 14)
    pin_landmark(bpy.data.collections["Horse"], "nose", 11, wanted[0])
    save_file(saved)
    before, fixed = saved.read_bytes(), tmp_path / "new" / "fixed.blend"
    command = ["resolve", str(saved), "-o", str(fixed), "--pin", "nose,{},{},50".format(*wanted[1])]
    assert run(command) == 0 and run(command) == 1 and "exists already" in capfd.readouterr().err
    camera, nose = open_scene(fixed).camera, part("mesh")["landmarks"]["nose"].to_list()
    found = [pixels([vertices("mesh", frame)[nose].mean(0)], camera)[0] for frame in (11, 51)]
    assert np.abs(found - wanted).max() < 1 and saved.read_bytes() == before
    assert Path(bpy.path.abspath(camera.data.background_images[0].image.filepath)).samefile(trot.footage.path)
