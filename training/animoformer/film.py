"""Film VarenPoser clips, and record what the spatial network sees in them beside their truth."""

import os
import time
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
import tyro

from ...core.perception.crops import cut, window_around
from ...core.perception.network import Network
from ...core.perception.search import PRESENT
from ...core.perception.tracking import evidence_of
from ...core.result import Camera, Evidence, Footage, Horse, Motion, Result
from ...core.result_file import RESULT_SUFFIX, save_result
from ..synthetic.clips import film, truth
from ..synthetic.varenposer import random_shot

FRAME_RATES = (12.0, 15.0, 20.0, 24.0, 25.0, 30.0)
"""Faster footage is read in strides, so filming it would waste frames."""
CROP_JITTER = 0.012


class Take(NamedTuple):
    footage: Footage
    windows: np.ndarray
    crops: np.ndarray
    truth: tuple[Horse, Motion, Camera]


def film_take(job: tuple[int, int]) -> Take:
    seed, frames = job
    rng = np.random.default_rng([seed, 1])
    fps = float(rng.choice(FRAME_RATES))
    shot, windows, crops = random_shot(seed, frames, fps), [], []
    size = shot.views[0].size
    for picture in film(shot):
        left, top, side = window_around(picture.box.reshape(2, 2).clip(0, size) + [[-4], [4]])
        windows.append(np.array([left, top, side]) + side * rng.normal(0, CROP_JITTER, 3))
        crops.append(cut(picture.image, windows[-1]))
    footage = Footage(str(seed), "video", *size, fps, 0, shot.times_s)
    return Take(footage, np.array(windows, np.float32), np.stack(crops), truth(shot))


def evidence_in(take: Take, network: Network) -> Evidence:
    sightings = network.read(take.crops, take.windows, (take.footage.width, take.footage.height))
    evidence = evidence_of([*sightings])
    return replace(evidence, presence=evidence.presence * (evidence.presence > PRESENT))


def _one_thread() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)


def film_clips(
    work: Path,
    /,
    clips: int = 2000,
    seconds: float = float("inf"),
    frames: int = 20,
    workers: int = os.cpu_count() or 1,
    first_seed: int = 0,
    device: str = "cpu",
) -> None:
    """Write WORK/filmed/SEED.hoofprint.npz for so many clips or seconds, skipping those that exist."""
    if not 0 <= first_seed <= 2**31 - clips:
        raise ValueError("Seeds from 2**31 up are kept for the benchmark.")
    folder, deadline = work / "filmed", time.monotonic() + seconds
    folder.mkdir(parents=True, exist_ok=True)
    seeds = [seed for seed in range(first_seed, first_seed + clips) if not (folder / f"{seed}{RESULT_SUFFIX}").exists()]
    with get_context("spawn").Pool(workers, _one_thread) as pool:
        takes, network = pool.imap_unordered(film_take, [(seed, frames) for seed in seeds]), Network(device)
        for take in takes:
            result = Result(take.footage, evidence_in(take, network), *take.truth, avatar=None)
            save_result(result, folder / f"{take.footage.path}{RESULT_SUFFIX}")
            if time.monotonic() > deadline:
                break
    print(f"{len(list(folder.iterdir()))} clips in {folder}")


if __name__ == "__main__":
    tyro.cli(film_clips)
