from dataclasses import replace

import bpy
import numpy as np
import pytest
from looking import curves, pixels

from hoofprint.scene.build import add_horse
from hoofprint.scene.roles import find_camera


def with_footage(result, **changes):
    return replace(result, footage=replace(result.footage, **changes))


def picture_shown(scene, camera, frame):
    """The number of the movie's frame, from 1, or of the sequence's file."""
    scene.frame_set(frame)
    player = camera.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.background_images[0].image_user
    assert 0 <= frame - player.frame_start < player.frame_duration
    return frame - player.frame_start + 1 + player.frame_offset


@pytest.mark.parametrize(("shape", "width", "height"), [("landscape", 160, 90), ("portrait", 90, 160)])
def test_the_camera_projects_as_core_does(result, expected, scene, shape, width, height):
    add_horse(with_footage(result, width=width, height=height), scene, match_scene=True)
    for row, (posed, projected) in enumerate(zip(expected["vertices"], expected[f"{shape}_pixels"], strict=True)):
        scene.frame_set(row + 1)
        assert np.abs(pixels(posed[::100], scene.camera) - projected).max() < 0.01


@pytest.mark.parametrize("pixel_aspect", [0.8, 4 / 3])
def test_a_render_has_the_stored_pixels_of_anamorphic_footage(result, expected, scene, pixel_aspect):
    add_horse(with_footage(result, pixel_aspect=pixel_aspect), scene, match_scene=True)
    assert (scene.render.resolution_x, scene.render.resolution_y) == (round(160 / pixel_aspect), 90)
    stored = expected["landscape_pixels"][0] / (pixel_aspect, 1)
    assert np.abs(pixels(expected["vertices"][0, ::100], scene.camera) - stored).max() < 0.01


def test_a_photo_that_is_stored_sideways_is_turned_upright(result, scene):
    add_horse(with_footage(result, kind="photo", width=90, height=160, exif_orientation=6), scene, match_scene=True)
    (background,) = scene.camera.data.background_images
    assert (background.rotation, background.scale) == pytest.approx((np.pi / 2, 160 / 90))


def test_portrait_footage_fits_inside_a_landscape_scene(result, expected, scene):
    camera = find_camera(add_horse(with_footage(result, width=90, height=160), scene))
    scene.frame_set(1)
    fitted = (expected["portrait_pixels"][0] - (45, 80)) * 1080 / 160 + (960, 540)
    assert np.abs(pixels(expected["vertices"][0, ::100], camera) - fitted).max() < 0.1


def test_the_video_plays_behind_the_camera_from_its_first_frame(result, scene):
    add_horse(result, scene, start_frame=100, match_scene=True)
    (background,) = scene.camera.data.background_images
    assert scene.camera.data.show_background_images
    assert (background.image.source, background.image.size[:]) == ("MOVIE", (160, 90))
    assert [picture_shown(scene, scene.camera, frame) for frame in (100, 111)] == [4, 15]
    assert [curve.data_path for curve in curves(scene.camera.data)] == ["lens"]


def test_the_video_keeps_time_with_the_horse_at_another_rate(result, scene):
    scene.render.fps = 15
    camera = find_camera(add_horse(result, scene, start_frame=10))
    assert [picture_shown(scene, camera, frame) for frame in range(10, 16)] == [4, 6, 8, 10, 12, 14]


def test_a_sequence_keeps_its_numbers(result, scene, tmp_path):
    numbers = [*range(1001, 1010), *range(1011, 1017)]
    for name in (*(f"plate_v2.{number}.png" for number in numbers), "notes1.txt"):
        (tmp_path / name).touch()
    add_horse(with_footage(result, path=str(tmp_path), kind="sequence"), scene, match_scene=True)
    image = scene.camera.data.background_images[0].image
    assert (image.source, image.filepath) == ("SEQUENCE", str(tmp_path / "plate_v2.1004.png"))
    assert [picture_shown(scene, scene.camera, frame) for frame in range(1, 13)] == numbers[3:]


def test_footage_that_has_moved_does_not_stop_the_import(result, scene, tmp_path):
    add_horse(with_footage(result, path=str(tmp_path / "gone.mp4")), scene, match_scene=True)
    assert scene.camera.data.background_images[0].image.filepath == str(tmp_path / "gone.mp4")
