"""Muscles as shape keys, and the import of the official code's results."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest
from looking import contents, curves, part, vertices

from hoofprint.core.errors import HoofprintError
from hoofprint.core.result import Horse, Motion
from hoofprint.scene.build import add_horse
from hoofprint.scene.official import import_4dequine


@pytest.fixture(scope="module")
def made(repository, tmp_path_factory):
    """What `varen_sample.py` writes. Where there is no torch, it is the folder `varen` in HOOFPRINT_SAMPLE."""
    if stored := os.environ.get("HOOFPRINT_SAMPLE"):
        if not (Path(stored) / "varen").is_dir():
            pytest.skip("HOOFPRINT_SAMPLE holds no varen")
        return Path(stored) / "varen"
    folder = tmp_path_factory.mktemp("varen")
    subprocess.run([sys.executable, repository / "tests" / "varen_sample.py", folder], check=True)
    return folder


@pytest.fixture
def refined(made):
    return made / "postrefine" / "refined_results.pt"


def heads(name, frames):
    def head(frame):
        bpy.context.scene.frame_set(frame)
        return np.array(part("armature").pose.bones[name].head)

    return np.array([head(frame) for frame in frames])


def test_a_saved_scene_holds_varen_with_its_muscles(made, result, scene, tmp_path):
    horse, motion = Horse(**np.load(made / "horse.npz")), Motion(**np.load(made / "motion.npz"))
    count = len(result.avatar.splat_faces)
    avatar = replace(result.avatar, splat_faces=np.arange(count) * 6, splat_offsets=np.zeros((count, 3)))
    add_horse(replace(result, horse=horse, motion=motion, avatar=avatar), scene, match_scene=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "varen.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "varen.blend"))
    assert len(part("armature").data.bones) == 39
    assert max(len(vertex.groups) for vertex in part("mesh").data.vertices) > 4
    expected = np.load(made / "muscled.npy")
    for row, posed in enumerate(expected):
        assert np.linalg.norm(vertices("mesh", row + 1) - posed, axis=1).max() < 1e-4
    seats = np.einsum("sc,sca->sa", avatar.splat_barycentrics, expected[4][horse.faces[avatar.splat_faces]])
    assert np.abs(vertices("splats", 5).mean(0) - seats.mean(0)).max() < 1e-4
    for block in part("mesh").data.shape_keys.key_blocks:
        block.mute = True
    assert np.linalg.norm(vertices("mesh", 1) - expected[0], axis=1).max() > 0.005


def test_an_import_on_varen_is_the_official_mesh_upright_on_the_floor(made, refined, scene):
    import_4dequine(refined, scene, fps=24, varen=made)
    pelvis, expected = heads("Pelvis", range(1, 13)), np.load(made / "upright.npy")
    np.testing.assert_allclose(pelvis - [0, 0, pelvis[0, 2]], np.outer(0.25 * np.arange(12), [1, 0, 0]), atol=1e-4)
    posed = np.array([vertices("mesh", frame) for frame in range(1, 13)])
    misses = np.linalg.norm(posed - pelvis[:, None] - expected, axis=2)
    assert np.quantile(misses, 0.95) < 1e-5 and misses.max() < 0.003  # where the scaled tail blends into the croup
    assert abs(np.median(posed[..., 2].min(1))) < 0.02


def test_an_import_on_our_horse_keeps_its_speed(refined, scene):
    import_4dequine(refined, scene, fps=12, start_frame=10)
    assert [key.co.x for key in curves(part("armature"))[0].keyframe_points] == list(range(10, 34, 2))
    posed = np.array([vertices("mesh", frame) for frame in range(10, 34, 2)])
    assert abs(np.median(posed[..., 2].min(1))) < 0.02
    ahead = (heads("Head", [10]) - heads("Pelvis", [10]))[0]
    assert ahead[0] > 1.4 and ahead[2] > 0
    assert len(part("mesh")["landmarks"]) == 22


def test_without_the_boxes_the_horse_stays_on_the_spot(refined, scene, tmp_path):
    import_4dequine(Path(shutil.copy(refined, tmp_path)), scene, fps=24)
    assert np.ptp(heads("Pelvis", range(1, 13)), axis=0).max() < 0.3


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("postrefine/short.pt", r"refined_pose has the shape \(11, 222\), not \(12, 222\)"),
        ("postrefine/zero.pt", "a rotation that is none"),
        ("animer_outputs.pt", "has no refined_global_orient"),
        ("VAREN.pkl", "is damaged"),
        ("absent.pt", "cannot be opened"),
    ],
)
def test_another_file_is_refused_and_leaves_nothing(made, scene, name, cause):
    before = contents()
    with pytest.raises(HoofprintError, match=f"{Path(name).name} .*{cause}"):
        import_4dequine(made / name, scene)
    assert contents() == before


def test_the_operator_imports_at_its_frame_rate_on_the_preferred_body(made, refined, api, request):
    with pytest.raises(RuntimeError, match="VAREN.pkl is damaged"):
        bpy.ops.hoofprint.import_4dequine(filepath=str(made / "VAREN.pkl"))
    preferences = bpy.context.preferences.addons[api.ADD_ON].preferences
    preferences.varen = str(made)
    request.addfinalizer(lambda: preferences.property_unset("varen"))
    assert bpy.ops.hoofprint.import_4dequine(filepath=str(refined), fps=48) == {"FINISHED"}
    assert curves(part("armature"))[0].range()[:] == (1, 6.5)
    assert len(part("mesh").data.vertices) == np.load(made / "upright.npy").shape[1]
