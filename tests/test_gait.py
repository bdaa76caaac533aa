"""The gait's figures, on the generator's true motions."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from hoofprint.core.body.model import load_body, motion_of, posed_vertices
from hoofprint.core.body.skeleton import FREEDOM_INDEX, FREEDOMS, LANDMARKS
from hoofprint.core.errors import HoofprintError
from hoofprint.core.gait import figures
from hoofprint.core.gait.cycles import SHARES, differences
from hoofprint.core.gait.notes import cautions, left_out
from hoofprint.core.gait.signals import JOINTS, LF, RF, signals_of
from hoofprint.core.gait.strides import Status
from hoofprint.core.gait.visits import Visit, measure
from hoofprint.core.pipeline import reconstruct
from hoofprint.core.result import Camera
from hoofprint.core.result_file import load_result
from hoofprint.core.settings import Settings
from hoofprint.training.synthetic.sequences import random_sequence

STORED = load_result(Path(__file__).parent / "blender" / "trot.hoofprint.npz")


def acted(action, seconds=4.0, fps=25, seed=0, times_s=None):
    times_s = np.arange(round(seconds * fps)) / fps if times_s is None else times_s
    body, count = load_body(), len(times_s)
    sequence = random_sequence(body.joints, times_s, np.random.default_rng(seed), action)
    motion = motion_of(sequence.angles, 1.6 * sequence.pelvis_positions, np.ones(count))
    return replace(
        STORED,
        footage=replace(STORED.footage, fps=fps, times_s=times_s),
        evidence=replace(STORED.evidence, landmark_confidence=np.ones((count, len(LANDMARKS)))),
        horse=body.horse(torch.zeros(len(body.shape_names)), 1.6),
        motion=replace(motion, contacts=sequence.contacts.numpy(), leg_confidence=np.ones((count, 4))),
        camera=Camera(*(values[:1].repeat(count, 0) for values in vars(STORED.camera).values())),
    )


def found(result, **options):
    return measure(Visit("Bella", result, **options))


def mean(findings, figure):
    return findings.groups[0].spreads[figure].mean


@pytest.mark.parametrize("seconds", [4.0, 0.6])
@pytest.mark.parametrize(
    ("action", "gait", "lead"),
    [
        *((gait, gait, None) for gait in ("stand", "walk", "trot", "pace", "tolt")),
        *(("idle", "stand", None), ("stroll", "walk", None), ("back", "walk", None)),
        *(("canter_left", "canter", "left"), ("canter_right", "canter", "right"), ("gallop", "gallop", None)),
    ],
)
def test_each_gait_is_named_even_from_less_than_a_stride(action, gait, lead, seconds):
    for seed in range(3):
        findings = found(acted(action, seconds, seed=seed))
        assert findings.gait == gait and (findings.lead == lead or gait == "gallop")


@pytest.mark.parametrize("action", ["walk", "trot", "gallop"])
def test_the_figures_agree_with_finely_counted_footfalls(action):
    fine, findings = acted(action, fps=500), found(acted(action))
    landings = np.flatnonzero(np.diff(fine.motion.contacts[:, findings.first_leg].astype(int)) == 1) + 1
    time_s = np.diff(landings).mean() / 500
    length_m = np.linalg.norm(np.diff(fine.motion.pelvis_positions[landings, :2], axis=0), axis=1).mean()
    assert mean(findings, figures.TIME) == pytest.approx(time_s, rel=0.01)
    assert mean(findings, figures.LENGTH) == pytest.approx(length_m, rel=0.02)
    for figure, duty in zip(figures.DUTIES, fine.motion.contacts[landings[0] : landings[-1]].mean(0), strict=True):
        assert mean(findings, figure) / 100 == pytest.approx(duty, abs=2 / 25 / time_s)


def test_time_is_true_in_slow_motion_and_with_uneven_frames():
    even = found(result := acted("trot"))
    slowed = replace(result.footage, times_s=4 * result.footage.times_s, fps=6.25)
    dropped = acted("trot", times_s=np.delete(result.footage.times_s, np.arange(5, 50, 4)))
    repeated = acted("trot", times_s=np.insert(result.footage.times_s, 40, result.footage.times_s[40]))
    for other in (replace(result, footage=replace(slowed, capture_fps=25)), dropped, repeated):
        for figure in (figures.TIME, figures.SPEED):
            assert mean(found(other), figure) == pytest.approx(mean(even, figure), rel=0.01)
    unknown = found(replace(result, footage=slowed))
    assert unknown.gait == "trot" and "slow motion" in " ".join(cautions(unknown))


def test_heights_are_the_meshs_and_angles_close_as_joints_flex():
    signals, horse = signals_of(STORED), STORED.horse
    poll = horse.landmark_vertices[horse.landmark_names == "poll"][0, 0]
    assert np.allclose(
        signals.heights_m[:, 0], posed_vertices(horse, STORED.motion, slice(None))[:, poll, 2], atol=1e-4
    )

    angles, two = torch.zeros(2, len(FREEDOMS)), acted("stand", 2, fps=1)
    flexions = {
        "LFLeg1": 1,
        "LFLeg2": -1,
        "LFLeg3": 1,
        "LFLeg4": 1,
        "RBLeg1": -1,
        "RBLeg2": 1,
        "RBLeg3": -1,
        "RBLeg4": 1,
    }
    for joint, sign in flexions.items():
        angles[1, FREEDOM_INDEX[f"{joint}.pitch"]] = sign * np.radians(20)
    motion = replace(motion_of(angles, torch.zeros(2, 3), np.ones(2)), contacts=two.motion.contacts)
    standing, flexed = signals_of(replace(two, motion=motion)).angles_deg
    assert np.allclose(standing - flexed, [20] * 4 + [0] * 8 + [20] * 4, atol=0.01)
    assert standing[JOINTS.index((LF, "carpus"))] == pytest.approx(180, abs=4)
    assert standing[JOINTS.index((LF, "fore fetlock"))] == pytest.approx(210, abs=8)


def test_a_difference_is_the_left_steps_less_the_rights():
    turns = 2 * np.pi * (SHARES - 0.7)  # the left hoof lands at 0.5, and its step is lowest at 0.7
    assert differences(10 * np.cos(turns) - 40 * np.cos(2 * turns), 0.5) == pytest.approx((20, 0), abs=0.3)
    assert differences(-10 * np.sin(turns) - 40 * np.cos(2 * turns), 0.5) == pytest.approx((0, -20), abs=0.3)


@pytest.mark.parametrize(("action", "expected_mm"), [("trot", 0), ("uneven_trot", 20)])
def test_an_uneven_trot_is_told_from_an_even_one(action, expected_mm):
    trots = [found(acted(action, seed=seed)) for seed in range(5)]
    for pair in zip(figures.MIN_DIFFS, figures.MAX_DIFFS, strict=True):
        larger_mm = [max(abs(mean(findings, figure)) for figure in pair) for findings in trots]
        assert np.median(larger_mm) == pytest.approx(expected_mm, abs=4)  # some horses toss their heads


def test_filled_in_frames_and_unseen_legs_are_left_out_and_said_to_be():
    result = acted("trot", 6)
    whole = found(result)
    result.motion.confidence[50] = 0
    result.motion.pelvis_positions[50, 2] += 0.2
    result.motion.leg_confidence[100:108, RF] = 0
    findings = found(result)
    spreads, count = findings.groups[0].spreads, len(findings.groups[0].entries)
    (filled,) = [entry for entry in findings.entries if entry.status != Status.USED]
    assert filled.status == Status.FILLED_IN and filled.rows.start <= 50 < filled.rows.stop
    assert (spreads[figures.DUTIES[LF]].n, spreads[figures.DUTIES[RF]].n) == (count, count - 1)
    assert spreads[figures.TRAVELS[2]].mean == pytest.approx(mean(whole, figures.TRAVELS[2]), abs=1)
    notes = " ".join(left_out(findings))
    assert "1 of 150 frames are filled in" in notes and "right fore was out of sight in 1 used stride" in notes


@pytest.mark.parametrize(("ahead", "left", "borrowed"), [(10, 1, True), (-10, 4, True), (4, 10, False)])
def test_borrowed_footfalls_are_mentioned_from_ahead_or_behind(ahead, left, borrowed):
    signals = signals_of(result := acted("trot"))
    places = signals.ground_track @ (1, 1j) + (ahead + 1j * left) * np.exp(1j * signals.headings)
    result.camera.T_world_camera[:, :2, 3] = np.c_[places.real, places.imag]
    assert ("borrowed" in " ".join(cautions(found(result)))) == borrowed


def test_strides_are_rejected_by_number_or_by_row():
    whole = found(result := acted("trot"))
    findings = found(result, rejected=[1], rejected_rows=[whole.entries[2].rows.start + 4])
    assert [entry.number for entry in findings.entries if entry.status == Status.REJECTED] == [1, 3]
    assert findings.groups[0].spreads[figures.TIME].n == len(whole.entries) - 2
    nothing = found(result, rejected=range(1, len(whole.entries) + 1))
    assert nothing.gait == "trot" and not nothing.groups
    with pytest.raises(HoofprintError, match="Bella has no stride 9"):
        found(result, rejected=[9])


def test_a_change_of_gait_gives_each_its_own_figures_and_a_jump_none():
    findings = found(acted("transition", 10, seed=1))
    assert len({group.gait for group in findings.groups}) == 2 and findings.gait == findings.groups[0].gait
    assert all(group.spreads[figures.TIME].sd < 0.1 for group in findings.groups)
    findings = found(acted("jump", 4))
    assert findings.gait == "canter" and [entry.status for entry in findings.entries].count(Status.JUMP) == 1


def test_what_cannot_be_measured_gets_a_message():
    result = acted("gallop")
    with pytest.raises(HoofprintError, match="Bella.*without hoof contacts"):
        found(replace(result, motion=replace(result.motion, contacts=None)))
    with pytest.raises(HoofprintError, match="Bella does not show the horse's legs"):
        found(replace(result, motion=replace(result.motion, leg_confidence=0 * result.motion.leg_confidence)))
    with pytest.raises(HoofprintError, match="Bella.*too few frames"):
        found(acted("gallop", 1, fps=1))
    assert found(acted("stand", 1, fps=1)).gait == "stand"


def test_a_real_jump_is_taken_at_a_canter(real_data):
    result, _ = reconstruct(next((real_data / "clips" / "jump-low").glob("*.mp4")), Settings(avatar=False))
    findings = found(result)
    assert findings.gait == "canter" and Status.JUMP in [entry.status for entry in findings.entries]
