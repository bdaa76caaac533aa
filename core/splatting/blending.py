"""Front-to-back blending on the CPU, as a step of autograd. Threads share out the tiles."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .kernels import TILE, blend_tiles, list_by_tile, unblend_tiles


def blend(footprints: Tensor, colours: Tensor, depths: Tensor, size: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """Premultiplied colour and alpha, from what `projection.project` returns."""
    (width, height), (across, down) = size, (-(-side // TILE) for side in size)

    def untiled(tiles: Tensor) -> Tensor:
        blocks = tiles.view(down, across, -1, TILE, TILE).permute(2, 0, 3, 1, 4)
        return blocks.reshape(-1, down * TILE, across * TILE)[:, :height, :width]

    colour, alpha = _Blend.apply(torch.cat([footprints, colours], dim=1).float(), depths.float(), across, down)  # pyright: ignore[reportGeneralTypeIssues]
    return untiled(colour).permute(1, 2, 0), untiled(alpha)[0]


class _Blend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, splats: Tensor, depths: Tensor, across: int, down: int) -> tuple[Tensor, Tensor]:
        order = _nearest_first(depths.numpy())
        starts, members, entries, runs = list_by_tile(splats.detach().numpy(), order, across, down)
        clear = np.ones((across * down, TILE * TILE), np.float32)
        colour = np.zeros((len(clear), splats.shape[1] - 6, TILE * TILE), np.float32)
        ends = np.full(clear.shape, len(members), np.int32)
        _on_all_tiles(blend_tiles, starts, entries, runs, ends, clear, colour)
        ctx.shape, ctx.state = splats.shape, (starts, members, entries, runs, ends, clear)
        return torch.from_numpy(colour), torch.from_numpy(1 - clear)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_colour: Tensor, d_alpha: Tensor) -> tuple[Tensor | None, ...]:  # pyright: ignore[reportIncompatibleMethodOverride]
        starts, members, entries, runs, ends, clear = ctx.state
        d_entries = torch.zeros(entries.shape)  # a row per splat and tile, so that threads never share one
        gradients = d_colour.contiguous().numpy(), -clear * d_alpha.numpy(), d_entries.numpy()
        _on_all_tiles(unblend_tiles, starts, entries, runs, ends, clear.copy(), *gradients)
        return torch.zeros(ctx.shape).index_add_(0, torch.from_numpy(members), d_entries), None, None, None


def _nearest_first(depths: np.ndarray) -> np.ndarray:
    """A stable argsort, several times faster than numpy's: positive floats sort as their bits do."""
    return np.sort(depths.view(np.int32).astype(np.int64) << 32 | np.arange(len(depths))) & 0xFFFFFFFF


def _on_all_tiles(kernel: Callable[..., None], starts: np.ndarray, *arrays: np.ndarray) -> None:
    """Deal the tiles to torch's number of threads, fullest first."""
    tiles, threads = np.argsort(-np.diff(starts)).astype(np.uint32), torch.get_num_threads()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda thread: kernel(tiles[thread::threads].copy(), starts, *arrays), range(threads)))
