"""Front-to-back blending on the CPU, as a step of autograd. Threads share out the tiles."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .kernels import blend_tiles, list_by_tile, unblend_tiles


def blend(footprints: Tensor, colours: Tensor, depths: Tensor, size: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """Premultiplied colour and alpha, from what `projection.project` returns."""
    return _Blend.apply(torch.cat([footprints, colours], dim=1).float(), depths.float(), size)  # pyright: ignore[reportReturnType]


class _Blend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, splats: Tensor, depths: Tensor, size: tuple[int, int]) -> tuple[Tensor, Tensor]:
        width, height = size
        starts, members = list_by_tile(splats.detach().numpy(), _nearest_first(depths.numpy()), width, height)
        listed = splats.detach().numpy().take(members, axis=0)
        colour = np.zeros((height, width, splats.shape[1] - 6), np.float32)
        clear, ends = np.ones((height, width), np.float32), np.full((height, width), len(members), np.int32)
        _on_all_tiles(blend_tiles, starts, listed, colour, clear, ends)
        ctx.shape, ctx.members, ctx.state = splats.shape, members, (starts, listed, clear, ends)
        return torch.from_numpy(colour), torch.from_numpy(1 - clear)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_colour: Tensor, d_alpha: Tensor) -> tuple[Tensor, None, None]:  # pyright: ignore[reportIncompatibleMethodOverride]
        starts, listed, clear, ends = ctx.state
        d_listed = np.zeros_like(listed)  # a row per splat and tile, so that threads never share one
        d_behind = -clear * d_alpha.numpy()
        _on_all_tiles(
            unblend_tiles, starts, listed, d_colour.contiguous().numpy(), d_behind, clear.copy(), ends, d_listed
        )
        d_splats = d_colour.new_zeros(ctx.shape).index_add_(
            0, torch.from_numpy(ctx.members), torch.from_numpy(d_listed)
        )
        return d_splats, None, None


def _nearest_first(depths: np.ndarray) -> np.ndarray:
    """A stable argsort, several times faster than numpy's: positive floats sort as their bits do."""
    return np.sort(depths.view(np.int32).astype(np.int64) << 32 | np.arange(len(depths))) & 0xFFFFFFFF


def _on_all_tiles(kernel: Callable[..., None], starts: np.ndarray, *arrays: np.ndarray) -> None:
    """Deal the tiles to torch's number of threads, fullest first."""
    tiles, threads = np.argsort(-np.diff(starts)), torch.get_num_threads()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda thread: kernel(tiles[thread::threads].copy(), starts, *arrays), range(threads)))
