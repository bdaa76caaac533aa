"""The camera, from the background."""

import numpy as np
import pytest
import roma
import torch

from hoofprint.core.camera.background import BackgroundTracks, camera_turns, estimate_focal, follow_zoom


@pytest.mark.parametrize("focal", [0.8, 2.0])
def test_a_pan_gives_its_lens_and_its_angle_despite_moving_things(focal):
    rng, pan = np.random.default_rng(0), roma.rotvec_to_rotmat(torch.tensor([0, 0.2 / focal, 0.0])).numpy()
    second = rng.uniform(-0.3, 0.3, (100, 2))
    rays = np.c_[second, np.full(100, focal)] @ pan.T
    first = focal * rays[:, :2] / rays[:, 2:] + rng.normal(0, 2e-4, (100, 2))
    first[:25] = second[:25]
    tracks = BackgroundTracks([(first, second)] * 2, [(first, second)] * 2, np.zeros(2, bool))
    found, known = estimate_focal(tracks, usual=1.2)
    assert known
    assert found == pytest.approx(focal, rel=0.12)
    np.testing.assert_allclose(camera_turns(tracks, np.full(3, focal))[2], pan @ pan, atol=2e-3)


@pytest.mark.parametrize(("growth", "followed"), [(1.02, 1.02), (1.001, 1), (np.linspace(1, 1.04, 60)[:, None], 1)])
def test_a_zoom_is_followed_but_neither_drift_nor_travel(growth, followed):
    points = np.random.default_rng(0).uniform(-0.3, 0.3, (60, 2))
    tracks = BackgroundTracks([(points, growth * points)] * 20, [], np.zeros(20, bool))
    focals = follow_zoom(tracks, 1.2, fps=24)
    assert focals[15] / focals[5] == pytest.approx(followed**10, rel=1e-3)
