from dataclasses import replace

import numpy as np
import pytest
from studio import plain_horse

from hoofprint.core.notices import notices_for
from hoofprint.core.result import Footage, Motion, Result
from hoofprint.core.settings import Settings

GAITS = {"walk": (0.9, 0.63), "slow walk": (0.6, 0.7), "trot": (1.35, 0.42), "canter": (1.65, 0.37), "race": (2.4, 0.2)}
"""Strides a second, and the share of each that a hoof is planted."""


def notices(gait="walk", slowdown=1, capture_fps=None, unseen=(), height=1.6, camera=None, first_frame=0):
    times_s, (rate_hz, duty), horse = np.arange(400) / 30, GAITS[gait], plain_horse()
    contacts = (times_s[:, None] * rate_hz / slowdown + [0, 0.5, 0.25, 0.75]) % 1 < duty
    motion = Motion(None, None, 1.0 - np.isin(np.arange(400), unseen), contacts=contacts)
    footage = Footage("clip.mp4", "video", 16, 9, 30, first_frame, times_s, capture_fps=capture_fps)
    horse = replace(horse, vertices=horse.vertices * height / 1.6)
    return notices_for(Result(footage, None, horse, motion, None, None), Settings(camera=camera))


@pytest.mark.parametrize("gait", GAITS)
def test_true_time_gives_no_notice(gait):
    assert notices(gait) == notices(gait, slowdown=4, capture_fps=120) == []


@pytest.mark.parametrize(("gait", "slowdown"), [("walk", 2), ("trot", 4), ("canter", 2), ("canter", 8)])
def test_slow_motion_is_pointed_out_with_its_likely_rate(gait, slowdown):
    (notice,) = notices(gait, slowdown)
    assert "slow motion" in notice and f"--capture-fps {30 * slowdown}." in notice


def test_the_limits_go_with_the_horses_height():
    assert "too fast" in notices("race", capture_fps=48)[0]
    assert notices("race", capture_fps=48, height=0.8) == notices("walk", 1.5) == []
    assert "too slow" in notices("walk", 1.5, height=0.8)[0]


def test_unseen_frames_are_listed():
    (notice,) = notices(unseen=[*range(5), *range(100, 160), 399], first_frame=10)
    assert "frames 10:15, 110:170 and 409:410," in notice and "in frame 170 is the same" in notice


def test_a_tracked_world_of_another_scale_is_pointed_out():
    assert notices(height=1.45, camera="a.chan") == []
    assert "stands 1.30 m at the withers, not 1.60 m" in notices(height=1.3, camera="a.chan")[0]
