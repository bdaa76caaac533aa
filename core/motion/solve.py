"""From evidence to a horse, its motion and its camera."""

from functools import partial

import numpy as np
import torch

from ..body.model import motion_of
from ..body.skeleton import PUBLIC_LANDMARKS
from ..camera.path import CameraPath
from ..progress import Progress
from ..result import Camera, Evidence, Footage, Horse, Motion
from ..settings import Settings
from .estimate import ANGLES, CAMERA, PELVIS, Estimate
from .fit import Problem, fit
from .landmarks import LandmarkTargets
from .outline import OutlineTargets
from .priors import load_priors
from .sides import sort_sides
from .start import first_estimate
from .surface import Posed, load_surface
from .timeline import Timeline

FREE_ZOOM, FIXED_ZOOM = 0.25, 1e-4


def solve_motion(
    footage: Footage, evidence: Evidence, camera: CameraPath, settings: Settings, progress: Progress
) -> tuple[Horse, Motion, Camera]:
    problem, estimate = fit_clip(footage, evidence, camera, progress)
    agreement = problem.landmarks.agreement(Posed(problem.surface, estimate))[:, : len(PUBLIC_LANDMARKS)]
    confidence = evidence.presence * agreement.mean(1).numpy()

    start = estimate.values[int(evidence.presence.nonzero()[0][0]), PELVIS]
    estimate, metres = estimate.moved(-start * torch.tensor([1, 1, 0])), settings.withers_height
    T_world_camera = np.tile(np.eye(4, dtype=np.float32), (len(confidence), 1, 1))
    T_world_camera[:, :3, :3], T_world_camera[:, :3, 3] = estimate.Rs_world_camera, metres * estimate.values[:, CAMERA]
    return (
        problem.surface.body.horse(estimate.shape, metres),
        motion_of(estimate.values[:, ANGLES], metres * estimate.values[:, PELVIS], confidence),
        Camera(estimate.focal_px.flatten().numpy(), T_world_camera),
    )


def fit_clip(footage: Footage, evidence: Evidence, camera: CameraPath, progress: Progress) -> tuple[Problem, Estimate]:
    """The solve in the solver's own terms."""
    size = footage.width, footage.height
    timeline = Timeline.of(footage.times_s, footage.fps)
    landmarks = LandmarkTargets.of(sort_sides(evidence, footage.times_s), size)
    surface, priors = load_surface(), load_priors()
    problem = Problem(
        surface,
        priors,
        landmarks,
        OutlineTargets.of(evidence, size),
        timeline,
        FIXED_ZOOM if camera.focal_known else FREE_ZOOM,
    )
    turns = torch.tensor(camera.rotations, dtype=torch.float32)
    focals_px = torch.tensor(camera.focal_px, dtype=torch.float32).view(-1, 1, 1)
    start = partial(first_estimate, surface, priors, landmarks, evidence.headings, focals_px, timeline)
    return problem, fit(problem, start, turns, progress)
