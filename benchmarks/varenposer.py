"""Reconstruct VarenPoser clips of unseen seeds, given the withers height, and score them against their truth."""

from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import tyro

from ..core.result import Evidence, Result
from ..core.result_file import load_result, save_result
from ..core.settings import Settings
from ..core.video import open_video, write_video
from ..training.synthetic.cameras import CAMERAS
from ..training.synthetic.clips import WITHERS_HEIGHT_M, Shot, filmed
from ..training.synthetic.pictures import Picture
from ..training.synthetic.varenposer import BENCHMARK_SEEDS, random_shot
from .measures import Figures, print_table, score
from .runs import Reuse, in_parallel, reconstructed

FRAMES = 48
ACTIONS = (
    *("walk", "trot", "canter_left", "jump", "gallop", "circle", "transition", "stroll", "graze", "canter_right"),
    *("trot", "walk", "tolt", "halt", "pace", "idle", "rear", "pivot", "start", "lie", "lie_down", "get_up", "back"),
)
"""Taken in turn, as the cameras are, so that 115 clips hold every pairing."""
FIGURES = ("pck05", "chamfer", "landmarks_cm", "path_rms", "path_end", "contacts", "slide_cm_s", "solved")
_ENCODING = {"preset": "medium", "crf": "20"}


@dataclass(frozen=True)
class Case:
    camera: str
    video: Path
    settings: Settings
    truth: Result


def case(folder: Path, number: int) -> Case:
    camera, action = list(CAMERAS)[number % len(CAMERAS)], ACTIONS[number % len(ACTIONS)]
    shot = random_shot(BENCHMARK_SEEDS[number], FRAMES, camera=camera, action=action)
    return filmed_case(shot, folder / f"{number:03}-{camera}-{action}.mp4")


def filmed_case(shot: Shot, video: Path) -> Case:
    """Filmed on first use. Where another horse shows, the settings point at ours, as a user would."""
    settings_file, truth_file = video.with_suffix(".settings.json"), video.with_suffix(".truth.npz")
    if not truth_file.exists():
        clip = filmed(shot)
        write_video(video, (picture.image for picture in clip.pictures), 1 / clip.shot.times_s[1], _ENCODING)
        settings = Settings(horse=_click(clip.pictures), withers_height=WITHERS_HEIGHT_M, avatar=False)
        settings_file.write_text(settings.to_json())
        no_evidence = Evidence(*(np.zeros(0) for _ in fields(Evidence)))
        save_result(
            Result(open_video(video).footage, no_evidence, clip.horse, clip.motion, clip.camera, None), truth_file
        )
    return Case(shot.camera, video, Settings.from_json(settings_file.read_text()), load_result(truth_file))


def _click(pictures: list[Picture]) -> tuple[float, float, int] | None:
    """Well inside the horse, in the frame that shows most of it."""
    if not any((picture.any_horse - picture.mask > 0.5).any() for picture in pictures):
        return None
    frame = int(np.argmax([picture.mask.sum() for picture in pictures]))
    depths = cv2.distanceTransform((pictures[frame].mask > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    row, column = divmod(int(depths.argmax()), depths.shape[1])
    return column + 0.5, row + 0.5, frame


def _run(folder: Path, device: str | None, reuse: Reuse, number: int) -> tuple[Case, Figures]:
    clip = case(folder, number)
    return clip, score(clip.truth, reconstructed(clip.video, replace(clip.settings, device=device), reuse))


def main(out: Path, /, clips: int = 20, device: str | None = None, workers: int = 1, reuse: Reuse = "nothing") -> None:
    """Print the figures for each clip, for each kind of camera and for all.

    Args:
        out: Keeps the videos, their truth and the results. Empty it after a change to the generator.
        clips: How many seeds to take.
        device: A torch device.
        workers: Clips that run at once.
        reuse: What to take from the results in OUT. With "evidence", only the camera and the motion are solved.
    """
    out.mkdir(parents=True, exist_ok=True)
    scored = list(in_parallel(partial(_run, out, device, reuse), range(clips), workers))
    groups = {clip.video.stem: [figures] for clip, figures in scored}
    groups |= {camera: [figures for clip, figures in scored if clip.camera == camera] for camera in CAMERAS}
    print_table(groups | {"all": [figures for _, figures in scored]}, FIGURES)


if __name__ == "__main__":
    tyro.cli(main)
