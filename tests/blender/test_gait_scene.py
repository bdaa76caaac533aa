"""The gait report from a scene: the buttons, with the real worker, and the command."""

import json
import sys
from dataclasses import replace

import bpy
import pytest
from test_extension import buttons, module

from hoofprint.cli import run
from hoofprint.core.result_file import result_to_bytes, save_result
from hoofprint.scene.build import add_horse
from hoofprint.scene.files import save_file
from hoofprint.scene.solves import SOLVE, solve_of
from hoofprint.scene.strides import stride_at, strides_of

pytest.importorskip("matplotlib")


def visits_in(folder):
    return json.loads((folder / "gait.json").read_text())["visits"]


def statuses(visit):
    return [stride["status"] for stride in visit["strides"]]


def test_a_stride_is_found_rejected_and_kept_with_the_scene(api, scene, trot, tmp_path, monkeypatch):
    monkeypatch.setenv("HOOFPRINT_PYTHON", sys.executable)
    scene.render.fps, panel = 60, module(api, "panels.gait").HOOFPRINT_PT_gait
    horse = add_horse(trot, scene, start_frame=101, name="<Bella>")
    save_file(tmp_path / "yard.blend", copy=False)
    assert buttons(panel) == ["Gait Report"]
    assert bpy.ops.hoofprint.gait_report() == {"FINISHED"}
    (visit,) = visits_in(folder := tmp_path / "Hoofprint" / "yard-_Bella_-gait")
    assert (visit["name"], visit["gait"], statuses(visit)) == ("<Bella> in yard.blend", "trot", ["used", "used"])

    bpy.ops.hoofprint.go_to_stride(number=2)
    assert scene.frame_current == pytest.approx(101 + 60 * visit["strides"][1]["start_s"], abs=1)
    assert stride_at(horse, scene.frame_current).number == 2 and "Reject Stride" in buttons(panel)
    for number, rejected in ((1, True), (2, True), (1, False)):
        bpy.ops.hoofprint.reject_stride(number=number, rejected=rejected)
    assert [stride.rejected for stride in strides_of(horse)] == [False, True]
    with pytest.raises(RuntimeError, match="<Bella> has no stride 3"):
        bpy.ops.hoofprint.reject_stride(number=3)

    add_horse(trot, scene, name="Later")
    scene.hoofprint_gait.side_by_side, scene.hoofprint_gait.folder = True, str(folder)
    bpy.ops.hoofprint.gait_report()
    assert list(map(statuses, visits_in(folder))) == [["used", "rejected"], ["used", "used"]]
    save_file(tmp_path / "yard.blend", copy=False)
    assert run(["gait", str(tmp_path / "yard.blend"), "-o", str(tmp_path / "out")]) == 0
    assert visits_in(tmp_path / "out") == visits_in(folder)


def test_corrections_count(scene, trot, tmp_path):
    faster = replace(trot.motion, pelvis_positions=trot.motion.pelvis_positions * (1.1, 1.1, 1))
    add_horse(trot, scene)
    solve_of(add_horse(trot, scene)).holder["corrected"] = result_to_bytes(replace(trot, motion=faster))
    save_file(tmp_path / "yard.blend")
    assert run(["gait", str(tmp_path / "yard.blend"), "-o", str(tmp_path)]) == 0
    raw, corrected = (visit["gaits"][0]["figures"]["speed_m_s"]["mean"] for visit in visits_in(tmp_path))
    assert corrected == pytest.approx(1.1 * raw, rel=0.01)


def test_an_older_scene_needs_its_result_beside_it(scene, trot, tmp_path, capsys):
    for owner in (add_horse(trot, scene), *bpy.data.actions):
        owner.pop(SOLVE, None)
    save_file(tmp_path / "old.v2.blend")
    command = ["gait", str(tmp_path / "old.v2.blend"), "-o", str(tmp_path / "out")]
    assert run(command) == 1 and "old.v2.blend holds no solve" in capsys.readouterr().err
    save_result(trot, tmp_path / "old.v2.hoofprint.npz")
    assert run(command) == 0 and visits_in(tmp_path / "out")[0]["gait"] == "trot"
