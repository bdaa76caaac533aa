"""The manifold, the flow on it, and what the shipped weights know."""

import numpy as np
import pytest
import roma
import torch

from hoofprint.core.perception.backbone import load_backbone
from hoofprint.core.surroundings.cues import Cue, gather_cues
from hoofprint.core.surroundings.prior.flow import TRAJECTORIES, Prior, load_prior
from hoofprint.core.surroundings.prior.manifold import DEPTH, ROTATION, SCALE, STEP, Riemannian, is_valid
from hoofprint.training.surroundings.bank import Example, mirrored
from hoofprint.training.surroundings.calibrate import SEEDS, platt
from hoofprint.training.surroundings.examples import example_of
from hoofprint.training.surroundings.scenes import random_scene
from hoofprint.training.surroundings.train import field_losses, optimise
from hoofprint.training.surroundings.variants import EuclideanFlow

SPACE = Riemannian()


def points(seed):
    return SPACE.noise((200,), torch.Generator().manual_seed(seed))


def rotations(of):
    return roma.unitquat_to_rotmat(roma.quat_wxyz_to_xyzw(of[..., ROTATION]))


@pytest.fixture(scope="module")
def examples():
    backbone, found = load_backbone(), []
    for scene in (random_scene(seed) for seed in SEEDS[-8:]):
        cues = gather_cues(scene.keyframes, scene.middle, scene.result.motion.pelvis_positions[:, :2], backbone)
        times_s = scene.result.footage.times_s
        arrays = example_of(scene.keyframes[scene.middle], cues, scene.truth, times_s - times_s[scene.middle])
        arrays |= {name: arrays[name][[1, 3]] for name in ("moves", "times_s")}
        found.append((cues, Example(**{name: torch.from_numpy(array) for name, array in arrays.items()})))
    return found


def test_a_geodesic_arrives_and_is_valid_all_the_way():
    start, end = points(0), points(1)
    velocity = SPACE.log(start, end)
    assert all(is_valid(SPACE.exp(start, share * velocity)).all() for share in (0.1, 0.5, 1, 30))
    arrived = SPACE.exp(start, velocity)
    torch.testing.assert_close(rotations(arrived), rotations(end), atol=1e-4, rtol=0)
    torch.testing.assert_close(arrived[:, ROTATION.stop :], end[:, ROTATION.stop :], atol=1e-4, rtol=0)


def test_halfway_is_the_slerp_and_the_geometric_mean():
    start, end = points(2), points(3)
    middle = SPACE.exp(start, SPACE.log(start, end) / 2)
    slerped = roma.rotmat_slerp(rotations(start), rotations(end), torch.tensor([0.5]))[0]
    torch.testing.assert_close(rotations(middle), slerped, atol=1e-3, rtol=0)
    torch.testing.assert_close(middle[:, SCALE], (start[:, SCALE] * end[:, SCALE]).sqrt())


def test_any_weights_give_valid_gaussians_where_straight_lines_do_not(examples):
    torch.manual_seed(0)
    cues = examples[0][0]
    assert is_valid(Prior().eval().sample(cues)).all()
    assert is_valid(Prior.sample(EuclideanFlow().eval(), cues)).float().mean() < 0.5


def test_the_shipped_prior_finds_depth_and_knows_where_it_errs(examples):
    prior, errors, floors, spreads = load_prior(), [], [], []
    for cues, example in examples:
        samples, truth = prior.sample(cues)[0], example.gaussians[..., DEPTH].ravel()
        assert samples.shape[0] == TRAJECTORIES and is_valid(samples).all()
        errors.append((samples[..., DEPTH].median(0).values - truth).abs())
        floors.append(truth.abs())
        spreads.append(samples[..., DEPTH].std(0))
    errors, floors, chances = torch.cat(errors), torch.cat(floors), prior.confidence(torch.cat(spreads))
    assert errors.mean() < 0.5 * floors.mean()
    right = (errors < 0.1).float()
    assert right[chances > 0.8].mean() > 0.85
    assert right[chances < 0.4].mean() < 0.5


def test_video_time_moves_what_moves_and_nothing_else(examples):
    prior, ours, theirs = load_prior(), [], []
    for cues, example in examples:
        now, later = prior.sample(cues, (0.0, float(example.times_s[1])))[..., STEP].mean(1)
        clear = example.cells[..., Cue.COVERED].ravel() == 0
        ours.append((later - now)[clear])
        theirs.append(example.moves[1, ..., STEP].flatten(0, 1)[clear])
    ours, theirs = torch.cat(ours), torch.cat(theirs)
    moving = theirs.norm(dim=1) > 0.1
    assert moving.sum() > 10
    assert (ours - theirs)[moving].norm(dim=1).mean() < 0.85 * theirs[moving].norm(dim=1).mean()
    assert ours[theirs.norm(dim=1) == 0].norm(dim=1).median() < 0.02


def test_flow_matching_learns(examples):
    torch.manual_seed(0)
    prior, sets = Prior(), []
    with torch.no_grad():
        for each in (variant for _, example in examples for variant in (example, mirrored(example))):
            context = prior.reader(each.features[None].float(), each.cells[None].float())[0]
            sets.append((context[0].flatten(0, 1), each))

    def losses():
        return field_losses(prior, sets, np.random.default_rng(0), "cpu")

    before = next(losses()).item()
    optimise(prior.field, losses(), 60, 4e-3, print)
    assert next(losses()).item() < 0.6 * before


def test_calibration_recovers_the_chance_of_being_right():
    rng, prior = np.random.default_rng(0), Prior()
    spreads = rng.uniform(0.01, 0.5, 20_000).astype(np.float32)
    errors = rng.laplace(0, spreads)
    prior.calibration.copy_(torch.from_numpy(platt(errors, spreads)))
    chances = prior.confidence(torch.from_numpy(spreads)).numpy()
    assert np.abs(chances - (1 - np.exp(-0.1 / spreads))).mean() < 0.04
