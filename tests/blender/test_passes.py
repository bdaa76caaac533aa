"""The clean plate and the depth pass, drawn by the real worker."""

from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest
from looking import contents, part

pytest.importorskip("torch")

from PIL import Image

from hoofprint.cli import run
from hoofprint.core.avatar.colour import to_linear, to_srgb
from hoofprint.core.body.model import posed_vertices
from hoofprint.core.camera.pinhole import Pinhole
from hoofprint.core.errors import HoofprintError
from hoofprint.core.surroundings.drawing import drawn
from hoofprint.core.surroundings.moments import joined, moving_at, saddle_at, static_at
from hoofprint.core.video import open_video
from hoofprint.operators import api
from hoofprint.operators.passes import clean_plate, depth_pass
from hoofprint.scene.build import add_horse, save_scene
from hoofprint.scene.corrections import pin_landmark
from hoofprint.scene.solves import solve_of
from hoofprint.scene.surroundings.looks import set_look
from hoofprint.scene.surroundings.parts import parts_of

ROW = 5
ONE = slice(ROW, ROW + 1)


@pytest.fixture(scope="module", autouse=True)
def one_worker():
    yield
    api.stop_worker()


def camera_at(result, row):
    return Pinhole(result.camera.T_world_camera[row], result.camera.focal_px[row], (160, 90))


@pytest.fixture(scope="module")
def filmed(surrounded, tmp_path_factory):
    """The result with footage of its own: a black horse with shadow, rider and handler, under some grain."""
    folder, around, random = tmp_path_factory.mktemp("filmed"), surrounded.surroundings, np.random.default_rng(0)
    for row, vertices in enumerate(posed_vertices(surrounded.horse, surrounded.motion, slice(None))):
        movers = moving_at(around.rider, row, saddle_at(surrounded, [row])[0]), moving_at(around.others, row)
        caster, camera = (vertices, surrounded.horse.faces), camera_at(surrounded, row)
        picture = drawn(joined([static_at(around, row, caster), *movers]), camera)[0]
        picture[np.isfinite(camera.mesh_depths(*caster))] = 0
        Image.fromarray(to_srgb(picture + random.normal(0, 0.005, picture.shape))).save(folder / f"{row}.png")
    return replace(surrounded, footage=open_video(folder).footage, avatar=None)


@pytest.fixture
def horse(filmed, scene):
    return add_horse(filmed, scene, match_scene=True)


def picture_in(path):
    return np.array(Image.open(path), float)


def depths_in(path):
    image = bpy.data.images.load(str(path), check_existing=False)
    return np.reshape(image.pixels, (image.size[1], image.size[0], -1))[::-1, :, 0]


def empty(result, camera):
    return to_srgb(drawn(static_at(result.surroundings, ROW), camera)[0])


def test_the_plate_is_the_footage_without_horse_movers_and_shadow(horse, filmed, scene, tmp_path):
    part("armature").location.x = 3  # the footage's horse is still where it was solved
    before = contents(), scene.frame_current
    (path,) = api.finish(clean_plate(scene, horse, tmp_path / "a.png", ONE))
    plate, footage = picture_in(path), picture_in(Path(filmed.footage.path, f"{ROW}.png"))
    truth = empty(filmed, camera_at(filmed, ROW))
    left, at_first = (np.abs(to_linear(np.uint8(each)) - to_linear(truth)).max(2) for each in (plate, footage))
    assert left.max() < 0.04 and (at_first > 0.1).mean() > 0.08
    assert (plate == footage).all(2).mean() > 0.5
    assert (contents(), scene.frame_current) == before
    kept = picture_in(*api.finish(clean_plate(scene, horse, tmp_path / "b.png", ONE, keep_others=True)))
    (x, y), *_ = camera_at(filmed, ROW).project(np.float32([[2.4, -1, 0.9]]))[:, :2].astype(int)
    assert kept[y, x] == pytest.approx(footage[y, x], abs=15) and plate[y, x] != pytest.approx(footage[y, x], abs=50)


def test_a_moved_camera_gets_the_static_gaussians_alone(horse, filmed, scene, tmp_path):
    camera = camera_at(filmed, ROW)
    moved = replace(camera, T_world_camera=camera.T_world_camera.copy())
    moved.T_world_camera[:3, 3] += camera.T_world_camera[:3, :3] @ (1, -0.2, 0.5)
    asked = picture_in(*api.finish(clean_plate(scene, horse, tmp_path / "a.png", ONE, move=(1, 0.2, 0.5))))
    scene.camera.delta_location = moved.eye - camera.eye
    placed = picture_in(*api.finish(clean_plate(scene, horse, tmp_path / "b.png", ONE)))
    assert np.abs(asked - empty(filmed, moved)).mean() < 0.1 > np.abs(placed - asked).mean()


def test_a_plate_plays_at_the_scenes_rate(filmed, scene, tmp_path):
    scene.render.fps, scene.camera = 48, None
    horse = add_horse(filmed, scene, start_frame=11)
    video = open_video(*api.finish(clean_plate(scene, horse, tmp_path / "a.mp4"))).footage
    assert (video.width, video.height, video.fps, len(video.times_s)) == (160, 90, 48, 23)


def test_depths_are_metres_along_the_axis(horse, filmed, scene, tmp_path):
    camera = camera_at(filmed, ROW)
    part("armature").location.x = -0.7
    whole = depths_in(*api.finish(depth_pass(scene, horse, tmp_path / "a.exr", ONE)))
    bare = depths_in(*api.finish(depth_pass(scene, horse, tmp_path / "b.exr", ONE, static_only=True)))
    vertices = posed_vertices(filmed.horse, filmed.motion, [ROW])[0] - np.float32([0.7, 0, 0])
    of_horse = camera.mesh_depths(vertices, filmed.horse.faces)
    on_horse = np.isfinite(of_horse)
    assert np.median(np.abs(whole - of_horse)[on_horse]) < 1e-3 and np.median((bare - of_horse)[on_horse]) > 1
    assert np.abs(np.median(camera.points(bare)[-15:, :, 2])) < 0.06  # the ground
    assert np.median(bare[:3]) == pytest.approx(300, rel=0.1)
    (x, y, depth), *_ = camera.project(np.float32([[2.4, -1, 0.9]]))
    assert whole[int(y), int(x)] == pytest.approx(depth, abs=0.4) != bare[int(y), int(x)]
    set_look(horse, hide_below=1)
    assert (depths_in(*api.finish(depth_pass(scene, horse, tmp_path / "c.exr", ONE, static_only=True))) == 1e10).all()


def test_a_cancelled_pass_leaves_no_file(horse, scene, tmp_path):
    task = depth_pass(scene, horse, tmp_path / "new" / "a_##.exr")
    next(task)
    task.close()
    assert not (tmp_path / "new").exists()


def test_a_re_solve_keeps_the_world_of_the_surroundings(trot, surrounded, scene):
    frames = len(trot.footage.times_s)
    around = surrounded.surroundings
    around = replace(around, exposures=around.exposures[[0] * frames], shades=around.shades[[0] * frames])
    horse = add_horse(replace(trot, surroundings=around), scene, match_scene=True)
    parts = parts_of(horse)
    pin_landmark(horse, "nose", 11, trot.evidence.landmarks[10, 0] + (6, 14))
    api.finish(api.resolve(horse))
    solved = solve_of(horse).latest()
    assert (solved.motion.quats_parent_joint != trot.motion.quats_parent_joint).any() and parts_of(horse) == parts
    assert (solved.camera.T_world_camera == trot.camera.T_world_camera).all()
    assert (solved.horse.vertices == trot.horse.vertices).all()


def test_the_commands_name_their_files_and_refuse_bad_input(filmed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_scene(replace(filmed, surroundings=None), tmp_path / "bare.blend")
    save_scene(filmed, tmp_path / "a.blend")
    assert run(["plate", "a.blend", "-o", "plates", "--frames", "2:6:2"]) == 0
    assert run(["depth", "a.blend", "-o", "z_###.exr", "--frames", "2:3", "--move=-1,0,0"]) == 0
    assert capsys.readouterr().out.split() == [
        str(Path("plates", "0003.png")),
        str(Path("plates", "0005.png")),
        "z_003.exr",
    ]
    for line, message in {
        "plate a.blend -o plates --frames 2:3": "exists already",
        "plate a.blend -o a.gif": "no format for a clean plate",
        "plate a.blend -o a.png --move 1,0": "is not a move",
        "plate a.blend -o a.png --footage gone.mp4": "does not exist",
        "plate bare.blend -o a.png": "has no surroundings",
        "depth a.blend -o a.png": "cannot hold depths",
        "depth a.blend -o a.exr --frames 50:60": "has no frames",
        "surroundings a.blend -o a.png": "is to be a scene",
    }.items():
        assert run(line.split()) != 0 and message in capsys.readouterr().err
    assert not list(tmp_path.glob(".hoofprint*")) and not Path("a.png").exists()


def test_a_camera_that_the_rasteriser_cannot_follow_is_refused(horse, scene, tmp_path):
    scene.camera.data.type = "ORTHO"
    with pytest.raises(HoofprintError, match="not a perspective camera"):
        api.finish(depth_pass(scene, horse, tmp_path / "a.exr"))
