"""From evidence to a horse, its motion and its camera."""

from functools import partial

import numpy as np
import torch

from ..body.model import motion_of
from ..body.skeleton import PUBLIC_LANDMARKS
from ..progress import Progress
from ..result import Camera, Evidence, Footage, Horse, Motion
from ..settings import Settings
from .background import BackgroundTracks, camera_turns, estimate_focal, follow_zoom
from .estimate import ANGLES, CAMERA, PELVIS, Estimate
from .fit import Problem, fit
from .landmarks import LandmarkTargets
from .outline import OutlineTargets
from .priors import load_priors
from .sides import sort_sides
from .start import first_estimate
from .surface import Posed, load_surface
from .timeline import Timeline

SENSOR_MM = 36.0
USUAL_FOCAL_MM = 42.0
FREE_ZOOM, FIXED_ZOOM = 0.25, 1e-4


def solve_motion(
    footage: Footage, evidence: Evidence, background: BackgroundTracks, settings: Settings, progress: Progress
) -> tuple[Horse, Motion, Camera]:
    problem, estimate = fit_clip(footage, evidence, background, settings.focal_mm, progress)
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


def fit_clip(
    footage: Footage, evidence: Evidence, background: BackgroundTracks, focal_mm: float | None, progress: Progress
) -> tuple[Problem, Estimate]:
    """The solve in the solver's own terms."""
    size = footage.width, footage.height
    focal, known = (focal_mm / SENSOR_MM, True) if focal_mm else estimate_focal(background, USUAL_FOCAL_MM / SENSOR_MM)
    timeline = Timeline.of(footage.times_s, background.cuts, footage.fps)
    landmarks = LandmarkTargets.of(sort_sides(evidence, footage.times_s, background.cuts), size)
    surface, priors = load_surface(), load_priors()
    problem = Problem(
        surface, priors, landmarks, OutlineTargets.of(evidence, size), timeline, FIXED_ZOOM if known else FREE_ZOOM
    )
    focals = follow_zoom(background, focal, footage.fps)
    turns = torch.tensor(camera_turns(background, focals), dtype=torch.float32)
    focals_px = torch.tensor(focals * max(size), dtype=torch.float32).view(-1, 1, 1)
    start = partial(first_estimate, surface, priors, landmarks, evidence.headings, focals_px, timeline)
    return problem, fit(problem, start, turns, progress)
