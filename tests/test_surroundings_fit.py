"""The surroundings of generated scenes, against their truth."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from hoofprint.core.avatar.colour import to_srgb
from hoofprint.core.body.model import posed_vertices
from hoofprint.core.perception.backbone import load_backbone
from hoofprint.core.result import Splats
from hoofprint.core.result_file import result_from_bytes, result_to_bytes
from hoofprint.core.surroundings.anchors import choose_anchors
from hoofprint.core.surroundings.build import fitted
from hoofprint.core.surroundings.confidence import NO_PARALLAX, with_confidence
from hoofprint.core.surroundings.deformation import Deformation
from hoofprint.core.surroundings.drawing import drawn
from hoofprint.core.surroundings.ground import ground_depths
from hoofprint.core.surroundings.keyframes import MOST, choose_rows
from hoofprint.core.surroundings.moments import joined, moving_at, saddle_at, static_at
from hoofprint.core.surroundings.movers import spans_of, strung_together
from hoofprint.core.surroundings.parallax import measure_parallax, partners_of
from hoofprint.core.surroundings.prior.flow import load_prior
from hoofprint.core.surroundings.shadow import Sighting, find_shades, find_sun, shadow_in
from hoofprint.core.surroundings.work import Work
from hoofprint.training.surroundings.calibrate import SEEDS
from hoofprint.training.surroundings.scenes import random_scene

RIDDEN = SEEDS[-12]


def built(scene, keyframes, steps):
    work = Work(keyframes, scene.result, load_backbone(), load_prior(), steps, steps // 2)
    return with_confidence(fitted(work), work.prior, keyframes)


def picture_of(surroundings, scene, row):
    result, camera = scene.result, scene.keyframes[row].camera
    caster = posed_vertices(result.horse, result.motion, [row])[0], result.horse.faces
    parts = [static_at(surroundings, row, caster)]
    if surroundings.rider:
        parts.append(moving_at(surroundings.rider, row, saddle_at(result, [row])[0]))
    if surroundings.others:
        parts.append(moving_at(surroundings.others, row))
    return to_srgb(drawn(joined(parts), camera)[0])


def psnr(ours, theirs, where):
    return -10 * np.log10(np.mean((ours[where] / 255 - theirs[where] / 255) ** 2))


@pytest.fixture(scope="module")
def scene():
    return random_scene(RIDDEN, tuple(range(9)), "pan")


@pytest.fixture(scope="module")
def surroundings(scene):
    """From every other frame."""
    return built(scene, scene.keyframes[::2], 60)


def test_an_unseen_frame_is_drawn_better_than_its_neighbour_shows_it(scene, surroundings):
    truth, neighbour = scene.keyframes[3], scene.keyframes[2]
    ours = psnr(picture_of(surroundings, scene, 3), truth.picture, ~truth.covered)
    assert ours > 24
    assert ours > psnr(neighbour.picture, truth.picture, ~truth.covered & ~neighbour.covered) + 3


def test_no_ghost_of_the_horse_is_left(scene):
    """The horse is painted magenta, which nothing else is."""
    magenta = np.uint8([255, 0, 255])
    painted = [
        replace(each, picture=np.where(each.horse[..., None], magenta, each.picture)) for each in scene.keyframes
    ]
    surroundings = built(scene, painted[::4], 12)
    for row in (0, 4, 7):
        red, green, blue = np.moveaxis(picture_of(surroundings, scene, row).astype(int), 2, 0)
        assert (np.minimum(red, blue) - green > 40).sum() < 0.005 * scene.keyframes[row].horse.sum()


def test_the_ground_under_the_hooves_is_at_zero(scene, surroundings):
    means, track = surroundings.static.means, scene.result.motion.pelvis_positions[:, :2]
    under = np.linalg.norm(means[:, None, :2] - track, axis=2).min(1) < 0.8
    assert under.sum() > 50
    assert np.quantile(np.abs(means[under, 2]), 0.9) < 0.02


def test_the_rider_sits_on_the_back_in_every_frame(scene, surroundings):
    for row, keyframe in enumerate(scene.keyframes):
        rider = moving_at(surroundings.rider, row, saddle_at(scene.result, [row])[0])
        assert np.median(np.linalg.norm(rider.means - keyframe.seat, axis=1)) < 0.7
        shown = drawn(rider, keyframe.camera)[1] > 0.5
        assert (shown & keyframe.rider).sum() > 0.6 * (shown | keyframe.rider).sum()


def test_without_parallax_it_is_whole_and_says_that_depth_is_a_guess(scene, surroundings):
    static, camera = surroundings.static, scene.keyframes[4].camera
    assert surroundings.notices == (NO_PARALLAX,)
    assert static.confidence[static.means[:, 2] > 0.1].max() < 0.5
    assert np.median(static.confidence[abs(static.means[:, 2]) < 0.01]) > 0.7
    moved = camera.T_world_camera.copy()
    moved[:3, 3] += moved[:3, 0]
    for view in (camera, replace(camera, T_world_camera=moved)):
        assert (drawn(static, view)[1] > 0.8).mean() > 0.98


def test_they_are_stored_whole(scene, surroundings):
    again = result_from_bytes(result_to_bytes(replace(scene.result, surroundings=surroundings)), "it").surroundings
    np.testing.assert_array_equal(picture_of(again, scene, 5), picture_of(surroundings, scene, 5))
    assert again.notices == surroundings.notices


def test_one_keyframe_is_enough_and_gives_the_same_twice(scene):
    first, second = (built(scene, scene.keyframes[4:5], 10) for _ in range(2))
    np.testing.assert_allclose(first.static.means, second.static.means, atol=1e-4)
    keyframe = scene.keyframes[4]
    assert psnr(picture_of(first, scene, 4), keyframe.picture, ~keyframe.covered) > 22
    assert all(len(moving_at(first.rider, row).means) for row in (0, 4, 8))


def test_a_rider_who_is_missed_stays_seated(scene):
    keyframes = [replace(each, rider=each.rider & (each.row == 3)) for each in scene.keyframes[:7]]
    rider = built(scene, keyframes, 2).rider
    assert min(len(moving_at(rider, row).means) for row in range(9)) > 50


def test_the_place_at_which_a_pan_turns_back_has_an_anchor(scene):
    first = scene.keyframes[0]
    camera, keyframes = first.camera, []
    for share in (0, 0.1, 0.2, 0.1, 0, 0, 0, 0, 0):
        turned = camera.T_world_camera.copy()
        turned[:3, :3] = Rotation.from_euler("z", share * camera.size[0] / camera.focal_px).as_matrix() @ turned[:3, :3]
        keyframes.append(replace(first, camera=replace(camera, T_world_camera=turned)))
    assert {0, 2, 4, 8} <= set(choose_anchors(keyframes)) <= {0, 2, 3, 4, 8}


def test_parallax_measures_depth_where_it_claims_to():
    scene = random_scene(RIDDEN, camera="orbit")
    keyframe = scene.keyframes[scene.middle]
    start = ground_depths(keyframe.camera).clip(max=5 * keyframe.distance)
    parallax = measure_parallax(keyframe, partners_of(scene.keyframes, scene.middle), start)
    sure = parallax.precision * parallax.nearness**2 > 1 / 0.03**2
    assert sure.sum() > 1000
    assert np.median(np.abs(parallax.nearness * scene.truth.depths - 1)[sure]) < 0.02


def test_the_sun_is_found_from_the_shadow(scene):
    result, towards_sun, sightings = scene.result, np.float32([0.48, -0.64, 0.6]), []
    for keyframe in scene.keyframes:
        vertices, plain = posed_vertices(result.horse, result.motion, [keyframe.row])[0], 0 * keyframe.picture + 188
        shadow = shadow_in(keyframe.camera, vertices, result.horse.faces, towards_sun)
        sightings.append(Sighting(replace(keyframe, picture=np.where(shadow[..., None], 108, plain)), plain, vertices))
    found = find_sun(sightings, result.horse.faces)
    assert np.degrees(np.arccos(found @ towards_sun)) < 6
    np.testing.assert_allclose(find_shades(sightings, result.horse.faces, found), 0.3, atol=0.15)


def test_the_deformation_is_bounded_and_starts_from_the_canonical_gaussians():
    network, positions = Deformation(), torch.randn(50, 3)
    torch.nn.init.normal_(network.layers[-1].weight, std=1e3)
    assert not torch.cat(network(positions, 0.0), dim=1).any()
    assert 0.99 < torch.cat(network(positions, -1.0), dim=1).abs().max() <= 1


@pytest.mark.parametrize("rows", [[3], [0, 9], [2, 4, 6], [0, 2, 4, 6], [1, 2, 3, 5, 9]])
def test_in_every_frame_exactly_one_span_shows(rows):
    one = Splats(np.zeros((1, 3)), np.eye(4)[:1], np.ones((1, 3)), np.ones((1, 4)), np.ones(1))
    spans = [([rows[index] for index in span], [one] * len(span)) for span in spans_of(len(rows))]
    moving = strung_together(spans, rows[0], rows[-1], 10)
    assert [len(moving_at(moving, row).means) for row in np.arange(0, 9.5, 0.5)] == [1] * 19


def test_keyframes_come_from_the_allowed_frames_and_are_limited():
    times_s = np.arange(20_000) / 30
    assert choose_rows(times_s, [7]) == [7]
    assert choose_rows(times_s, list(range(0, 356, 4))) == list(range(0, 356, 4))
    assert len(choose_rows(times_s, list(range(20_000)))) == MOST
