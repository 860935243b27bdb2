"""The patch CNN's input, and the gradient of its first layer.

Four 32×32 patches hold 64 pooling cells. `pixels` is float32 (pixel of a cell, channel, cell), with
the cells last so that every step is a vector loop across them. Cell 16 p + 4 y + x lies in patch p.
"""

import numpy as np

from .arithmetic import INFINITY, ONE, ZERO, as_bits
from .compilation import kernel
from .memory import aligned

SIDE = 32
PATCHES = 4
CELLS = 64
# Where each level of the pyramid starts in `pixels`: its cells are 8, 4, 2 and 1 pixels wide.
LEVEL_STARTS = (0, 64, 80, 84, 85)

_PER_PATCH = CELLS // PATCHES
_ROW = 3 * CELLS
_LUMA = tuple(np.array([0.299, 0.587, 0.114], np.float32))


@kernel
def cut_patches(planes: np.ndarray, pixels: np.ndarray) -> None:
    """Fill level 0 from the four corners of `planes` (3, h, w). A side under 32 is stretched."""
    _, height, width = planes.shape
    rows, columns = np.empty(2 * SIDE, np.uint32), np.empty(2 * SIDE, np.uint32)
    for i in range(SIDE):
        rows[i], columns[i] = i * min(height, SIDE) // SIDE, i * min(width, SIDE) // SIDE
        rows[SIDE + i] = rows[i] + max(height - SIDE, 0)
        columns[SIDE + i] = columns[i] + max(width - SIDE, 0)
    flat = pixels.reshape(pixels.size)
    for channel in range(3):
        for y in range(2 * SIDE):
            line = planes[channel, rows[y]]
            first = (y & 7) * 8 * _ROW + channel * CELLS + (y >> 5) * 32 + (y >> 3 & 3) * 4
            for x in range(2 * SIDE):
                flat[np.uint64(first + (x & 7) * _ROW + (x >> 5) * 16 + (x >> 3 & 3))] = line[columns[x]]


@kernel
def normalise_patches(pixels: np.ndarray, salient: int, counts: np.ndarray) -> None:
    """Black out all but each patch's `salient` brightest pixels, and scale the rest to a mean sum of 1.

    Pixels that tie with the last one stay. `counts` (4,) receives the number left in each patch.
    """
    flat = pixels.reshape(pixels.size)
    lumas = np.empty(64 * CELLS, np.int32)
    for k in range(64):
        for cell in range(CELLS):
            at = k * _ROW + cell
            luma = _LUMA[0] * flat[at] + _LUMA[1] * flat[at + CELLS] + _LUMA[2] * flat[at + 2 * CELLS]
            lumas[k * CELLS + cell] = as_bits(luma)

    # Bisect on the bits of the luma, for all four patches at once.
    limits, reached = np.zeros(CELLS, np.int32), np.empty(CELLS, np.int32)
    for step in range(31 if salient < SIDE * SIDE else 0):
        bit = np.int32(1 << (30 - step))
        for cell in range(CELLS):
            reached[cell] = 0
        for y in range(8):
            for cell in range(CELLS):
                trial, count = np.int32(limits[cell] | bit), reached[cell]
                for x in range(8):
                    count = np.int32(count + (lumas[(8 * y + x) * CELLS + cell] >= trial))
                reached[cell] = count
        for first in range(0, CELLS, _PER_PATCH):
            count = np.int32(0)
            for cell in range(_PER_PATCH):
                count = np.int32(count + reached[np.uint64(first + cell)])
            for cell in range(_PER_PATCH):
                limits[np.uint64(first + cell)] |= bit if count >= salient else 0

    sums = np.zeros(2 * CELLS, np.float32)
    for k in range(64):
        for cell in range(CELLS):
            at, kept = k * _ROW + cell, lumas[k * CELLS + cell] >= max(limits[cell], np.int32(1))
            total = flat[at] + flat[at + CELLS] + flat[at + 2 * CELLS]
            sums[cell] += total if kept else ZERO
            sums[CELLS + cell] += ONE if kept else ZERO
    for patch in range(PATCHES):
        total = number = ZERO
        for cell in range(patch * _PER_PATCH, (patch + 1) * _PER_PATCH):
            total, number = total + sums[cell], number + sums[CELLS + cell]
        counts[patch] = number
        for cell in range(patch * _PER_PATCH, (patch + 1) * _PER_PATCH):
            sums[cell] = number / total if number else ZERO
    for k in range(64):
        for cell in range(CELLS):
            scale = sums[cell] if lumas[k * CELLS + cell] >= limits[cell] else ZERO
            for channel in range(3):
                flat[k * _ROW + channel * CELLS + cell] *= scale


@kernel
def build_pyramid(pixels: np.ndarray) -> None:
    """Fill levels 1 to 3, each with the 2×2 means of the one before."""
    rows = pixels.reshape(len(pixels), _ROW)
    for level in range(3):
        side = 4 >> level
        for k in range(side * side):
            first = LEVEL_STARTS[level] + k // side * 4 * side + k % side * 2
            a, b, c, d = rows[first], rows[first + 1], rows[first + 2 * side], rows[first + 2 * side + 1]
            mean = rows[LEVEL_STARTS[level + 1] + k]
            for i in range(_ROW):
                mean[i] = np.float32(0.25) * (a[i] + b[i] + c[i] + d[i])


@kernel
def add_filter_gradient(
    pixels: np.ndarray, filters: np.ndarray, upstream: np.ndarray, out: np.ndarray
) -> None:
    """Back through one level's convolution and pooling: only a cell's winning pixel counts.

    `filters` and `out` are (3, f), and `upstream` (64, f) is the gradient at the pooled values.
    """
    size, count = len(pixels), filters.shape[1]
    flat, best = pixels.reshape(pixels.size), aligned(count)
    reds, greens, blues = aligned(count), aligned(count), aligned(count)
    run = np.empty(12, np.float32)
    for cell in range(CELLS):
        for f in range(count):
            best[f] = -INFINITY
        for first in range(0, size, 4):
            for i in range(12):
                run[i] = flat[min(first + i // 3, size - 1) * _ROW + i % 3 * CELLS + cell]
            for f in range(count):
                top, red, green, blue = best[f], reds[f], greens[f], blues[f]
                for j in range(4):
                    r, g, b = run[3 * j], run[3 * j + 1], run[3 * j + 2]
                    value = r * filters[0, f] + g * filters[1, f] + b * filters[2, f]
                    wins = value > top
                    top, red = value if wins else top, r if wins else red
                    green, blue = g if wins else green, b if wins else blue
                best[f], reds[f], greens[f], blues[f] = top, red, green, blue
        for f in range(count):
            out[0, f] += upstream[cell, f] * reds[f]
            out[1, f] += upstream[cell, f] * greens[f]
            out[2, f] += upstream[cell, f] * blues[f]
