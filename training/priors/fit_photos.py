"""Fit our horse to labelled photos. The fitted shapes make the solver's shape prior."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import tyro

from ...core.camera.path import SENSOR_MM, CameraPath
from ...core.camera.solve import USUAL_FOCAL_MM
from ...core.motion.solve import fit_clip
from ...core.perception.crops import onto_window, warp, window_around
from ...core.perception.head import MASK_PX
from ...core.perception.network import Network, load_network
from ...core.perception.tracking import evidence_of
from ...core.progress import silent
from ...core.result import Footage
from ..perception.labelled import Labelled, items_of, photo

EVERY = {"outline": 1, "barn": 4}
"""The web photos are stretched, so no horse fits them."""


def fit_photo(network: Network, source: Labelled) -> np.ndarray:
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
        sighting = replace(sighting, masks=warp(source.mask, onto_window(window, MASK_PX), MASK_PX, (0,)))
    height, width = source.picture.shape[:2]
    footage = Footage("", "photo", width, height, 24.0, 0, np.zeros(1))
    camera = CameraPath.still(1, USUAL_FOCAL_MM / SENSOR_MM * max(width, height), focal_known=False)
    return fit_clip(footage, evidence_of([sighting]), camera, silent)[1].shape.numpy()


def fit_photos(data: Path, work: Path, /, device: str = "cpu") -> None:
    """Write WORK/fits/SET/NAME.npz with the shipped head, skipping those that exist."""
    network = load_network(device)
    for name, every in EVERY.items():
        folder, output = data / "photos" / name, work / "fits" / name
        output.mkdir(parents=True, exist_ok=True)
        for item in items_of(folder, held_out=False)[::every]:
            if not (path := (output / item["image"]).with_suffix(".npz")).exists():
                np.savez(path, shape=fit_photo(network, photo(folder, item, work)))


if __name__ == "__main__":
    tyro.cli(fit_photos)
