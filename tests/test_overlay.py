from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from studio import CHESTNUT, GRASS, SIZE, film, with_motion

from hoofprint.core.body.skeleton import LANDMARKS
from hoofprint.core.overlay import overlay_pictures, palette, save_overlay
from hoofprint.core.overlay.compose import WORLD_WIDTH
from hoofprint.core.overlay.footer import HEIGHT
from hoofprint.core.video import open_video


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return film(tmp_path_factory.mktemp("overlay") / "clip", [0, 5, 10])


def panels(result):
    """Each frame's footage, world and footer."""
    for picture in overlay_pictures(result):
        picture = picture.astype(int)
        yield picture[:-HEIGHT, :-WORLD_WIDTH], picture[:-HEIGHT, -WORLD_WIDTH:], picture[-HEIGHT:]


def count_near(picture, colour, tolerance=12):
    return (np.abs(picture - colour).max(axis=2) <= tolerance).sum()


def without_dots(result):
    return replace(result, evidence=replace(result.evidence, presence=0 * result.evidence.presence))


def at_landmark(panel, result, name):
    x, y = (result.evidence.landmarks[0, LANDMARKS.index(name)] * panel.shape[1] / SIZE[0]).astype(int)
    return panel[y, x]


def test_the_fit_covers_the_horse_and_nothing_else(result):
    footage, *_ = next(panels(without_dots(result)))
    original = np.asarray(Image.open(Path(result.footage.path) / "0.png").resize(footage.shape[1::-1])).astype(int)
    assert footage.shape[1] > SIZE[0]
    assert count_near(footage, CHESTNUT) < 0.01 * count_near(original, CHESTNUT)
    assert count_near(footage, GRASS) > 0.98 * count_near(original, GRASS)


def test_legs_and_dots_are_tinted_by_side(result):
    footage, *_ = next(panels(without_dots(result)))
    (left_red, _, left_blue), (right_red, _, right_blue) = (at_landmark(footage, result, f"carpus.{s}") for s in "LR")
    assert left_red > left_blue + 50
    assert right_blue > right_red + 30
    footage, *_ = next(panels(result))
    assert tuple(at_landmark(footage, result, "carpus.L")) == palette.LEFT
    assert tuple(at_landmark(footage, result, "carpus.R")) == palette.RIGHT


def test_an_unseen_frame_is_marked(result):
    seen, unseen, _ = panels(with_motion(result, confidence=np.float32([1, 0, 1])))
    assert count_near(unseen[0], CHESTNUT, 60) > 3 * count_near(seen[0], CHESTNUT, 60)
    assert count_near(unseen[2][:, -170:], palette.UNSEEN, 30) > 0 == count_near(seen[2][:, -170:], palette.UNSEEN, 30)


def test_the_footer_shows_each_legs_contacts_and_confidence(result):
    def strips(sure, planted):
        legs = with_motion(result, leg_confidence=np.tile(sure, (3, 1)), contacts=np.tile(planted, (3, 1)))
        footer = next(panels(legs))[2][:, 400:-200]
        return count_near(footer, palette.LEFT), count_near(footer, palette.RIGHT)

    left, right = strips([1, 1, 1, 1], [True, False, True, False])
    assert left > 5 * right > 0
    assert strips([0.3, 1, 0.3, 1], [True] * 4) == (0, left)


def test_the_world_view_follows_the_horse(result):
    far_away = with_motion(result, pelvis_positions=result.motion.pelvis_positions + np.float32([100, -50, 0]))
    T_world_camera = result.camera.T_world_camera.copy()
    T_world_camera[:, :2, 3] += [100, -50]
    far_away = replace(far_away, camera=replace(result.camera, T_world_camera=T_world_camera))
    here, there = next(panels(result))[1], next(panels(far_away))[1]
    assert np.abs(here - there).mean() < 0.5
    rows, columns = np.nonzero(np.ptp(here, axis=2) > 90)  # the tinted legs
    assert len(rows) > 2000
    assert 20 < columns.min() < columns.max() < WORLD_WIDTH - 20
    assert rows.max() < len(here) - 10


def test_a_horse_behind_the_camera_leaves_the_footage_alone(result):
    behind = with_motion(without_dots(result), pelvis_positions=result.motion.pelvis_positions - np.float32([0, 30, 0]))
    footage, *_ = next(panels(behind))
    assert count_near(footage, GRASS) + count_near(footage, CHESTNUT) > 0.95 * footage[..., 0].size


def test_a_clip_is_saved_as_plain_h264(result, tmp_path):
    steps = []
    save_overlay(result, tmp_path / "a.mp4", lambda stage, done, total: steps.append((done, total)))
    with av.open(tmp_path / "a.mp4") as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.pix_fmt, stream.frames) == ("h264", "yuv420p", 3)
    assert steps[-1] == (3, 3)


@pytest.mark.parametrize("size", [(4001, 3001), (91, 161), (3000, 201), (101, 2000)])
def test_a_photo_of_any_size_gives_a_picture_of_a_handy_size(result, tmp_path, size):
    Image.new("RGB", size, GRASS).save(tmp_path / "photo.jpg")
    save_overlay(replace(result, footage=open_video(tmp_path / "photo.jpg").footage), tmp_path / "a.jpg")
    with Image.open(tmp_path / "a.jpg") as overlay:
        assert overlay.format == "JPEG"
        assert 600 < overlay.width < 2000
        assert 400 < overlay.height < 800
