"""The gait report from a scene: the buttons, with the real worker, and the command."""

import json
import sys
from dataclasses import replace

import bpy
import pytest
from test_extension import buttons, module

from hoofprint.core.result_file import result_to_bytes, save_result
from hoofprint.scene.build import add_horse
from hoofprint.scene.files import open_scene, save_file
from hoofprint.scene.solves import SOLVE, solve_of
from hoofprint.scene.strides import keep_strides, stride_at, strides_of


@pytest.fixture
def run():
    """The command line, where this Python has the libraries."""
    pytest.importorskip("matplotlib")
    return pytest.importorskip("hoofprint.cli").run


def visits_in(folder):
    return json.loads((folder / "gait.json").read_text())["visits"]


def statuses(visit):
    return [stride["status"] for stride in visit["strides"]]


def test_a_stride_is_shown_rejected_and_kept_with_the_scene(api, scene, trot, tmp_path):
    scene.render.fps, panel = 60, module(api, "panels.gait").HOOFPRINT_PT_gait
    horse = add_horse(trot, scene, start_frame=101, name="Bella")
    keep_strides(solve_of(horse), [(9, 26, "trot"), (26, 43, "trot")])
    assert "Go to Stride" in buttons(panel) and "Reject Stride" not in buttons(panel)
    bpy.ops.hoofprint.go_to_stride(number=2)
    assert scene.frame_current == pytest.approx(101 + 26 * 60 / 24, abs=1)
    assert stride_at(horse, scene.frame_current).number == 2 and "Reject Stride" in buttons(panel)
    for number, rejected in ((1, True), (1, False), (2, True)):
        bpy.ops.hoofprint.reject_stride(number=number, rejected=rejected)
    with pytest.raises(RuntimeError, match="Bella has no stride 3"):
        bpy.ops.hoofprint.reject_stride(number=3)

    save_file(tmp_path / "yard.blend")
    open_scene(tmp_path / "yard.blend")
    keep_strides(solve_of(horse := bpy.data.collections["Bella"]), [(0, 9, ""), (9, 27, "trot"), (27, 43, "trot")])
    assert [stride.rejected for stride in strides_of(horse)] == [False, False, True]


def test_another_horse_of_the_same_name_gets_another_folder(api, trot, result):
    folders = []
    for each in (trot, result, trot):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        folders.append(bpy.context.scene.hoofprint_gait.chosen_folder([add_horse(each, bpy.context.scene)]))
    assert folders[0] == folders[2] != folders[1]


def test_the_button_gives_what_the_command_gives(run, api, scene, trot, tmp_path, monkeypatch):
    monkeypatch.setenv("HOOFPRINT_PYTHON", sys.executable)
    add_horse(trot, scene, name="<Bella>")
    save_file(tmp_path / "yard.blend", copy=False)
    assert bpy.ops.hoofprint.gait_report() == {"FINISHED"}
    (folder,) = tmp_path.glob("Hoofprint/yard-_Bella_-gait-*")
    (visit,) = visits_in(folder)
    assert (visit["name"], visit["gait"], statuses(visit)) == ("<Bella> in yard.blend", "trot", ["used", "used"])

    bpy.ops.hoofprint.reject_stride(number=2)
    add_horse(trot, scene, name="Later")
    scene.hoofprint_gait.side_by_side, scene.hoofprint_gait.folder = True, str(folder)
    bpy.ops.hoofprint.gait_report()
    assert list(map(statuses, visits_in(folder))) == [["used", "rejected"], ["used", "used"]]
    save_file(tmp_path / "yard.blend", copy=False)
    assert run(["gait", str(tmp_path / "yard.blend"), "-o", str(tmp_path / "out")]) == 0
    assert visits_in(tmp_path / "out") == visits_in(folder)


def test_corrections_count(run, scene, trot, tmp_path):
    faster = replace(trot.motion, pelvis_positions=trot.motion.pelvis_positions * (1.1, 1.1, 1))
    add_horse(trot, scene)
    solve_of(add_horse(trot, scene)).holder["corrected"] = result_to_bytes(replace(trot, motion=faster))
    save_file(tmp_path / "yard.blend")
    assert run(["gait", str(tmp_path / "yard.blend"), "-o", str(tmp_path)]) == 0
    raw, corrected = (visit["gaits"][0]["figures"]["speed_m_s"]["mean"] for visit in visits_in(tmp_path))
    assert corrected == pytest.approx(1.1 * raw, rel=0.01)


def test_an_older_scene_needs_its_result_beside_it(run, scene, trot, tmp_path, capsys):
    for owner in (add_horse(trot, scene), *bpy.data.actions):
        owner.pop(SOLVE, None)
    save_file(tmp_path / "old.v2.blend")
    command = ["gait", str(tmp_path / "old.v2.blend"), "-o", str(tmp_path / "out")]
    assert run(command) == 1 and "old.v2.blend holds no solve" in capsys.readouterr().err
    save_result(trot, tmp_path / "old.v2.hoofprint.npz")
    assert run(command) == 0 and visits_in(tmp_path / "out")[0]["gait"] == "trot"
