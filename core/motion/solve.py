"""From evidence to a horse, its motion and its camera."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ..animoformer.network import WINDOW
from ..animoformer.predict import guess_motion
from ..body.model import motion_of, quats_of
from ..camera.path import CameraPath
from ..progress import Progress
from ..result import Camera, Evidence, Footage, Horse, Motion
from ..settings import Settings
from ..varen import load_varen
from ..varen.fit import fit_varen
from ..varen.muscles import add_muscles
from .estimate import ANGLES, PELVIS, Estimate
from .fit import Problem, fit
from .gaps import fill_gaps, standing
from .known import NO_SHAPE, KnownHorse, ScaledCamera
from .landmarks import LEG_LANDMARKS, LandmarkTargets, clarity_of, confidences_of
from .mounts import CameraTerms
from .outline import OutlineTargets
from .priors import load_priors
from .sides import sort_sides
from .start import first_estimate
from .surface import Posed, load_surface
from .timeline import Timeline

LEGS_NEVER_SEEN = 0.1
LEGS_SEEN = 0.6
"""The share of hooves that must show for a frame's stride to be believed."""


def solve_motion(
    footage: Footage, evidence: Evidence, camera: CameraPath, settings: Settings, progress: Progress
) -> tuple[Horse, Motion, Camera]:
    camera, origin = _from_near_by(camera)
    problem, estimate = fit_clip(footage, evidence, camera, progress)
    if varen := settings.varen and load_varen(Path(settings.varen)):
        problem, estimate = fit_varen(varen, problem, estimate, progress)
    horse, motion, solved = in_metres(problem, estimate, evidence, settings.withers_height)
    if varen:
        horse, motion = add_muscles(varen, estimate.shape, horse, motion)
    return horse, *_moved(motion, solved, origin)


def solve_take(
    horse: Horse, footage: Footage, evidence: Evidence, camera: CameraPath, progress: Progress
) -> tuple[Horse, Motion, Camera]:
    """The motion of a horse whose shape and height are known."""
    known, (camera, origin) = KnownHorse(horse), _from_near_by(camera)
    problem, start = pose_problem(footage, evidence, camera)
    problem, start = replace(problem, surface=known.surface, priors=known.priors), replace(start, shape=NO_SHAPE)
    if camera.tracked:
        problem, travel = replace(problem, camera=ScaledCamera.of(camera)), 1 / horse.withers_height
        start.values[:, PELVIS] += (travel - start.travel) * start.path * torch.tensor([1, 1, 0])
        start = replace(start, travel=travel)
    problem, estimate = fit(problem, start, progress)
    _, motion, solved = in_metres(problem, estimate, evidence, horse.withers_height)
    motion = replace(motion, quats_parent_joint=quats_of(known.rotations(estimate.values[:, ANGLES])))
    return horse, *_moved(motion, solved, origin)


def _from_near_by(camera: CameraPath) -> tuple[CameraPath, np.ndarray]:
    """A user's world may have its origin far away, where the fit's steps and its precision would not do."""
    origin = camera.positions[0] * (1, 1, 0) * camera.tracked
    return replace(camera, positions=camera.positions - origin), origin


def _moved(motion: Motion, camera: Camera, origin: np.ndarray) -> tuple[Motion, Camera]:
    motion.pelvis_positions[:] += origin
    camera.T_world_camera[:, :3, 3] += origin
    return motion, camera


def fit_clip(footage: Footage, evidence: Evidence, camera: CameraPath, progress: Progress) -> tuple[Problem, Estimate]:
    """The solve in the solver's own terms."""
    return fit(*pose_problem(footage, evidence, camera), progress)


def pose_problem(
    footage: Footage, evidence: Evidence, camera: CameraPath, window: int = WINDOW
) -> tuple[Problem, Estimate]:
    """What is to be fitted, in true time, and where to start. `window` is AniMoFormer's."""
    size, timeline = (footage.width, footage.height), Timeline.of(footage)
    evidence = sort_sides(evidence, footage.times_s / footage.slowdown)
    guess, clarity = guess_motion(footage, evidence, camera, window=window), clarity_of(evidence)
    landmarks = LandmarkTargets.of(evidence, clarity, size)
    guess = fill_gaps(guess, landmarks.hooves_seen.mean(1).numpy() > LEGS_SEEN, timeline)
    if landmarks.trust[:, LEG_LANDMARKS].mean((1, 2)).quantile(0.95) < LEGS_NEVER_SEEN:
        guess = standing(guess)
    problem = Problem(
        load_surface(),
        load_priors(),
        guess,
        landmarks,
        OutlineTargets.of(evidence, clarity, landmarks.trust[:, LEG_LANDMARKS].mean(2) ** 2, size),
        CameraTerms.of(camera),
        timeline,
    )
    return problem, first_estimate(guess, camera, clarity, timeline)


def in_metres(
    problem: Problem, estimate: Estimate, evidence: Evidence, withers_height: float
) -> tuple[Horse, Motion, Camera]:
    """The horse is first seen above the origin. A tracked camera sets the origin and the horse's size instead."""
    confidence, legs = confidences_of(problem.landmarks.agreement(Posed(problem.surface, estimate)), evidence.presence)
    if problem.camera.mount:
        start = estimate.values[int(evidence.presence.nonzero()[0][0]), PELVIS]
        estimate, metres = estimate.moved(-start * torch.tensor([1, 1, 0])), withers_height
    else:
        metres = 1 / estimate.travel
    T_world_camera = np.tile(np.eye(4, dtype=np.float32), (len(confidence), 1, 1))
    T_world_camera[:, :3, :3], T_world_camera[:, :3, 3] = estimate.Rs_world_camera, metres * estimate.camera_positions
    motion = motion_of(estimate.values[:, ANGLES], metres * estimate.values[:, PELVIS], confidence)
    return (
        problem.surface.body.horse(estimate.shape, metres),
        replace(motion, leg_confidence=legs, contacts=estimate.contacts.numpy() > 0.5),
        Camera(estimate.focal_px.flatten().numpy(), T_world_camera),
    )
