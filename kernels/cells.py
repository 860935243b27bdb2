"""Features for the pixel network: colour statistics of small square cells of samples.

All are relative to the picture's mean colour, so no feature changes with the colour of the light.
"""

import functools

import numba
import numpy as np

from .arithmetic import HALF, ONE, ZERO, as_bits, from_bits, larger, log, smaller
from .compilation import Kernel, inline, typed_kernel
from .memory import aligned

FEATURES = 16
# Rows of the statistics table: three channels each, then two cross products and the count.
_SUM, _SQUARE, _RED_GREEN, _GREEN_BLUE, _COUNT, _MAX, _MIN, _STATISTICS = 0, 3, 6, 7, 8, 9, 12, 15
# Features are scaled to about unit size. These multiply every log-chroma and log-brightness.
CHROMA_SCALE = 3.0
LEVEL_SCALE = 0.7
_TINY = np.float32(1e-12)


@inline
def _chroma(green: np.float32, other: np.float32) -> np.float32:
    return np.float32(CHROMA_SCALE) * larger(smaller(log(green / other), np.float32(2)), np.float32(-2))


@inline
def _variance(mean_square: np.float32, mean: np.float32) -> np.float32:
    """With a floor above rounding noise, so that a smooth cell reads the same at any bit depth."""
    return larger(mean_square - mean * mean, ZERO) + np.float32(1e-4) * mean * mean


@inline
def _padded(planes: np.ndarray, out: np.ndarray) -> np.ndarray:
    """`planes` in the corner of `out`, whose other samples stay unusable."""
    _, height, width = planes.shape
    for channel in range(3):
        for y in range(height):
            for x in range(width):
                out[channel, y, x] = planes[channel, y, x]
    return out


@inline
def _reduce_down(planes: np.ndarray, side: int, strips: np.ndarray) -> None:
    """The statistics of each column of each cell."""
    _, height, width = planes.shape
    for channel in range(3):
        own, green = planes[channel], planes[1]
        # Green has no cross product of its own, so its pass counts the samples.
        cross = np.uint64(_COUNT if channel == 1 else _RED_GREEN + channel // 2)
        for row in range(height // side):
            first = np.uint64(row * width)
            for x in range(width):
                total, square, product, high, low = ZERO, ZERO, ZERO, ZERO, ONE
                for dy in range(side):
                    y = np.uint64(row * side + dy)
                    value = own[y, x]
                    total, square = total + value, square + value * value
                    product += (ONE if value > ZERO else ZERO) if channel == 1 else value * green[y, x]
                    high, low = larger(high, value), smaller(low, value if value > ZERO else ONE)
                at = first + np.uint64(x)
                strips[_SUM + channel, at], strips[_SQUARE + channel, at] = total, square
                strips[cross, at], strips[_MAX + channel, at], strips[_MIN + channel, at] = product, high, low


@inline
def _reduce_across(strips: np.ndarray, side: int, table: np.ndarray) -> None:
    cells, source, target = table.shape[1], strips.ravel(), table.ravel()
    for at in range(_MAX * cells):
        total = source[side * at]
        for dx in range(1, side):
            total += source[side * at + dx]
        target[at] = total
    for at in range(np.uint64(_MAX * cells), np.uint64(_MIN * cells)):
        high = source[np.uint64(side) * at]
        for dx in range(1, side):
            high = larger(high, source[np.uint64(side) * at + np.uint64(dx)])
        target[at] = high
    for at in range(np.uint64(_MIN * cells), np.uint64(_STATISTICS * cells)):
        low = source[np.uint64(side) * at]
        for dx in range(1, side):
            low = smaller(low, source[np.uint64(side) * at + np.uint64(dx)])
        target[at] = low


@inline
def _to_features(table: np.ndarray, out: np.ndarray) -> tuple[float, float, float]:
    cells = table.shape[1]
    red_sum, green_sum, blue_sum, count, usable, top = _TINY, _TINY, _TINY, _TINY, ZERO, np.int32(0)
    for cell in range(cells):
        red_sum, green_sum = red_sum + table[_SUM, cell], green_sum + table[_SUM + 1, cell]
        blue_sum, count = blue_sum + table[_SUM + 2, cell], count + table[_COUNT, cell]
        usable += smaller(table[_COUNT, cell], ONE)
        top = max(top, as_bits(table[_MAX + 1, cell]))
    to_red, to_green, to_blue = count / red_sum, count / green_sum, count / blue_sum

    # Each loop below rewrites a few rows in place: one loop over all of them would not vectorise.
    for channel in range(3):
        scale = to_red if channel == 0 else (to_green if channel == 1 else to_blue)
        crossed = to_green * (to_red if channel == 0 else to_blue)
        for cell in range(cells):
            share = ONE / larger(table[_COUNT, cell], ONE)
            mean = table[_SUM + channel, cell] * share * scale + _TINY
            table[_SUM + channel, cell] = mean
            table[_SQUARE + channel, cell] = _variance(
                table[_SQUARE + channel, cell] * share * scale * scale, mean
            )
            table[_MAX + channel, cell] = table[_MAX + channel, cell] * scale + _TINY
            table[_MIN + channel, cell] *= scale
            if channel < 2:
                table[_RED_GREEN + channel, cell] *= share * crossed
    for group, source in enumerate((_SUM, _MAX, _MIN, _SQUARE)):
        at, power = np.uint64(source), HALF if source == _SQUARE else ONE
        for cell in range(cells):
            red, green, blue = (
                table[at, cell],
                table[at + np.uint64(1), cell],
                table[at + np.uint64(2), cell],
            )
            mean, present = table[_SUM + 1, cell], smaller(table[_COUNT, cell], ONE)
            base = ONE if group == 0 else (mean * mean if group == 3 else mean)
            level = larger(power * log(green / base), np.float32(-5)) * np.float32(LEVEL_SCALE)
            out[1 + 3 * group, cell] = present * power * _chroma(green, red)
            out[2 + 3 * group, cell] = present * power * _chroma(green, blue)
            out[3 + 3 * group, cell] = present * (level + ONE if group == 3 else level)
    for k in range(2):
        for cell in range(cells):
            covariance = table[_RED_GREEN + k, cell] - table[_SUM + 2 * k, cell] * table[_SUM + 1, cell]
            spread = np.sqrt(table[_SQUARE + 2 * k, cell]) * np.sqrt(table[_SQUARE + 1, cell])
            # Near zero where only shading varies, which scales all channels alike.
            disagreement = np.float32(1.002) - larger(smaller(covariance / spread, ONE), -ONE)
            out[13 + k, cell] = smaller(table[_COUNT, cell], ONE) * (
                HALF * log(disagreement) + np.float32(1.5)
            )
    to_top = ONE / (from_bits(top) * to_green + _TINY)
    for cell in range(cells):
        present = smaller(table[_COUNT, cell], ONE)
        out[0, cell] = present
        out[15, cell] = present * (np.float32(2) * np.sqrt(table[_MAX + 1, cell] * to_top) - ONE)
    return float(log(green_sum / red_sum)), float(log(green_sum / blue_sum)), float(usable)


@functools.cache
def cell_describer(side: int) -> Kernel:
    """Describes `planes` (N, 3, h, w) in `out` (N, FEATURES, cells). Cells of `side` samples go row by row.

    Feature 0 is 1 for a usable cell, and 1 and 2 are its chroma. An unusable cell is all zero.
    `totals` (N, 3) receives each picture's mean u and v, and its number of usable cells.
    """

    def describe_cells(planes: np.ndarray, out: np.ndarray, totals: np.ndarray) -> None:
        count, _, height, width = planes.shape
        rows, columns = (height + side - 1) // side, (width + side - 1) // side
        cells, ragged = rows * columns, height % side + width % side > 0
        whole = np.zeros((3 * ragged, rows * side, columns * side), np.float32)
        strips = aligned(_STATISTICS * cells * side).reshape(_STATISTICS, cells * side)
        table = aligned(_STATISTICS * cells).reshape(_STATISTICS, cells)
        for index in range(count):
            _reduce_down(_padded(planes[index], whole) if ragged else planes[index], side, strips)
            _reduce_across(strips, side, table)
            totals[index, 0], totals[index, 1], totals[index, 2] = _to_features(table, out[index])

    arrays = numba.float32[:, :, :, ::1], numba.float32[:, :, ::1], numba.float32[:, ::1]
    return typed_kernel(describe_cells, *arrays)
