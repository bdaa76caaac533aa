import numpy as np
import pytest
import torch
from scipy.ndimage import find_objects, label

from hoofprint.core.body.kinematics import joint_rotations, pose_skeleton, skin
from hoofprint.core.body.model import load_body
from hoofprint.core.body.skeleton import FREEDOM_INDEX, FREEDOMS, JOINT_NAMES
from hoofprint.core.body.skeleton import LEGS as SKELETON_LEGS
from hoofprint.training.synthetic.actions import ACTIONS, animate, random_pose
from hoofprint.training.synthetic.horses import random_shape
from hoofprint.training.synthetic.plan import LEGS, rest_toe
from hoofprint.training.synthetic.sequences import random_sequence

RATE = 200
TIMES_S = np.arange(3 * RATE) / RATE
TRAVELLING = ("walk", "trot", "pace", "tolt", "canter_left", "canter_right", "gallop")


def act(action, seed=0):
    rng = np.random.default_rng(seed)
    joints = load_body().joints_of(random_shape(rng)[0])
    angles, pelvis_positions = animate(action, joints, TIMES_S, rng)
    return angles, toes_of(joints, angles, pelvis_positions)


def toes_of(joints, angles, pelvis_positions):
    """[frames, legs, 3] by the product's own kinematics."""
    toes = torch.tensor(np.array([rest_toe(joints.numpy(), leg) for leg in range(4)])).float()
    weights = torch.eye(len(JOINT_NAMES))[[JOINT_NAMES.index(f"{leg}Toe") for leg in LEGS]]
    return skin(pose_skeleton(joints, joint_rotations(angles), pelvis_positions), toes, weights).numpy()


def planted(toes):
    """[frames - 1, legs] On the floor, and slower than 0.02 withers heights a second."""
    return (np.abs(toes[1:, :, 2]) < 1e-3) & (np.linalg.norm(np.diff(toes, axis=0), axis=2) * RATE < 0.02)


def footfalls(action):
    """Each leg's touchdown, as a share of the stride after the left hind's."""
    down = planted(act(action)[1])
    touchdowns = [np.flatnonzero(~leg[:-1] & leg[1:]) for leg in down.T]
    stride = np.diff(touchdowns[0]).mean()
    return np.array([(frames[0] - touchdowns[0][0]) / stride for frames in touchdowns])


@pytest.mark.parametrize("action", ACTIONS)
def test_motion_is_continuous_within_the_limits_and_above_the_floor(action):
    angles, toes = act(action)
    lowest, highest = torch.tensor([(freedom.lowest, freedom.highest) for freedom in FREEDOMS]).deg2rad().T
    assert ((angles >= lowest - 1e-6) & (angles <= highest + 1e-6)).all()
    assert angles.diff(dim=0).abs().max() < np.radians(25)
    assert toes[..., 2].min() > (-0.015 if action in ("lie_down", "get_up") else -0.005)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("action", "duty"), [("stand", 1), ("walk", 0.62), ("trot", 0.4), ("canter", 0.35), ("gallop", 0.25)]
)
def test_hooves_stay_planted_for_their_share_of_the_stride(action, duty, seed):
    assert planted(act(action, seed)[1]).mean() == pytest.approx(duty, abs=0.05)


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("walk", (0, 0.5, 0.25, 0.75)),
        ("trot", (0, 0.5, 0.5, 0)),
        ("pace", (0, 0.5, 0.04, 0.54)),
        ("canter_right", (0, 0.24, 0.26, 0.5)),
        ("canter_left", (0, -0.24, 0.26, 0.02)),
    ],
)
def test_footfalls_come_in_the_gaits_order(action, expected):
    assert np.abs((footfalls(action) - expected + 0.5) % 1 - 0.5).max() < 0.07


@pytest.mark.parametrize("action", TRAVELLING)
def test_the_carpus_is_straight_in_stance_and_stifle_and_hock_fold_together(action):
    angles, toes = act(action)
    carpus, stifle, hock = (
        angles[1:, FREEDOM_INDEX[f"{joint}.pitch"]].rad2deg().numpy() for joint in ("LFLeg3", "LBLeg2", "LBLeg3")
    )
    assert np.abs(carpus[planted(toes)[:, LEGS.index("LF")]]).max() < 15
    assert carpus.max() > 35
    assert np.corrcoef(stifle, hock)[0, 1] < -0.6


@pytest.mark.parametrize("action", [action for action in ACTIONS if action != "lie"])
def test_contacts_are_the_toes_that_stay_put_on_the_floor(action):
    rng = np.random.default_rng(3)
    joints = load_body().joints_of(random_shape(rng)[0])
    sequence = random_sequence(joints, TIMES_S, rng, action)
    toes = toes_of(joints, sequence.angles, sequence.pelvis_positions)[:, [LEGS.index(leg) for leg in SKELETON_LEGS]]
    contacts = sequence.contacts.numpy()
    assert contacts.any(0).sum() >= 2
    if action not in ("lie_down", "get_up"):  # a lying horse's toes rest on the floor and bear nothing
        assert (contacts[1:] == planted(toes)).mean() > 0.95
    for leg in range(4):
        for (stance,) in find_objects(label(contacts[:, leg])[0]):
            assert np.abs(toes[stance, leg] - toes[stance.start, leg] * (1, 1, 0)).max() < 0.003


@pytest.mark.parametrize("seed", range(3))
def test_a_start_leaves_a_standstill_and_a_halt_comes_to_one(seed):
    for action, standing_s, going_s in (("start", -5, 3), ("halt", 4, -3)):
        times_s = np.concatenate([standing_s + TIMES_S[:400:10], going_s + TIMES_S[:400:10]])
        joints = load_body().joints
        toes = toes_of(joints, *animate(action, joints, times_s, np.random.default_rng(seed)))
        assert np.ptp(toes[:40], axis=0).max() < 0.002
        assert np.ptp(toes[40:], axis=0).max(1).min() > 0.1


def test_a_transition_changes_the_footfalls():
    joints, changes = load_body().joints, []
    for seed in range(6):
        times_s = np.concatenate([TIMES_S - 4, TIMES_S + 3])
        toes = toes_of(joints, *animate("transition", joints, times_s, np.random.default_rng(seed)))
        before, after = (np.corrcoef(planted(part).T) for part in np.split(toes, 2))
        changes.append(np.abs(after - before).max())
    assert min(changes) > 0.3


@pytest.mark.parametrize("seed", range(4))
def test_on_a_circle_the_horse_leans_and_bends_inwards(seed):
    angles, _ = act("circle", seed)
    turned = angles[-1, 0] - angles[0, 0]
    assert turned.abs() > 0.4
    assert angles[:, FREEDOM_INDEX["Pelvis.roll"]].mean() * turned < 0
    assert angles[:, FREEDOM_INDEX["Spine2.yaw"]].mean() * turned > 0


def test_a_pivot_turns_almost_on_the_spot():
    angles, toes = act("pivot")
    assert (angles[-1, 0] - angles[0, 0]).abs() > 1
    assert np.linalg.norm(toes[-1].mean(0) - toes[0].mean(0)) < 0.8


def test_a_horse_goes_down_forehand_first_and_gets_up_forehand_first():
    joints, times_s = load_body().joints, np.linspace(0, 4.5, 46)
    for action, ends, tilt in (("lie_down", (0.88, 0.35), 1), ("get_up", (0.35, 0.88), -1)):
        angles, positions = animate(action, joints, times_s, np.random.default_rng(0))
        assert positions[[0, -1], 2].tolist() == pytest.approx(ends, abs=0.04)
        assert (tilt * angles[:, FREEDOM_INDEX["Pelvis.pitch"]]).max() > np.radians(10)


def test_a_jump_leaves_the_floor_and_lands_again():
    lowest_toe = act("jump")[1][..., 2].min(1)
    assert lowest_toe.max() > 0.2
    assert lowest_toe[lowest_toe.argmax() :].min() < 1e-3


@pytest.mark.parametrize("action", ACTIONS)
def test_a_seed_gives_one_motion_however_it_is_sampled(action):
    joints = load_body().joints
    dense = animate(action, joints, TIMES_S[::10], np.random.default_rng(1))
    single = animate(action, joints, TIMES_S[250:251], np.random.default_rng(1))
    for many, one in zip(dense, single, strict=True):
        torch.testing.assert_close(many[25:26], one, atol=1e-3, rtol=0)


def test_random_poses_repeat_with_their_seed():
    first, again, other = (random_pose(load_body().joints, np.random.default_rng(seed))[0] for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_an_unknown_action_is_refused_with_the_choices():
    with pytest.raises(ValueError, match=r"piaffe.*trot"):
        animate("piaffe", load_body().joints, [0.0], np.random.default_rng(0))
