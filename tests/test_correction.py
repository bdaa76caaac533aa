"""Re-solving, on a trot whose truth is known and whose evidence is spoiled on purpose."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from test_solve import FPS, SIZE, Take

from hoofprint.core.body.model import posed_vertices
from hoofprint.core.body.skeleton import JOINT_NAMES, LANDMARKS, PARENTS
from hoofprint.core.correction.corrections import BonePin, Corrections, LandmarkPin, Swap, parse_pin, parse_swap
from hoofprint.core.correction.doubts import doubts_in
from hoofprint.core.correction.resolve import resolve
from hoofprint.core.errors import HoofprintError
from hoofprint.core.motion.solve import solve_take
from hoofprint.core.progress import silent
from hoofprint.core.raster import project
from hoofprint.core.result import Result, rows_of

HOOF, FETLOCK, WRONG = LANDMARKS.index("fore_hoof.R"), LANDMARKS.index("fore_fetlock.R"), 20


def pixels(vertices, horse, cameras, focals=None):
    points, focals = (
        vertices[:, horse.landmark_vertices].mean(2),
        [SIZE[0]] * len(cameras) if focals is None else focals,
    )
    return np.stack([project(*view, SIZE)[:, :2] for view in zip(points, cameras, focals, strict=True)])


def shown(result):
    vertices = posed_vertices(result.horse, result.motion, slice(None))
    return pixels(vertices, result.horse, result.camera.T_world_camera, result.camera.focal_px)


@pytest.fixture(scope="module")
def take():
    take = Take("trot", 72, eye=(1, -12, 1.5))
    take.solve()
    take.raw = Result(take.footage, take.evidence, take.horse, take.motion, take.camera, None)
    take.truth = pixels(take.vertices, take.horse, take.cameras)
    return take


@pytest.fixture(scope="module")
def misled(take):
    """Perception has lost a lower leg for seven frames of its swing, in its landmarks and in its masks."""
    swing = (
        WRONG
        + np.flatnonzero(~take.contacts[WRONG:, 1].astype(bool) & take.contacts[WRONG - 1 : -1, 1].astype(bool))[0]
    )
    rows, landmarks, masks = slice(swing + 1, swing + 8), take.evidence.landmarks.copy(), take.evidence.masks.copy()
    landmarks[rows, HOOF] += (-22, -14)
    landmarks[rows, FETLOCK] += (-14, -9)
    masks[rows] = 0
    evidence = replace(take.evidence, landmarks=landmarks, masks=masks)
    solved = solve_take(take.horse, take.footage, evidence, take.path(tracked=False), silent)
    return Result(take.footage, evidence, *solved, None), swing + 4


def test_a_pin_is_met_its_neighbours_improve_and_the_rest_stays(take, misled):
    raw, row = misled
    kept = raw.motion.quats_parent_joint.copy()
    result = resolve(raw, Corrections((LandmarkPin(int(row), "fore_hoof.R", *take.truth[row, HOOF].tolist()),)))
    before, after = (np.linalg.norm(shown(each) - take.truth, axis=2) for each in (raw, result))
    neighbours = [row - 2, row - 1, row + 1, row + 2]
    assert before[row, HOOF] > 10 and after[row, HOOF] < 1
    assert after[neighbours, HOOF].mean() < 0.5 * before[neighbours, HOOF].mean()
    assert np.abs(after - before)[:, :4].max() < 1.5, "the head and the trunk stay"
    assert result.motion.leg_confidence[row, 1] == 1
    far = np.abs(np.arange(72) - row) >= 0.75 * FPS
    assert far.any() and (result.motion.quats_parent_joint[far] == kept[far]).all()
    assert (result.motion.pelvis_positions[far] == raw.motion.pelvis_positions[far]).all()
    assert (raw.motion.quats_parent_joint == kept).all()


@pytest.mark.parametrize(("landmark", "step"), [("nose", (-30, 45)), ("withers", (6, -8)), ("hind_hoof.L", (25, 0))])
def test_any_landmark_goes_where_it_is_pinned_and_hooves_stay_planted(take, landmark, step):
    index, row = LANDMARKS.index(landmark), 30 + np.flatnonzero(take.motion.contacts[30:, 2])[1]
    wanted = shown(take.raw)[row, index] + step
    result = resolve(take.raw, Corrections((LandmarkPin(int(row), landmark, *wanted.tolist()),)))
    assert np.linalg.norm(shown(result)[row, index] - wanted) < 1
    assert take.slide_cm_s(posed_vertices(result.horse, result.motion, slice(None))) < 6


def test_pins_that_cannot_both_be_met_are_named(take):
    x, y = shown(take.raw)[30, LANDMARKS.index("nose")].tolist()
    result = resolve(take.raw, Corrections((LandmarkPin(30, "nose", x, y), LandmarkPin(30, "poll", x, y - 200))))
    assert np.isfinite(result.motion.quats_parent_joint).all()
    assert any("in frame 30 stays" in notice for notice in result.notices)


def test_a_pinned_bone_keeps_its_pose_even_off_its_hinge_and_eases_in(take):
    joint, quats = JOINT_NAMES.index("LFLeg3"), take.motion.quats_parent_joint
    turned = Rotation.from_euler("xy", (15, 25), degrees=True) * Rotation.from_quat(quats[30, joint], scalar_first=True)
    chain, above = {"LFLeg3": turned.as_quat(scalar_first=True).tolist()}, PARENTS[joint]
    while above >= 0:
        chain[JOINT_NAMES[above]], above = quats[30, above].tolist(), PARENTS[above]
    pin = BonePin(30, "LFLeg3", chain, take.motion.pelvis_positions[30].tolist())
    solved = resolve(take.raw, Corrections(bone_pins=(pin,))).motion.quats_parent_joint
    degrees = np.degrees(2 * np.arccos(np.abs((solved * quats).sum(2)).clip(max=1)))
    assert abs(solved[30, joint] @ chain["LFLeg3"]) > 1 - 1e-6 and degrees[30, PARENTS[joint]] < 1
    assert degrees[30, joint] > degrees[[29, 31], joint].max() and degrees[[29, 31], joint].min() > 8
    assert degrees[[18, 42], joint].max() < 3


def test_a_swap_gives_each_hind_leg_the_others_steps(take):
    result = resolve(take.raw, Corrections(swaps=(Swap(16, 48, "hind"),)))
    left, right = (LANDMARKS.index(f"hind_hoof.{side}") for side in "LR")
    before, after, inside = shown(take.raw), shown(result), slice(22, 42)
    assert np.abs(before[inside, left, 0] - before[inside, right, 0]).mean() > 30
    assert np.abs(after[inside][:, [left, right], 0] - before[inside][:, [right, left], 0]).mean() < 4
    assert np.abs(after - before)[inside, HOOF].max() < 3
    assert (result.motion.contacts[inside, 2] == take.motion.contacts[inside, 3]).all()


def test_deeplabcut_landmarks_override_ours(take, misled, tmp_path):
    (raw, row), path = misled, tmp_path / "labels.csv"
    lines = [
        "scorer,a,a,a,a,a,a",
        "bodyparts" + ",right_front_hoof" * 3 + ",saddle" * 3,
        "coords" + ",x,y,likelihood" * 2,
    ]
    lines += [f"{each},{x},{y},0.99,5,5,1" for each, (x, y) in enumerate(take.truth[:, HOOF] - 0.5)]
    path.write_text("\n".join(lines))
    result = resolve(raw, Corrections(landmarks=str(path)))
    assert np.linalg.norm(shown(result) - take.truth, axis=2)[row - 2 : row + 3, HOOF].max() < 4
    assert result.notices == ("labels.csv has body parts that were not used: saddle.",)


def test_a_photo_can_be_corrected(take):
    footage = replace(take.footage, kind="photo", times_s=take.footage.times_s[:1])
    parts = {name: rows_of(getattr(take.raw, name), slice(30, 31)) for name in ("evidence", "motion", "camera")}
    raw = replace(take.raw, footage=footage, **parts)
    wanted = shown(raw)[0, 0] + (10, 20)
    assert (
        np.abs(shown(resolve(raw, Corrections((LandmarkPin(0, "nose", *wanted.tolist()),))))[0, 0] - wanted).max() < 1
    )


def test_a_re_solve_takes_one_thread_and_gives_the_others_back(take):
    before, during = torch.get_num_threads(), []
    torch.set_num_threads(2)
    resolve(take.raw, Corrections(swaps=(Swap(0, 1),)), lambda *_: during.append(torch.get_num_threads()))
    after = torch.get_num_threads()
    torch.set_num_threads(before)
    assert (during, after) == ([1], 2)


def test_no_corrections_give_the_raw_solve(take):
    assert (resolve(take.raw, Corrections()).motion.quats_parent_joint == take.motion.quats_parent_joint).all()


def test_doubts_lie_at_the_worst_frames(take):
    legs, confidence = np.ones((72, 4)), np.ones(72)
    legs[10:15, 2], legs[12, 2], legs[16, 0], legs[35, :2], confidence[55:60] = 0.3, 0.1, 0.2, 0.2, 0
    doubted = replace(take.raw, motion=replace(take.motion, leg_confidence=legs, confidence=confidence))
    assert doubts_in(doubted) == {12: "Left hind", 35: "Legs", 57: "Not seen"}
    assert doubts_in(take.raw) == {}


@pytest.mark.parametrize("tracked", [False, True])
def test_another_take_keeps_the_horse(take, tracked):
    walk = Take("walk", 24)
    horse, motion, camera = solve_take(take.horse, walk.footage, walk.evidence, walk.path(tracked), silent)
    result = Result(walk.footage, walk.evidence, horse, motion, camera, None)
    assert horse is take.horse
    assert np.linalg.norm(shown(result) - pixels(walk.vertices, horse, walk.cameras), axis=2).mean() < 4
    assert np.abs(posed_vertices(horse, motion, slice(None))[..., 2].min(1)).max() < 0.02
    assert not tracked or np.allclose(camera.T_world_camera, walk.cameras, atol=1e-3)


def test_stored_corrections_open():
    stored = (
        '{"format_version": 1, "landmark_pins": [[3, "nose", 1.5, 2.0]], "swaps": [[4, 9, "hind"]], "masks": "roto", '
        '"bone_pins": [[5, "Pelvis", {"Pelvis": [1, 0, 0, 0]}, [0, 0, 1]]], "masks_start": 1, "landmarks": null}'
    )
    corrections = Corrections.from_json(stored)
    assert corrections.listed[:2] == [parse_pin("nose,1.5,2,3"), parse_swap("4:9,hind")]
    assert corrections == Corrections.from_json(corrections.to_json()) and corrections.bone_pins[0].bone == "Pelvis"
    assert corrections.adding(LandmarkPin(3, "nose", 7, 7)).landmark_pins == ((3, "nose", 7, 7),)
    with pytest.raises(HoofprintError, match="version 2"):
        Corrections.from_json(stored.replace("1", "2", 1))


@pytest.mark.parametrize(
    ("pin", "swap", "message"),
    [
        ("hoof,1,2,3", "0:2", "'hoof' is no landmark"),
        ("nose,1,2", "0:2", "is no pin"),
        ("nose,nan,2,3", "0:2", "two numbers"),
        ("nose,1,2,72", "0:2", "no solve in frame 72"),
        ("nose,4000,2,3", "0:2", "far outside"),
        ("nose,1,2,3", "5:2", "has no frames"),
        ("nose,1,2,3", "0:2,front", "no legs to swap"),
        ("nose,1,2,3", "80:90", "no solve in frame 80"),
    ],
)
def test_a_bad_correction_is_named(take, pin, swap, message):
    with pytest.raises(HoofprintError, match=message):
        resolve(take.raw, Corrections((parse_pin(pin),), swaps=(parse_swap(swap),)))
