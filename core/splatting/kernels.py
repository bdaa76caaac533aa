"""The CPU's inner loops. A splat is a row of a footprint's six numbers, then its colour. The cut-offs are gsplat's.

A tile's pixels lie in one run. The loops over them have no branch, no float64 and no signed index, so they become SIMD.
"""

import numba
import numpy as np
from numpy import float32

TILE = 16
FAINTEST_ALPHA, STRONGEST_ALPHA = float32(1 / 255), float32(0.999)
LEAST_CLEAR = float32(1e-4)
"""A pixel ends before the splat that would leave it this transparent."""

_ZERO, _HALF, _ONE = float32(0), float32(0.5), float32(1)
_YS, _XS = np.indices((TILE, TILE), float32).reshape(2, -1) + _HALF


@numba.njit(cache=True, nogil=True, error_model="numpy")
def list_by_tile(splats: np.ndarray, order: np.ndarray, across: int, down: int) -> tuple[np.ndarray, ...]:
    """List the splats that touch each tile, in this order. Tile t has the entries `starts[t] : starts[t + 1]`.

    Returns `starts`, and for each entry its splat's index, that splat from the tile's corner, and its run of pixels.
    """
    boxes, starts = np.zeros((len(splats), 4), np.int32), np.zeros(across * down + 1, np.int64)
    for splat in range(len(splats)):
        x, y, xx, xy, yy, opacity = _footprint(splats, splat)
        reach = 2 * np.log(opacity / FAINTEST_ALPHA) / (xx * yy - xy * xy)
        if not (opacity > FAINTEST_ALPHA and reach > 0 and np.isfinite(x + y + reach)):
            continue
        left, right = _span(x, np.sqrt(reach * yy), across * TILE)
        top, bottom = _span(y, np.sqrt(reach * xx), down * TILE)
        if left < right and top < bottom:
            boxes[splat] = top, bottom, left // TILE, (right - 1) // TILE + 1
            for row in range(top // TILE, (bottom - 1) // TILE + 1):
                for column in range(boxes[splat, 2], boxes[splat, 3]):
                    starts[row * across + column + 1] += 1
    starts = starts.cumsum()
    places, members = starts.copy(), np.empty(starts[-1], np.int64)
    entries, runs = np.empty((starts[-1], splats.shape[1]), float32), np.empty((starts[-1], 2), np.uint16)
    for splat in order:
        top, bottom = boxes[splat, 0], boxes[splat, 1]
        for row in range(top // TILE, (bottom - 1) // TILE + 1):
            for column in range(boxes[splat, 2], boxes[splat, 3]):
                entry = places[row * across + column]
                places[row * across + column] += 1
                members[entry] = splat
                for field in range(splats.shape[1]):
                    entries[entry, field] = splats[splat, field]
                entries[entry, 0] -= column * TILE
                entries[entry, 1] -= row * TILE
                runs[entry, 0], runs[entry, 1] = max(top - row * TILE, 0) * TILE, min(bottom - row * TILE, TILE) * TILE
    return starts, members, entries, runs


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def blend_tiles(
    tiles: np.ndarray,
    starts: np.ndarray,
    entries: np.ndarray,
    runs: np.ndarray,
    ends: np.ndarray,
    clear: np.ndarray,
    colour: np.ndarray,
) -> None:
    """Add to `colour` and dim `clear`, the transmittance. `ends` takes the entry before which each pixel ended."""
    weights = np.empty(TILE * TILE, float32)
    for tile in tiles:
        for entry in range(starts[tile], starts[tile + 1]):
            x, y, xx, xy, yy, opacity = _footprint(entries, entry)
            first, last, turn = np.uint64(runs[entry, 0]), np.uint64(runs[entry, 1]), np.int32(entry)
            for pixel in range(first, last):
                light, end = clear[tile, pixel], ends[tile, pixel]
                weight = light * _alpha(_XS[pixel] - x, _YS[pixel] - y, xx, xy, yy, opacity)
                end = min(end, turn) if light - weight <= LEAST_CLEAR else end
                weight = weight if turn < end else _ZERO
                weights[pixel], clear[tile, pixel], ends[tile, pixel] = weight, light - weight, end
            for channel in range(colour.shape[1]):
                value = entries[entry, 6 + channel]
                for pixel in range(first, last):
                    colour[tile, channel, pixel] += weights[pixel] * value


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def unblend_tiles(
    tiles: np.ndarray,
    starts: np.ndarray,
    entries: np.ndarray,
    runs: np.ndarray,
    ends: np.ndarray,
    clear: np.ndarray,
    d_colour: np.ndarray,
    d_behind: np.ndarray,
    d_entries: np.ndarray,
) -> None:
    """Take the splats off again from the back, restoring `clear`, and write their gradients to `d_entries`.

    `d_behind` is the loss's derivative by the log of the light that passes the splat at hand.
    """
    weights, d_logs, odds = np.empty((3, TILE * TILE), float32)
    for tile in tiles:
        for entry in range(min(starts[tile + 1], ends[tile].max()) - 1, starts[tile] - 1, -1):
            x, y, xx, xy, yy, opacity = _footprint(entries, entry)
            first, last, turn = np.uint64(runs[entry, 0]), np.uint64(runs[entry, 1]), np.int32(entry)
            for pixel in range(first, last):
                alpha = _alpha(_XS[pixel] - x, _YS[pixel] - y, xx, xy, yy, opacity)
                alpha = alpha if turn < ends[tile, pixel] else _ZERO
                ratio, light = alpha / (_ONE - alpha), clear[tile, pixel]
                weights[pixel], clear[tile, pixel], d_logs[pixel] = ratio * light, light + ratio * light, _ZERO
                odds[pixel] = ratio if alpha < STRONGEST_ALPHA else _ZERO
            for channel in range(d_colour.shape[1]):
                value, d_value = entries[entry, 6 + channel], _ZERO
                for pixel in range(first, last):
                    share = weights[pixel] * d_colour[tile, channel, pixel]
                    d_value += share
                    d_logs[pixel] += share * value
                d_entries[entry, 6 + channel] = d_value
            total = by_x = by_y = by_xx = by_xy = by_yy = _ZERO  # moments of the derivative by the log of alpha
            for pixel in range(first, last):
                dx, dy, own, behind = _XS[pixel] - x, _YS[pixel] - y, d_logs[pixel], d_behind[tile, pixel]
                d_behind[tile, pixel] = behind + own
                d_log = own - odds[pixel] * behind if odds[pixel] > _ZERO else _ZERO
                total, by_x, by_y = total + d_log, by_x + d_log * dx, by_y + d_log * dy
                by_xx, by_xy, by_yy = by_xx + d_log * dx * dx, by_xy + d_log * dx * dy, by_yy + d_log * dy * dy
            d_entries[entry, 0], d_entries[entry, 1] = xx * by_x + xy * by_y, xy * by_x + yy * by_y
            d_entries[entry, 2], d_entries[entry, 3], d_entries[entry, 4] = -by_xx / 2, -by_xy, -by_yy / 2
            d_entries[entry, 5] = total / opacity


@numba.njit(cache=True)
def _footprint(splats: np.ndarray, row: int) -> tuple[float32, ...]:
    return splats[row, 0], splats[row, 1], splats[row, 2], splats[row, 3], splats[row, 4], splats[row, 5]


@numba.njit(cache=True)
def _span(middle: float32, half: float32, count: int) -> tuple[int, int]:
    """Those of `count` pixels whose centres lie within `half` of `middle`."""
    low, high = np.ceil(middle - half - 0.5), np.floor(middle + half + 0.5)
    return int(min(max(low, 0), count)), int(min(max(high, 0), count))


@numba.njit(cache=True, inline="always")
def _alpha(dx: float32, dy: float32, xx: float32, xy: float32, yy: float32, opacity: float32) -> float32:
    """`exp` has no SIMD form here, so it is the 16th power of a series: within 1e-5 wherever a splat shows."""
    t = min(_HALF * (xx * dx * dx + yy * dy * dy) + xy * dx * dy, float32(8)) * float32(-1 / 16)
    tail = float32(1 / 24) + t * (float32(1 / 120) + t * float32(1 / 720))
    root = _ONE + t * (_ONE + t * (_HALF + t * (float32(1 / 6) + t * tail)))
    alpha = min(opacity * root**16, STRONGEST_ALPHA)
    return alpha if alpha >= FAINTEST_ALPHA else _ZERO
