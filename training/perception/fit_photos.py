"""Fit our horse to labelled photos.

The fits supply what no photo is labelled with (fetlocks, depths, heading) for the next round of training, and their
shapes make the solver's shape prior.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import tyro

from ...core.camera.path import CameraPath
from ...core.motion.estimate import ANGLES, CAMERA, PELVIS
from ...core.motion.solve import fit_clip
from ...core.motion.surface import Posed
from ...core.perception.crops import warp, window_around
from ...core.perception.head import MASK_PX
from ...core.perception.network import Network, load_network
from ...core.perception.tracking import evidence_of
from ...core.progress import silent
from ...core.result import Footage
from .labelled import Labelled, items_of, photo

EVERY = {"outline": 1, "barn": 4}
"""The web photos are stretched, so no horse fits them."""
AGREEING = 0.25
"""Where the fit and the head agree less than this on a landmark, it is left unlabelled."""


def fit_photo(network: Network, source: Labelled) -> dict[str, np.ndarray]:
    """The head's evidence, corrected by the photo's own labels."""
    assert source.box is not None
    window, given = window_around(source.box), np.isfinite(source.points[:, 0])
    sighting = network.look(source.picture, window)
    sighting = replace(
        sighting,
        landmarks=np.where(given[:, None], source.points, sighting.landmarks).astype(np.float32),
        landmark_confidence=np.where(given, np.float32(1), sighting.landmark_confidence),
    )
    if source.mask is not None:
        sighting = replace(
            sighting, masks=warp(source.mask, np.c_[np.eye(2), -window[:2]] * MASK_PX / window[2], MASK_PX, (0,))
        )
    height, width = source.picture.shape[:2]
    footage = Footage("", "photo", width, height, 24.0, 0, np.zeros(1))
    problem, estimate = fit_clip(
        footage, evidence_of([sighting]), CameraPath.still(1, 42 / 36 * max(width, height), focal_known=False), silent
    )

    posed = Posed(problem.surface, estimate)
    points = posed.points(problem.surface.landmarks)
    pixels, depths = posed.pixels(points)[0].numpy() + [width / 2, height / 2], posed.in_camera(points)[0, :, 2]
    ray = estimate.values[0, PELVIS] - estimate.values[0, CAMERA]
    return {
        "points": np.where(problem.landmarks.agreement(posed)[0, :, None].numpy() > AGREEING, pixels, np.nan),
        "depths": (depths - depths.mean()).numpy(),
        "heading": (estimate.values[0, ANGLES.start] - torch.atan2(ray[1], ray[0]) + torch.pi / 2).numpy(),
        "shape": estimate.shape.numpy(),
    }


def fit_photos(data: Path, work: Path, /, device: str = "cpu") -> None:
    """Write WORK/fits/SET/NAME.npz with the shipped head, skipping those that exist."""
    network = load_network(device)
    for name, every in EVERY.items():
        folder, output = data / "photos" / name, work / "fits" / name
        output.mkdir(parents=True, exist_ok=True)
        for item in items_of(folder, held_out=False)[::every]:
            if not (path := (output / item["image"]).with_suffix(".npz")).exists():
                np.savez(path, **fit_photo(network, photo(folder, item, work)))  # pyright: ignore[reportArgumentType]


if __name__ == "__main__":
    tyro.cli(fit_photos)
