"""Write VarenTex to disk. Training draws it afresh, and needs no such files."""

import json
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
import tyro

from .sitting import Sitting


def write(
    output: Path, /, horses: int = 10, views: int = 5, side: int = 512, seed: int = 0, coats: Path | None = None
) -> None:
    """A folder for each horse, with its pictures, normal and canonical-coordinate maps, and cameras.

    Args:
        coats: A folder of lifted coats, which some of the horses then wear.
    """
    lifted = sorted(coats.glob("*.npy")) if coats else []
    for number in range(seed, seed + horses):
        sitting, folder, cameras = Sitting(number, lifted), output / f"{number:06}", []
        folder.mkdir(parents=True, exist_ok=True)
        for index, shot in enumerate(sitting.around(views, side)):
            normals, coordinates = shot.maps()
            layers = {"": shot.image, ".normals": 127.5 * (normals + 1), ".coordinates": 85 * (coordinates + 1.5)}
            for suffix, pixels in layers.items():
                bgra = np.dstack([pixels[..., ::-1], 255 * shot.mask]).round().astype(np.uint8)
                cv2.imwrite(str(folder / f"{index}{suffix}.png"), bgra)
            cameras.append({"T_world_camera": shot.view.T_world_camera.tolist(), "focal_px": shot.view.focal_px})
        coat = "lifted" if sitting.lifted else asdict(sitting.coat)
        (folder / "labels.json").write_text(json.dumps({"coat": coat, "cameras": cameras}))


if __name__ == "__main__":
    tyro.cli(write)
