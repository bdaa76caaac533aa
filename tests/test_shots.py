import cv2
import numpy as np
import pytest

from hoofprint.core.video import open_video
from hoofprint.core.video.shots import find_shots

WIDTH, HEIGHT, FPS = 160, 96, 24


def shot(seed, pans=(2,) * 20):
    """A pan over a made-up field, by so many pixels a frame. All fields have the same colours and horizon."""
    random = np.random.default_rng(seed)
    grains = [s * cv2.GaussianBlur(random.normal(size=(HEIGHT, 900)), (0, 0), s) for s in (1.5, 3, 7)]
    field = 100 + 40 * sum(grains)[..., None] * [1, 0.9, 0.5]
    field[:30] = 190, 210, 240
    lefts = np.cumsum(pans)
    return np.stack([cv2.blur(field, (p // 2 + 1, 1))[:, x : x + WIDTH] for x, p in zip(lefts, pans, strict=True)])


def shots_in(*pieces):
    return find_shots(np.concatenate(pieces).clip(0, 255).astype(np.uint8), FPS)


def test_cuts_are_found_to_the_frame():
    assert shots_in(shot(0)[:2], shot(1), shot(2)) == [range(2), range(2, 22), range(22, 42)]
    assert shots_in(shot(0), shot(1)[:1], shot(2)) == [range(20), range(21, 41)]
    assert shots_in(0 * shot(0), shot(1)) == [range(20), range(20, 40)]
    assert shots_in(shot(0)[:1]) == [range(1)]


@pytest.mark.parametrize("through_black", [False, True])
def test_a_dissolve_belongs_to_neither_shot(through_black):
    before, after, share = shot(0, (2,) * 30), shot(1, (1,) * 30), np.linspace(0, 1, 12)[1:-1, None, None, None]
    going, coming = ((1 - 2 * share).clip(0), (2 * share - 1).clip(0)) if through_black else (1 - share, share)
    first, second = shots_in(before[:20], before[20:] * going + after[:10] * coming, after[10:])
    assert 12 <= first.stop <= 22 and 28 <= second.start <= 38


@pytest.mark.parametrize("gains", [[255], [200, 120, 60, 20], [-255] * 5])
def test_a_flash_or_a_blackout_is_no_cut(gains):
    pictures = shot(0, (2,) * 30)
    pictures[12 : 12 + len(gains)] += np.reshape(gains, (-1, 1, 1, 1))
    assert shots_in(pictures) == [range(30)]


def test_a_fast_pan_is_no_cut():
    assert shots_in(shot(0, (*[1] * 10, 6, 16, 30, 44, 50, 50, 44, 30, 16, 6, *[1] * 10))) == [range(30)]


@pytest.mark.parametrize("speed", [25, 70, 200])
def test_something_that_passes_the_lens_is_no_cut(speed):
    pictures = shot(0, (1,) * 36)
    for row, picture in enumerate(pictures[8:]):
        picture[:, max(row * speed - 220, 0) : row * speed] = 40
    assert shots_in(pictures) == [range(36)]


def test_real_clips_have_no_cut_but_the_one_dissolve(real_data):
    found = {}
    for path in (path for suffix in ("mp4", "gif") for path in real_data.glob(f"clips/*/*.{suffix}")):
        video = open_video(path)
        found[path.stem] = find_shots(video.pictures(longest_side=288), video.footage.fps)
    first, second = found.pop("portrait-cut")
    assert (first.stop, second.start) == pytest.approx((180, 190), abs=3)
    assert [len(shots) for shots in found.values()] == [1] * 12
