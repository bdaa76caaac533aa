"""Made-up surroundings for `sample.py`, with what `core` says they look like."""

from dataclasses import replace

import numpy as np
import torch

from hoofprint.core.body.model import posed_vertices
from hoofprint.core.result import MovingSplats, Splats, Surroundings
from hoofprint.core.result_file import save_result
from hoofprint.core.splatting import render
from hoofprint.core.surroundings.drawing import BLUR_PX2, as_gaussians
from hoofprint.core.surroundings.moments import joined, moving_at, saddle_at, static_at

ROW = 5
"""The one that is drawn."""


def blobs(means, scales, colours, random, spin=0.0):
    count = len(means)
    quats, opacities = random.normal([1, 0, 0, 0], spin, (count, 4)), random.uniform(0.7, 1, count)
    arrays = (
        means,
        quats,
        random.uniform(0.8, 1.2, (count, 3)) * scales,
        np.c_[colours * np.ones((count, 3)), opacities],
    )
    return Splats(*map(np.float32, (*arrays, random.uniform(0.2, 1, count))))


def grid(*axes, random):
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3).astype(float)
    return points + random.normal(0, 1e-3, points.shape)


def moving(centre, colour, random):
    """Over three spans of rows, of which the last ends after the last row."""
    rows = np.repeat([(0, 4), (4, 8), (8, 12)], 20, axis=0)
    ends = (random.normal(centre, (0.1, 0.1, 0.2), (len(rows), 3)) for _ in range(2))
    colours = np.multiply.outer((1, 0.6), colour)
    return MovingSplats(
        rows, *(blobs(m, (0.1, 0.05, 0.07), c, random, 0.4) for m, c in zip(ends, colours, strict=True))
    )


def made_up(frames, random):
    """A striped ground, a green post between camera and horse, a sky 300 m away, a red rider and a blue handler."""
    ground = grid(np.arange(-5, 8, 0.2), np.arange(-4, 6, 0.2), [0], random=random)
    post = grid([1.35], [-2.5], np.arange(0, 2.5, 0.05), random=random)
    sky = grid(np.arange(-300, 300, 20), [300], np.arange(-140, 100, 20), random=random)
    sky[:, 1] += random.uniform(-5, 5, len(sky))
    static = [
        blobs(ground, (0.15, 0.15, 0.01), 0.35 + 0.15 * np.sin(ground[:, :1] * [2, 3, 1]), random, 0.02),
        blobs(post, 0.07, (0, 0.8, 0), random),
        blobs(sky, 18, (0.4, 0.5, 0.8), random, 1),
    ]
    exposures = np.linspace([[0.8, 0.9, 1], [0, 0, 0.04]], [[1.2, 1.1, 1], [0.03, 0, 0]], frames, dtype=np.float32)
    shades = np.linspace([0.3, 0.3, 0.4], [0.5, 0.5, 0.6], frames, dtype=np.float32)
    movers = moving((0, 0, 1.8), (0.9, 0, 0), random), moving((2.4, -1, 0.9), (0, 0, 0.9), random)
    return Surroundings(joined(static), exposures, np.float32([-0.48, 0.36, 0.8]), shades, *movers, ("Made up.",))


def store_surroundings(result, folder):
    surroundings = made_up(len(result.footage.times_s), np.random.default_rng(1))
    save_result(replace(result, surroundings=surroundings), folder / "surrounded.hoofprint.npz")
    expected = {}
    for row in (0, ROW, 8, 11):
        caster = posed_vertices(result.horse, result.motion, [row])[0], result.horse.faces
        rider = moving_at(surroundings.rider, row, saddle_at(result, [row])[0])
        splats = joined([static_at(surroundings, row, caster), rider, moving_at(surroundings.others, row)])
        expected |= {f"{name}_{row}": array for name, array in vars(splats).items()}
        if row == ROW:
            camera = torch.tensor(result.camera.T_world_camera[row]), result.camera.focal_px[row]
            size = result.footage.width, result.footage.height
            expected["picture"] = render(as_gaussians(splats), *camera, size, BLUR_PX2)[0].numpy()
    np.savez(folder / "surrounded.npz", **expected)
