"""An anchor's seeds: one for each cell of a quadtree, which is fine where the picture has detail."""

from dataclasses import replace

import cv2
import numpy as np

from .changes import BLACK
from .ground import FARTHEST_M, SKY, floor_along, on_floor
from .pictures import resized
from .relief import Relief
from .seeds import UNKNOWN_SPREAD, Seeds, seeds_along, uncovered

CELLS_PX = (16, 8, 4, 2)
DETAIL = 0.016
"""A cell is split if it differs this much from a smooth picture, in the square root of linear light."""
DEPTH_EDGE, EDGE_CELL_PX = 0.12, 4
"""Cells are no larger than the second at such a step in the logarithm of depth, and where a shadow may fall."""
WIDTH = 0.64
"""A Gaussian's deviation, in cells."""
TO_CAMERA = 1.5
"""A predicted normal is turned this strongly to the camera: a disc that is seen edge on leaves a gap."""
UNSEEN_SPREAD = 0.3


def seed_anchor(
    relief: Relief, clean: np.ndarray, known: np.ndarray, shaded: np.ndarray, earlier: list[Seeds]
) -> Seeds:
    """For what the earlier seeds leave out. `shaded` is True where the horse's shadow may fall."""
    camera, surface = relief.camera, relief.surface
    wanted, ground = uncovered(camera, earlier), on_floor(camera, surface)
    steps = cv2.morphologyEx(np.log(surface) * ~ground, cv2.MORPH_GRADIENT, np.ones((2, 2)))
    pixels, sides, colours = _quadtree(clean, wanted, (steps > DEPTH_EDGE) | shaded & ground | ~wanted)

    at = tuple(np.minimum(pixels.astype(int), np.subtract(camera.size, 1)).T[::-1])
    rays, ground = camera.points_at(pixels, np.ones(len(pixels))) - camera.eye, ground[at]
    depths = np.where(ground, floor_along(camera, rays), surface[at])
    normals = np.where(ground[:, None], (0, 0, 1), relief.normals[at] - TO_CAMERA * rays)
    spreads = np.where(known, relief.spreads, relief.spreads.clip(UNSEEN_SPREAD))[at]
    spreads[depths > SKY * FARTHEST_M] = UNKNOWN_SPREAD
    widths = WIDTH * sides * depths / camera.focal_px
    seeds = seeds_along(camera.eye, rays * depths[:, None], normals, widths, colours, spreads)
    parallax = relief.parallax
    return replace(
        seeds, nearness=parallax.nearness[at] * depths, precision=parallax.precision[at] / depths**2 * ~ground
    )


def _quadtree(picture: np.ndarray, wanted: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The [n, 2] centres, the sides and the mean colours of its cells that hold a wanted pixel."""
    margins = [(0, -side % CELLS_PX[0]) for side in wanted.shape]
    layers = np.pad(np.dstack([picture, wanted, edges]), (*margins, (0, 0)), "edge")
    look, size = np.sqrt(layers[..., :3] + BLACK), (layers.shape[1], layers.shape[0])
    leaves, undecided = [], np.ones((size[1] // CELLS_PX[0], size[0] // CELLS_PX[0]), bool)
    for side in CELLS_PX:
        grid = size[0] // side, size[1] // side
        colours, wanted, edges = np.dsplit(resized(layers, grid), [3, 4])
        missed = resized(np.square(look - resized(resized(look, grid), size)).mean(2), grid) ** 0.5
        split = (missed > DETAIL) & (side > CELLS_PX[-1]) | (edges[..., 0] > 0) & (side > EDGE_CELL_PX)
        chosen = undecided & ~split & (wanted[..., 0] > 0)
        leaves.append((side * (np.argwhere(chosen)[:, ::-1] + 0.5), np.full(chosen.sum(), side), colours[chosen]))
        undecided = (undecided & split).repeat(2, 0).repeat(2, 1)
    centres, sides, colours = map(np.concatenate, zip(*leaves, strict=True))
    return centres, sides, colours
