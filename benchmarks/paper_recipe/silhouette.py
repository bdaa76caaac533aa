"""Soft silhouettes: each face covers a pixel by the sigmoid of their signed, squared distance.

The softness is the official code's. That code tries every face at every pixel and keeps the nearest 100. Here a face
visits only the pixels within its reach, all such faces count, and no work goes into pixels that are already covered.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

SIZE_PX = 256
SOFTNESS_PX2 = 1e-4 * (SIZE_PX / 2) ** 2
REACH_PX = math.sqrt(math.log(1 / 1e-4 - 1) * SOFTNESS_PX2)
COVERED = 1e-7
"""A pixel that lets less light through is 1 in float32, and has no gradient."""
FRAMES_AT_ONCE = 16


def soft_silhouettes(pixels: Tensor, faces: Tensor) -> Tensor:
    """[frames, vertices, 2] and [faces, 3] -> [frames, SIZE_PX, SIZE_PX] from 0 to 1."""
    if pixels.is_cuda:
        return torch.cat([by_tensors(some, faces) for some in pixels.split(FRAMES_AT_ONCE)])
    return _ByKernels.apply(pixels.contiguous(), faces)  # pyright: ignore[reportReturnType]


def by_tensors(pixels: Tensor, faces: Tensor) -> Tensor:
    """For a GPU: all pairs of a face and a pixel near it at once, and autograd over those that have a gradient."""
    corners = pixels[:, faces].permute(3, 2, 0, 1).flatten(2)
    with torch.no_grad():
        firsts = (corners.amin(1) - REACH_PX - 0.5).ceil().clamp(0, SIZE_PX).int()
        widths, heights = (corners.amax(1) + REACH_PX + 0.5).floor().clamp(0, SIZE_PX).int() - firsts
        counts = (widths * heights).long()
        face = torch.repeat_interleave(counts)
        within, width = (torch.arange(len(face), device=face.device) - (counts.cumsum(0) - counts)[face]), widths[face]
        places = firsts[:, face] + torch.stack([within % width, within // width])
        pixel, centres = (face // len(faces) * SIZE_PX + places[1]) * SIZE_PX + places[0], places + 0.5
        logs = _log_clear(corners[..., face], centres)
        totals = logs.new_zeros(len(pixels) * SIZE_PX**2).index_add_(0, pixel, logs)
        (live,) = torch.where((logs < 0) & (totals[pixel] > math.log(COVERED)))
    logs = _log_clear(corners.index_select(2, face[live]), centres[:, live])
    return 1 - totals.index_add(0, pixel[live], logs - logs.detach()).exp().view(-1, SIZE_PX, SIZE_PX)


def _log_clear(corners: Tensor, centres: Tensor) -> Tensor:
    """[2, 3, pairs] and [2, pairs] -> the log of the light that each face lets through to its pixel."""
    (ex, ey), (dx, dy) = corners.roll(-1, 1) - corners, centres[:, None] - corners
    with torch.no_grad():  # the nearest point is a minimum, so its own movement has no gradient
        along, sides = ((dx * ex + dy * ey) / (ex * ex + ey * ey + 1e-12)).clamp(0, 1), ex * dy - ey * dx
        inside = (sides.amin(0) > 0) | (sides.amax(0) < 0)
    squared = ((dx - along * ex) ** 2 + (dy - along * ey) ** 2).amin(0)
    return logsigmoid(torch.where(inside, -squared, squared) / SOFTNESS_PX2) * (inside | (squared < REACH_PX**2))


class _ByKernels(torch.autograd.Function):
    """For the CPU: compiled loops, with torch's number of threads sharing out the frames."""

    @staticmethod
    def forward(ctx: Any, pixels: Tensor, faces: Tensor) -> Tensor:
        clear = torch.ones(len(pixels), SIZE_PX, SIZE_PX)
        _on_all_frames(_cover, faces, pixels.detach(), clear)
        ctx.save_for_backward(pixels, faces, clear)
        return 1 - clear

    @staticmethod
    def backward(ctx: Any, d_cover: Tensor) -> tuple[Tensor, None]:  # pyright: ignore[reportIncompatibleMethodOverride]
        pixels, faces, clear = ctx.saved_tensors
        d_pixels = torch.zeros_like(pixels)
        _on_all_frames(_uncover, faces, pixels.detach(), -d_cover * clear * (clear > COVERED), d_pixels)
        return d_pixels, None


def _on_all_frames(kernel: Callable[..., None], faces: Tensor, *per_frame: Tensor) -> None:
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(lambda *arrays: kernel(faces.numpy(), *arrays), *(values.numpy() for values in per_frame)))


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _cover(faces: np.ndarray, pixels: np.ndarray, clear: np.ndarray) -> None:
    for face in range(len(faces)):
        a, b, c = _edges(pixels, faces, face)
        for row in range(*_span(a[1], b[1], c[1])):
            for column in range(*_span(a[0], b[0], c[0])):
                if clear[row, column] > COVERED:
                    signed = _nearest(a, b, c, column + 0.5, row + 0.5)[0]
                    if signed < REACH_PX**2:
                        clear[row, column] /= 1 + np.exp(np.float32(min(-signed / SOFTNESS_PX2, 30.0)))


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _uncover(faces: np.ndarray, pixels: np.ndarray, d_log_clear: np.ndarray, d_pixels: np.ndarray) -> None:
    for face in range(len(faces)):
        a, b, c = _edges(pixels, faces, face)
        for row in range(*_span(a[1], b[1], c[1])):
            for column in range(*_span(a[0], b[0], c[0])):
                if d_log_clear[row, column] != 0:
                    signed, edge, along, x, y = _nearest(a, b, c, column + 0.5, row + 0.5)
                    if signed < REACH_PX**2:
                        cover = 1 / (1 + np.exp(np.float32(signed / SOFTNESS_PX2)))
                        pull = d_log_clear[row, column] * cover * (2 if signed < 0 else -2) / SOFTNESS_PX2
                        for vertex, share in (faces[face, edge], 1 - along), (faces[face, (edge + 1) % 3], along):
                            d_pixels[vertex, 0] += pull * share * x
                            d_pixels[vertex, 1] += pull * share * y


Edge = tuple[float, float, float, float, float]
"""Its start, its step, and one over its squared length."""


@numba.njit(cache=True, inline="always")
def _edges(pixels: np.ndarray, faces: np.ndarray, face: int) -> tuple[Edge, Edge, Edge]:
    def edge(start: int, end: int) -> Edge:
        x, y = float(pixels[start, 0]), float(pixels[start, 1])
        ex, ey = pixels[end, 0] - x, pixels[end, 1] - y
        return x, y, ex, ey, 1 / (ex * ex + ey * ey + 1e-12)

    a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
    return edge(a, b), edge(b, c), edge(c, a)


@numba.njit(cache=True, inline="always")
def _span(a: float, b: float, c: float) -> tuple[np.uint32, np.uint32]:
    low, high = np.ceil(min(a, b, c) - REACH_PX - 0.5), np.floor(max(a, b, c) + REACH_PX + 0.5)
    return np.uint32(min(max(low, 0), SIZE_PX)), np.uint32(min(max(high, 0), SIZE_PX))


@numba.njit(cache=True, inline="always")
def _nearest(a: Edge, b: Edge, c: Edge, px: float, py: float) -> tuple[float, int, float, float, float]:
    """The signed squared distance, the nearest edge, how far along it, and the step from there to the pixel."""

    def to_edge(edge: Edge, index: int) -> tuple[tuple[float, int, float, float, float], float]:
        x, y, ex, ey, inverse = edge
        along = min(max(((px - x) * ex + (py - y) * ey) * inverse, 0.0), 1.0)
        dx, dy = px - x - along * ex, py - y - along * ey
        return (dx * dx + dy * dy, index, along, dx, dy), ex * (py - y) - ey * (px - x)

    (best, u), (second, v), (third, w) = to_edge(a, 0), to_edge(b, 1), to_edge(c, 2)
    best = second if second[0] < best[0] else best
    squared, index, along, dx, dy = third if third[0] < best[0] else best
    return -squared if min(u, v, w) > 0 or max(u, v, w) < 0 else squared, index, along, dx, dy
