import cv2
import numpy as np
import pytest

from hoofprint.core.body.model import posed_vertices
from hoofprint.core.body.skeleton import LANDMARKS, PUBLIC_LANDMARKS
from hoofprint.core.raster import project, rasterise
from hoofprint.training.synthetic.clips import random_clip
from hoofprint.training.synthetic.ground import Ground
from hoofprint.training.synthetic.light import daylight, direction
from hoofprint.training.synthetic.pictures import random_picture
from hoofprint.training.synthetic.render import LitStage, Quality, Stage
from hoofprint.training.synthetic.surfaces import capsules
from hoofprint.training.synthetic.view import View

SIZE = 140


@pytest.fixture(scope="module")
def pictures():
    return [random_picture(np.random.default_rng(seed), [], SIZE) for seed in range(40)]


def point(picture, name):
    """A landmark's pixel column and depth."""
    index = LANDMARKS.index(name)
    return np.array([picture.landmarks[index, 0], picture.landmark_depths[index]])


def test_a_seed_repeats_its_picture(pictures):
    again = random_picture(np.random.default_rng(0), [], SIZE)
    assert np.array_equal(again.image, pictures[0].image)
    assert np.array_equal(again.landmarks, pictures[0].landmarks)
    assert not np.array_equal(again.image, pictures[1].image)


def test_the_box_frames_the_horse(pictures):
    for picture in pictures:
        low, high = picture.box.reshape(2, 2)
        assert 0.67 < (high - low).max() / SIZE < 0.97
        assert np.abs((low + high) / 2 / SIZE - 0.5).max() < 0.085
        pixels = np.argwhere(picture.mask > 0.5)[:, ::-1] + 0.5
        assert (pixels >= low - 1).all() and (pixels <= high + 1).all()
        assert (picture.any_horse >= picture.mask).all()


def test_landmarks_lie_on_the_mask_unless_something_hides_them(pictures):
    shares = []
    for picture in pictures:
        columns, rows = picture.landmarks.astype(int).clip(0, SIZE - 1).T
        shares.append((cv2.dilate(picture.mask, np.ones((3, 3)))[rows, columns] > 0.2).mean())
    assert np.median(shares) > 0.95


def test_heading_sides_and_depths_agree(pictures):
    for picture in pictures:
        forward = point(picture, "withers") - point(picture, "tail_base")
        left = point(picture, "hip.L") - point(picture, "hip.R")
        cos, sin = np.cos(picture.heading), np.sin(picture.heading)
        if abs(cos) > 0.7:
            assert forward[0] * cos > 0 and left[1] * cos > 0
        else:
            assert forward[1] * sin > 0 and left[0] * sin < 0


def test_the_background_shows_and_an_unreadable_one_is_named(tmp_path):
    cv2.imwrite(str(tmp_path / "magenta.png"), np.full((50, 80, 3), (200, 0, 200), np.uint8))
    images = [random_picture(np.random.default_rng(seed), [tmp_path / "magenta.png"], 64).image for seed in range(4)]
    red, green, blue = np.concatenate(images).reshape(-1, 3).T.astype(int)
    assert (np.minimum(red, blue) > green + 80).mean() > 0.1
    with pytest.raises(ValueError, match="missing.png"):
        random_picture(np.random.default_rng(0), [tmp_path / "missing.png"])


def test_a_ball_casts_its_shadow_away_from_the_sun():
    grey, centre = np.full(3, 0.3, np.float32), np.array([0, 0, 0.6])
    light = daylight(direction(0.0, np.pi / 4), 1.0, 0.2, 0.0, grey)
    stage = Stage([capsules(np.array([[centre, centre]]), 0.2, grey)], Ground(grey, grey, 0.0, 0.0), light, centre)
    view = View.aimed(np.array([0, -4.0, 3.0]), centre, 200.0, (100, 100))
    image, _ = LitStage(stage, Quality()).render(view, np.zeros((100, 100, 3)))
    columns, rows = view.project(np.array([[-0.6, 0, 0], [0.6, 0, 0]]))[:, :2].astype(int).T
    shadowed, sunlit = image[rows, columns, 0]
    assert shadowed < 0.3 * sunlit


@pytest.mark.parametrize("panning", [False, True])
def test_a_clips_truth_redraws_its_pictures(panning):
    size = (192, 108)
    clip = random_clip(np.random.default_rng(0), "trot", frames=3, fps=6, size=size, panning=panning, heading=0.4)
    assert np.allclose(clip.camera.T_world_camera[0], clip.camera.T_world_camera[-1]) != panning
    assert clip.pictures[1].heading == pytest.approx(0.4, abs=0.15)
    for frame, vertices in enumerate(posed_vertices(clip.horse, clip.motion, slice(None))):
        picture, camera = clip.pictures[frame], (clip.camera.T_world_camera[frame], clip.camera.focal_px[frame], size)
        landmarks = project(vertices[clip.horse.landmark_vertices].mean(1), *camera)[:, :2]
        np.testing.assert_allclose(landmarks, picture.landmarks[: len(PUBLIC_LANDMARKS)], atol=0.02)
        drawn, mask = rasterise(project(vertices, *camera), clip.horse.faces, *size)[0] >= 0, picture.mask >= 0.5
        assert (drawn & mask).sum() / (drawn | mask).sum() > 0.88
        assert (picture.box[:2] > 0).all() and (picture.box[2:] < size).all()
