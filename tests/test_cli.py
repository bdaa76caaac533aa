"""The pipeline, the jobs and the command line, with the stages that need the networks replaced by the truth."""

import errno
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from studio import film
from test_shots import shot

from hoofprint.cli import run
from hoofprint.core.errors import NoHorseError
from hoofprint.core.pipeline import STAGES, reconstruct
from hoofprint.core.result import Splats, Surroundings
from hoofprint.core.result_file import load_result
from hoofprint.core.settings import Settings
from hoofprint.core.video import open_video, write_video

CLIP_OUTPUTS = (".blend", ".hoofprint.npz", ".overlay.mp4", ".report.json")


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    return film(tmp_path_factory.mktemp("cli") / "shot.v2", [0, 10])


@pytest.fixture(autouse=True)
def stages(truth, monkeypatch, tmp_path):
    """Also changes into a folder that holds clip.mp4 and photo.png. A test may swap `stages.scene.save_scene`."""

    def first_rows(record, footage):
        taken = np.arange(len(footage.times_s)) % 2
        return replace(record, **{name: rows[taken] for name, rows in vars(record).items() if rows is not None})

    def gather_evidence(video, settings, progress):
        if "empty" in Path(video.footage.path).name or not next(video.pictures()).any():
            raise NoHorseError(f"{video.footage.path} shows no horse.")
        return first_rows(truth.evidence, video.footage)

    def solve_motion(footage, evidence, background, settings, progress):
        calls.append(settings)
        cameras.append(background)
        motion = replace(truth.motion, leg_confidence=np.float32([[0.1, 0.2, 0.3, 0.4]] * 2), contacts=np.eye(2, 4) > 0)
        return truth.horse, first_rows(motion, footage), first_rows(truth.camera, footage)

    calls, cameras = [], []
    scene = SimpleNamespace(save_scene=lambda result, path: path.write_text(result.footage.path, "utf-8"))
    for name, module in {
        "core.perception.tracking": SimpleNamespace(gather_evidence=gather_evidence),
        "core.camera.solve": SimpleNamespace(solve_camera=lambda video, evidence, focal_mm, progress: None),
        "core.motion.solve": SimpleNamespace(solve_motion=solve_motion, solve_take=None),
        "scene.build": scene,
    }.items():
        monkeypatch.setitem(sys.modules, f"hoofprint.{name}", module)
    monkeypatch.chdir(tmp_path)
    write_video(Path("clip.mp4"), open_video(Path(truth.footage.path)).pictures(), 25)
    shutil.copy(Path(truth.footage.path) / "0.png", "photo.png")
    return SimpleNamespace(calls=calls, cameras=cameras, scene=scene)


def quickly(*inputs, output="out"):
    return run(["reconstruct", *map(str, inputs), "-o", output, "--no-avatar"])


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir()) if path.is_file()}


def errors(capsys):
    log = capsys.readouterr().err
    assert "Traceback" not in log
    return [line for line in log.splitlines() if line.startswith("Error:")]


def copy(source, target):
    Path(target).parent.mkdir(exist_ok=True)
    Path(target).write_bytes(Path(source).read_bytes() + bytes(len(target)))  # the same pictures in another file
    return target


def test_the_pipeline_reports_its_stages_in_order():
    reports = []
    result, seconds = reconstruct(Path("photo.png"), progress=lambda *report: reports.append(report))
    assert list(dict.fromkeys(stage for stage, _, _ in reports)) == list(seconds) == list(STAGES)
    assert all(0 <= done <= total for _, done, total in reports)
    assert sum(STAGES.values()) == pytest.approx(1)
    assert result.avatar.coat_seen > 0.2


def test_a_clip_gives_four_files(capsys):
    name = copy("clip.mp4", "Pferd [red]/馬 [bold]é :horse:.take.2.MP4")
    assert quickly(name, output="aus [b]/é") == 0
    stem = "aus [b]/é/馬 [bold]é :horse:.take.2"
    assert sorted(capsys.readouterr().out.splitlines()) == [stem + suffix for suffix in CLIP_OUTPUTS]
    assert len(contents("aus [b]/é")) == 4
    report = json.loads(Path(f"{stem}.report.json").read_text())
    assert (report["frames"], report["fps"], report["confidence"]) == (2, 25, [1, 1])
    assert {"Finding the horse", "Saving the scene"} <= report["seconds"].keys()
    result = load_result(Path(f"{stem}.hoofprint.npz"))
    assert (result.footage.path, result.avatar) == (str(Path(name).absolute()), None)


def test_options_reach_the_stages(stages):
    options = "--frames 1:2 --horse 200,120 --withers-height 1.4 --focal-mm 50 --appearance-frames 1::2 --device cpu"
    assert run(["reconstruct", "clip.mp4", "-o", "out", "--no-avatar", *options.split()]) == 0
    assert stages.calls == [Settings(slice(1, 2), (200, 120, 1), 1.4, 50, False, slice(1, None, 2), "cpu")]


def test_surroundings_reach_the_result_the_report_and_the_log(monkeypatch, capsys):
    def make_surroundings(video, result, appearance_frames, progress, device):
        static = Splats(*(np.ones((2, width), np.float32) for width in (3, 4, 3, 4)), np.float32([0.2, 0.6]))
        return Surroundings(static, np.ones((2, 2, 3)), np.ones(3), np.ones((2, 3)), notices=(f"{appearance_frames}.",))

    build = SimpleNamespace(STAGE="Surrounding", make_surroundings=make_surroundings)
    monkeypatch.setitem(sys.modules, "hoofprint.core.surroundings.build", build)
    assert quickly("clip.mp4", "--surroundings", "--appearance-frames", "::4") == 0
    report = json.loads(Path("out/clip.report.json").read_text())
    assert report["surroundings"] == {"static": {"gaussians": 2, "mean_confidence": 0.4}}
    assert "Surrounding" in report["seconds"] and "Note: clip.mp4: slice(None, None, 4)." in capsys.readouterr().err
    assert len(load_result(Path("out/clip.hoofprint.npz")).surroundings.static.means) == 2
    assert quickly("clip.mp4", "--surroundings", "--appearance-frames", "5:9") == 1


def test_the_report_has_true_time_and_each_leg():
    assert quickly("clip.mp4", "--capture-fps", 100) == 0
    report = json.loads(Path("out/clip.report.json").read_text())
    assert (report["fps"], report["capture_fps"], report["true_times_s"]) == (25, 100, [0, 0.01])
    assert (report["leg_confidence"]["LB"], report["contacts"]["RF"]) == ([0.3, 0.3], [False, True])
    assert load_result(Path("out/clip.hoofprint.npz")).footage.slowdown == 4


@pytest.mark.parametrize(
    ("options", "frames", "notice"),
    [
        ("", (11, 6), "A cut ends the shot at frame 17, so only frames 11:17 were reconstructed"),
        ("--horse 5,5,20", (17, 6), "run again with --frames 0:3, --frames 3:11 and --frames 11:17."),
        ("--frames 14:20 --ignore-cuts", (14, 6), ""),
    ],
)
def test_one_shot_is_reconstructed_and_the_cut_is_named(capsys, options, frames, notice):
    """Stray frames, a black title, and two shots."""
    pictures = np.concatenate([shot(0)[:3], 0 * shot(0)[:8], shot(1)[:6], shot(2)[:6]])
    write_video(Path("edit.mp4"), pictures.clip(0, 255).astype(np.uint8), 10)
    assert quickly("edit.mp4", *options.split()) == 0
    report, result = json.loads(Path("out/edit.report.json").read_text()), load_result(Path("out/edit.hoofprint.npz"))
    assert (report["first_frame"], report["frames"], len(result.notices)) == (*frames, bool(notice))
    assert report["notices"] == list(result.notices)
    assert notice in "".join(result.notices) and notice in capsys.readouterr().err


def test_a_tracked_camera_takes_the_place_of_the_solved_one(stages, truth, capsys):
    assert quickly("clip.mp4", "--frames", "1:2", output="first") == 0
    assert quickly("clip.mp4", "--frames", "1:2", "--camera", "first/clip.hoofprint.npz") == 0
    assert stages.cameras[1].tracked
    np.testing.assert_array_equal(stages.cameras[1].positions, truth.camera.T_world_camera[:1, :3, 3])
    assert quickly("clip.mp4", "--camera", "first/clip.hoofprint.npz") == 1
    assert "is tracked for frames 1:2" in errors(capsys)[0] and len(stages.calls) == 2


def test_inputs_of_one_stem_never_share_outputs(truth):
    inputs = ["photo.png", copy("photo.png", "b/PHOTO.png"), copy("photo.png", "c/photo.png"), truth.footage.path]
    assert quickly(*inputs) == 0
    assert [name for name in contents() if "overlay" in name] == [
        *("PHOTO-2.overlay.jpg", "photo-3.overlay.jpg", "photo.overlay.jpg", "shot.v2.overlay.mp4")
    ]
    assert quickly(copy("photo.png", "later/photo.png"), output="other") == quickly("photo.png", output="other") == 0
    assert Path("other/photo.blend").read_text() != Path("other/photo-2.blend").read_text()


def test_an_input_is_never_overwritten():
    before = Path(copy("photo.png", "photo.overlay.jpg")).read_bytes()
    assert quickly("photo.png", "photo.overlay.jpg", output=".") == 0
    assert Path("photo.overlay.jpg").read_bytes() == before


def test_a_result_that_is_read_is_never_replaced(stages, capsys):
    assert quickly("clip.mp4") == 0
    first, again = contents(), ["reconstruct", "clip.mp4", "-o", "out", "--no-avatar"]
    stages.scene.save_scene = lambda result, path, beside=None: path.write_text(str(beside is not None))
    for point in ("9,9", "20,20", "9,9"):
        assert run([*again, "--horse", point, "--beside", "out/clip.hoofprint.npz"]) == 0
    assert stages.cameras[-1].tracked and contents().items() >= first.items()
    assert [contents()[f"clip-{number}.blend"] for number in (2, 3)] == [b"True"] * 2 and len(contents()) == 12
    shutil.copy("photo.png", "other.png")
    assert run(["reconstruct", "other.png", *again[2:], "--horse", "9,9", "--beside", "out/clip.hoofprint.npz"]) == 1
    assert "The other horse is in" in errors(capsys)[0]
    assert run([*again, "--camera", "out/clip.hoofprint.npz"]) == 0 and contents().items() >= first.items()


def test_the_other_inputs_finish_after_a_failure(capsys):
    assert quickly("missing.mp4", copy("photo.png", "empty.png"), "clip.mp4") == 1
    missing, empty = errors(capsys)
    assert "missing.mp4 does not exist" in missing
    assert "empty.png shows no horse" in empty
    assert list(contents()) == [f"clip{suffix}" for suffix in CLIP_OUTPUTS]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--frames 5:9", "clip.mp4 has no frames in 5:9"),
        ("--frames 5", "not a range"),
        ("--appearance-frames 5:9", "no frames in the appearance frames 5:9"),
        ("--horse 900,10", "is 400x300"),
        ("--horse 10,10,2", "is in frame 2"),
        ("--withers-height 160", "withers height"),
        ("--capture-fps 0", "capture rate is 0 fps"),
        ("--camera photo.png", "photo.png is no camera file"),
        ("--camera gone.chan", "gone.chan cannot be opened"),
        ("--camera gone.fbx", "gone.fbx does not exist"),
        ("--camera-start 1001", "but no camera"),
        ("--varen nowhere", "nowhere"),
        ("--device cuda:99", "no such GPU"),
        ("-o photo.png/out", "cannot be written to photo.png"),
    ],
)
def test_bad_options_are_refused_before_any_work(stages, capsys, options, message):
    assert run(["reconstruct", "clip.mp4", "-o", "new/out", *options.split()]) != 0
    (error,) = errors(capsys)
    assert message in error
    assert not stages.calls
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "photo.png cannot be written to out: No space left"),
        (MemoryError(), "photo.png needs more memory"),
        (ZeroDivisionError("a bug"), "photo.png failed on ZeroDivisionError"),
        (KeyboardInterrupt(), "Stopped"),
    ],
)
def test_a_late_failure_keeps_the_earlier_outputs(stages, capsys, failure, message):
    def fail(result, path):
        path.write_text("half")
        raise failure

    quickly("photo.png")
    before, stages.scene.save_scene = contents(), fail
    assert quickly("photo.png") != 0
    assert message in capsys.readouterr().err
    assert contents() == before


def test_only_our_own_untouched_scene_is_replaced(stages, capsys):
    assert quickly("photo.png") == quickly("photo.png") == 0
    assert len(contents()) == 4
    Path("out/photo.blend").write_text("hours of work")
    Path("out/clip.blend").write_text("a scene of the user's own")
    before = contents()
    assert quickly("photo.png", "clip.mp4") == 1
    assert ["has been edited, or Hoofprint did not write it" in error for error in errors(capsys)] == [True, True]
    assert contents() == before
    assert len(stages.calls) == 2


def test_a_scene_saved_during_the_run_is_kept(stages):
    stages.scene.save_scene = lambda result, path: (path.touch(), Path("out/photo.blend").write_text("new work"))
    assert quickly("photo.png") == 1
    assert contents() == {"photo.blend": b"new work"}


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "hoofprint.cli", "reconstruct", "--help"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=60)
    assert "--withers-height" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "tyro" in imported
    assert imported.isdisjoint({"numpy", "torch", "bpy", "av", "rich"})


def test_export_writes_the_splats_or_says_why_not(monkeypatch, capfd):
    monkeypatch.delitem(sys.modules, "hoofprint.scene.build")
    from hoofprint.scene.build import save_scene

    sample = Path(__file__).with_name("blender") / "version-1.hoofprint.npz"
    save_scene(load_result(sample), Path("horse.blend"))
    assert run(["export", "horse.blend", "-o", "out/horse.ply", "--frames=-2:"]) == 0
    written = capfd.readouterr().out.split()
    assert len(written) == 2 and all(Path(path).read_bytes().startswith(b"ply") for path in written)
    assert run(["export", "horse.blend", "-o", written[0]]) == 1
    assert "exists already" in capfd.readouterr().err
    assert run(["export", "horse.blend", "-o", written[0], "--overwrite"]) == 0
    assert run(["export", "horse.blend", "-o", "out/horse.ply", "--frames", "seven"]) == 2


def test_a_gait_report_keeps_the_visits_that_can_be_measured(capsys):
    trot = Path(__file__).with_name("blender") / "trot.hoofprint.npz"
    assert run(["gait", "missing.hoofprint.npz", str(trot), "-o", "report"]) == 1
    assert "missing.hoofprint.npz" in errors(capsys)[0]
    assert json.loads(Path("report/gait.json").read_bytes())["gait"] == "trot"
