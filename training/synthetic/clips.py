"""Labelled video, with the exact horse, motion and camera as a reconstruction would hold them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from torch import Tensor

from ...core.body.kinematics import joint_rotations, pose_skeleton
from ...core.body.model import load_body, motion_of
from ...core.body.skeleton import JOINT_NAMES
from ...core.result import Camera, Horse, Motion
from .company import outfit
from .encounters import Company
from .ground import GROUNDS, random_ground
from .horses import Individual, PosedHorse, pose, random_individual
from .light import direction, random_light
from .paddock import Paddock, build_paddock
from .pictures import Picture, labelled
from .render import LitStage, Quality, Stage
from .sequences import Sequence, neighbour, random_sequence
from .sky import backdrop
from .surfaces import Surface
from .view import View

WITHERS_HEIGHT_M = 1.6
_MOST_MOMENTS = 7
_CLIP_QUALITY = Quality(sun_reach=3.2, sun_cells=512)
_FAR_QUALITY = Quality(sun_reach=75, sun_cells=1024, sky_directions=0)


@dataclass(frozen=True)
class Shot:
    """All that is needed to film a clip."""

    individual: Individual
    times_s: np.ndarray
    sequence: Sequence
    camera: str
    """One of `cameras.CAMERAS`."""
    views: list[View]
    paddock: Callable[[], Paddock]
    """Built only when the shot is filmed."""
    outfit_seed: int | None = None
    """None leaves the horse bare."""
    company: Callable[[], Company] | None = None
    shutter: float = 0.0
    """The exposure, as a share of the time between frames."""
    defocus_px: float = 0.0
    """The blur of what lies beyond the fence."""
    softness_px: float = 0.0
    """The blur of the whole picture."""

    def view_at(self, frame: float) -> View:
        before, share = neighbour(frame, len(self.views))
        return self.views[before].towards(self.views[min(before + 1, len(self.views) - 1)], share)


@dataclass(frozen=True)
class Clip:
    """`horse`, `motion` and `camera` are in metres, for a withers height of `WITHERS_HEIGHT_M`."""

    shot: Shot
    pictures: list[Picture]
    horse: Horse
    motion: Motion
    camera: Camera


def film(shot: Shot, quality: Quality = _CLIP_QUALITY) -> Iterator[Picture]:
    """A blurred picture is the mean of several moments. Its labels are those of the middle one."""
    paddock, company = shot.paddock(), shot.company() if shot.company else None
    for frame, view in enumerate(shot.views):
        radiance, coverage, horse = _expose(shot, frame, paddock, company, quality)
        moments = _other_moments(shot, frame)
        for moment in moments:
            radiance += _expose(shot, moment, paddock, company, quality)[0]
        if shot.softness_px:
            radiance = cv2.GaussianBlur(radiance, (0, 0), shot.softness_px)
        yield labelled(radiance / (1 + len(moments)), coverage, horse, view)


def _other_moments(shot: Shot, frame: int) -> list[float]:
    """Enough of them that the horse's joints move about two pixels from one to the next, up to a limit."""
    if not shot.shutter:
        return []
    ends = []
    for moment in (frame - shot.shutter / 2, frame + shot.shutter / 2):
        angles, position = shot.sequence.at(moment)
        joints = pose_skeleton(shot.individual.rest_joints, joint_rotations(angles[None]), position[None]).joints
        ends.append(shot.view_at(moment).project(joints[0].numpy())[:, :2])
    each_way = min(int(np.abs(ends[1] - ends[0]).max() / 4 + 0.5), _MOST_MOMENTS // 2)
    return [frame + shot.shutter * step / (2 * each_way + 1) for step in range(-each_way, each_way + 1) if step]


def _expose(
    shot: Shot, frame: float, paddock: Paddock, company: Company | None, quality: Quality
) -> tuple[np.ndarray, np.ndarray, PosedHorse]:
    """What lies beyond the fence is drawn first and defocused, then the paddock in front of it."""
    horse, view = pose(shot.individual, *shot.sequence.at(frame)), shot.view_at(frame)
    surfaces, centre = [horse.surface, *paddock.near], horse.joints[2]
    if shot.outfit_seed is not None:
        surfaces += outfit(horse, shot.sequence.action, np.random.default_rng(shot.outfit_seed))
    if company:
        surfaces += company(frame, horse)
    beyond = backdrop(paddock.panorama, view)
    if trees := [tree for tree in paddock.far if _in_sight(tree, view)]:
        far = LitStage(Stage(trees, paddock.ground, paddock.light, np.zeros(3)), _FAR_QUALITY)
        beyond, _ = far.render(view, beyond)
    if shot.defocus_px:
        beyond = cv2.GaussianBlur(beyond, (0, 0), shot.defocus_px)
    reach = paddock.radius + float(np.linalg.norm(view.eye - centre)) + 3
    ground = paddock.ground._replace(radius=reach) if trees else paddock.ground
    return *LitStage(Stage(surfaces, ground, paddock.light, centre), quality).render(view, beyond), horse


def _in_sight(tree: Surface, view: View) -> bool:
    x, _, depth = view.project(tree.vertices[:1])[0]
    return bool(depth > 0 and abs(x - view.size[0] / 2) < view.size[0] / 2 + 8 * view.focal_px / depth)


def trunk_path(individual: Individual, angles: Tensor, pelvis_positions: Tensor, fps: float) -> np.ndarray:
    """[frames, 3] Where a camera operator aims: the middle of the horse, without the bounce of its stride."""
    joints = pose_skeleton(individual.rest_joints, joint_rotations(angles), pelvis_positions).joints
    margin = int(2 * fps) + 1
    path = np.pad(
        joints[:, JOINT_NAMES.index("Spine2")].double().numpy(),
        ((margin, margin), (0, 0)),
        "reflect",
        reflect_type="odd",
    )
    path[:, 2] = path[margin:-margin, 2].mean() - 0.14
    return gaussian_filter1d(path, 0.3 * fps, axis=0)[margin:-margin]


def random_clip(
    rng: np.random.Generator,
    action: str | None = None,
    frames: int = 32,
    fps: float = 24.0,
    size: tuple[int, int] = (480, 270),
    panning: bool = True,
    heading: float | None = None,
    dressed: bool = False,
) -> Clip:
    """From a tripod, with the horse in the picture throughout.

    `heading` is about that of `Picture` in the middle of the clip. A `dressed` horse may have tack and a rider.
    """
    individual, times_s = random_individual(rng), np.arange(frames) / fps
    sequence = random_sequence(individual.rest_joints, times_s, rng, action)
    angles, pelvis_positions = sequence.angles, sequence.pelvis_positions
    path = trunk_path(individual, angles, pelvis_positions, fps)
    middle = path[frames // 2]
    travel = float(np.linalg.norm(path - middle, axis=1).max())

    heading = rng.uniform(0, 2 * np.pi) if heading is None else heading
    azimuth = float(angles[frames // 2, 0]) - heading - np.pi / 2
    distance = 2 * travel + rng.uniform(4, 9)
    eye = middle * (1, 1, 0) + distance * direction(azimuth, 0.0) + (0, 0, rng.uniform(0.7, 1.3))
    targets = path if panning else np.broadcast_to(middle, path.shape)
    unit_views = [View.aimed(eye, target, 1.0, (0, 0)) for target in targets]
    extent = np.zeros(2)
    for view, horse in zip(unit_views, map(partial(pose, individual), angles, pelvis_positions), strict=True):
        extent = np.maximum(extent, np.abs(view.project(horse.surface.vertices)[:, :2]).max(0))
    focal_px = rng.uniform(0.65, 0.9) * float((np.divide(size, 2) / extent).min())
    views = [replace(view, focal_px=focal_px, size=size) for view in unit_views]

    ground = random_ground(str(rng.choice(list(GROUNDS))), rng)
    light = random_light(azimuth, ground.albedo, rng)._replace(haze=0.001)
    paddock = build_paddock(middle * (1, 1, 0), distance + 2, ground, light, size[0] / 960, rng)
    outfit_seed = int(rng.integers(2**31)) if dressed else None
    return filmed(
        Shot(individual, times_s, sequence, "pan" if panning else "fixed", views, lambda: paddock, outfit_seed)
    )


def filmed(shot: Shot) -> Clip:
    return Clip(shot, list(film(shot)), *truth(shot))


def truth(shot: Shot) -> tuple[Horse, Motion, Camera]:
    """In metres, for a withers height of `WITHERS_HEIGHT_M`."""
    transforms = np.array([view.T_world_camera for view in shot.views], np.float32)
    transforms[:, :3, 3] *= WITHERS_HEIGHT_M
    sequence = shot.sequence
    motion = motion_of(
        sequence.angles, sequence.pelvis_positions * WITHERS_HEIGHT_M, np.ones(len(transforms), np.float32)
    )
    return (
        load_body().horse(shot.individual.shape, WITHERS_HEIGHT_M),
        replace(motion, contacts=sequence.contacts.numpy()),
        Camera(np.array([view.focal_px for view in shot.views], np.float32), transforms),
    )
