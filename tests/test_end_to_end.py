"""The real command, with the real networks, in a process of its own."""

import json
import subprocess
import sys

import numpy as np
from PIL import Image

from hoofprint.core.body.model import posed_vertices
from hoofprint.core.perception.crops import onto_picture
from hoofprint.core.raster import project
from hoofprint.core.result_file import load_result
from hoofprint.core.video import open_video


def hoofprint(*arguments):
    command = [sys.executable, "-m", "hoofprint.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, check=False)


def test_the_demo_gives_a_horse_on_the_floor(tmp_path):
    folder = tmp_path / "Pferd [1] 馬"
    done = hoofprint("demo", "-o", folder, "--frames", "4:12")
    assert done.returncode == 0, done.stderr
    names = sorted(path.name for path in folder.iterdir())
    assert names == ["horse.blend", "horse.hoofprint.npz", "horse.overlay.mp4", "horse.report.json"]
    report = json.loads((folder / "horse.report.json").read_text())
    assert report["frames"] == len(report["confidence"]) == 8
    assert min(report["confidence"]) > 0.3
    assert len(open_video(folder / "horse.overlay.mp4").footage.times_s) == 8

    result = load_result(folder / "horse.hoofprint.npz")
    vertices = posed_vertices(result.horse, result.motion, slice(None))
    assert abs(vertices[..., 2].min()) < 0.08
    assert 1.5 < vertices[..., 2].max() < 2.6
    assert result.avatar.coat_seen > 0.2
    camera, size = result.camera, (result.footage.width, result.footage.height)
    fitted = project(
        vertices[0, result.horse.landmark_vertices].mean(1), camera.T_world_camera[0], camera.focal_px[0], size
    )
    errors = np.linalg.norm(fitted[:, :2] - result.evidence.landmarks[0, : len(fitted)], axis=1)
    assert np.median(errors) < 0.03 * result.evidence.crops[0, 2]


def test_a_saved_scene_gets_surroundings_and_gives_a_plate_without_the_horse(tmp_path, repository):
    footage, scene, plate = repository / "demo" / "horse.mp4", tmp_path / "whole.blend", tmp_path / "plate.png"
    for command in (
        ("reconstruct", footage, "-o", tmp_path, "--frames", "4:7", "--no-avatar"),
        ("surroundings", tmp_path / "horse.blend", "-o", scene, "--appearance-frames", "4:5"),
        ("plate", scene, "-o", plate, "--frames", "5:6"),
    ):
        done = hoofprint(*command)
        assert done.returncode == 0, done.stderr
    result, filmed = load_result(tmp_path / "horse.hoofprint.npz"), next(open_video(footage).pictures([5]))
    horse = onto_picture(result.evidence.masks[1], result.evidence.crops[1], filmed.shape[1::-1]) > 200
    changes = np.abs(np.asarray(Image.open(plate)).astype(int) - filmed).max(2)
    assert np.median(changes[horse]) > 25
    assert (changes == 0).mean() > 0.6


def test_a_picture_with_no_horse_is_refused(tmp_path):
    field = np.where(np.arange(360)[:, None, None] < 150, (150, 190, 235), (80, 125, 55))
    Image.fromarray(np.random.default_rng(0).normal(field, 5, (360, 640, 3)).astype(np.uint8)).save(tmp_path / "a.jpg")
    done = hoofprint("reconstruct", tmp_path / "a.jpg", "-o", tmp_path / "out")
    (message,) = (line for line in done.stderr.splitlines() if line.startswith("Error:"))
    assert done.returncode == 1
    assert "a.jpg" in message
    assert "horse" in message.partition("a.jpg")[2]
    assert "traceback" not in done.stderr.lower()
    assert not (tmp_path / "out").exists()
