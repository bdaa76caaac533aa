from dataclasses import fields, replace

import numpy as np
import pytest
import roma
import torch
from safetensors.torch import load_file

from hoofprint.core.animoformer.inputs import Track, heading_bins, homogeneous, in_crops, inputs_of
from hoofprint.core.animoformer.network import WEIGHTS, AniMoFormer, load_animoformer
from hoofprint.core.animoformer.predict import guess_motion, sliding_windows
from hoofprint.core.body.kinematics import dense_weights, joint_rotations, pose_skeleton, skin
from hoofprint.core.body.model import load_body, posed_vertices
from hoofprint.core.body.skeleton import FREEDOMS, MIRRORED_LANDMARKS
from hoofprint.core.camera.path import CameraPath
from hoofprint.core.motion.estimate import HIGHEST, LOWEST
from hoofprint.core.result import Evidence, Footage, Result
from hoofprint.training.animoformer.bank import make_bank
from hoofprint.training.animoformer.examples import mirrored
from hoofprint.training.animoformer.losses import in_view, landmarks_of, losses
from hoofprint.training.animoformer.projected import HOOVES, Projected
from hoofprint.training.animoformer.puppet import Puppet
from hoofprint.training.animoformer.recorded import Recorded, examples_of
from hoofprint.training.animoformer.train import batches, train
from hoofprint.training.synthetic.clips import truth
from hoofprint.training.synthetic.varenposer import BENCHMARK_SEEDS, random_shot

CPU = torch.device("cpu")


def exact_result(frames=48, fps=25.0, action="walk", camera="pan"):
    """A VarenPoser shot with the evidence that a faultless spatial stage would give."""
    shot = random_shot(BENCHMARK_SEEDS[7], frames, fps, camera=camera, action=action, heading=0.4, plain=True)
    horse, motion, lens = truth(shot)
    points = posed_vertices(horse, motion, slice(None))[:, load_body().landmark_vertices.numpy()].mean(2) / 1.6
    projected = np.stack([view.project(each) for view, each in zip(shot.views, points, strict=True)])
    pixels, depths = projected[..., :2], projected[..., 2]
    sides = np.ptp(pixels, axis=1).max(1, keepdims=True) / 0.8
    rays = points.mean(1) - [view.eye for view in shot.views]
    headings = shot.sequence.angles[:, 0] - torch.tensor(np.arctan2(rays[:, 1], rays[:, 0])) + np.pi / 2
    evidence = Evidence(
        presence=np.ones(frames),
        crops=np.hstack([(pixels.min(1) + pixels.max(1) - sides) / 2, sides]),
        landmarks=pixels,
        landmark_confidence=np.full(depths.shape, 0.95),
        landmark_depths=depths - depths.mean(1, keepdims=True),
        side_odds=5.0 * (np.linalg.norm(pixels - pixels[:, MIRRORED_LANDMARKS], axis=2) > 0.06 * sides),
        headings=(12 * (heading_bins(CPU) - headings[:, None]).cos()).softmax(1).numpy(),
        masks=np.zeros((frames, 1, 1), np.uint8),
    )
    footage = Footage("shot", "video", *shot.views[0].size, fps, 0, shot.times_s)
    return Result(footage, evidence, horse, motion, lens, None)


def guess_of(result, **options):
    rotations = result.camera.T_world_camera[:, :3, :3]
    path = CameraPath(result.camera.focal_px, True, rotations[0].T @ rotations, np.zeros((len(rotations), 3)))
    return guess_motion(result.footage, result.evidence, path, **options)


def arrays_of(record):
    return {name: values for name, values in vars(record).items() if values is not None}


def with_evidence(result, **arrays):
    return replace(result, evidence=replace(result.evidence, **arrays))


@pytest.fixture(scope="module")
def walk():
    return exact_result()


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("animoformer")
    make_bank(folder, sequences=20, workers=1)
    return folder


def test_the_shipped_weights_are_small():
    assert WEIGHTS.stat().st_size < 5e6
    assert {values.dtype for values in load_file(WEIGHTS).values()} == {torch.float16}


@pytest.mark.parametrize("fps", [25.0, 60.0])
def test_a_walk_is_recovered(fps):
    result = exact_result(round(2 * fps), fps)
    guess, labels = guess_of(result), examples_of(result).labels
    assert (guess.pose - labels.pose).abs().mean() < np.radians(6)
    assert ((guess.contacts > 0.5) == labels.contacts.bool()).float().mean() > 0.85
    assert (guess.headings - labels.headings).cos().min() > np.cos(np.radians(15))
    assert (guess.ups * labels.ups).sum(1).min() > np.cos(np.radians(10))
    assert ((guess.pelvis_in_camera - labels.pelvis_in_camera).norm(dim=1) < 0.2 * labels.pelvis_in_camera[:, 2]).all()
    assert float(guess.velocities[:, 0].mean()) == pytest.approx(float(labels.velocities[:, 0].mean()), rel=0.3)
    assert 0.85 < ((guess.pose - labels.pose).abs() < 2 * guess.pose_spreads).float().mean() < 1


def test_windows_leave_no_seam(walk):
    def roughness(pose):
        return pose.diff(n=2, dim=0).norm(dim=1).max()

    assert roughness(guess_of(walk).pose) < 1.3 * roughness(examples_of(walk).labels.pose)


def test_interleaved_frames_do_not_flicker():
    result = exact_result(80, 50.0)
    landmarks = result.evidence.landmarks.copy()
    landmarks[::2] = landmarks[::2][:, MIRRORED_LANDMARKS]
    pose = guess_of(with_evidence(result, landmarks=landmarks)).pose
    assert pose.diff(dim=0).abs().mean() < 2 * pose[::2].diff(dim=0).abs().mean()


def test_briefly_exchanged_legs_are_put_back(walk):
    landmarks, rows = walk.evidence.landmarks.copy(), slice(5, None, 6)
    landmarks[rows] = landmarks[rows][:, MIRRORED_LANDMARKS]
    odds = walk.evidence.side_odds.copy()
    odds[rows] *= 0.4
    confused, labels = with_evidence(walk, landmarks=landmarks, side_odds=odds), examples_of(walk).labels
    together, alone = ((guess_of(confused, window=size).pose - labels.pose)[rows].square().mean() for size in (16, 1))
    assert together < 0.7 * alone


@pytest.mark.parametrize("frames, fps", [(1, 25.0), (2, 25.0), (17, 120.0), (70, 240.0), (30, 6.0)])
def test_any_length_and_rate_gives_a_pose_within_the_limits(walk, frames, fps):
    rows = np.arange(frames) // 2
    result = replace(
        with_evidence(walk, **{name: values[rows] for name, values in arrays_of(walk.evidence).items()}),
        footage=replace(walk.footage, fps=fps, times_s=np.arange(frames) / fps),
        camera=type(walk.camera)(*(values[rows] for values in arrays_of(walk.camera).values())),
    )
    guess = guess_of(result)
    for field in fields(guess):
        values = getattr(guess, field.name)
        assert values.dtype == torch.float32 and values.isfinite().all(), field.name
        assert field.name == "shape" or len(values) == frames
    assert ((LOWEST[1:] <= guess.pose) & (guess.pose <= HIGHEST[1:])).all() and (guess.pose_spreads > 0).all()


def test_lost_frames_are_filled_in_with_wider_spreads(walk):
    seen = np.abs(np.arange(48) - 24) > 10
    blanked = {name: (values.T * seen).T for name, values in arrays_of(walk.evidence).items() if name != "crops"}
    guess, whole = guess_of(with_evidence(walk, **blanked)), guess_of(walk)
    assert guess.pose_spreads[24].mean() > 1.2 * whole.pose_spreads[24].mean()
    assert (guess.pelvis_in_camera - whole.pelvis_in_camera).norm(dim=1).max() < 0.1 * whole.pelvis_in_camera[24, 2]
    assert (guess.headings - whole.headings).cos().min() > 0.95


def test_a_capture_rate_gives_true_time(walk):
    slowed = replace(walk.footage, fps=6.25, times_s=4 * walk.footage.times_s, capture_fps=25.0)
    guess, true = guess_of(replace(walk, footage=slowed)), guess_of(walk)
    torch.testing.assert_close((guess.pose, guess.velocities), (true.pose, true.velocities))


def test_opposite_headings_are_not_averaged(walk):
    def undecided(inputs):
        prediction = load_animoformer()(inputs)
        peaks = torch.tensor([1.0, -1.0])[torch.arange(len(prediction.pose)) % 2, None, None]
        return prediction._replace(headings=(20 * (heading_bins(CPU) - peaks).cos()).expand_as(prediction.headings))

    headings = guess_of(walk, network=undecided).headings
    assert (headings.cos() - np.cos(1)).abs().max() < 0.05


@pytest.mark.parametrize("frames, window, stride", [(1, 16, 1), (16, 16, 4), (35, 16, 2), (100, 4, 5), (9, 1, 2)])
def test_windows_cover_every_frame(frames, window, stride):
    assert sliding_windows(frames, window, stride).unique().tolist() == list(range(frames))


def test_the_puppet_matches_plain_skinning():
    body, generator = load_body(), torch.Generator().manual_seed(0)
    angles, shapes = torch.randn(2, 3, len(FREEDOMS), generator=generator), body.breed_shapes[:2]
    weights = dense_weights(body.skin_joints, body.skin_weights)[body.landmark_vertices].mean(1)
    for found, pose, shape in zip(Puppet()(angles, shapes), angles, shapes, strict=True):
        skeleton = pose_skeleton(body.joints_of(shape), joint_rotations(pose), torch.zeros(3, 3))
        expected = skin(skeleton, body.vertices_of(shape)[body.landmark_vertices].mean(1), weights)
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


def label_misses(examples):
    """In crops, between the evidence and the landmarks that the labels imply."""
    (track, labels), inputs = examples, inputs_of(examples.track)
    implied = in_view(labels, landmarks_of(labels, Puppet()), labels.headings, inputs)
    return (in_crops(homogeneous(track.landmarks) @ inputs.Rs_camera_view, inputs.sizes) - implied).norm(dim=3)


def test_labels_from_a_result_reproduce_its_landmarks_also_in_a_mirror(walk):
    examples = Recorded([walk, exact_result(20, 60.0, "canter", "orbit")], CPU).draw(12, 16)
    assert label_misses(examples).max() < 0.008
    assert (examples.track.times_s.diff(dim=1) > 0).all()
    torch.testing.assert_close(mirrored(mirrored(examples)), examples)


def test_projected_examples_are_corrupt_but_keep_their_hooves_planted(work):
    torch.manual_seed(0)
    examples = Projected(load_file(work / "bank.safetensors"), CPU).draw(200, 16)
    (track, labels), misses = examples, label_misses(examples)
    assert 0.005 < misses.median() < 0.03 < 0.1 < misses.quantile(0.97)
    agreement = (heading_bins(CPU)[track.headings.argmax(2)] - labels.headings).cos()
    assert agreement.median() > 0.97

    hooves = landmarks_of(labels, Puppet())[:, :, HOOVES]
    heights = hooves[..., 2] + labels.pelvis_heights[..., None]
    assert (heights[labels.contacts == 1] - 0.032).abs().quantile(0.9) < 0.035
    planted = (labels.contacts[:, 1:] == 1) & (labels.contacts[:, :-1] == 1) & (labels.velocities[:, 1:, :1] > 0.5)
    sweeps = hooves[..., 0].diff(dim=1) / track.times_s.diff(dim=1)[..., None] / labels.velocities[:, 1:, :1]
    assert float(sweeps[planted].median()) == pytest.approx(-1, abs=0.1)


def test_the_inputs_do_not_depend_on_the_background_axes(walk):
    track = Track(*(values[None, :16] for values in examples_of(walk).track))
    turned = track._replace(rotations=roma.rotvec_to_rotmat(torch.tensor([1.0, 2, 0.5])) @ track.rotations)
    torch.testing.assert_close(inputs_of(turned).features, inputs_of(track).features, atol=2e-3, rtol=0)


def test_a_step_of_training_stays_on_its_device(work, walk):
    """A meta tensor has no values, so this also fails if a step waits for one."""
    device = torch.device("meta")
    projected, network = Projected(load_file(work / "bank.safetensors"), device), AniMoFormer().to(device)
    examples, inputs = next(batches(projected, [(Recorded([walk], device), 0.2)], 4))
    sum(losses(network(inputs), examples, inputs, projected.puppet).values()).backward()
    assert all(parameter.grad.is_meta for parameter in network.parameters())


def test_training_writes_weights_and_resumes(work, capsys, monkeypatch):
    monkeypatch.setattr("hoofprint.training.animoformer.train.VALIDATION_WINDOWS", 4)
    train(work, "tiny", seconds=0.5, batch_size=2, reports=1)
    assert "window 1:" in capsys.readouterr().out
    written = load_animoformer(work / "tiny.safetensors")
    train(work, "tiny", seconds=0.5, batch_size=2, reports=1)
    assert "steps" not in capsys.readouterr().out and written.per_frame.weight.isfinite().all()
