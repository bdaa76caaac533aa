"""VAREN as the body: what is carried over to it, its forward pass, and its fit."""

from dataclasses import replace

import numpy as np
import pytest
import studio
import torch
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from test_correction import shown
from test_solve import HEIGHT_M, SIZE, Take
from varen_files import forward, made_up_model, wild_motion, write_current

from hoofprint.core.avatar import make_avatar
from hoofprint.core.avatar.sites import mirrored_vertices, texture_places
from hoofprint.core.body.model import load_body, posed_vertices
from hoofprint.core.body.skeleton import PUBLIC_LANDMARKS, Part
from hoofprint.core.camera.path import CameraPath
from hoofprint.core.correction.corrections import Corrections, LandmarkPin
from hoofprint.core.correction.resolve import resolve
from hoofprint.core.motion.estimate import ANGLES
from hoofprint.core.motion.known import KnownHorse
from hoofprint.core.motion.solve import fit_clip, in_metres, solve_take
from hoofprint.core.motion.surface import Posed
from hoofprint.core.progress import silent
from hoofprint.core.result import Result
from hoofprint.core.varen import load_varen
from hoofprint.core.varen.body import body_of
from hoofprint.core.varen.fit import fit_varen
from hoofprint.core.varen.muscles import add_muscles
from hoofprint.core.video import open_video

SHAPE = torch.randn(44, generator=torch.Generator().manual_seed(0)) * 0.7 + 1.5 * torch.eye(44)[0]


@pytest.fixture(scope="module")
def varen(tmp_path_factory):
    return load_varen(write_current(tmp_path_factory.mktemp("varen")))


@pytest.fixture(scope="module")
def body(varen):
    return body_of(varen)


@pytest.fixture(scope="module")
def source():
    """The vertices of the horse from which the files were made."""
    ours = load_body()
    return ours.vertices_of(0.6 * ours.breed_shapes[ours.breed_names.index("quarter")])


def errors_of_forward_pass(varen, offsets, flip=1):
    """Metres from the plain forward pass, with and without the offsets."""
    body = body_of(varen)
    horse = body.standing.horse(SHAPE, 1.7)
    motion = wild_motion(horse)
    horse, motion = add_muscles(
        varen, SHAPE, horse, replace(motion, quats_parent_joint=flip * motion.quats_parent_joint)
    )
    (betas, height), count = body.betas_of(SHAPE), len(varen.template)
    expected = []
    for quats, pelvis in zip(motion.quats_parent_joint, motion.pelvis_positions, strict=True):
        rotations = Rotation.from_quat(quats, scalar_first=True).as_matrix()
        vertices, joints = forward(made_up_model(), betas.numpy(), rotations, offsets)
        expected.append((vertices - joints[0]) * 1.7 / height + pelvis)
    bare = replace(motion, offset_weights=None)
    posed = (posed_vertices(horse, each, slice(None))[:, :count] for each in (motion, bare))
    return [np.linalg.norm(vertices - expected, axis=2).max() for vertices in posed]


@pytest.mark.parametrize("flip", [1, -1])
def test_the_result_is_varens_forward_pass_with_muscles_alone(varen, flip):
    with_muscles, without = errors_of_forward_pass(varen, "muscles", flip)
    assert with_muscles < 0.00105 and without > 0.01


def test_files_without_muscles_give_their_pose_directions(tmp_path):
    with_offsets, without = errors_of_forward_pass(load_varen(write_current(tmp_path, muscles=False)), "posedirs")
    assert with_offsets < 0.00105 and without > 0.005


def test_a_still_horse_needs_one_direction_and_zero_offsets_none(varen, body, monkeypatch):
    horse = body.standing.horse(SHAPE, 1.6)
    motion = studio.turning(horse, [0, 40, 80, 120])
    muscled, moving = add_muscles(varen, SHAPE, horse, motion)
    assert len(muscled.pose_offsets) == 1 and np.allclose(np.abs(moving.offset_weights), 1, atol=1e-3)
    monkeypatch.setitem(vars(varen), "offsets", 0 * varen.offsets)
    plain, moving = add_muscles(varen, SHAPE, horse, motion)
    assert plain.pose_offsets is None and moving.offset_weights is None


def test_varens_own_rest_pose_leaves_the_solvers_hooves_in_place(varen, body):
    horse = body.standing.horse(SHAPE, 1.6)
    motion = wild_motion(horse)
    resting, turned = add_muscles(varen, SHAPE, horse, motion)
    moves = posed_vertices(horse, motion, slice(None)) - posed_vertices(
        replace(resting, pose_offsets=None), turned, slice(None)
    )
    moves = np.linalg.norm(moves, axis=2)
    assert np.abs(resting.vertices - horse.vertices).max() > 0.1
    assert resting.withers_height == pytest.approx(1.6)
    assert moves[:, horse.part == Part.HOOF].max() < 0.001 and moves.mean() < 0.002


def test_it_stands_as_our_horse_does_in_every_shape(body, source):
    standing, ours = body.standing, load_body()
    misses = standing.template[standing.landmark_vertices].mean(1) - source[ours.landmark_vertices].mean(1)
    assert (misses - misses.mean(0)).norm(dim=1).max() < 0.025 and misses.mean(0).norm() < 0.015
    assert body.height == pytest.approx(1.52, abs=0.01)
    for vertices in (standing.template, standing.vertices_of(SHAPE)):
        assert vertices[standing.withers_vertex, 2] == pytest.approx(1, abs=1e-4)
        assert vertices[:, 2].min().abs() < 0.005


def test_hair_and_parts_are_carried_over(body, source):
    standing, ours = body.standing, load_body()
    hair = ours.part >= Part.MANE
    assert (standing.template[body.counterparts[hair]] - source[hair]).norm(dim=1).mean() < 0.02
    in_tail = (standing.skin_weights * ((standing.skin_joints >= 30) & (standing.skin_joints < 35))).sum(1)
    assert in_tail[(standing.part == Part.TAIL) & (standing.template[:, 2] < 0.7)].min() > 0.95
    for part in (Part.HOOF, Part.EYE):
        truth = made_up_model().merging @ (ours.part == part).numpy() > 0.7
        found = standing.part[: len(truth)].numpy() == part
        assert (truth & found).sum() > 0.75 * (truth | found).sum()


def test_no_face_is_smeared_across_the_texture(body, source):
    """Inside each face, the UVs must lead to the same spot on our horse."""
    standing, ours, blend = body.standing, load_body(), torch.tensor([[2.0, 2, 2], [4, 1, 1], [1, 4, 1], [1, 1, 4]]) / 6
    faces = (standing.part[standing.faces] <= Part.HOOF).all(1)
    nearest = KDTree((blend @ ours.face_uvs).flatten(0, 1)).query((blend @ standing.face_uvs[faces]).flatten(0, 1))[1]
    misses = (blend @ source[ours.faces]).flatten(0, 1)[nearest] - (
        blend @ standing.template[standing.faces[faces]]
    ).flatten(0, 1)
    assert (misses.norm(dim=1) > 0.05).float().mean() < 0.003

    def longest(uvs):
        return (uvs - uvs.roll(1, 1)).norm(dim=2).max()

    assert longest(standing.face_uvs) < 2 * longest(ours.face_uvs)


def test_twins_are_found_by_the_uvs(body):
    ours, standing = load_body(), body.standing
    twins = mirrored_vertices(ours.faces.numpy(), ours.face_uvs.numpy())
    np.testing.assert_array_equal(twins, ours.mirror)
    misses = standing.template[standing.mirror] * torch.tensor([1, -1, 1]) - standing.template
    assert misses.norm(dim=1).quantile(0.99) < 0.04


def test_a_sock_lands_on_its_own_leg(varen, body, tmp_path):
    def paint(horse, row):
        x, y, z = horse.vertices.T
        return np.where(((x > -0.4) & (y < 0) & (z < 0.45))[:, None], 240, studio.CHESTNUT)

    result, shape = studio.film(tmp_path / "film", [0, 180], paint), 0 * SHAPE
    horse = body.standing.horse(shape, 1.6)
    motion, carpus = studio.turning(horse, [0, 180]), PUBLIC_LANDMARKS.index("carpus.R")
    filmed, found = (
        posed_vertices(each, moving, slice(None))[:, each.landmark_vertices[carpus]].mean(1)
        for each, moving in ((result.horse, result.motion), (horse, motion))
    )
    motion = replace(motion, pelvis_positions=motion.pelvis_positions + filmed - found)
    resting, motion = add_muscles(varen, shape, horse, motion)
    avatar = make_avatar(open_video(tmp_path / "film"), replace(result, horse=resting, motion=motion))
    x, y, z = horse.vertices[horse.faces].mean(1).T
    columns, rows = (texture_places(horse.face_uvs.mean(1)) * len(avatar.texture)).astype(int).T
    cannons = (x > -0.4) & (z > 0.22) & (z < 0.38)
    for side, blue in ((y < 0, 240), (y > 0, studio.CHESTNUT[2])):
        assert np.median(avatar.texture[rows, columns, 2][cannons & side]) == pytest.approx(blue, abs=20)
        splats = avatar.splat_colours[(cannons & side)[avatar.splat_faces], 2]
        assert 255 * np.median(splats) ** (1 / 2.2) == pytest.approx(blue, abs=20)


def test_the_fit_is_as_good_as_our_horses(varen):
    take = Take("trot", 10)
    problem, estimate = fit_clip(take.footage, take.evidence, CameraPath.still(10, SIZE[0], focal_known=True), silent)
    truth = take.vertices[:, load_body().landmark_vertices].mean(2)
    truth = (truth - truth.mean(1, keepdims=True)) @ take.cameras[:, :3, :3]

    def error_and_floor(problem, estimate):
        posed = Posed(problem.surface, estimate)
        points = HEIGHT_M * posed.in_camera(posed.points(problem.surface.landmarks)).numpy()
        error = np.linalg.norm(points - points.mean(1, keepdims=True) - truth, axis=2).mean()
        return error, HEIGHT_M * posed.points(slice(None))[..., 2].amin(1).median()

    fitted = fit_varen(varen, problem, estimate, silent)
    error, floor = error_and_floor(*fitted)
    assert fitted[0].surface.body is body_of(varen).standing
    assert error < error_and_floor(problem, estimate)[0] + 0.01 and abs(floor) < 0.02


def test_a_solve_on_varen_can_be_corrected_and_taken_again(varen):
    take, camera = Take("trot", 10), CameraPath.still(10, SIZE[0], focal_known=True)
    problem, estimate = fit_varen(varen, *fit_clip(take.footage, take.evidence, camera, silent), silent)
    horse, motion, solved = in_metres(problem, estimate, take.evidence, HEIGHT_M)
    raw = Result(take.footage, take.evidence, *add_muscles(varen, estimate.shape, horse, motion), solved, None)
    assert (KnownHorse(raw.horse).angles_of(raw.motion) - estimate.values[:, ANGLES]).sin().abs().max() < 1e-3

    wanted = shown(raw)[5, 0] + (8, 12)
    assert (
        np.abs(shown(resolve(raw, Corrections((LandmarkPin(5, "nose", *wanted.tolist()),))))[5, 0] - wanted).max() < 1
    )
    again = Result(
        take.footage, take.evidence, *solve_take(raw.horse, take.footage, take.evidence, camera, silent), None
    )
    assert np.linalg.norm(shown(again) - shown(raw), axis=2).mean() < 3
