"""The zip, installed in a clean profile, with a mock pipeline in the worker."""

import importlib
import os
import subprocess
import sys
import time
import zipfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from looking import contents, part, vertices


def module(api, name):
    return importlib.import_module(f"{api.ADD_ON}.{name}")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state) and not state.startswith("Z")


def blender(script):
    """Run a script in another Blender, on the same profile."""
    enable = "import bpy, os; bpy.ops.preferences.addon_enable(module='bl_ext.user_default.hoofprint')"
    return subprocess.run([sys.executable, "-c", f"{enable}\n{script}"], capture_output=True, text=True, timeout=120)


def test_each_zip_holds_the_product_and_one_uv(zips):
    assert zips.keys() == {"linux_x64", "macos_arm64", "windows_x64"}
    for archive in zips.values():
        names = zipfile.ZipFile(archive).namelist()
        folders = {name.split("/")[0] for name in names if "/" in name}
        assert folders == {"commands", "core", "demo", "operators", "panels", "scene", "wheels", "worker"}
        assert [name[:10] for name in names if name.endswith(".whl")] == ["wheels/uv-"]
        assert {"LICENSE", "pyproject.toml", "core/body/horse.npz"} <= set(names)
        assert not [name for name in names if "__pycache__" in name]


def test_the_operator_adds_the_horse_and_keeps_its_result(api, jobs, scene, expected, tmp_path):
    options = scene.hoofprint
    options.footage, options.withers_height, options.avatar = str(tmp_path / "馬 [1].take.2.MOV"), 1.25, False
    options.use_lens, options.focal_mm = True, 50
    options.use_range, options.first_frame, options.last_frame = True, 4, 15
    options.start_frame, options.match_scene = 101, True
    assert bpy.ops.hoofprint.reconstruct() == {"FINISHED"}
    (job,) = jobs()
    assert job["footage"] == options.footage
    assert (
        job["settings"].items() >= {"frames": "3:15", "withers_height": 1.25, "focal_mm": 50, "avatar": False}.items()
    )
    assert Path(job["core"]).is_relative_to(Path(os.environ["BLENDER_USER_RESOURCES"]).resolve())
    assert np.abs(vertices("mesh", 112) - expected["vertices"][11]).max() < 1e-4
    assert bpy.context.selected_objects == [part("armature")] == [bpy.context.active_object]
    kept = Path(bpy.data.collections["Horse"]["hoofprint_result"])
    assert list(Path(options.results_folder).iterdir()) == [kept] and kept.name == "馬 [1].take.2.hoofprint.npz"


def test_a_picked_horse_slow_motion_and_varen_reach_the_worker(api, jobs, scene, tmp_path):
    options, preferences = scene.hoofprint, bpy.context.preferences.addons[api.ADD_ON].preferences
    options.footage, options.use_capture_fps, preferences.varen = "clip.mp4", True, str(tmp_path)
    options.use_horse, options.horse_point, options.horse_frame = True, (10, 20), 5
    bpy.ops.hoofprint.reconstruct()
    options.footage, preferences.varen = "another.mp4", ""
    bpy.ops.hoofprint.reconstruct()
    first, second = ([job["settings"][name] for name in ("horse", "capture_fps", "varen")] for job in jobs())
    assert (first, second) == ([[10, 20, 4], 120, str(tmp_path)], [None, 120, None])


def test_the_scenes_tracked_camera_is_used_and_left_alone(api, jobs, scene, result, expected):
    options, mine = scene.hoofprint, scene.camera
    options.footage, options.camera, options.start_frame = result.footage.path, mine, 1001
    for frame in (1001, 1015):
        mine.location.x = frame - 1000
        mine.keyframe_insert("location", frame=frame)
    bpy.ops.hoofprint.reconstruct()
    assert list(bpy.data.cameras) == [mine.data] and scene.render.fps == 24
    assert np.abs(vertices("mesh", 1015) - expected["vertices"][11]).max() < 1e-4
    kept = api.load_result(Path(bpy.data.collections["Horse"]["hoofprint_result"]))
    assert kept.camera.T_world_camera[-1, :3, 3] == pytest.approx(mine.location)


def test_notices_speak_the_panels_language(api, scene, result):
    notice = "A cut ends the shot at frame 181. For the rest, run again with --frames 190:287."
    horse = api.add_horse(replace(result, notices=(notice,)), scene)
    assert module(api, "operators.horse").notices_of(horse) == [
        "A cut ends the shot at frame 182. For the rest, run again with Frame Range 191 to 287."
    ]


def test_the_worker_stays_for_the_next_job_and_no_result_is_replaced(api, jobs, tmp_path):
    files = [api.finish(api.reconstruct(Path("clip.mp4"), folder=tmp_path)) for _ in range(2)]
    assert [file.name for file in files] == ["clip.hoofprint.npz", "clip-2.hoofprint.npz"]
    first, second = jobs()
    assert first["pid"] == second["pid"]


def test_results_go_beside_a_saved_file(api, jobs, scene, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    scene.hoofprint.footage, scene.hoofprint.results_folder = "//clip.mp4", ""
    bpy.ops.hoofprint.reconstruct()
    assert jobs()[0]["footage"] == str(tmp_path / "clip.mp4")
    assert (tmp_path / "Hoofprint" / "clip.hoofprint.npz").exists()


def test_the_horse_is_one_undo_step(api, jobs, scene):
    scene.hoofprint.footage, scene.hoofprint.match_scene = "clip.mp4", True
    bpy.ops.ed.undo_push(message="Before")
    before = contents()
    bpy.ops.hoofprint.reconstruct("EXEC_DEFAULT", True)
    after = contents()
    bpy.ops.ed.undo()
    assert (contents(), bpy.context.scene.render.fps) == (before, 24)
    bpy.ops.ed.redo()
    assert (contents(), bpy.context.scene.render.fps) == (after, 30) and after != before


@pytest.mark.parametrize(
    ("footage", "message"),
    [
        ("", "There is no footage"),
        ("no-horse.mp4", "no-horse.mp4 shows no horse"),
        ("crash.mp4", "stopped with exit status 9"),
        ("broken.mp4", "a_missing_library.*Click Set Up"),
    ],
)
def test_a_failure_gives_one_message_and_changes_nothing(api, jobs, scene, footage, message):
    scene.hoofprint.footage, before = footage, contents()
    with pytest.raises(RuntimeError, match=message) as failure:
        bpy.ops.hoofprint.reconstruct()
    assert "Traceback" not in str(failure.value)
    assert contents() == before and not Path(scene.hoofprint.results_folder).exists()
    scene.hoofprint.footage = "clip.mp4"
    assert bpy.ops.hoofprint.reconstruct() == {"FINISHED"}


def test_without_a_worker_the_message_names_the_remedy(api, scene, tmp_path, monkeypatch):
    scene.hoofprint.footage = "clip.mp4"
    with pytest.raises(RuntimeError, match="not set up. Click Set Up"):
        bpy.ops.hoofprint.reconstruct()
    monkeypatch.setenv("HOOFPRINT_PYTHON", str(tmp_path / "python"))
    with pytest.raises(RuntimeError, match="python cannot be started"):
        bpy.ops.hoofprint.reconstruct()


def test_a_job_never_blocks_and_cancelling_ends_the_worker(api, jobs, tmp_path):
    task, fractions = api.reconstruct(Path("slow.mp4"), folder=tmp_path / "results"), []
    while len(set(fractions)) < 4:
        start = time.perf_counter()
        fractions.append(next(task).fraction)
        assert time.perf_counter() - start < 1
        time.sleep(0.02)
    assert fractions == sorted(fractions) and fractions[-1] < 0.75
    task.close()
    assert not is_running(jobs()[0]["pid"]) and not (tmp_path / "results").exists()


def test_a_busy_worker_dies_with_blender(api, jobs, tmp_path):
    blender(
        f"from {api.__name__} import *; from pathlib import Path\n"
        f"for step in reconstruct(Path('slow.mp4'), folder=Path({str(tmp_path)!r})):\n"
        "    if step.fraction: os.kill(os.getpid(), 9)"
    )
    deadline = time.monotonic() + 10
    while is_running(jobs()[0]["pid"]):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_headless_run_needs_no_torch_in_blender(api, jobs, tmp_path):
    run = blender(
        "options = bpy.context.scene.hoofprint\n"
        f"options.footage, options.results_folder = 'clip.mp4', {str(tmp_path)!r}\n"
        "bpy.ops.hoofprint.reconstruct()\n"
        "import sys; print('Horse' in bpy.data.objects, 'torch' in sys.modules, flush=True); os._exit(0)"
    )
    assert run.stdout.splitlines()[-1] == "True False", run.stderr


def test_the_network_is_used_only_with_online_access(api, jobs, tmp_path):
    with pytest.raises(RuntimeError, match="Allow Online Access"):
        bpy.ops.hoofprint.set_up()
    api.finish(api.reconstruct(Path("clip.mp4"), folder=tmp_path))
    bpy.context.preferences.system.use_online_access = True
    bpy.ops.hoofprint.set_up()
    assert [(job["offline"], "prepared" in job) for job in jobs()] == [(True, False), (False, True)]


def test_the_bundled_uv_sets_up_an_environment(api, jobs, mock_python, tmp_path, monkeypatch):
    """With one made-up library in place of the real ones, and no network."""
    installer = module(api, "worker.environment")
    assert any(name.startswith("torch") for name in installer.requirements())
    assert not any(name.startswith("bpy") for name in installer.requirements())
    monkeypatch.setattr(installer, "requirements", lambda: ("hay",))
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path))
    environment, worker = installer.Environment(tmp_path), api.Worker(mock_python, online=True)
    with pytest.raises(api.HoofprintError, match="set-up in .* failed.* hay"):
        api.finish(environment.set_up(worker))
    assert not environment.ready

    with zipfile.ZipFile(tmp_path / "hay-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("hay.py", "")
        wheel.writestr("hay-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: hay\nVersion: 1\n")
        wheel.writestr("hay-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("hay-1.dist-info/RECORD", "")
    api.finish(environment.set_up(worker))
    worker.stop()
    assert environment.ready and jobs()[0]["prepared"]
    subprocess.run([environment.python, "-c", "import hay"], check=True)
    monkeypatch.setattr(installer, "requirements", lambda: ("hay>=2",))
    assert not environment.ready


def test_a_result_file_imports_and_a_damaged_one_is_refused(api, sample, scene, tmp_path):
    (tmp_path / "bad.hoofprint.npz").write_bytes(b"hay")
    before = contents()
    with pytest.raises(RuntimeError, match="bad.hoofprint.npz is damaged"):
        bpy.ops.hoofprint.import_result(filepath=str(tmp_path / "bad.hoofprint.npz"))
    assert contents() == before
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.hoofprint.import_result(filepath=str(sample / "sample.hoofprint.npz"))
    bpy.ops.hoofprint.show(horse="Horse", where="render", part="mesh")
    assert (part("mesh").hide_render, part("splats").hide_render, scene.camera.name) == (False, True, "Camera")
    bpy.ops.hoofprint.look_through(horse="Horse")
    assert scene.camera.name == "Horse Camera"


class Layout:
    """Notes the buttons that a panel draws, and fails on a property or an operator that does not exist."""

    def __init__(self):
        self.buttons = []

    def __getattr__(self, name):
        assert name in bpy.types.UILayout.bl_rna.functions
        return lambda *arguments, **options: self

    def prop(self, owner, name, **options):
        assert name in owner.bl_rna.properties

    def operator(self, name, **options):
        group, operator = name.split(".")
        self.buttons.append(getattr(getattr(bpy.ops, group), operator).get_rna_type().name)
        return SimpleNamespace()


def buttons(panel):
    panel.draw(SimpleNamespace(layout=(layout := Layout())), bpy.context)
    return layout.buttons


def test_the_panel_offers_the_next_step(api, sample, scene, monkeypatch):
    panel, horses = bpy.types.HOOFPRINT_PT_reconstruct, bpy.types.HOOFPRINT_PT_horses
    assert buttons(panel)[1:] == ["Set Up", "Import Result"]
    monkeypatch.setenv("HOOFPRINT_PYTHON", sys.executable)
    scene.hoofprint.use_lens = scene.hoofprint.use_range = scene.hoofprint.use_horse = (
        scene.hoofprint.use_capture_fps
    ) = True
    assert buttons(panel) == ["Pick Horse", "Reconstruct Horse", "Import Result"]
    monkeypatch.setattr(module(api, "operators.running"), "step", module(api, "worker.task").Step("Fitting", 0.5))
    assert buttons(panel) == ["Pick Horse", "Cancel", "Import Result"]
    assert not horses.poll(bpy.context)
    api.import_result(sample / "sample.hoofprint.npz", scene)
    switches = ["Show Horse As"] * 4 + ["Light Splats"] * 2 + ["Draw Splats As"] * 2 * (bpy.app.version >= (5, 3))
    assert buttons(horses)[1:] == [*switches, "Export Splats", "View over Footage"]


def test_the_buttons_switch_and_export_the_splats(api, sample, scene, tmp_path):
    splats, horse = module(api, "scene.splats"), api.import_result(sample / "sunny.hoofprint.npz", scene)
    bpy.ops.hoofprint.set_relit(horse="Horse", relit=True)
    bpy.ops.hoofprint.set_native(horse="Horse", native=splats.HAS_NATIVE)
    assert (splats.is_relit(horse), splats.is_native(horse)) == (True, splats.HAS_NATIVE)
    scene.frame_start, scene.frame_end, path = 2, 3, str(tmp_path / "ply" / "horse.ply")
    bpy.ops.hoofprint.export_splats(filepath=path, horse="Horse", sequence=True)
    assert sorted(os.listdir(tmp_path / "ply")) == ["horse_0002.ply", "horse_0003.ply"]
    with pytest.raises(RuntimeError, match="horse_0002.ply exists already.* with Overwrite"):
        bpy.ops.hoofprint.export_splats(filepath=path, sequence=True)
    assert bpy.ops.hoofprint.export_splats(filepath=path, sequence=True, overwrite=True) == {"FINISHED"}


def test_disabling_the_extension_ends_the_worker(api, jobs, tmp_path):
    api.finish(api.reconstruct(Path("clip.mp4"), folder=tmp_path))
    bpy.ops.preferences.addon_disable(module=api.ADD_ON)
    assert not is_running(jobs()[0]["pid"]) and not hasattr(bpy.context.scene, "hoofprint")
    bpy.ops.preferences.addon_enable(module=api.ADD_ON)
    assert bpy.context.scene.hoofprint.avatar
