"""Weights that let a fit ignore what does not belong."""

from torch import Tensor


def cauchy(misses: Tensor, scale: Tensor | float) -> Tensor:
    """A far miss still pulls, ever less."""
    return 1 / (1 + (misses / scale) ** 2)


def geman_mcclure(misses: Tensor, scale: Tensor | float) -> Tensor:
    """A far miss is dropped."""
    return cauchy(misses, scale) ** 2
