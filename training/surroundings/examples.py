"""The prior's examples: a keyframe's cues, and a true Gaussian for each cell.

python -m hoofprint.training.surroundings.examples WORK [--scenes N]
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tyro
from scipy.spatial.transform import Rotation
from tyro.conf import Positional

from ...core.camera.pinhole import Pinhole
from ...core.perception.backbone import load_backbone
from ...core.surroundings.cues import CELL_PX, Cues, gather_cues
from ...core.surroundings.discs import discs, level_frame
from ...core.surroundings.ground import eye_height, ground_depths
from ...core.surroundings.keyframes import Keyframe
from ...core.surroundings.pictures import filled_in
from ...core.surroundings.prior.manifold import STEP_CELLS
from ..synthetic.surfaces import unit
from .scenes import Scene, Truth, random_scene

SAME_SURFACE = 0.1
"""In the logarithm of depth."""
THINNEST_PX = 8
"""Of a cell's."""
PITCH_ERROR, AIM_ERROR_PX, TRAVEL_ERROR = np.radians(0.35), 0.2, 0.1
"""Of a solved camera."""


def example_of(keyframe: Keyframe, cues: Cues, truth: Truth, times_s: np.ndarray) -> dict[str, np.ndarray]:
    """`truth.shifts` are those at `times_s` from now.

    A cell's Gaussian lies at its median depth, unless something thin, such as a rail, stands well before that.
    """
    camera, shape = cues.camera, cues.references.shape
    logs, floors = (
        _by_cell(np.log(truth.depths)),
        _by_cell(abs(np.log(truth.depths / ground_depths(keyframe.camera))) < 1e-3),
    )
    cells, (near, median) = np.arange(len(logs)), logs.argsort(1)[:, [THINNEST_PX, CELL_PX**2 // 2]].T
    thin = (logs[cells, near] < logs[cells, median] - 1.5 * SAME_SURFACE) & ~floors[cells, near]
    chosen = np.where(thin, near, median)
    on_surface = abs(logs - logs[cells, chosen][:, None]) < SAME_SURFACE
    depths = np.where(floors[cells, chosen], ground_depths(camera).ravel(), np.exp(logs[cells, chosen]))

    def mean(picture: np.ndarray) -> np.ndarray:
        return (_by_cell(picture) * on_surface[..., None]).sum(1) / on_surface.sum(1)[:, None]

    level, rays = level_frame(camera), camera.rays().reshape(-1, 3)
    quats, scales = discs(unit(mean(truth.normals)) @ level, rays @ level)
    colours = mean(filled_in(keyframe.picture / 255, ~keyframe.covered))
    fractions = np.c_[on_surface.mean(1), colours].clip(0.02, 0.98)

    points, grid = camera.points(depths.reshape(shape)).reshape(-1, 3), []
    for shift in (0, *(_by_cell(each)[cells, chosen] for each in truth.shifts)):
        x, y, depth = camera.project(points + shift).T
        grid.append(np.c_[x / STEP_CELLS, y / STEP_CELLS, np.log(depth.clip(0.1))])
    positions = np.c_[np.zeros((len(depths), 2)), np.log(depths / cues.references.ravel())]
    return {
        "features": cues.features.astype(np.float16),
        "cells": cues.cells.astype(np.float16),
        "gaussians": np.c_[positions, quats, 0.6 * scales, fractions].reshape(*shape, -1).astype(np.float32),
        "moves": (np.stack(grid[1:]) - grid[0]).clip(-4, 4).reshape(-1, *shape, 3).astype(np.float32),
        "times_s": times_s.astype(np.float32),
        "known": np.ones(shape, bool),
    }


def save_example(example: dict[str, Any], path: Path) -> None:
    np.savez(draft := path.with_name(f".{path.name}"), **example)
    draft.replace(path)


def as_solved(scene: Scene, rng: np.random.Generator) -> Scene:
    """With a real solve's errors. A wrong pitch tilts the floor, and the truth is made to stand on that floor."""
    middle = scene.keyframes[scene.middle].camera
    pitch, travel = rng.normal(0, PITCH_ERROR), np.exp(rng.normal(0, TRAVEL_ERROR))
    tilt, keyframes = Rotation.from_rotvec(pitch * level_frame(middle)[:, 0]).as_matrix(), []
    for keyframe in scene.keyframes:
        camera, transform = keyframe.camera, np.eye(4, dtype=np.float32)
        aim = Rotation.from_rotvec(rng.normal(0, AIM_ERROR_PX / camera.focal_px, 3)).as_matrix()
        transform[:3, :3] = tilt @ camera.T_world_camera[:3, :3] @ aim
        transform[:3, 3] = middle.eye + travel * tilt @ (camera.eye - middle.eye)
        keyframes.append(replace(keyframe, camera=Pinhole(transform, camera.focal_px, camera.size)))
    solved, truth = keyframes[scene.middle].camera, scene.truth
    nearer = (middle.rays() - solved.rays())[..., 2] / eye_height(middle)
    depths = np.minimum(1 / (1 / truth.depths + nearer * ~truth.sky).clip(1e-6), ground_depths(solved))
    return replace(scene, keyframes=keyframes, truth=replace(truth, depths=depths))


def _by_cell(picture: np.ndarray) -> np.ndarray:
    """[height, width, ...] -> [cells, pixels, ...]"""
    rows, columns = picture.shape[0] // CELL_PX, picture.shape[1] // CELL_PX
    blocks = picture.reshape(rows, CELL_PX, columns, CELL_PX, *picture.shape[2:]).swapaxes(1, 2)
    return blocks.reshape(rows * columns, CELL_PX**2, *picture.shape[2:])


def main(work: Positional[Path], scenes: int = 1400, device: str = "cpu") -> None:
    """Write an example for each seed from 0, unless it is there."""
    (folder := work / "generated").mkdir(parents=True, exist_ok=True)
    backbone = load_backbone().to(device)
    for seed in range(scenes):
        if not (path := folder / f"{seed:06}.npz").exists():
            scene = as_solved(random_scene(seed), np.random.default_rng([seed, 2]))
            cues = gather_cues(scene.keyframes, scene.middle, scene.result.motion.pelvis_positions[:, :2], backbone)
            neighbours, times_s = [scene.middle - 1, scene.middle + 1], scene.result.footage.times_s
            truth = replace(scene.truth, shifts=scene.truth.shifts[neighbours])
            example = example_of(
                scene.keyframes[scene.middle], cues, truth, times_s[neighbours] - times_s[scene.middle]
            )
            save_example(example, path)


if __name__ == "__main__":
    tyro.cli(main)
