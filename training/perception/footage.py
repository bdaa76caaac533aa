"""Frames of unlabelled footage for self-training, cut out around the horse that a reconstruction followed."""

from pathlib import Path

import cv2
import numpy as np
import tyro

from ...core.perception.crops import cut
from ...core.result_file import load_result
from ...core.video import open_video

FRAMES_PER_CLIP = 80


def cut_out_frames(work: Path, results: list[Path], /) -> None:
    """Write the set WORK/footage."""
    (work / "footage").mkdir(parents=True, exist_ok=True)
    for result in map(load_result, results):
        path, seen = Path(result.footage.path), np.flatnonzero(result.evidence.presence)
        rows = np.unique(seen[np.linspace(0, len(seen) - 1, FRAMES_PER_CLIP).astype(int)]).tolist()
        video = open_video(path, slice(result.footage.first_frame, None))
        for row, picture in zip(rows, video.pictures(rows), strict=True):
            crop = cut(picture, result.evidence.crops[row])
            cv2.imwrite(str(work / "footage" / f"{path.stem}-{row}.jpg"), crop[..., ::-1])


if __name__ == "__main__":
    tyro.cli(cut_out_frames)
