"""Motion taken from good fits to real footage, and played again on other horses."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import find_objects, label
from torch import Tensor

from ...core.body.kinematics import joint_rotations, pose_skeleton
from ...core.body.model import angles_of
from ...core.body.skeleton import FREEDOM_INDEX, FREEDOMS, JOINT_NAMES, Axis
from ...core.result import Result
from ...core.result_file import load_result
from .noise import ramp
from .plan import AXES, LEGS, SKELETON_LEGS, Plan, rest_toe

LEAST_CONFIDENCE = 0.75
SHORTEST_S = 1.0
_MOST_SLIDE = 0.12
"""In withers heights: a stance over which the fitted toe wanders further is no stance, and ends a run."""
_STANCE_HEIGHT, _STANCE_SPEED = 0.025, 0.6
_LETTING_GO_S = 0.12
_TOES = [JOINT_NAMES.index(f"{leg}Toe") for leg in LEGS]
_OTHER_SIDE = [
    FREEDOM_INDEX[{"L": "R", "R": "L"}.get(freedom.name[0], freedom.name[0]) + freedom.name[1:]] for freedom in FREEDOMS
]


@dataclass(frozen=True)
class Fit:
    """A run of confident frames, in true seconds from 0. Lengths are in the height of the horse's scapula."""

    times_s: np.ndarray
    angles: np.ndarray
    """[frames, freedoms] Radians."""
    pelvis_positions: np.ndarray
    contacts: np.ndarray
    """[frames, legs] In the order of `plan.LEGS`."""

    def mirrored(self) -> "Fit":
        angles = self.angles[:, _OTHER_SIDE] * np.where(AXES == Axis.PITCH, 1, -1)
        return Fit(self.times_s, angles, self.pelvis_positions * (1, -1, 1), self.contacts[:, [1, 0, 3, 2]])


def load_fits(paths: Iterable[Path]) -> list[Fit]:
    """The confident runs of these result files."""
    return [fit for path in paths for fit in confident_runs(load_result(path))]


def confident_runs(result: Result) -> list[Fit]:
    motion, times_s = result.motion, result.footage.times_s / result.footage.slowdown
    if times_s[-1] - times_s[0] < SHORTEST_S:
        return []
    angles, height = np.unwrap(angles_of(motion).double().numpy(), axis=0), _scapula_height(result.horse.joints)
    pelvis_positions = motion.pelvis_positions.astype(np.float64) / height
    toes, _ = _hooves(result.horse.joints / height, angles, pelvis_positions)
    if motion.contacts is None:
        speeds = np.linalg.norm(np.gradient(toes, times_s, axis=0), axis=2)
        contacts = (toes[..., 2] < _STANCE_HEIGHT) & (speeds < _STANCE_SPEED)
    else:
        contacts = motion.contacts[:, np.argsort(SKELETON_LEGS)]
    good = motion.confidence >= LEAST_CONFIDENCE
    for leg in range(len(LEGS)):
        for stance in _runs(contacts[:, leg]):
            good[stance] &= np.linalg.norm(np.ptp(toes[stance, leg], axis=0)) < _MOST_SLIDE
    runs = [run for run in _runs(good) if np.ptp(times_s[run]) >= SHORTEST_S and contacts[run].any()]
    return [Fit(times_s[run] - times_s[run.start], angles[run], pelvis_positions[run], contacts[run]) for run in runs]


def replayed(fit: Fit, rest_joints: Tensor, times_s: np.ndarray, rng: np.random.Generator) -> Plan:
    """Part of a fit that is long enough for the times: perhaps mirrored, at another tempo, with hooves replanted."""
    fit, joints = fit.mirrored() if rng.random() < 0.5 else fit, np.asarray(rest_joints, np.float64)
    fit = replace(fit, pelvis_positions=fit.pelvis_positions * _scapula_height(joints))
    elapsed_s = times_s - times_s[0]
    tempo = min(rng.uniform(0.85, 1.18), fit.times_s[-1] / max(elapsed_s[-1], 1e-6))
    at_s = tempo * elapsed_s + rng.random() * (fit.times_s[-1] - tempo * elapsed_s[-1])

    toes, _ = _hooves(joints, fit.angles, fit.pelvis_positions)
    # Other legs have other lengths: the trunk goes up or down until the standing toes are on the floor, on average.
    nearness = np.exp(-np.square((at_s[:, None] - fit.times_s) / 0.3) / 2) + 1e-9
    hover = nearness @ (toes[..., 2] * fit.contacts).sum(1) / (nearness @ fit.contacts.sum(1))
    angles, positions = (PchipInterpolator(fit.times_s, values)(at_s) for values in (fit.angles, fit.pelvis_positions))
    plan = Plan.empty(joints, times_s)
    plan.angles[:], plan.pelvis_positions[:] = np.degrees(angles), positions - np.outer(hover + 0.004, (0, 0, 1))
    free_toes, pitches = _hooves(joints, angles, plan.pelvis_positions)
    plan.toes[:], plan.hoof_pitches[:] = free_toes, np.maximum(np.degrees(pitches), 0)
    half_frame_s = float(np.median(np.diff(fit.times_s))) / 2
    for leg in range(len(LEGS)):
        for stance in _runs(fit.contacts[:, leg]):
            outside_s = np.maximum(fit.times_s[stance][0] - at_s, at_s - fit.times_s[stance][-1])
            pull = ramp(outside_s, _LETTING_GO_S, min(half_frame_s, _LETTING_GO_S / 2))
            foothold = np.median(toes[stance, leg], axis=0) * (1, 1, 0)
            share = (pull * (plan.hold[:, leg] < 1))[:, None]
            plan.toes[:, leg] += share * (foothold - plan.toes[:, leg])
            plan.hold[:, leg] = np.maximum(plan.hold[:, leg], pull)
    return plan


def _runs(flags: np.ndarray) -> list[slice]:
    return [run for (run,) in find_objects(label(flags)[0])]  # pyright: ignore[reportIndexIssue]


def _scapula_height(rest_joints: np.ndarray) -> float:
    return float(rest_joints[JOINT_NAMES.index("LScapula"), 2])


def _hooves(rest_joints: np.ndarray, angles: np.ndarray, pelvis_positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[frames, legs, 3] toes, and [frames, legs] radians by which the heels are lifted."""
    rest, turns, positions = (torch.tensor(values).double() for values in (rest_joints, angles, pelvis_positions))
    bones = pose_skeleton(rest, joint_rotations(turns), positions).Ts_world_rest[:, _TOES].numpy()
    toes = np.array([np.append(rest_toe(rest_joints, leg), 1) for leg in range(len(LEGS))])
    return np.einsum("flab,lb->fla", bones, toes), np.arctan2(-bones[..., 2, 0], bones[..., 2, 2])
