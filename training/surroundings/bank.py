"""The examples in memory, mirrored at random."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...core.surroundings.cues import Cue
from ...core.surroundings.prior.manifold import ROTATION


class Example(NamedTuple):
    """As `examples.example_of` gives it."""

    features: Tensor
    cells: Tensor
    gaussians: Tensor
    moves: Tensor
    times_s: Tensor
    known: Tensor


def load_examples(work: Path) -> list[Example]:
    paths = [path for folder in ("generated", "taught") for path in sorted((work / folder).glob("[!.]*.npz"))]
    return [Example(**{name: torch.from_numpy(array) for name, array in np.load(path).items()}) for path in paths]


def mirrored(example: Example) -> Example:
    """The backbone's features only change places, which is nearly what a mirrored picture would give."""
    cells, gaussians, moves = example.cells.flip(1), example.gaussians.flip(1), example.moves.flip(2)
    cells[..., [Cue.ACROSS, Cue.FLOW_BEFORE_X, Cue.FLOW_AFTER_X]] *= -1
    gaussians[..., ROTATION.start + 2 : ROTATION.stop] *= -1
    moves[..., 0] *= -1
    return Example(example.features.flip(1), cells, gaussians, moves, example.times_s, example.known.flip(1))


def batches(examples: list[Example], size: int, rng: np.random.Generator) -> Iterator[list[Example]]:
    """Each holds examples of one shape."""
    by_shape = defaultdict(list)
    for example in examples:
        by_shape[example.known.shape].append(example)
    while True:
        alike = by_shape[examples[rng.integers(len(examples))].known.shape]
        batch = [alike[index] for index in rng.integers(len(alike), size=size)]
        yield [mirrored(each) if rng.random() < 0.5 else each for each in batch]
