"""Coarse Gaussians for what no keyframe saw, so that a camera which is moved finds no hole."""

from dataclasses import replace

import cv2
import numpy as np

from ..camera.pinhole import Pinhole
from ..result import Splats
from .drawing import drawn_with_depths
from .ground import FARTHEST_M, ground_depths, on_floor
from .pictures import filled_in, grown, resized
from .relief import Relief
from .seeds import UNKNOWN_SPREAD, Seeds, seeds_along, uncovered

CELLS, WIDTH = 54, 0.75
"""Along the picture's longer side; and a Gaussian's deviation in them."""
SKIRT_CELLS = 16
BEHIND = 1.04
FINE = 3
"""Pixels for each cell, in the picture from which the backing is read."""
REACH_CELLS = 7, 5
"""Across and down. Within these, the backing is behind everything."""


def seed_skirt(relief: Relief, clean: np.ndarray, earlier: list[Seeds]) -> Seeds:
    """Around the picture, whose edges go on outwards."""
    inner = _cells_of(relief.camera)
    camera = replace(inner, size=(inner.size[0] + 2 * SKIRT_CELLS, inner.size[1] + 2 * SKIRT_CELLS))
    colours = np.pad(resized(clean, inner.size), ((SKIRT_CELLS,), (SKIRT_CELLS,), (0,)))
    colours = filled_in(colours, np.pad(np.ones(inner.size[::-1]), SKIRT_CELLS))
    floor, standing = ground_depths(camera), ~on_floor(relief.camera, relief.surface)
    standing, depths = (np.pad(resized(each, inner.size), SKIRT_CELLS, "edge") for each in (standing, relief.surface))
    depths = np.where(standing > 0.3, np.minimum(cv2.dilate(depths, np.ones((5, 5))), floor), floor)
    return _seeds(camera, uncovered(camera, earlier), depths, colours, on_floor(camera, depths))


def seed_backing(fitted: Splats, anchor: Pinhole, earlier: list[Seeds]) -> Seeds:
    """Behind what stands on the ground. Each takes after the farthest that shows nearby."""
    camera = _cells_of(anchor)
    margin = FINE * max(REACH_CELLS)
    fine = camera.resized((FINE * camera.size[0], FINE * camera.size[1]))
    wide = replace(fine, size=(fine.size[0] + 2 * margin, fine.size[1] + 2 * margin))
    colours, _, depths = drawn_with_depths(fitted, wide, fitted.colours[:, :3])
    depths = depths.clip(max=1.1 * FARTHEST_M)
    in_row = cv2.dilate(depths, np.ones((1, FINE * REACH_CELLS[0])))
    colours = filled_in(colours, grown(depths > 0.75 * in_row, -1))
    layers = colours, cv2.dilate(in_row, np.ones((FINE * REACH_CELLS[1], 1))), ~on_floor(wide, depths, 0.05)
    colours, depths, standing = (resized(each[margin:-margin, margin:-margin], camera.size) for each in layers)
    return _seeds(camera, (standing > 0.1) & uncovered(camera, earlier), depths, colours, np.zeros(depths.shape, bool))


def _cells_of(camera: Pinhole) -> Pinhole:
    return camera.with_width(max(round(CELLS * camera.size[0] / max(camera.size)), 1))


def _seeds(camera: Pinhole, wanted: np.ndarray, depths: np.ndarray, colours: np.ndarray, flat: np.ndarray) -> Seeds:
    rays, depths = camera.rays()[wanted], BEHIND * depths[wanted]
    normals, widths = np.where(flat[wanted, None], (0, 0, 1), -rays), WIDTH * depths / camera.focal_px
    spreads = np.full(len(rays), UNKNOWN_SPREAD)
    return seeds_along(camera.eye, rays * depths[:, None], normals, widths, colours[wanted], spreads)
