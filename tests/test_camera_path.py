"""The camera, from the background."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hoofprint.core.camera.solve import path_of, solve_camera
from hoofprint.core.camera.tracks import Tracks
from hoofprint.core.progress import silent
from hoofprint.core.result import Evidence, Footage
from hoofprint.core.video import open_video

SIZE, FRAMES, FOCAL, HEIGHT = (640, 360), 61, 600.0, 1.5
TIMES = np.arange(FRAMES) / 30
FOOTAGE = Footage("clip.mp4", "video", *SIZE, 30.0, 0, TIMES)
RAMP = np.clip(TIMES - 0.5, 0, 1)


def horse_at(left, top, side, frames=FRAMES):
    masks, crops = np.full((frames, 80, 80), 255, np.uint8), np.tile([left, top, side], (frames, 1)).astype(float)
    return Evidence(np.ones(frames), crops, *[np.zeros(0)] * 5, masks)


def film(yaws=0.0, x=0.0, z=0.0, focals=FOCAL, shake=0.0, barrel=0.0, shutter=0.0, printed=0.0, herd=0.0, blind=()):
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
            if len(frames) > 1:
                pixels += shutter * np.gradient(pixels, axis=0) * pixels[:, 1:] / SIZE[1]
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


@pytest.mark.parametrize("trouble", [{}, {"printed": 0.3}, {"herd": 0.3}, {"barrel": 0.08}, {"shutter": 0.6}])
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


def test_parallax_gives_the_ground():
    path = solved(film(x=3 * TIMES)[0], focal_mm=FOCAL / SIZE[0] * 36)
    np.testing.assert_allclose(path.ground[:3], [0, -1, 0], atol=0.01)
    assert path.ground[3] / path.positions[-1, 0] == pytest.approx(HEIGHT / 6, rel=0.02)


def test_a_sway_is_too_small_for_a_plane_but_gives_the_distance_of_the_hooves():
    tracks, _, positions = film(x=0.05 * np.sin(3 * TIMES), yaws=0.1 * TIMES)
    path = solved(tracks, focal_mm=FOCAL / SIZE[0] * 36)
    metres = np.linalg.norm(positions) / np.linalg.norm(path.positions)
    assert path.ground is None
    assert metres / np.nanmedian(path.hoof_nearness) == pytest.approx(HEIGHT * FOCAL / 100, rel=0.1)


def video_of(pictures, folder):
    for number, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"{number:03}.png"), picture)
    return open_video(folder)


def test_pictures_of_a_pan_with_a_large_horse_and_a_caption(tmp_path):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(900, 1500)), (0, 0), 3)
    wall, turns = (128 + 400 * noise).clip(0, 255).astype(np.uint8), np.linspace([0, 0, 0], [0.02, 0.3, 0.01], 24)
    rotations, pictures = Rotation.from_rotvec(turns).as_matrix(), []
    on_wall, lens = (np.array([[FOCAL, 0, x], [0, FOCAL, y], [0, 0, 1]]) for x, y in [(500, 450), (319.5, 179.5)])
    for rotation in rotations:
        picture = cv2.warpPerspective(wall, lens @ rotation.T @ np.linalg.inv(on_wall), SIZE)
        picture[:, 140:500] = wall[:360, :360]
        pictures.append(cv2.putText(picture, "12:30", (10, 330), cv2.FONT_HERSHEY_SIMPLEX, 1.3, 255, 4))
    path = solve_camera(video_of(pictures, tmp_path), horse_at(140, 0, 360, 24), None, silent)
    assert path.sure.all() and not path.positions.any()
    assert path.focal_px[0] == pytest.approx(FOCAL, rel=0.03)
    assert degrees_between(path.rotations, rotations).max() < 0.4


@pytest.mark.parametrize(("frames", "grain", "side"), [(1, 255, 200), (2, 1, 200), (12, 255, 200), (3, 255, 12)])
def test_footage_with_nothing_to_follow_gives_a_still_camera_that_is_not_sure(frames, grain, side, tmp_path):
    pictures = np.random.default_rng(0).integers(grain, size=(frames, side, side), dtype=np.uint8)
    path = solve_camera(video_of(pictures, tmp_path), horse_at(0, 0, 5, frames), 72, silent)
    assert (path.rotations == np.eye(3)).all() and not path.positions.any() and not path.sure[1:].any()
    assert path.focal_known and (path.focal_px == 2 * side).all()
