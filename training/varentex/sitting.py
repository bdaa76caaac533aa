"""One horse under one light, and the pictures that are taken of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from ...core.avatar.colour import to_linear
from ...core.avatar.keyframes import SIDE, Keyframe
from ...core.body.model import load_body
from ...core.raster import rasterise
from ...core.result import Horse
from ..synthetic.actions import random_action, random_pose
from ..synthetic.coats import COLOURS, PATTERNS, SOCKS, Coat, random_coat
from ..synthetic.colours import develop
from ..synthetic.company import bystanders, outfit
from ..synthetic.ground import GROUNDS, random_ground
from ..synthetic.horses import Individual, PosedHorse, pose, random_shape
from ..synthetic.light import random_light
from ..synthetic.pictures import random_backdrop, random_heading, random_view
from ..synthetic.render import LitStage, Quality, Stage
from ..synthetic.surfaces import ALBEDO, WHITE, Owner, Surface, moved, on_floor
from ..synthetic.view import View

LIFTED_SHARE, ZEBRA_SHARE, PATTERNED_SHARE = 0.2, 0.08, 0.2
"""Patterns are more common than in a paddock, as they have more to teach."""
ACCOMPANIED_SHARE = 0.35
MASK_ERROR_PX = 2.0


@dataclass(frozen=True)
class Shot:
    image: np.ndarray
    """[n, n, 3] uint8 sRGB."""
    mask: np.ndarray
    """[n, n] 0 to 1: what is visible of the horse."""
    hidden: np.ndarray
    """[n, n] True where something covers it."""
    view: View
    surface: Surface
    """The posed horse."""

    def maps(self) -> tuple[np.ndarray, np.ndarray]:
        """[n, n, 3] each: normals in the camera's axes, and canonical coordinates. Zero around the horse."""
        surface, normals = self.surface, self.surface.normals @ self.view.T_world_camera[:3, :3]
        faces, barycentrics, _ = rasterise(self.view.project(surface.vertices), surface.faces, *self.view.size)
        normals, coordinates = (
            np.einsum("yxk,yxkc->yxc", barycentrics, values[surface.faces[faces]])
            for values in (normals, load_body().template.numpy())
        )
        return normals, coordinates

    def keyframe(self, rng: np.random.Generator | None = None) -> Keyframe:
        """With the true fit. Given `rng`, the mask errs as a network's does."""
        mask, known = (cv2.resize(pixels.astype(np.float32), (SIDE, SIDE)) for pixels in (self.mask, ~self.hidden))
        if rng:
            errors = cv2.resize(rng.normal(0, rng.uniform(0, 0.25), (14, 14)).astype(np.float32), (SIDE, SIDE))
            blurred = cv2.GaussianBlur(mask, (0, 0), MASK_ERROR_PX)
            mask = (0.5 + 2.5 * (blurred - 0.5 + errors.clip(-0.3, 0.3))).clip(0, 1)
        camera, focal = self.view.T_world_camera.astype(np.float32), self.view.focal_px / len(self.image)
        return Keyframe(self.image, mask, known > 0.5, camera, focal, self.surface.vertices)


class Sitting:
    """The same seed and the same calls give the same pictures."""

    def __init__(self, seed: int, lifted: Sequence[Path] = ()) -> None:
        self.rng = rng = np.random.default_rng([seed, 4])
        shape, breed = random_shape(rng)
        self.coat = _random_coat(rng, breed)
        self.individual, self.lifted = Individual.of(shape, self.coat, rng), rng.random() < LIFTED_SHARE * bool(lifted)
        if self.lifted:
            self.individual.paint[:, ALBEDO] = np.load(lifted[rng.integers(len(lifted))]).clip(0, 0.85)
            self.individual.paint[:, WHITE] = -9
        self.horse: Horse = load_body().horse(shape, 1.0)
        self.action, self.heading = random_action(rng), random_heading(rng)
        self.posed = self._pose(0.0)
        ground = random_ground(str(rng.choice(list(GROUNDS))), rng)._replace(radius=40.0)
        light = random_light(self.posed.yaw - self.heading - np.pi / 2, ground.albedo, rng)
        self._stage = Stage([self.posed.surface], ground, light, self.posed.landmarks.mean(0))
        self.bare = LitStage(self._stage, Quality())
        self._exposure, self._haze = np.exp(rng.normal(0, 0.25)), rng.exponential(0.003)

    def around(self, count: int, side: int = SIDE) -> list[Shot]:
        """From evenly spaced directions. The first is the sitting's own heading."""
        headings = self.heading + 2 * np.pi * np.arange(count) / count
        return [self._shoot(self.bare, self.posed, random_view(self.posed, each, side, self.rng)) for each in headings]

    def filmed(self, count: int, side: int = SIDE) -> list[Shot]:
        """From one side, while the horse moves and turns, at times with a rider or behind a fence."""
        rng, shots = self.rng, []
        turn, company_seed = rng.normal(0, 0.4), int(rng.integers(1 << 30)) * (rng.random() < ACCOMPANIED_SHARE)
        for index in range(count):
            posed = self._pose(index * turn) if index else self.posed
            view = random_view(posed, self.heading + posed.yaw - self.posed.yaw, side, rng)
            company = []
            if company_seed:
                company = outfit(posed, self.action, np.random.default_rng(company_seed))
                company += bystanders(posed, self.action, view.eye, rng)
            surfaces = [posed.surface, *(surface for surface in company if surface.owner != Owner.HORSE)]
            stage = replace(self._stage, surfaces=surfaces, centre=posed.landmarks.mean(0))
            shots.append(self._shoot(LitStage(stage, Quality()) if index or company else self.bare, posed, view))
        return shots

    def cut_out(self, view: View) -> np.ndarray:
        """[height, width, 4] The bare horse in its first pose: linear colour as filmed, premultiplied, and alpha."""
        radiance, coverage = self.bare.render(view)
        alpha = coverage[Owner.HORSE][..., None]
        return np.dstack([to_linear(self.developed(radiance / (alpha + 1e-6))) * alpha, alpha])

    def developed(self, radiance: np.ndarray) -> np.ndarray:
        return develop((self._exposure * radiance + self._haze).astype(np.float32))

    def _pose(self, yaw: float) -> PosedHorse:
        posed = pose(self.individual, *random_pose(self.individual.rest_joints, self.rng, self.action))
        turn = on_floor(0, 0, yaw)
        Ts_world_rest = turn[:, :3] @ posed.Ts_world_rest
        return PosedHorse(self.individual, moved(posed.surface, turn), posed.joints @ turn[:, :3].T, Ts_world_rest)

    def _shoot(self, stage: LitStage, posed: PosedHorse, view: View) -> Shot:
        radiance, coverage = stage.render(view, random_backdrop((), view.size[0], self.rng))
        whole = rasterise(view.project(posed.surface.vertices), posed.surface.faces, *view.size)[0] >= 0
        mask = coverage[Owner.HORSE].clip(0, 1)
        return Shot(self.developed(radiance), mask, whole & (mask < 0.1), view, posed.surface)


def _random_coat(rng: np.random.Generator, breed: str) -> Coat:
    if breed in COLOURS or rng.random() < ZEBRA_SHARE:
        return random_coat(rng, breed if breed in COLOURS else "zebra")
    coat = random_coat(rng)
    if coat.colour not in ("donkey", "zebra") and rng.random() < PATTERNED_SHARE:
        coat = replace(coat, pattern=str(rng.choice(list(PATTERNS)[1:], p=(0.45, 0.25, 0.15, 0.15))))
    if coat.pattern == "tobiano":
        return replace(coat, socks=(SOCKS[-1],) * 4)
    return replace(coat, face="bald") if coat.pattern == "overo" else coat
