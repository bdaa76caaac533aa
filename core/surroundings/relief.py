"""The surface behind each pixel of a few keyframes, the anchors, from the prior's Gaussians."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from torch import Tensor

from ..camera.pinhole import Pinhole
from .cues import CELL_PX, Cues
from .discs import level_frame
from .ground import ground_depths
from .keyframes import Keyframe
from .parallax import Parallax
from .pictures import blurred, looked_up, pixel_grid, resized
from .prior.manifold import COLOUR, DEPTH, OPACITY, ROTATION

ON_GROUND, SAME_SURFACE = 0.05, 0.2
"""In the logarithm of depth."""
SAME_COLOUR = 0.15
SAME_PLACE = 0.04
"""Two cameras are this near, over the depth, if they see a surface alike."""


@dataclass(frozen=True)
class Relief:
    """Each array is [height, width, ...] for the camera."""

    camera: Pinhole
    depths: np.ndarray
    """Off the ground, that is."""
    grounds: np.ndarray
    """The chance of being ground."""
    normals: np.ndarray
    spreads: np.ndarray
    """The deviation of the logarithm of depth."""
    weights: np.ndarray
    """0 to 1: low behind the horse, and at the picture's edge."""
    parallax: Parallax

    @cached_property
    def surface(self) -> np.ndarray:
        """Depths that are on z = 0 where there is ground, and nowhere below it."""
        floor = ground_depths(self.camera)
        return np.where(self.grounds > 0.5, floor, np.minimum(self.depths, floor))


def relief_of(keyframe: Keyframe, cues: Cues, samples: Tensor) -> Relief:
    """From [trajectories, cells, SIZE]. A pixel takes after the cells around it whose Gaussians have its colour."""
    shape, middle = cues.references.shape, samples.median(0).values.numpy()
    logs = samples[..., DEPTH].numpy().reshape(-1, *shape) + np.log(cues.references)
    floor = np.log(ground_depths(cues.camera))
    turns = Rotation.from_quat(samples[..., ROTATION].reshape(-1, 4).numpy(), scalar_first=True)
    normals = turns.apply((0, 0, 1)).reshape(len(samples), -1, 3).mean(0) @ level_frame(cues.camera).T
    grounds, logs = (logs > floor - ON_GROUND).mean(0), np.minimum(logs, floor + ON_GROUND)
    cells = np.dstack([np.median(logs, 0), grounds, logs.std(0), normals.reshape(*shape, 3)]).astype(np.float32)

    small = keyframe.resized((CELL_PX * shape[1], CELL_PX * shape[0]))
    picture, clear = blurred(small.picture / 255, 0.8), ~small.covered
    places, looks = (pixel_grid(small.camera.size) + 0.5) / CELL_PX, middle.reshape(*shape, -1)
    candidates, weights = [], []
    for step in pixel_grid((3, 3)).reshape(-1, 2) - 1:
        columns, rows = np.moveaxis((places + step).astype(int).clip(0, np.array(shape[::-1]) - 1), 2, 0)
        unlike = np.square(looks[..., COLOUR][rows, columns] - picture).mean(2) * clear / SAME_COLOUR**2
        apart = (columns + 0.5 - places[..., 0]) ** 2 + (rows + 0.5 - places[..., 1]) ** 2
        weights.append(looks[..., OPACITY.start][rows, columns] * np.exp(-apart) / (1 + unlike) ** 2)
        candidates.append(cells[rows, columns])
    candidates, weights = np.stack(candidates), np.stack(weights).astype(np.float32)
    best = np.take_along_axis(candidates[..., 0], weights.argmax(0)[None], 0)
    weights = weights / (1 + ((candidates[..., 0] - best) / SAME_SURFACE) ** 4) + 1e-9
    fine = np.einsum("krc,krcf->rcf", weights / weights.sum(0), candidates)
    depths, grounds, spreads = (cv2.medianBlur(fine[..., channel].copy(), 5) for channel in range(3))

    taper = np.outer(*(np.sin(np.pi * (np.arange(side) + 0.5) / side) ** 0.7 for side in depths.shape))
    trust = (taper * (0.01 + blurred(clear, 3) ** 4)).astype(np.float32)
    return Relief(small.camera, np.exp(depths), grounds, fine[..., 3:], spreads, trust, cues.parallax)


def agreed(relief: Relief, reliefs: list[Relief]) -> Relief:
    """The mean of all that were seen from about the same place, so that a pan has no seams."""
    camera, surface = relief.camera, relief.surface
    points, total = camera.points(surface), np.zeros((*surface.shape, 7), np.float32)
    for other in reliefs:
        places, depths = other.camera.map_of(points)
        apart = float(np.linalg.norm(other.camera.eye - camera.eye))
        weights = looked_up(other.weights, places, outside=0) / (1 + (apart / surface / SAME_PLACE) ** 4)
        if weights.any():
            theirs = np.log(other.depths), other.grounds, other.spreads, other.normals
            logs, grounds, spreads, normals = (looked_up(each, places) for each in theirs)
            layers = logs + np.log(surface / depths), grounds, spreads, normals, np.ones_like(logs)
            total += np.dstack(layers) * (weights / (spreads + 0.1))[..., None]
    mean = total / total[..., -1:].clip(1e-12)
    return replace(
        relief, depths=np.exp(mean[..., 0]), grounds=mean[..., 1], spreads=mean[..., 2], normals=mean[..., 3:6]
    )


def enlarged(relief: Relief, camera: Pinhole) -> Relief:
    """For the keyframe's own camera. Depths are not blended across edges."""
    size = camera.size
    depths = cv2.resize(relief.depths, size, interpolation=cv2.INTER_NEAREST_EXACT)
    smooth = {name: resized(vars(relief)[name], size) for name in ("grounds", "normals", "spreads", "weights")}
    parallax = Parallax(*(resized(each, size) for each in vars(relief.parallax).values()))
    return replace(relief, camera=camera, depths=depths, parallax=parallax, **smooth)
