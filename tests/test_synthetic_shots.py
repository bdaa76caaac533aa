from dataclasses import fields, replace

import numpy as np
import pytest
import torch
from test_synthetic_motion import toes_of

from hoofprint.benchmarks.measures import chamfer, path_errors, pooled, score
from hoofprint.core.body.model import load_body, motion_of
from hoofprint.core.body.skeleton import FREEDOM_INDEX
from hoofprint.core.result import Evidence, Footage, Result
from hoofprint.core.result_file import save_result
from hoofprint.training.synthetic.cameras import CAMERAS
from hoofprint.training.synthetic.clips import film, truth
from hoofprint.training.synthetic.fits import confident_runs, load_fits, replayed
from hoofprint.training.synthetic.horses import outline_points, pose
from hoofprint.training.synthetic.sequences import random_sequence, sequence_of
from hoofprint.training.synthetic.surfaces import Owner
from hoofprint.training.synthetic.varenposer import random_shot


def as_result(shot):
    footage = Footage("shot", "video", *shot.views[0].size, 1 / shot.times_s[1], 0, shot.times_s)
    return Result(footage, Evidence(*(np.zeros(0) for _ in fields(Evidence))), *truth(shot), None)


def moved(result, **changes):
    return replace(result, motion=replace(result.motion, **changes))


@pytest.fixture(scope="module")
def canter():
    return as_result(random_shot(0, 90, fps=30, camera="pan", action="canter_left", plain=True))


@pytest.fixture(scope="module")
def trot():
    return as_result(random_shot(1, 8, fps=12, camera="pan", action="trot", plain=True))


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize("seed", range(3))
def test_each_camera_moves_as_its_name_says_and_keeps_the_horse_in_view(camera, seed):
    shot = random_shot(seed, 24, fps=12, camera=camera, action="walk", zoom=False, plain=True)
    transforms = np.array([view.T_world_camera for view in shot.views])
    travel, turn = np.ptp(transforms[:, :3, 3], axis=0).max(), np.ptp(transforms[:, :3, :3], axis=0).max()
    assert (travel > 0) == (camera not in ("fixed", "pan"))
    assert (turn > 0) == (camera != "fixed")
    assert camera not in ("orbit", "dolly") or travel > 0.5
    assert 24 <= 36 * shot.views[0].focal_px / 640 <= 200
    points = outline_points(shot.individual, shot.sequence.angles, shot.sequence.pelvis_positions)
    pixels = np.array([view.project(at)[:, :2] for view, at in zip(shot.views, points, strict=True)])
    assert (pixels > 0).all() and (pixels < (640, 360)).all()


def test_a_zoom_changes_the_lens_and_an_unknown_camera_is_refused():
    focals = [view.focal_px for view in random_shot(0, 24, fps=12, zoom=True).views]
    assert max(focals) > 1.2 * min(focals)
    with pytest.raises(ValueError, match=r"crane.*orbit"):
        random_shot(0, 2, camera="crane")


def test_a_seed_repeats_its_clip_and_blur_leaves_the_labels_alone():
    def second_picture(shutter):
        shot = random_shot(5, 2, fps=24, size=(128, 72), camera="pan", action="gallop", heading=0)
        return list(film(replace(shot, shutter=shutter, softness_px=0)))[1]

    sharp, again, blurred = map(second_picture, (0, 0, 1))
    assert np.array_equal(sharp.image, again.image)
    assert np.array_equal(sharp.landmarks, blurred.landmarks) and np.array_equal(sharp.mask, blurred.mask)
    sharpness = [np.square(np.diff(picture.image.astype(float), axis=1)).mean() for picture in (sharp, blurred)]
    assert sharpness[1] < 0.9 * sharpness[0]


def test_some_shots_have_things_and_other_horses_which_keep_clear_of_ours():
    owners = set()
    for seed in range(25):
        shot = random_shot(seed, 2, action="walk")
        horse = pose(shot.individual, *shot.sequence.at(1))
        for surface in shot.company()(1, horse):
            owners.add(surface.owner)
            if surface.owner == Owner.OTHER_HORSE:
                assert np.linalg.norm(surface.vertices.mean(0) - horse.surface.vertices.mean(0)) > 1
    assert owners == {Owner.THING, Owner.OTHER_HORSE}


def test_only_confident_runs_become_fits(canter, tmp_path):
    confidence = np.ones(90, np.float32)
    confidence[[40, 60]] = 0.3
    save_result(moved(canter, confidence=confidence), tmp_path / "canter.hoofprint.npz")
    (fit,) = load_fits([tmp_path / "canter.hoofprint.npz"])
    assert len(fit.times_s) == 40
    quats = motion_of(torch.tensor(fit.angles), torch.zeros(40, 3), confidence).quats_parent_joint
    np.testing.assert_allclose(quats, canter.motion.quats_parent_joint[:40], atol=1e-4)


def test_a_fit_that_runs_on_the_spot_is_left_out(canter):
    assert not confident_runs(moved(canter, pelvis_positions=canter.motion.pelvis_positions * np.float32([0, 0, 1])))


def test_a_result_without_contacts_has_them_found(canter):
    (given,), (found,) = confident_runs(canter), confident_runs(moved(canter, contacts=None))
    assert (given.contacts == found.contacts).mean() > 0.9


def test_a_mirrored_fit_has_its_toes_mirrored(canter):
    (fit,) = confident_runs(canter)
    left, right = (
        toes_of(load_body().joints, torch.tensor(each.angles).float(), torch.tensor(each.pelvis_positions).float())
        for each in (fit, fit.mirrored())
    )
    np.testing.assert_allclose(right, left[:, [1, 0, 3, 2]] * (1, -1, 1), atol=1e-3)


@pytest.mark.parametrize("breed", ["pony", "foal"])
def test_a_shaky_fit_is_replanted_on_another_horse(canter, breed):
    rng, body = np.random.default_rng(0), load_body()
    shaky = canter.motion.pelvis_positions + rng.normal(0.01, 0.008, (90, 3)).astype(np.float32)
    (fit,) = confident_runs(moved(canter, pelvis_positions=shaky))
    joints = body.joints_of(body.breed_shapes[body.breed_names.index(breed)])
    sequence = sequence_of("fit", replayed(fit, joints, np.arange(100) / 50, rng))
    toes, contacts = toes_of(joints, sequence.angles, sequence.pelvis_positions), sequence.contacts[:, [2, 3, 0, 1]]
    assert contacts.float().mean() == pytest.approx(fit.contacts.mean(), abs=0.05)
    assert np.abs(toes[contacts, 2]).max() < 0.003
    assert np.abs(np.diff(toes, axis=0)[contacts[1:] & contacts[:-1]]).max() < 0.003
    assert sequence.angles[:, FREEDOM_INDEX["LFLeg3.pitch"]].max() > 0.7


def test_fits_are_drawn_only_where_they_last_long_enough(canter):
    fits, rng = confident_runs(canter), np.random.default_rng(0)
    short, long = (
        {random_sequence(load_body().joints, np.array([0, end_s]), rng, fits=fits).action for _ in range(30)}
        for end_s in (1, 5)
    )
    assert "fit" in short - long


def test_the_truth_scores_perfectly_wherever_its_world_lies(trot):
    shift, cameras = np.float32([3, -2, 0]), trot.camera.T_world_camera.copy()
    cameras[:, :3, 3] += shift
    elsewhere = moved(trot, pelvis_positions=trot.motion.pelvis_positions + shift)
    figures = pooled([score(trot, replace(elsewhere, camera=replace(trot.camera, T_world_camera=cameras)))])
    assert figures["pck05"] == figures["contacts"] == figures["solved"] == 100
    assert max(figures[name] for name in ("chamfer", "landmarks_cm", "path_rms", "path_end")) < 0.01
    assert figures["slide_cm_s"] < 3


def test_a_horse_that_runs_on_the_spot_or_is_missing_scores_badly(trot):
    figures = pooled(
        [score(trot, moved(trot, pelvis_positions=trot.motion.pelvis_positions * np.float32([0.1, 0.1, 1])))]
    )
    assert figures["pck05"] < 50 and figures["path_end"] > 40 and figures["slide_cm_s"] > 100
    assert pooled([score(trot, None)]) == {"solved": 0, "pck05": 0}


def test_chamfer_and_path_errors_by_hand():
    line = np.linspace((0, 0), (10, 0), 11)
    assert chamfer(line, line + (0, 0.03)) == pytest.approx(1.8)
    assert path_errors(0.9 * line[:, ::-1], line)["path_end"] == pytest.approx([5])
    assert not path_errors(line, line / 20)
