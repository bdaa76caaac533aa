"""Generate the bank of motion that the projected examples are cut from."""

import os
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
import tyro
from safetensors.numpy import save_file
from scipy.ndimage import distance_transform_edt

from ...core.body.model import load_body
from ..synthetic.horses import random_shape
from ..synthetic.sequences import random_sequence

BANK_FPS, BANK_FRAMES = 60, 240
FREE_AFTER_S = 0.1
"""A leg is free to swing differently once it is this far from any contact."""


def make_sequence(seed: tuple[int, int]) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    shape, _ = random_shape(rng)
    sequence = random_sequence(load_body().joints_of(shape), np.arange(BANK_FRAMES) / BANK_FPS, rng)
    contacts, positions = sequence.contacts.numpy(), sequence.pelvis_positions.numpy()
    airborne_s = np.stack([np.asarray(distance_transform_edt(~leg)) for leg in contacts.T], axis=1) / BANK_FPS
    return {
        "shapes": shape.numpy(),
        "angles": np.unwrap(sequence.angles.numpy(), axis=0).astype(np.float32),
        "pelvis_positions": positions,
        "velocities": np.gradient(positions[:, :2], 1 / BANK_FPS, axis=0).astype(np.float32),
        "contacts": contacts.astype(np.float16),
        "swings": (airborne_s / FREE_AFTER_S).clip(max=1).astype(np.float16),
    }


def make_bank(work: Path, /, sequences: int = 8000, workers: int = os.cpu_count() or 1, seed: int = 0) -> None:
    """Write WORK/bank.safetensors, unless it exists. A sequence lasts 4 s and takes 70 kB."""
    path = work / "bank.safetensors"
    if path.exists():
        return
    work.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    first = make_sequence((seed, 0))  # Compiles the kernels once, for all the workers.
    with get_context("fork").Pool(workers) as pool:
        made = [first, *pool.map(make_sequence, [(seed, number) for number in range(1, sequences)])]
    save_file({key: np.array([each[key] for each in made], order="C") for key in first}, path.with_suffix(".part"))
    path.with_suffix(".part").rename(path)


if __name__ == "__main__":
    tyro.cli(make_bank)
