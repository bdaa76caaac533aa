"""Coarse Gaussians for what no keyframe saw, so that a camera which is moved finds no hole."""

import cv2
import numpy as np

from ..camera.pinhole import Pinhole
from .ground import ground_depths, on_floor
from .pictures import filled_in, grown, resized
from .relief import Relief
from .seeds import UNKNOWN_SPREAD, Seeds, seeds_along, uncovered

CELL_PX, WIDTH = 12, 0.75
SKIRT = 0.3
"""They go on beyond each side of the picture by this share of its longer side."""
BEHIND = 1.04


def seed_backing(relief: Relief, clean: np.ndarray, front: list[Seeds], behind: list[Seeds]) -> tuple[Seeds, Seeds]:
    """More for the `front`, around the picture, and more for `behind` what stands on the ground.

    Each takes after the farthest pixels nearby.
    """
    small, surface = relief.camera.with_width(max(relief.camera.size[0] // CELL_PX, 1)), relief.surface
    skirt = round(SKIRT * max(small.size))
    camera = Pinhole(small.T_world_camera, small.focal_px, (small.size[0] + 2 * skirt, small.size[1] + 2 * skirt))
    floor = ground_depths(camera)
    standing = np.pad(resized(~on_floor(relief.camera, surface), small.size), skirt, "edge") > 0.05
    standing |= ~on_floor(camera, floor)

    farthest = cv2.dilate(surface, np.ones((CELL_PX, 5 * CELL_PX)))
    colours = resized(filled_in(clean, grown(surface > 0.75 * farthest, -1)), small.size)
    colours = filled_in(np.pad(colours, ((skirt,), (skirt,), (0,))), np.pad(np.ones(colours.shape[:2]), skirt))
    depths = np.pad(cv2.resize(farthest, small.size, interpolation=cv2.INTER_NEAREST_EXACT), skirt, "edge")
    depths = BEHIND * np.where(standing, cv2.dilate(depths, np.ones((3, 3))), floor)

    def seeds_at(wanted: np.ndarray) -> Seeds:
        rays, ranges = camera.rays()[wanted], depths[wanted]
        normals, widths = np.where(standing[wanted, None], -rays, (0, 0, 1)), WIDTH * ranges / camera.focal_px
        spreads = np.full(len(rays), UNKNOWN_SPREAD)
        return seeds_along(camera.eye, rays * ranges[:, None], normals, widths, colours[wanted], spreads)

    bare = uncovered(camera, front)
    return seeds_at(bare), seeds_at(standing & ~bare & uncovered(camera, behind))
