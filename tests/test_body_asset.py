"""The shipped body file keeps the promises of docs/body.md."""

from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import trimesh
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.transform import Rotation

from hoofprint.core.body import skeleton
from hoofprint.core.body.skeleton import JOINT_NAMES, LANDMARKS, MIRRORED_LANDMARKS, PARENTS, Part

BODY_FILE = Path(skeleton.__file__).with_name("horse.npz")
FLIP = np.array([1, -1, 1])
TWIN = [JOINT_NAMES.index({"L": "R", "R": "L"}.get(name[0], name[0]) + name[1:]) for name in JOINT_NAMES]

# pitch in degrees
POSES = {
    "jump": {
        "LScapula": -14,
        "LFLeg1": -10,
        "LFLeg2": -80,
        "LFLeg3": 138,
        "LFLeg4": 70,
        "LBLeg1": -22,
        "LBLeg2": 48,
        "LBLeg3": -62,
    },
    "gallop": {
        "LScapula": -14,
        "LFLeg1": -18,
        "LFLeg2": -28,
        "RFLeg1": 15,
        "RFLeg2": 15,
        "LBLeg1": 32,
        "RBLeg1": -32,
        "Tail1": 50,
    },
    "graze": {"Neck": 68, "Neck1": 20, "Neck2": 4, "Head": -45, "Mouth": 8},
}


@pytest.fixture(scope="module")
def horse():
    with np.load(BODY_FILE) as arrays:
        horse = SimpleNamespace(**arrays)
    horse.skin_faces = horse.faces[(horse.part[horse.faces] <= Part.HOOF).all(1)]
    horse.weights = np.zeros((len(horse.template), len(JOINT_NAMES)))
    np.add.at(horse.weights, (np.arange(len(horse.template))[:, None], horse.skin_joints), horse.skin_weights)
    horse.landmarks = dict(zip(horse.landmark_names, horse.template[horse.landmark_vertices].mean(1), strict=True))
    return horse


def area_vectors(vertices, faces):
    a, b, c = vertices[faces.T]
    return np.cross(b - a, c - a) / 2


def volume(vertices, faces):
    return (area_vectors(vertices, faces) * vertices[faces[:, 0]]).sum() / 3


def pose(horse, pitches):
    """The posed vertices, and each one's blended rotation."""
    transforms = []
    for name, parent, joint in zip(JOINT_NAMES, PARENTS, horse.joints, strict=True):
        local = np.eye(4)
        local[:3, :3] = Rotation.from_rotvec([0, pitches.get(name, 0), 0], degrees=True).as_matrix()
        local[:3, 3] = joint - local[:3, :3] @ joint
        transforms.append(local if parent < 0 else transforms[parent] @ local)
    blended = np.einsum("vj,jab->vab", horse.weights, transforms)
    return np.einsum("vab,vb->va", blended[:, :3, :3], horse.template) + blended[:, :3, 3], blended[:, :3, :3]


def test_size_and_units(horse):
    assert BODY_FILE.stat().st_size < 4e6
    assert 13_000 < len(horse.template) < 15_000
    assert np.array_equal(np.unique(horse.faces), np.arange(len(horse.template)))
    assert set(horse.part) == set(Part)
    assert horse.template[:, 2].min() == 0
    assert horse.template[horse.withers_vertex] == pytest.approx([0, 0, 1], abs=0.012)
    assert np.linalg.norm(horse.joints[1:] - horse.joints[list(PARENTS[1:])], axis=1).min() > 0.03


def test_skin_is_one_closed_surface_facing_out(horse):
    skin = trimesh.Trimesh(horse.template, horse.skin_faces, process=False)
    skin.remove_unreferenced_vertices()
    assert skin.is_watertight and skin.is_winding_consistent and skin.euler_number == 2
    assert 500 < skin.volume * 1.6**3 * 1000 < 650  # litres, at 1.6 m
    outside_mouth = np.linalg.norm(skin.triangles_center - horse.landmarks["chin"], axis=1) > 0.08
    assert np.degrees(skin.face_angles[outside_mouth].min()) > 5
    assert np.degrees(skin.face_adjacency_angles[outside_mouth[skin.face_adjacency[:, 0]]].max()) < 150


@pytest.mark.parametrize("part", [Part.EYE, Part.MANE, Part.FORELOCK, Part.TAIL])
def test_eyes_and_hair_face_out(horse, part):
    faces = horse.faces[horse.part[horse.faces[:, 0]] == part]
    assert volume(horse.template - horse.template[horse.part == part].mean(0), faces) > 0


def test_everything_is_mirror_symmetric(horse):
    assert np.array_equal(horse.mirror[horse.mirror], np.arange(len(horse.mirror)))
    assert np.array_equal(horse.template[horse.mirror], horse.template * FLIP)
    assert np.array_equal(horse.joints[TWIN], horse.joints * FLIP)
    assert np.array_equal(horse.weights[horse.mirror][:, TWIN], horse.weights)
    assert np.array_equal(horse.shape_vertices[:, horse.mirror], horse.shape_vertices * FLIP)
    assert np.array_equal(horse.shape_joints[:, TWIN], horse.shape_joints * FLIP)
    points = horse.template[horse.landmark_vertices].mean(1)
    np.testing.assert_allclose(points[list(MIRRORED_LANDMARKS)], points * FLIP, atol=1e-6)


def test_uv_islands_neither_overlap_nor_touch(horse):
    uvs = horse.face_uvs.astype(float)
    assert uvs.min() > 0 and uvs.max() < 1
    areas = area_vectors(np.pad(uvs.reshape(-1, 2), ((0, 0), (0, 1))), np.arange(uvs.size // 2).reshape(-1, 3))[:, 2]
    assert areas.min() > 0 and areas.sum() > 0.55

    # Each lock of hair is a column of its part's patch, so a part on one side counts as one island.
    _, corners = np.unique(uvs.reshape(-1, 2).round(6), axis=0, return_inverse=True)
    corners = corners.reshape(-1, 3)
    links = sparse.coo_matrix(
        (np.ones(corners.size), (corners.ravel(), np.roll(corners, 1, 1).ravel())), (corners.max() + 1,) * 2
    )
    count, islands = connected_components(links, directed=False)
    assert count <= 24
    picture = np.zeros((1024, 1024), np.uint8)
    for triangle, island in zip(
        ((uvs * 1024 - 0.5) * 16).round().astype(np.int32), islands[corners[:, 0]], strict=True
    ):
        cv2.fillConvexPoly(picture, triangle, int(island) + 1, shift=4)
    assert (ndimage.maximum_filter(picture, 9) == picture)[picture > 0].all()
    assert (picture > 0).mean() > areas.sum()


def test_weights_are_convex_and_use_every_joint(horse):
    assert horse.skin_weights.min() >= 0
    np.testing.assert_allclose(horse.skin_weights.sum(1), 1, atol=1e-6)
    assert horse.weights.max(0).min() > 0.3
    toes = [index for index, name in enumerate(JOINT_NAMES) if name.endswith("Toe")]
    assert horse.weights[horse.part == Part.HOOF][:, toes].max(1).min() == 1


@pytest.mark.parametrize("name", POSES)
def test_poses_keep_the_volume_and_fold_little_skin(horse, name):
    posed, rotations = pose(horse, POSES[name])
    assert volume(posed, horse.skin_faces) == pytest.approx(volume(horse.template, horse.skin_faces), rel=0.06)
    rest = area_vectors(horse.template, horse.skin_faces)
    carried = np.einsum("fab,fb->fa", rotations[horse.skin_faces].mean(1), rest)
    folded = (carried * area_vectors(posed, horse.skin_faces)).sum(1) < 0
    areas = np.linalg.norm(rest, axis=1)
    assert areas[folded].sum() < 0.02 * areas.sum()


@pytest.mark.parametrize(("joint", "reach"), [("Mouth", 0.3), ("LEar", 0.13)])
def test_jaw_and_ear_move_only_themselves(horse, joint, reach):
    moved = np.linalg.norm(pose(horse, {joint: 20})[0] - horse.template, axis=1)
    assert moved.max() > 0.03
    assert np.linalg.norm(horse.template[moved > 1e-4] - horse.joints[JOINT_NAMES.index(joint)], axis=1).max() < reach
    assert moved[horse.landmark_vertices[[LANDMARKS.index(name) for name in ("nose", "eye.L")]]].max() < 1e-6


def test_shapes_keep_the_soles_the_withers_and_the_surface(horse):
    steps = np.eye(len(horse.shape_names)) * 4
    names = [*horse.shape_names, *horse.shape_names, *horse.breed_names]
    soles, rest = horse.template[:, 2] == 0, area_vectors(horse.template, horse.skin_faces)
    withers = [horse.withers_vertex]
    directions = horse.shape_vertices.astype(np.float32)
    for name, shape in zip(names, np.r_[steps, -steps, horse.breed_shapes], strict=True):
        vertices = horse.template + np.tensordot(shape.astype(np.float32), directions, 1)
        assert np.abs(vertices[soles, 2]).max() < 1e-4 and vertices[:, 2].min() > -1e-4, name
        assert vertices[withers, 2].mean() == pytest.approx(1, abs=1e-4), name
        assert ((area_vectors(vertices, horse.skin_faces) * rest).sum(1) > 0).all(), name


@pytest.mark.parametrize(
    ("landmark", "joint"),
    [("carpus.L", "LFLeg3"), ("fore_fetlock.L", "LFLeg4"), ("hock.L", "LBLeg3"), ("hind_fetlock.L", "LBLeg4")],
)
def test_leg_joints_stay_inside_their_rings_in_every_breed(horse, landmark, joint):
    assert tuple(horse.landmark_names) == LANDMARKS
    ring, index = horse.landmark_vertices[LANDMARKS.index(landmark)], JOINT_NAMES.index(joint)
    centres = horse.landmarks[landmark] + horse.breed_shapes @ horse.shape_vertices[:, ring].astype(float).mean(1)
    joints = horse.joints[index] + horse.breed_shapes @ horse.shape_joints[:, index]
    assert np.linalg.norm(centres - joints, axis=1).max() < 0.02
