"""The CPU's inner loops. A splat is a row of a footprint's six numbers, then its colour. The cut-offs are gsplat's."""

import numba
import numpy as np

TILE = 32
FAINTEST_ALPHA, STRONGEST_ALPHA = 1 / 255, 0.999
LEAST_CLEAR = 1e-4
"""A pixel ends before the splat that would leave it this transparent."""


@numba.njit(cache=True, nogil=True, error_model="numpy")
def list_by_tile(splats: np.ndarray, order: np.ndarray, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """Tile t is touched by the splats `members[starts[t] : starts[t + 1]]`, which keep this order."""
    across, down = -(-width // TILE), -(-height // TILE)
    boxes, starts = np.zeros((len(splats), 4), np.int32), np.zeros(across * down + 1, np.int64)
    for splat in range(len(splats)):
        x, y, xx, xy, yy, opacity = _footprint(splats, splat)
        reach = _reach(opacity) / (xx * yy - xy * xy)
        if not (reach > 0 and np.isfinite(x + y + reach)):
            continue
        left, right = _span(x, np.sqrt(reach * yy), 0, width)
        top, bottom = _span(y, np.sqrt(reach * xx), 0, height)
        if left < right and top < bottom:
            boxes[splat] = top // TILE, (bottom - 1) // TILE + 1, left // TILE, (right - 1) // TILE + 1
        for row in range(boxes[splat, 0], boxes[splat, 1]):
            for column in range(boxes[splat, 2], boxes[splat, 3]):
                starts[row * across + column + 1] += 1
    starts = starts.cumsum()
    members, places = np.empty(starts[-1], np.int64), starts.copy()
    for splat in order:
        for row in range(boxes[splat, 0], boxes[splat, 1]):
            for column in range(boxes[splat, 2], boxes[splat, 3]):
                members[places[row * across + column]] = splat
                places[row * across + column] += 1
    return starts, members


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def blend_tiles(
    tiles: np.ndarray, starts: np.ndarray, splats: np.ndarray, colour: np.ndarray, clear: np.ndarray, ends: np.ndarray
) -> None:
    """Add to `colour` and dim `clear`, the transmittance. `ends` takes the splat before which each pixel ended."""
    height, width, channels = colour.shape
    for tile in tiles:
        left, right, top, bottom = _bounds(tile, width, height)
        for splat in range(starts[tile], starts[tile + 1]):
            x, y, xx, xy, yy, opacity = _footprint(splats, splat)
            reach = _reach(opacity)
            for row in range(*_span(y, np.sqrt(reach * xx / (xx * yy - xy * xy)), top, bottom)):
                dy = row + 0.5 - y
                for column in range(*_chord(x, dy, xx, xy, yy, reach, left, right)):
                    if splat >= ends[row, column]:
                        continue
                    alpha = min(opacity * _falloff(column + 0.5 - x, dy, xx, xy, yy), STRONGEST_ALPHA)
                    weight = alpha * clear[row, column]
                    if clear[row, column] - weight <= LEAST_CLEAR:
                        ends[row, column] = splat
                        continue
                    clear[row, column] -= weight
                    for channel in range(channels):
                        colour[row, column, channel] += np.float32(weight) * splats[splat, 6 + channel]


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def unblend_tiles(
    tiles: np.ndarray,
    starts: np.ndarray,
    splats: np.ndarray,
    d_colour: np.ndarray,
    d_behind: np.ndarray,
    clear: np.ndarray,
    ends: np.ndarray,
    d_splats: np.ndarray,
) -> None:
    """Take the splats off again from the back, restoring `clear`, and write their gradients to `d_splats`.

    `d_behind` is the loss's derivative by the log of the light that passes the splat at hand.
    """
    height, width, channels = d_colour.shape
    for tile in tiles:
        left, right, top, bottom = _bounds(tile, width, height)
        for splat in range(starts[tile + 1] - 1, starts[tile] - 1, -1):
            x, y, xx, xy, yy, opacity = _footprint(splats, splat)
            reach = _reach(opacity)
            total = by_x = by_y = by_xx = by_xy = by_yy = 0.0  # moments of the derivative by the log of alpha
            for row in range(*_span(y, np.sqrt(reach * xx / (xx * yy - xy * xy)), top, bottom)):
                dy = row + 0.5 - y
                for column in range(*_chord(x, dy, xx, xy, yy, reach, left, right)):
                    if splat >= ends[row, column]:
                        continue
                    dx = column + 0.5 - x
                    alpha = min(opacity * _falloff(dx, dy, xx, xy, yy), STRONGEST_ALPHA)
                    odds = alpha / (1 - alpha)
                    weight, d_weight = np.float32(odds * clear[row, column]), np.float32(0)
                    clear[row, column] += weight
                    for channel in range(channels):
                        d_weight += d_colour[row, column, channel] * splats[splat, 6 + channel]
                        d_splats[splat, 6 + channel] += weight * d_colour[row, column, channel]
                    d_log = weight * d_weight - odds * d_behind[row, column] if alpha < STRONGEST_ALPHA else 0.0
                    d_behind[row, column] += weight * d_weight
                    total, by_x, by_y = total + d_log, by_x + d_log * dx, by_y + d_log * dy
                    by_xx, by_xy, by_yy = by_xx + d_log * dx * dx, by_xy + d_log * dx * dy, by_yy + d_log * dy * dy
            d_splats[splat, 0], d_splats[splat, 1] = xx * by_x + xy * by_y, xy * by_x + yy * by_y
            d_splats[splat, 2], d_splats[splat, 3], d_splats[splat, 4] = -by_xx / 2, -by_xy, -by_yy / 2
            d_splats[splat, 5] = total / opacity


@numba.njit(cache=True, inline="always")
def _footprint(splats: np.ndarray, splat: int) -> tuple[np.float64, ...]:
    row, double = splats[splat], np.float64
    return double(row[0]), double(row[1]), double(row[2]), double(row[3]), double(row[4]), double(row[5])


@numba.njit(cache=True, inline="always")
def _bounds(tile: int, width: int, height: int) -> tuple[int, int, int, int]:
    row, column = divmod(tile, -(-width // TILE))
    return column * TILE, min((column + 1) * TILE, width), row * TILE, min((row + 1) * TILE, height)


@numba.njit(cache=True, inline="always")
def _reach(opacity: float) -> float:
    """The square of the number of standard deviations at which a splat grows too faint."""
    return 2 * np.log(opacity / FAINTEST_ALPHA)


@numba.njit(cache=True, inline="always")
def _falloff(dx: float, dy: float, xx: float, xy: float, yy: float) -> float:
    return np.exp(np.float32(-0.5 * (xx * dx * dx + yy * dy * dy) - xy * dx * dy))


@numba.njit(cache=True, inline="always")
def _span(middle: float, half: float, first: int, end: int) -> tuple[int, int]:
    """The pixels of `first:end` whose centres lie within `half` of `middle`."""
    low, high = np.ceil(middle - half - 0.5), np.floor(middle + half + 0.5)
    return int(min(max(low, first), end)), int(min(max(high, first), end))


@numba.njit(cache=True, inline="always")
def _chord(
    x: float, dy: float, xx: float, xy: float, yy: float, reach: float, left: int, right: int
) -> tuple[int, int]:
    """The pixels of a row that lie within a splat's reach."""
    half = np.sqrt(max(reach * xx - (xx * yy - xy * xy) * dy * dy, 0.0)) / xx
    return _span(x - xy * dy / xx, half, left, right)
