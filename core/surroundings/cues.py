"""What the prior is told about one keyframe: the backbone's features, and a few numbers for each cell of a grid."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import torch
from scipy.spatial import KDTree

from ..camera.pinhole import Pinhole
from ..perception.backbone import PATCH_PX, WIDTH, Backbone
from .ground import FARTHEST_M, eye_height, ground_depths
from .keyframes import Keyframe
from .parallax import Parallax, measure_parallax, partners_of, stray_flow
from .pictures import resized

PATCHES = 400
CELL_PX = PATCH_PX // 2
REFERENCE_REACH = 5
"""In distances of the horse."""
TRODDEN = 0.6
"""In withers heights from its track."""
FASTEST_CELLS_S = 40


class Cue(IntEnum):
    """Depths are logarithms over the cell's reference depth, unless they say otherwise."""

    RED, GREEN, BLUE, CONTRAST = range(4)
    ACROSS, DOWN, ELEVATION, LENS = range(4, 8)
    REFERENCE = 8
    """Over the horse's distance, as are the next three."""
    GROUND, EYE_HEIGHT, HORSE_HEIGHT = range(9, 12)
    HORSE, RIDER, COVERED = range(12, 15)
    PARALLAX_DEPTH, DEPTH_TRUST, PARALLAX_NEARNESS, NEARNESS_TRUST = range(15, 19)
    FLOW_BEFORE_X, FLOW_BEFORE_Y, FLOW_AFTER_X, FLOW_AFTER_Y = range(19, 23)
    """Both forwards in time."""
    TRODDEN, LIKE_TRODDEN, LIKE_BELOW = range(23, 26)


@dataclass(frozen=True)
class Cues:
    camera: Pinhole
    """With a pixel for each cell."""
    features: np.ndarray
    """[rows / 2, columns / 2, backbone.FEATURES]"""
    cells: np.ndarray
    """[rows, columns, Cue]"""
    references: np.ndarray
    """[rows, columns] The depth of the ground, up to a limit."""
    parallax: Parallax
    """With `CELL_PX` pixels for each cell."""


def cue_size(size: tuple[int, int]) -> tuple[int, int]:
    """Whole patches, in about the same shape."""
    across = max(round((PATCHES * size[0] / size[1]) ** 0.5), 1)
    return PATCH_PX * across, PATCH_PX * max(round(across * size[1] / size[0]), 1)


def gather_cues(keyframes: list[Keyframe], index: int, track: np.ndarray, backbone: Backbone) -> Cues:
    """`track` is [frames, 2] places on the floor that the horse passed over."""
    size = cue_size(keyframes[index].camera.size)
    keyframe, grid = keyframes[index].resized(size), (size[0] // CELL_PX, size[1] // CELL_PX)
    camera, distance = keyframe.camera.resized(grid), keyframe.distance
    floor, reach = ground_depths(camera), min(REFERENCE_REACH * distance, FARTHEST_M)
    references, start = floor.clip(max=reach), ground_depths(keyframe.camera).clip(max=reach)
    parallax = measure_parallax(keyframe, [each.resized(size) for each in partners_of(keyframes, index)], start)
    with torch.inference_mode():
        features = backbone(torch.from_numpy(keyframe.picture)[None].to(backbone.mean.device))[0].cpu().numpy()
    features = features.reshape(grid[1] // 2, grid[0] // 2, -1)

    rays, picture = camera.rays(), keyframe.picture / np.float32(255)
    colours, masks = resized(picture, grid), np.dstack([keyframe.horse, keyframe.rider, keyframe.covered])
    masks = resized(masks, grid)
    trodden = KDTree(track).query(camera.points(floor)[..., :2])[0] < TRODDEN * keyframe.withers_height
    trodden = trodden * (1 - masks[..., 2])
    layers = [
        2 * colours - 1,
        8 * (resized(picture**2, grid) - colours**2).mean(2).clip(0) ** 0.5,
        *np.meshgrid(*(np.linspace(-1, 1, side) for side in grid)),
        np.arcsinh(20 * rays[..., 2]) / 2,
        np.log(camera.focal_px / max(grid)),
        *(np.log(each / distance) for each in (references, floor, eye_height(camera))),
        np.log(keyframe.withers_height / distance),
        masks,
        *_parallax_layers(parallax, references),
        _flow_layers(keyframes, index, keyframe, start, grid),
        trodden,
        *_likeness_layers(features, trodden),
    ]
    cells = np.dstack([np.full(floor.shape, layer) if np.ndim(layer) == 0 else layer for layer in layers])
    return Cues(camera, features, cells.astype(np.float32), references, parallax)


def _parallax_layers(parallax: Parallax, references: np.ndarray) -> list[np.ndarray]:
    grid = references.shape[1], references.shape[0]
    precision = resized(parallax.precision, grid) + 1e-9
    nearness = (resized(parallax.nearness * parallax.precision, grid) / precision).clip(1 / FARTHEST_M)
    depth_trust, nearness_trust = (1 - 1 / (1 + 0.02 * precision * each**2) for each in (nearness, 1 / references))
    relative = nearness * references
    return [-depth_trust * np.log(relative), depth_trust, nearness_trust * (relative - 1).clip(max=3), nearness_trust]


def _flow_layers(
    keyframes: list[Keyframe], index: int, keyframe: Keyframe, depths: np.ndarray, grid: tuple[int, int]
) -> np.ndarray:
    """At either end of the clip, both come from the one neighbour."""
    neighbours = [keyframes[each] for each in (index - 1, index + 1) if 0 <= each < len(keyframes)]
    speeds = [
        resized(stray_flow(keyframe, other.resized(keyframe.camera.size), depths), grid)
        / (CELL_PX * (other.time_s - keyframe.time_s))
        for other in neighbours
    ] or [np.zeros((*grid[::-1], 2))]
    return np.dstack([speeds[0], speeds[-1]]).clip(-FASTEST_CELLS_S, FASTEST_CELLS_S) / 10


def _likeness_layers(features: np.ndarray, trodden: np.ndarray) -> list[np.ndarray]:
    """These hold in footage that looks like nothing in the training."""
    grid, layers = (trodden.shape[1], trodden.shape[0]), features.reshape(*features.shape[:2], -1, WIDTH)
    units = (layers - layers.mean((0, 1))).reshape(features.shape)
    units /= np.linalg.norm(units, axis=2, keepdims=True) + 1e-6
    weights = resized(trodden, (features.shape[1], features.shape[0])) ** 2
    typical = np.tensordot(weights, units, 2)
    below = np.einsum("rcf,rcf->rc", units, np.concatenate([units[1:], units[-1:]]))
    return [resized(2 * units @ typical / (np.linalg.norm(typical) + 1e-3), grid), resized(below, grid)]
