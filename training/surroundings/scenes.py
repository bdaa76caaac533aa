"""Generated scenes: a few keyframes of a horse in a yard, and the exact surface behind each pixel."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...core.camera.pinhole import Pinhole
from ...core.raster import rasterise
from ...core.result import Evidence, Footage, Result, rows_of
from ...core.surroundings.ground import ground_depths
from ...core.surroundings.keyframes import Keyframe, seats_at
from ..synthetic.clips import WITHERS_HEIGHT_M, Shot, truth
from ..synthetic.colours import develop
from ..synthetic.company import outfit
from ..synthetic.horses import pose
from ..synthetic.people import handler
from ..synthetic.render import LitStage, Quality, Stage
from ..synthetic.sky import backdrop
from ..synthetic.surfaces import Owner, Surface, merge, moved, unit
from ..synthetic.varenposer import random_shot
from .yard import random_place, random_yard

SIZES = {(378, 210): 0.8, (322, 238): 0.12, (210, 378): 0.08}
"""Those at which the prior sees wide, squarish and upright footage."""
ROWS = (0, 4, 5, 6, 10)
"""The keyframes of an example: the middle one, its neighbours, and two more for parallax."""
_QUALITY = Quality(sun_reach=7, sun_cells=384, sky_directions=0)


@dataclass(frozen=True)
class Truth:
    """What one keyframe would show without horse and rider, in metres."""

    depths: np.ndarray
    """[height, width]"""
    normals: np.ndarray
    """[height, width, 3] Towards the camera."""
    shifts: np.ndarray
    """[keyframes, height, width, 3] From each point to where it is in each keyframe."""
    sky: np.ndarray
    """[height, width]"""


@dataclass(frozen=True)
class Scene:
    keyframes: list[Keyframe]
    result: Result
    """The true horse, motion and camera, with a row for each keyframe and no evidence."""
    truth: Truth
    """Of the middle keyframe."""
    kind: str
    """Of camera."""

    @property
    def middle(self) -> int:
        return len(self.keyframes) // 2


def random_scene(seed: int, rows: tuple[int, ...] = ROWS, camera: str | None = None) -> Scene:
    rng = np.random.default_rng([seed, 1])
    size, fps = list(SIZES)[rng.choice(len(SIZES), p=list(SIZES.values()))], rng.uniform(5, 12)
    shot = random_shot(seed, rows[-1] + 1, fps, size, camera)
    wider = rng.uniform(0.55, 1)  # people often film more loosely than the horse's training clips do
    shot = replace(shot, views=[replace(view, focal_px=wider * view.focal_px) for view in shot.views])
    horse, motion, cameras = truth(shot)
    footage = Footage("", "video", *size, fps, 0, shot.times_s[list(rows)])
    nothing = Evidence(*8 * [np.zeros(0)])
    result = Result(footage, nothing, horse, rows_of(motion, list(rows)), rows_of(cameras, list(rows)), None)

    keyframes, meshes, seats = [], [], seats_at(result, list(range(len(rows))))
    for index, (picture, shown, body, rider, rest) in enumerate(_film(shot, rows, rng)):
        pinhole = Pinhole.of(result, index)
        horse_depths, rider_depths = (_depths_of(surface, pinhole) for surface in (body, rider))
        on_rider = (rider_depths < horse_depths) & (shown < 0.5)
        masks = shown > 0.5, horse_depths, on_rider
        keyframes.append(
            Keyframe(index, footage.times_s[index], pinhole, picture, *masks, seats[index], horse.withers_height)
        )
        meshes.append(rest)
    return Scene(keyframes, result, _truth_of(meshes, keyframes[len(rows) // 2]), shot.camera)


def _film(
    shot: Shot, rows: tuple[int, ...], rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray, Surface, Surface | None, Surface]]:
    """For each keyframe: its picture, the horse's share of each pixel, the horse, its rider, and all the rest."""
    paddock, company = shot.paddock(), shot.company() if shot.company else lambda *_: []
    track, middle = shot.sequence.pelvis_positions.double().numpy(), rows[len(rows) // 2]
    trees = [tree for tree in paddock.far if any(_in_view(tree, shot.views[row]) for row in rows)]
    still = [
        *paddock.near[rng.random() < 0.65 :],
        *trees[:: rng.choice((1, 3, 99))],
        *random_yard(track, shot.views, rng),
    ]
    walkers = [
        (random_place(track, shot.views[middle], (0.7, 2), 1, rng), rng.uniform(0.2, 1.1), rng.integers(2**31))
        for _ in range(rng.poisson(0.6))
    ]
    tint, softness, frames = np.exp(rng.normal(0, 0.3) + rng.normal(0, 0.05, 3)), rng.uniform(0.1, 0.8), []
    for row in rows:
        horse, view = pose(shot.individual, *shot.sequence.at(row)), shot.views[row]
        tack = outfit(horse, shot.sequence.action, np.random.default_rng(shot.outfit_seed))
        rider = [surface for surface in tack if surface.owner != Owner.HORSE]
        time_s = shot.times_s[row] - shot.times_s[middle]
        others = [*company(row, horse), *(_walker(*walker, time_s) for walker in walkers)]
        stage = Stage([horse.surface, *tack, *others, *still], paddock.ground, paddock.light, horse.joints[2])
        radiance, coverage = LitStage(stage, _QUALITY).render(view, backdrop(paddock.panorama, view))
        picture = develop(cv2.GaussianBlur(radiance * tint.astype(np.float32), (0, 0), softness))
        picture = cv2.imdecode(cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 88))[1], cv2.IMREAD_COLOR)
        parts = horse.surface, merge(rider) if rider else None, merge([*others, *still])
        frames.append((picture, coverage[Owner.HORSE], *parts))
    return frames


def _in_view(tree: Surface, view: Pinhole) -> bool:
    return bool(view.sees(tree.vertices[::97]).any())


def _walker(place: np.ndarray, speed: float, seed: int, time_s: float) -> Surface:
    figure = handler(0.2 * np.sin(6 * speed * time_s + seed % 7), np.random.default_rng(seed))[0]
    return moved(figure, np.c_[place[:, :3], place @ (speed * time_s, 0, 0, 1)])


def _depths_of(surface: Surface | None, camera: Pinhole) -> np.ndarray:
    if surface is None:
        return np.full(camera.size[::-1], np.inf, np.float32)
    return camera.mesh_depths(WITHERS_HEIGHT_M * surface.vertices, surface.faces)


def _truth_of(meshes: list[Surface], keyframe: Keyframe) -> Truth:
    camera, mesh = keyframe.camera, meshes[len(meshes) // 2]
    faces, barycentrics, depths = rasterise(camera.project(WITHERS_HEIGHT_M * mesh.vertices), mesh.faces, *camera.size)
    floor, rays = ground_depths(camera), camera.rays()
    on_mesh = (faces >= 0) & (depths < floor)
    sky = ~on_mesh & (camera.points(floor)[..., 2] > 1e-2)
    corners, weights = mesh.faces[faces[on_mesh]], barycentrics[on_mesh][..., None]

    normals = np.where(sky[..., None], -unit(rays), (0, 0, 1))
    normals[on_mesh] = unit((weights * mesh.normals[corners]).sum(1))
    normals *= np.where((normals * rays).sum(2, keepdims=True) > 0, -1, 1)
    shifts = np.zeros((len(meshes), *rays.shape), np.float32)
    for shift, other in zip(shifts, meshes, strict=True):
        shift[on_mesh] = WITHERS_HEIGHT_M * (weights * (other.vertices[corners] - mesh.vertices[corners])).sum(1)
    return Truth(np.where(on_mesh, depths, floor), normals, shifts, sky)
