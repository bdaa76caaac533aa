"""Coats of real horses, lifted from photos by our own fits."""

import json
from pathlib import Path

import numpy as np
import tyro

from ...core.avatar.fill import filled
from ...core.avatar.fusion import fuse
from ...core.avatar.keyframes import read_keyframes
from ...core.avatar.surface import Surface
from ...core.avatar.views import look_at
from ...core.errors import NoHorseError
from ...core.pipeline import reconstruct
from ...core.result import Result
from ...core.settings import Settings
from ...core.video import open_video

EVERY = {"barn": 9, "web": 4}
"""The barn's photos show few horses, many times over."""
LEAST_CONFIDENCE, LEAST_SEEN = 0.5, 0.24


def lifted_coat(result: Result) -> np.ndarray | None:
    """[vertices, 3] Linear, with the light taken out. None where the fit is doubtful or shows too little."""
    if result.motion.confidence[0] < LEAST_CONFIDENCE:
        return None
    surface, keyframes = Surface(result.horse), read_keyframes(open_video(Path(result.footage.path)), result, [0])
    coat = fuse([look_at(keyframe, result.horse) for keyframe in keyframes], result.horse, surface)
    return filled(coat, surface)[0] if surface.share_of_skin(coat.seen) > LEAST_SEEN else None


def lift_coats(data: Path, work: Path, /) -> None:
    """Write WORK/coats/SET-NAME.npy for the training photos that fit well."""
    (work / "coats").mkdir(parents=True, exist_ok=True)
    for name, every in EVERY.items():
        folder = data / "photos" / name
        for item in json.loads((folder / "labels.json").read_text())["items"][::every]:
            try:
                coat = lifted_coat(reconstruct(folder / item["image"], Settings(avatar=False))[0])
            except NoHorseError:
                continue
            if coat is not None:
                np.save(work / "coats" / f"{name}-{Path(item['image']).stem}.npy", coat.astype(np.float16))


if __name__ == "__main__":
    tyro.cli(lift_coats)
