"""The first static Gaussians: small where the picture has detail, and a coarse backing for what no camera saw."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from ..avatar.colour import gamma_encoded
from ..camera.pinhole import Pinhole
from ..result import Splats
from .discs import discs
from .ground import eye_height, ground_depths
from .moments import joined, seen_by
from .pictures import filled_in, grown, resized
from .relief import Relief

CELLS_PX = (16, 8, 4, 2)
DETAIL = 0.016
"""A cell is split if it differs this much from a smooth picture, or if its depths differ by the next."""
DEPTH_EDGE = 0.12
WIDTH, OPACITY = 0.62, 0.96
"""A Gaussian's deviation is in cells."""
JITTER = 0.003
"""Of depth. Neighbours then keep their order while the camera turns."""
BACKING_PX, BACKING_WIDTH, SKIRT = 12, 0.75, 0.3
"""The backing goes on beyond each side of the picture by this share of its longer side."""
UNKNOWN_SPREAD = 2.0


@dataclass(frozen=True)
class Seeds:
    """Where each Gaussian was sighted, besides the Gaussians themselves."""

    splats: Splats
    """Their `confidence` holds the prior's spread."""
    sights: np.ndarray
    """[n, 3] From the anchor's camera to the mean."""
    nearness: np.ndarray
    """[n] The inverse depth that optical flow gives, over the Gaussian's own."""
    precision: np.ndarray
    """[n] Of that. It is 0 on the ground, which keeps its depth."""


def seed_anchor(relief: Relief, clean: np.ndarray, known: np.ndarray, fine: np.ndarray, earlier: list[Seeds]) -> Seeds:
    """For what the earlier seeds leave out. Where `fine` is True, a shadow may fall and cells are small."""
    camera, surface = relief.camera, relief.surface
    wanted, look = _uncovered(camera, earlier, surface), gamma_encoded(torch.from_numpy(clean)).numpy()
    size = tuple(-(-side // CELLS_PX[0]) * CELLS_PX[0] for side in camera.size)
    margins = (0, size[1] - camera.size[1]), (0, size[0] - camera.size[0])
    on_ground = surface >= ground_depths(camera)
    on_ground &= camera.points(surface)[..., 2] < 0.01
    spreads = np.where(known, relief.spreads, np.maximum(relief.spreads, 0.3))
    layers = np.dstack(
        [
            clean,
            np.log(surface),
            on_ground,
            spreads,
            relief.normals,
            wanted,
            fine & on_ground,
            *vars(relief.parallax).values(),
        ]
    )
    layers, look = (np.pad(each.astype(np.float32), (*margins, (0, 0)), "edge") for each in (layers, look))
    edges = (
        cv2.morphologyEx(layers[..., 3] * (1 - layers[..., 4]) + 0, cv2.MORPH_GRADIENT, np.ones((2, 2))) > DEPTH_EDGE
    )

    pixels, cells, open_cells = [], [], np.ones((size[1] // CELLS_PX[0], size[0] // CELLS_PX[0]), bool)
    for cell in CELLS_PX:
        grid = size[0] // cell, size[1] // cell
        means = resized(layers, grid)
        missed = resized(np.square(look - resized(resized(look, grid), size)).mean(2), grid) ** 0.5
        split = (missed > DETAIL) | (resized(edges, grid) > 0) & (cell > 4) | (means[..., 10] > 0) & (cell > 4)
        split = (split | (means[..., 9] < 1) & (cell > 4)) & (cell > CELLS_PX[-1])
        rows, columns = np.nonzero(open_cells & ~split & (means[..., 9] > 0))
        centres = layers[rows * cell + cell // 2, columns * cell + cell // 2]
        cells.append(np.c_[means[rows, columns, :3], centres[:, 3:], np.full(len(rows), cell)])
        pixels.append(cell * (np.c_[columns, rows] + 0.5))
        open_cells = (open_cells & split).repeat(2, 0).repeat(2, 1)
    cells, pixels = np.concatenate(cells), np.concatenate(pixels)
    depths, on_ground = np.exp(cells[:, 3]), cells[:, 4] > 0.5
    seeds = _seeds(camera, pixels, depths, on_ground, cells[:, 6:9], WIDTH * cells[:, -1], cells[:, :3], cells[:, 5])
    return Seeds(seeds.splats, seeds.sights, cells[:, 11] * depths, cells[:, 12] / depths**2 * ~on_ground)


def seed_backing(relief: Relief, clean: np.ndarray, earlier: list[Seeds], backings: list[Seeds]) -> Seeds:
    """Behind what stands on the ground, and around the picture, so that a camera which is moved finds no hole."""
    small = relief.camera.with_width(max(relief.camera.size[0] // BACKING_PX, 1))
    skirt = round(SKIRT * max(small.size))
    camera = Pinhole(small.T_world_camera, small.focal_px, (small.size[0] + 2 * skirt, small.size[1] + 2 * skirt))
    floor, surface = ground_depths(camera), relief.surface
    standing = np.pad(resized(surface < 0.97 * ground_depths(relief.camera), small.size), skirt, "edge") > 0.05
    standing |= camera.points(floor)[..., 2] > 0.01

    deepest = cv2.dilate(surface, np.ones((BACKING_PX, 5 * BACKING_PX)))
    colours = resized(filled_in(clean, grown(surface > 0.75 * deepest, -1)), small.size)
    colours = filled_in(np.pad(colours, ((skirt,), (skirt,), (0,))), np.pad(np.ones(colours.shape[:2]), skirt))
    depths = np.pad(cv2.resize(deepest, small.size, interpolation=cv2.INTER_NEAREST_EXACT), skirt, "edge")
    depths = 1.04 * np.where(standing, cv2.dilate(depths, np.ones((3, 3))), floor)

    wanted = np.where(standing, _uncovered(camera, backings), _uncovered(camera, earlier + backings))
    pixels, widths = np.argwhere(wanted)[:, ::-1] + 0.5, np.full(wanted.sum(), BACKING_WIDTH)
    normals = np.where(standing[wanted, None], 0, (0, 0, 1e3))
    return _seeds(
        camera,
        pixels,
        depths[wanted],
        np.zeros(len(pixels), bool),
        normals,
        widths,
        colours[wanted],
        UNKNOWN_SPREAD + 0 * widths,
    )


def all_seeds(parts: list[Seeds]) -> Seeds:
    arrays = (np.concatenate([vars(part)[name] for part in parts]) for name in ("sights", "nearness", "precision"))
    return Seeds(joined([part.splats for part in parts]), *(each.astype(np.float32) for each in arrays))


def _seeds(
    camera: Pinhole,
    pixels: np.ndarray,
    depths: np.ndarray,
    on_ground: np.ndarray,
    normals: np.ndarray,
    widths_px: np.ndarray,
    colours: np.ndarray,
    spreads: np.ndarray,
) -> Seeds:
    rays = camera.points_at(pixels, np.ones(len(pixels))) - camera.eye
    depths = np.where(on_ground, np.minimum(eye_height(camera) / (-rays[:, 2]).clip(1e-6), 2 * depths), depths)
    depths = depths * (1 + JITTER * np.random.default_rng(0).uniform(-1, 1, len(depths)))
    # A predicted normal is trusted only so far: a disc that is seen edge on leaves a gap.
    normals = np.where(on_ground[:, None], (0, 0, 1), normals - 1.5 * rays)
    quats, scales = discs(normals / np.linalg.norm(normals, axis=1, keepdims=True), rays)
    scales *= (widths_px * depths / camera.focal_px)[:, None]
    sights, colours = rays * depths[:, None], np.c_[colours, np.full(len(rays), OPACITY)]
    splats = Splats(*(each.astype(np.float32) for each in (camera.eye + sights, quats, scales, colours, spreads)))
    return Seeds(splats, sights, np.ones(len(rays)), np.zeros(len(rays)))


def _uncovered(camera: Pinhole, earlier: list[Seeds], surface: np.ndarray | None = None) -> np.ndarray:
    """[height, width] With a surface, also where the earlier ones were sighted from much further away."""
    if not earlier:
        return np.ones(camera.size[::-1], bool)
    seeds = all_seeds(earlier)
    ranges, alpha = seen_by(
        camera,
        seeds.splats,
        np.linalg.norm(seeds.sights, axis=1, keepdims=True)
        / np.linalg.norm(seeds.splats.means - camera.eye, axis=1, keepdims=True),
    )
    return (alpha < 0.9) | (surface is not None) & (ranges[..., 0] > 2)
