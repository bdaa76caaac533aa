"""Where training pictures come from: sets of photos, and renders that other processes keep making."""

from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import torch

from .labelled import items_of, photo, rendered, split, unlabelled
from .sheets import Batch, on_device, rows_of, stack_sheets

RENDERS_AT_ONCE = 8
VALIDATION_RENDERS = 160


def start_workers(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, initializer=_use_one_thread)


def _use_one_thread() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(0)


def backgrounds_in(data: Path, held_out: bool) -> list[Path]:
    return split(sorted((data / "photos" / "no-horse").glob("*.jpg")), held_out)


def photo_sheets(name: str, data: Path, work: Path, held_out: bool) -> dict[str, np.ndarray]:
    """The set's folder is in DATA/photos, or in WORK if an earlier step made it."""
    folder = work / name if name in ("ridden", "footage") else data / "photos" / name
    if (folder / "labels.json").exists():
        return stack_sheets([photo(folder, item, work) for item in items_of(folder, held_out)])
    paths = split(sorted(folder.glob("*.jpg")), held_out)
    return stack_sheets([unlabelled(path, present=name != "no-horse") for path in paths])


def render_sheets(seed: list[int], backgrounds: list[Path], count: int = RENDERS_AT_ONCE) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    return stack_sheets([rendered(rng, backgrounds) for _ in range(count)])


class Renders:
    """The newest `capacity` renders."""

    def __init__(
        self, workers: ProcessPoolExecutor, backgrounds: list[Path], seed: int, capacity: int, queue: int
    ) -> None:
        self.workers, self.backgrounds, self.seed = workers, backgrounds, seed
        self.capacity, self.ordered, self.made = capacity // RENDERS_AT_ONCE * RENDERS_AT_ONCE, 0, 0
        self.pending = [self._order() for _ in range(queue)]
        self.sheets: Batch = {}

    def _order(self) -> Future:
        self.ordered += 1
        return self.workers.submit(render_sheets, [1, self.seed, self.ordered], self.backgrounds)

    def draw(self, count: int, device: str) -> Batch:
        while self.pending[0].done() or self.made < count:
            fresh = on_device(self.pending.pop(0).result(), device)
            self.pending.append(self._order())
            for key, values in fresh.items():
                if key not in self.sheets:
                    self.sheets[key] = values.new_empty(self.capacity, *values.shape[1:])
                self.sheets[key][self.made % self.capacity :][:RENDERS_AT_ONCE] = values
            self.made += RENDERS_AT_ONCE
        return rows_of(self.sheets, torch.randint(min(self.made, self.capacity), (count,), device=device))
