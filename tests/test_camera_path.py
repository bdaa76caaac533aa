"""The camera, from the background."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hoofprint.core.camera.solve import path_of
from hoofprint.core.camera.tracks import Tracks
from hoofprint.core.result import Evidence, Footage

SIZE, FRAMES, FOCAL, HEIGHT = (640, 360), 61, 600.0, 1.5
TIMES = np.arange(FRAMES) / 30
FOOTAGE = Footage("clip.mp4", "video", *SIZE, 30.0, 0, TIMES)
RAMP = np.clip(TIMES - 0.5, 0, 1)


def horse_at(left, top, side, frames=FRAMES):
    masks, crops = np.full((frames, 80, 80), 255, np.uint8), np.tile([left, top, side], (frames, 1)).astype(float)
    return Evidence(np.ones(frames), crops, *[np.zeros(0)] * 5, masks)


def film(yaws=0.0, x=0.0, z=0.0, focals=FOCAL, shake=0.0, barrel=0.0, printed=0.0, herd=0.0, blind=()):
    """Tracks of level ground before trees, with shares of points stuck to the picture or on another horse."""
    rng, zeros = np.random.default_rng(0), np.zeros(FRAMES)
    tremor = shake * np.sin(TIMES[:, None] * [19, 23, 13])
    rotations = Rotation.from_rotvec(np.c_[zeros, zeros + yaws, zeros] + tremor).as_matrix()
    positions, focals = np.c_[zeros + x, zeros, zeros + z], zeros + focals
    keyframes = np.union1d(np.arange(0, FRAMES, 5), [f + way for f in blind for way in (-1, 0, 1)]).astype(int)
    rows = []
    for birth in keyframes:
        for _ in range(250 if birth == 0 or birth - 1 in blind else 50):
            pixel, kind = rng.uniform(-0.5, 0.5, 2) * SIZE, rng.random()
            ray = np.append(pixel / focals[birth], 1)
            point = positions[birth] + rotations[birth] @ ray * min(rng.uniform(25, 90), HEIGHT / max(ray[1], 1e-6))
            frames = np.arange(birth, min([birth + 41, FRAMES, *(f for f in blind if f >= birth)]))
            local = np.einsum("fi,fij->fj", point - positions[frames], rotations[frames])
            pixels = focals[frames, None] * local[:, :2] / local[:, 2:]
            if kind < printed:
                pixels[:] = pixel
            elif kind < printed + herd:
                pixels += (frames - birth)[:, None] * [2, 0.1]
            pixels *= 1 - barrel * np.square(pixels / SIZE[0]).sum(1, keepdims=True)
            pixels += rng.normal(0, 0.02, pixels.shape).cumsum(0) + rng.normal(0, 0.03, pixels.shape)
            inside = np.cumprod((np.abs(pixels) < np.divide(SIZE, 2)).all(1)) > 0
            rows.append(np.c_[np.full(len(frames), len(rows)), frames, pixels][inside])
    rows = np.concatenate(rows)
    return Tracks(rows[:, 0].astype(int), rows[:, 1].astype(int), rows[:, 2:], keyframes, SIZE), rotations, positions


def solved(tracks, focal_mm=None):
    return path_of(tracks, FOOTAGE, horse_at(240, 120, 160), focal_mm)


def degrees_between(first, second):
    return np.degrees(Rotation.from_matrix(first @ second.swapaxes(1, 2)).magnitude())


def test_a_still_camera_is_exactly_still_though_a_herd_passes():
    path = solved(film(herd=0.4)[0])
    assert (path.rotations == np.eye(3)).all() and not path.positions.any()
    assert path.sure.all() and not path.focal_known and path.ground is None


@pytest.mark.parametrize("trouble", [{}, {"printed": 0.3}, {"herd": 0.3}, {"barrel": 0.08}])
def test_a_pan_gives_its_lens_and_its_angle_and_no_travel(trouble):
    tracks, rotations, _ = film(yaws=0.4 * TIMES, shake=0.003, **trouble)
    path = solved(tracks)
    assert not path.positions.any() and path.focal_known and np.ptp(path.focal_px) == 0
    assert path.focal_px[0] == pytest.approx(FOCAL, rel=0.01)
    assert degrees_between(path.rotations, rotations).max() < 0.4
    steps = [turns[:-1].swapaxes(1, 2) @ turns[1:] for turns in (path.rotations, rotations)]
    assert np.radians(degrees_between(*steps)).max() * FOCAL < 0.15


@pytest.mark.parametrize(
    "move",
    [
        {"x": 3 * TIMES},
        {"z": 1.5 * TIMES},
        {"x": 6 * np.sin(0.3 * TIMES), "z": 6 - 6 * np.cos(0.3 * TIMES), "yaws": -0.3 * TIMES, "printed": 0.1},
        {"x": 0.05 * np.sin(3 * TIMES), "yaws": 0.1 * TIMES},
        {"x": 2 * TIMES, "yaws": 0.1 * TIMES, "focals": FOCAL * 1.4**RAMP},
    ],
    ids=["alongside", "forwards", "orbit", "sway", "alongside and zooming"],
)
def test_travel_is_found_at_one_scale(move):
    tracks, rotations, positions = film(shake=0.003, **move)
    focals = np.broadcast_to(move.get("focals", FOCAL), FRAMES)
    path = solved(tracks, focal_mm=np.median(focals) / SIZE[0] * 36)
    scale = np.linalg.norm(positions) / np.linalg.norm(path.positions)
    assert np.abs(scale * path.positions - positions).max() < 0.01 * np.ptp(positions) + 0.004
    assert degrees_between(path.rotations, rotations).max() < 0.15
    np.testing.assert_allclose(path.focal_px, focals, rtol=0.01)


def test_a_zoom_is_not_travel():
    path = solved(film(focals=FOCAL * 1.5**RAMP)[0])
    assert not path.positions.any() and not path.focal_known
    np.testing.assert_allclose(path.focal_px / path.focal_px[0], 1.5**RAMP, rtol=0.003)


def test_blind_frames_are_bridged_and_marked():
    tracks, rotations, _ = film(yaws=0.4 * TIMES, blind=range(28, 33))
    path = solved(tracks)
    assert np.flatnonzero(~path.sure).tolist() == [*range(28, 34)]
    assert degrees_between(path.rotations, rotations).max() < 1
