"""Renders of a few dozen pixels, read back by other libraries than Blender."""

import os
import shutil
import sys
from dataclasses import replace
from fractions import Fraction

import av
import bpy
import numpy as np
import pytest
from looking import contents, part, pixels, vertices
from PIL import ExifTags, Image, ImageOps

from hoofprint.core.errors import HoofprintError
from hoofprint.core.video import open_video
from hoofprint.scene.build import add_horse, save_scene
from hoofprint.scene.files import open_scene
from hoofprint.scene.render import Backdrop, Shot, View, add_view, remove_view, render, render_file
from hoofprint.scene.roles import SOLVE, horse_named

SIDE = Shot(View.SIDE, size="48x32", samples=1)


def card(number, width=64, height=36):
    """Grey that tells the frame's number, with a brown top left corner."""
    picture = np.full((height, width, 3), 16 + 12 * number, np.uint8)
    picture[:12, :12] = 200, 120, 60
    return picture


def film(path, stamps=range(0, 3000, 200), turn=0, pixel_aspect=1):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "4"}, width=64, height=36)
        stream.codec_context.time_base, stream.codec_context.sample_aspect_ratio = Fraction(1, 6000), pixel_aspect
        stream.set_display_rotation(turn)
        for number, stamp in enumerate(stamps):
            frame = av.VideoFrame.from_ndarray(card(number))
            frame.pts, frame.time_base = int(stamp), Fraction(1, 6000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def filmed_in(result, path, frames=slice(3, 15), zoom=0.15):
    """The sample as a small horse in the middle of other footage, and that footage's pictures."""
    video = open_video(path, frames)
    rows = np.arange(len(video.footage.times_s))
    motion, camera = (
        replace(each, **{name: values[rows] for name, values in vars(each).items() if values is not None})
        for each in (result.motion, result.camera)
    )
    camera = replace(camera, focal_px=camera.focal_px * zoom)
    return replace(result, footage=video.footage, motion=motion, camera=camera, avatar=None), list(video.pictures())


def decode(video, frames):
    return open_video(video).pictures(frames)


def read(path):
    return np.array(Image.open(path)).astype(int)


def assert_shows(scene, horse, expected, folder, frames=None, tolerance=0, **options):
    """The top fifth, which horse and shadow leave alone."""
    files = render(scene, horse, folder / "over", Shot(backdrop=Backdrop.FULL), frames, **options)
    for file, plate in zip(files, expected, strict=True):
        picture, top = read(file), len(plate) // 5
        assert picture.shape == (*plate.shape[:2], 4) and picture[..., 3].min() == 255
        assert np.abs(picture[:top, :, :3] - plate[:top]).max() <= tolerance
        assert np.abs(picture[..., :3] - plate).max() > 20


@pytest.mark.parametrize("turn", [0, 90, 180])
def test_each_frame_lies_over_its_own_upright_picture(result, scene, tmp_path, turn):
    result, pictures = filmed_in(result, film(tmp_path / "馬 #1 {a}.mp4", turn=turn))
    horse = add_horse(result, scene, start_frame=4, match_scene=True)
    assert_shows(scene, horse, pictures[::11], tmp_path, slice(3, None, 11), tolerance=3)  # the decoders' rounding


def test_the_footage_keeps_time_at_another_rate_and_over_dropped_frames(result, scene, tmp_path):
    result, pictures = filmed_in(result, film(tmp_path / "a.mp4", 200 * np.r_[0:6, 8:17]))
    scene.render.fps = 15
    horse = add_horse(result, scene, start_frame=101)
    assert_shows(scene, horse, [pictures[row] for row in (0, 4, 10)], tmp_path / "a", slice(100, 107, 3), tolerance=3)


def test_the_command_lines_decoder_is_exact_at_an_uneven_rate(result, scene, tmp_path):
    result, pictures = filmed_in(result, film(tmp_path / "a.mp4", 200 * np.arange(15) + [0, 12, -9] * 5))
    horse = add_horse(result, scene, start_frame=4, match_scene=True)
    assert_shows(scene, horse, pictures[1:4], tmp_path, slice(4, 7), decode=decode)


@pytest.mark.parametrize("orientation", [2, 3, 5, 6, 8])
def test_a_photo_is_upright_and_exact(result, scene, tmp_path, orientation):
    exif, stored = Image.Exif(), np.random.default_rng(0).integers(0, 256, (36, 64, 3), np.uint8)
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(stored).save(photo := tmp_path / "photo.png", exif=exif)
    horse = add_horse(filmed_in(result, photo, None)[0], scene)
    assert_shows(scene, horse, [np.array(ImageOps.exif_transpose(Image.open(photo)))], tmp_path)


def test_a_turned_photo_fills_a_render_of_another_size(result, scene, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(card(9)).save(photo := tmp_path / "photo.png", exif=exif)
    horse = add_horse(filmed_in(result, photo, None)[0], scene)
    picture = read(*render(scene, horse, tmp_path / "a.png", Shot(size="48")))
    assert picture.shape == (48, 27, 4) and picture[..., 3].min() == 255
    assert picture[0, [0, -1], :3].tolist() == [[124, 124, 124], [200, 120, 60]]


def test_a_sequence_with_a_gap_is_exact(result, scene, tmp_path):
    for row, number in enumerate([*range(1001, 1010), *range(1011, 1017)]):
        Image.fromarray(card(row)).save(tmp_path / f"plate.{number}.png")
    result, pictures = filmed_in(result, tmp_path)
    assert_shows(scene, add_horse(result, scene, 4, match_scene=True), pictures[5:7], tmp_path, slice(8, 10))


def test_a_video_has_the_footages_pixels_rate_and_colours(result, tmp_path, capfd):
    result, pictures = filmed_in(result, film(tmp_path / "a.mp4", pixel_aspect=Fraction(3, 2)))
    save_scene(result, tmp_path / "a.blend")
    video = open_video(*render_file(tmp_path / "a.blend", tmp_path / "Out #1.MP4", Shot(samples=1), slice(5, 8)))
    assert (video.footage.width, video.footage.height, video.footage.pixel_aspect) == (96, 36, 1.5)
    assert video.footage.fps == 30 and capfd.readouterr().out == ""
    for picture, plate in zip(video.pictures(), pictures[2:5], strict=True):
        assert np.abs(picture[2:8, [4, 80]].astype(int) - plate[2:8, [4, 80]]).max() <= 7


def test_moved_footage_gives_a_message_and_can_be_named(result, tmp_path):
    result, pictures = filmed_in(result, film(tmp_path / "a.mp4"))
    save_scene(result, blend := tmp_path / "a.blend")
    moved = shutil.move(tmp_path / "a.mp4", tmp_path / "b.mp4")
    with pytest.raises(HoofprintError, match=r"a\.mp4 has moved.*--footage"):
        render_file(blend, tmp_path / "out" / "a.mp4")
    assert not (tmp_path / "out").exists()
    (file,) = render_file(blend, tmp_path / "a.png", Shot(footage=moved), slice(9, 10), decode=decode)
    assert np.array_equal(read(file)[:7, :, :3], pictures[6][:7])
    (file,) = render_file(blend, tmp_path / "frames", Shot(samples=1), slice(9, 10))  # which need no footage
    assert file.name == "0010.png" and read(file)[..., 3].max() == 255


def test_a_scene_from_before_solves_were_kept_renders(result, scene, tmp_path):
    result, pictures = filmed_in(result, film(tmp_path / "a.mp4"))
    horse = add_horse(result, scene, 4, match_scene=True)
    del horse[SOLVE], part("armature").animation_data.action[SOLVE]
    assert_shows(scene, horse, pictures[4:5], tmp_path, slice(7, 8), tolerance=3, decode=decode)


def test_horse_and_shadow_fall_where_the_camera_and_the_footages_sun_put_them(sunny, expected, scene, tmp_path):
    sunny = replace(sunny, camera=replace(sunny.camera, focal_px=sunny.camera.focal_px * 0.6))
    horse = add_horse(sunny, scene, match_scene=True)
    picture = read(*render(scene, horse, tmp_path / "frames", frames=slice(6, 7)))
    alone = read(*render(scene, horse, tmp_path / "alone.png", Shot(backdrop=Backdrop.NONE), slice(6, 7)))[..., 3]
    scene.frame_set(7)
    posed, sun = expected["vertices"][6, ::20], sunny.avatar.light.towards_sun
    on_horse, in_shade = (
        tuple(pixels(points, scene.camera).astype(int).T[::-1])
        for points in (posed, posed - posed[:, 2:] * sun / sun[2])
    )
    assert np.mean(alone[on_horse] > 127) > 0.9 and (alone > 127).mean() < 0.15
    visible = alone[in_shade] == 0
    assert visible.mean() > 0.3 and np.median(picture[in_shade][visible, 3]) > 70
    assert picture[in_shade][visible, :3].max() < 10 and picture[:15, :, 3].max() == 0


def test_the_border_cuts_off_nothing_and_a_saved_view_renders_the_same(trot, tmp_path):
    save_scene(replace(trot, camera=replace(trot.camera, focal_px=trot.camera.focal_px * 0.4)), tmp_path / "a.blend")
    shot, frames = Shot(backdrop=Backdrop.SHADOW, size="192", samples=16), slice(40, 41)
    bordered = read(*render_file(tmp_path / "a.blend", tmp_path / "a.png", shot, frames))
    open_scene(*render_file(tmp_path / "a.blend", tmp_path / "view.blend", shot, frames))
    bpy.ops.render.render(animation=True)
    whole = read(tmp_path / "view-frames" / "0041.png")
    assert os.listdir(tmp_path / "view-frames") == ["0041.png"] and (whole[..., 3] > 100).sum() > 200
    assert np.abs(whole[..., 3] - bordered[..., 3]).max() < 16 and whole[bordered[..., 3] == 0, 3].max() < 6


@pytest.mark.parametrize(("view", "size"), [(View.SIDE, None), (View.ORBIT, None), (View.ORBIT, "540x960")])
def test_a_following_camera_is_steady_and_keeps_the_whole_horse(trot, scene, view, size):
    following = add_view(scene, add_horse(trot, scene), Shot(view, size=size))
    with bpy.context.temp_override(scene=following, view_layer=following.view_layers[0]):
        size, seen, places = (following.render.resolution_x, following.render.resolution_y), [], []
        for frame in range(1, 61):
            posed, camera = vertices("mesh", frame), following.camera.evaluated_get(bpy.context.view_layer.depsgraph)
            seen.append(pixels(posed[::60], camera) / size)
            places.append(camera.matrix_world.translation[:])
    assert np.min(seen) > 0.02 and np.max(seen) < 0.98 and np.ptp(seen, axis=1).max() > 0.6
    assert np.abs(np.diff(places, 3, axis=0)).max() < 0.001 and np.ptp(places, axis=0)[2] < 1e-4
    offsets, travel = places - trot.motion.pelvis_positions, np.diff(trot.motion.pelvis_positions[[0, -1]], axis=0)[0]
    bearings = np.degrees(np.unwrap(np.angle((offsets[:, :2] @ (1, 1j)) / (travel[:2] @ (1, 1j)))))
    assert abs(bearings[30] + 90) < 20  # it was filmed from its right
    assert np.ptp(bearings) > 120 if view == View.ORBIT else np.ptp(bearings) < 30


def test_a_photo_orbits_as_a_turntable(result, scene, tmp_path):
    Image.fromarray(card(0)).save(photo := tmp_path / "photo.png")
    view = add_view(scene, add_horse(filmed_in(result, photo, None)[0], scene), Shot(View.ORBIT))
    assert (view.frame_start, view.frame_end) == (1, 144)


@pytest.mark.parametrize("name", ["a.mov", "a.webm", "a_##.png", "a.exr"])
def test_formats_with_alpha_have_a_lit_floor_under_a_clear_sky(trot, scene, tmp_path, name):
    (file,) = render(scene, add_horse(trot, scene), tmp_path / name, replace(SIDE, size="49x33"), slice(8, 9))
    with av.open(str(file)) as container:
        decoder = av.CodecContext.create("libvpx-vp9", "r") if name == "a.webm" else container.streams[0]
        (frame,) = [frame for packet in container.demux() for frame in decoder.decode(packet)]
    picture = frame.to_ndarray(format="rgba")
    assert file.name == name.replace("##", "09") and picture[0, :, 3].max() < 5
    assert picture[-1, :, 3].min() > 250 and picture[-1, :, :3].mean() > 80


def test_the_users_scene_is_left_alone_and_shows_only_on_request(trot, scene, tmp_path):
    def state():
        return contents(), scene.frame_current, scene.camera, scene.render.engine, vertices("mesh", 5).sum()

    horse, cube = add_horse(trot, scene), scene.objects["Cube"]
    cube.scale, cube.location.z = (50, 50, 1), -0.99
    scene.frame_set(5)
    before = state()
    plain = read(*render(scene, horse, tmp_path / "plain.jpg", SIDE))
    whole = read(*render(scene, horse, tmp_path / "whole.jpg", replace(SIDE, whole_scene=True)))
    remove_view(add_view(scene, horse))
    assert state() == before
    assert plain[0, :, 2].min() > 200 and whole[-1, :, 2].mean() > plain[-1, :, 2].mean() + 40


def test_a_sun_that_the_user_turned_lights_the_view(trot, tmp_path):
    save_scene(trot, tmp_path / "a.blend")
    scene = bpy.context.scene
    view = add_view(scene, horse_named(scene), SIDE)
    assert [each for each in view.objects if each.type == "LIGHT"] == [scene.objects["Sun"]]


def test_all_files_are_written_or_none(trot, scene, tmp_path):
    def interrupt(stage, done, total):
        if done == 1:
            raise KeyboardInterrupt

    horse, frames = add_horse(trot, scene), slice(0, 2)
    with pytest.raises(KeyboardInterrupt):
        render(scene, horse, tmp_path / "new" / "a.png", SIDE, frames, progress=interrupt)
    (mine := tmp_path / "a_0002.png").write_text("mine")
    with pytest.raises(HoofprintError, match="a_0002.png exists already"):
        render(scene, horse, tmp_path / "a.png", SIDE, frames)
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine" and len(bpy.data.scenes) == 1
    first, second = map(read, render(scene, horse, tmp_path / "a.png", SIDE, frames, overwrite=True))
    assert np.abs(first - second).max() > 50


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("-o a.gif", 1, "a.gif is of no format"),
        ("-o a.mp4 --backdrop shadow", 1, "a.mp4 cannot hold transparency"),
        ("-o a.mp4 --frames 70:80", 1, "no frames in 70:80. Choose a range within 0:60"),
        ("-o a.png --frames ::0", 1, "need a step of 1 or more"),
        ("-o a.mp4 --horse Pony", 1, "no horse called Pony"),
        ("-o a.mp4 --as splats", 1, "has no splats"),
        ("-o a.mp4 --footage gone.mp4", 1, "gone.mp4 does not exist"),
        ("-o a.mp4 --gpu metal" if sys.platform != "darwin" else "-o a.mp4 --gpu cuda", 1, "Blender finds no"),
        ("-o a.blend", 1, "a.blend exists already"),
        ("-o a.mp4 --size big", 2, "'big' is not a size"),
    ],
)
def test_the_command_refuses_with_one_message(trot, tmp_path, monkeypatch, capfd, arguments, status, message):
    cli = pytest.importorskip("hoofprint.cli")
    monkeypatch.chdir(tmp_path)
    save_scene(trot, tmp_path / "a.blend")
    assert cli.run(["render", "a.blend", *arguments.split()]) == status
    out, errors = capfd.readouterr()
    assert message in errors and errors.count("\n") == 1 and out == "" and os.listdir() == ["a.blend"]


def test_the_command_renders_over_a_gif_which_blender_cannot_play(result, tmp_path):
    cli = pytest.importorskip("hoofprint.cli")
    greys = [Image.new("L", (160, 90), 16 * frame) for frame in range(15)]
    greys[0].save(gif := tmp_path / "clip.gif", save_all=True, append_images=greys[1:], duration=40)
    save_scene(replace(result, avatar=None, footage=replace(result.footage, path=str(gif))), tmp_path / "gif.blend")
    assert cli.run(["render", str(tmp_path / "gif.blend"), "-o", str(tmp_path / "a.png"), "--frames", "5:6"]) == 0
    assert Image.open(tmp_path / "a.png").getpixel((1, 1))[:3] == (80, 80, 80)
