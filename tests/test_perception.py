from pathlib import Path

import numpy as np
import pytest
import torch

from hoofprint.core.body.skeleton import LANDMARKS, PUBLIC_LANDMARKS
from hoofprint.core.errors import HoofprintError
from hoofprint.core.perception.backbone import CROP_PX
from hoofprint.core.perception.crops import PADDING_RGB, box_of, cut, onto_window, warp, window_around
from hoofprint.core.perception.decoding import locate_landmarks
from hoofprint.core.perception.head import HEATMAP_PX, MASK_PX
from hoofprint.core.perception.network import load_network
from hoofprint.core.perception.people import without_people
from hoofprint.core.perception.tracking import gather_evidence
from hoofprint.core.progress import silent
from hoofprint.core.settings import Settings
from hoofprint.core.video import open_video, write_video
from hoofprint.training.synthetic.pictures import random_picture

DEMO = Path(__file__).parents[1] / "demo" / "horse.mp4"
LEFT, RIGHT = LANDMARKS.index("fore_hoof.L"), LANDMARKS.index("fore_hoof.R")


@pytest.mark.parametrize("side", [90.0, 300.0, 1500.0])
def test_a_crop_keeps_a_point_where_the_window_says(side):
    picture, window = np.zeros((701, 1003, 3), np.uint8), np.array([520 - 0.3 * side, 340 - 0.6 * side, side])
    picture[320:360, 500:540] = 255
    crop = cut(picture, window)[..., 0]
    weights = np.where(np.abs(np.indices(crop.shape).T - (84, 168)).max(2) < 20 * CROP_PX / side + 4, crop, 0)
    centre = np.tensordot(weights / weights.sum(), np.indices(crop.shape).T + 0.5)
    np.testing.assert_allclose(centre, (0.3 * CROP_PX, 0.6 * CROP_PX), atol=0.2)
    assert tuple(cut(picture, np.array([-side / 2, 0, side]))[5, 5]) == PADDING_RGB


def heat(*peaks):
    cells = (np.indices((HEATMAP_PX, HEATMAP_PX)).T + 0.5) / HEATMAP_PX
    maps = (share * np.exp(-((cells - at) ** 2).sum(2) / (2 * 0.018**2)) for share, at in peaks)
    return torch.tensor(np.log(sum(maps) + 1e-9)).flatten()


def test_two_legs_get_one_landmark_each_when_both_maps_prefer_the_same():
    near, far, logits = (0.31, 0.8), (0.62, 0.76), torch.zeros(1, len(LANDMARKS), HEATMAP_PX**2)
    logits[0, LEFT], logits[0, RIGHT] = heat((0.55, near), (0.45, far)), heat((0.8, near), (0.2, far))
    found = locate_landmarks(logits)
    np.testing.assert_allclose(found.points[0, [LEFT, RIGHT]], [far, near], atol=0.003)
    assert found.side_odds[0, LEFT] == pytest.approx(np.log(0.8 * 0.45 / (0.55 * 0.2)), abs=0.05)
    assert found.sharpness[0, 0] < 0.05 < 0.6 < found.sharpness[0, LEFT]


def test_the_head_reads_renders_that_it_has_not_seen():
    hits, overlaps = [], []
    for seed in range(8):
        render = random_picture(np.random.default_rng([99, seed]), [])
        window = window_around(box_of(render.mask > 0.5))
        sighting = load_network("cpu").look(render.image, window)
        errors = np.linalg.norm(sighting.landmarks - render.landmarks, axis=1)[: len(PUBLIC_LANDMARKS)]
        truth = warp(render.mask, onto_window(window, MASK_PX), MASK_PX, (0,)) > 0.5
        hits.append(errors < 0.05 * window[2])
        overlaps.append((truth & (sighting.masks > 127)).sum() / (truth | (sighting.masks > 127)).sum())
    assert np.mean(hits) > 0.8
    assert np.mean(overlaps) > 0.8


def test_a_rider_hides_the_horse_with_the_leg_and_not_with_the_seat():
    mask, people = torch.zeros(1, MASK_PX, MASK_PX), torch.full((1, MASK_PX, MASK_PX), -9.0)
    mask[:, 30:50, 15:65] = mask[:, 22:30, 37:43] = 1
    people[:, 10:46, 37:43] = 9
    kept, hidden = (each[0] > 0.5 for each in without_people(mask, 0 * mask, people))
    assert not kept[:46, 37:43].any()
    assert not (kept | hidden)[:30].any()
    assert (kept ^ hidden)[30:50, 15:65].all()


@pytest.fixture(scope="module")
def pictures():
    return list(open_video(DEMO, slice(20, 28)).pictures())


def evidence_in(path, pictures, **settings):
    write_video(path, pictures, 24.0)
    return gather_evidence(open_video(path), Settings(**settings), silent)


def test_the_horse_is_lost_and_found_again(tmp_path, pictures):
    hidden = [np.full_like(picture, 90) if row in (3, 4) else picture for row, picture in enumerate(pictures)]
    evidence = evidence_in(tmp_path / "gap.mp4", hidden)
    assert (evidence.presence > 0).tolist() == [row not in (3, 4) for row in range(8)]
    assert not evidence.landmark_confidence[3:5].any()


def test_the_larger_horse_is_followed_unless_another_is_pointed_at(tmp_path, pictures):
    pairs = [
        np.hstack([picture, np.pad(picture[::2, ::2], ((134, 136), (0, 0), (0, 0)), "edge")])
        for picture in pictures[:3]
    ]
    large = evidence_in(tmp_path / "two.mp4", pairs)
    assert large.landmarks[..., 0].max() < 960
    x, y = large.landmarks[2, [LANDMARKS.index("back"), LANDMARKS.index("belly")]].mean(0) / 2 + (960, 134)
    small = evidence_in(tmp_path / "two.mp4", pairs, horse=(x, y, 2))
    assert np.median(np.abs(small.landmarks - (large.landmarks / 2 + (960, 134)))) < 3
    with pytest.raises(HoofprintError, match="two.mp4 shows no horse at 40,30 in frame 1"):
        evidence_in(tmp_path / "two.mp4", pairs, horse=(40, 30, 1))
