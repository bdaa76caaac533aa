"""What one file holds, handed out as checked arrays."""

from pathlib import Path
from typing import Any

import numpy as np

from ..errors import HoofprintError
from .pickles import reading


class Entries:
    def __init__(self, path: Path, values: dict[str, Any], remedy: str) -> None:
        self.path, self.values, self.remedy = path, values, remedy

    def refusal(self, cause: str) -> HoofprintError:
        return HoofprintError(f"{self.path} is damaged or of another layout: {cause}. {self.remedy}")

    def floats(self, key: str, *shape: int | None) -> np.ndarray:
        """None stands for any length."""
        with np.errstate(over="ignore", invalid="ignore"):
            array = self._numbers(key, shape).astype(np.float32)
        if not np.isfinite(array).all():
            raise self.refusal(f"{key} has numbers that are not finite")
        return array

    def indices(self, key: str, below: int, *shape: int | None) -> np.ndarray:
        array = self._numbers(key, shape)
        if not ((array >= 0) & (array < below)).all() or (array % 1).any():
            raise self.refusal(f"{key} should hold whole numbers from 0 to {below - 1}")
        return array.astype(np.int64)

    def _numbers(self, key: str, shape: tuple[int | None, ...]) -> np.ndarray:
        if key not in self.values:
            raise self.refusal(f"it has no {key}")
        with reading(self.path):
            array = np.asarray(self.values[key])
        if array.dtype.kind not in "fiu":
            raise self.refusal(f"{key} is not an array of numbers")
        if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
            raise self.refusal(f"{key} has the shape {array.shape}, not {str(shape).replace('None', 'n')}")
        return array
