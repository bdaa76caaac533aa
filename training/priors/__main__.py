from pathlib import Path

import numpy as np
import tyro

from ...core.motion.priors import PRIORS
from .poses import pose_prior
from .shapes import shape_prior


def make_priors(work: Path, /, seed: int = 0) -> None:
    """Write the solver's priors, with the shapes of the fits in WORK/fits."""
    fitted = np.array([np.load(path)["shape"] for path in sorted(work.glob("fits/*/*.npz"))])
    arrays = pose_prior(seed) | shape_prior(fitted)
    np.savez_compressed(PRIORS, **{name: array.astype(np.float32) for name, array in arrays.items()})  # pyright: ignore[reportArgumentType]


if __name__ == "__main__":
    tyro.cli(make_priors)
