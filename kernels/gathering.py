"""Read a grid of samples out of a frame's own memory, whatever its layout.

Every gatherer fills `out`, float32 (4, len(rows), len(columns)): red, green and blue in the data's own
counts, then the largest count that went into each sample. `rows` and `columns` give the top-left pixels,
strictly ascending, and even for Bayer and YUV.

Scattered reads cannot be vectorised but arithmetic can, so words are first copied side by side.
"""

import functools

import numba
import numpy as np

from .arithmetic import HALF, INFINITY, ZERO, larger, smaller
from .compilation import Kernel, any_array, inline, typed_kernel
from .words import UNSIGNED, WORDS, Storage, adjacent, number, storage_of

POSITIONS_AND_OUT = (numba.uint32[::1], numba.uint32[::1], numba.float32[:, :, ::1])
_QUARTER = np.float32(0.25)
_NEXT = np.uint32(1)


@inline
def _put(a: np.float32, b: np.float32, c: np.float32, first: int, planes: np.ndarray, k: int) -> None:
    planes[first, k], planes[1, k], planes[2 - first, k] = a, b, c
    planes[3, k] = larger(larger(a, b), c)


@functools.cache
def pixel_gatherer(dtype: np.dtype) -> Kernel:
    """Reads single pixels of (H, W, 3+) words. `first` is the first channel's plane: 0, or 2 for BGR."""
    storage, size = storage_of(dtype), dtype.itemsize

    def gather(words: np.ndarray, first: int, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
        height, width = len(rows), len(columns)
        planes = out.reshape(4, height * width)
        if words.shape == (height, width, 3) and words.strides[:2] == (width * size, size):
            # Channels first, as tensors keep them.
            one, two, three = adjacent(words[:, :, 0]), adjacent(words[:, :, 1]), adjacent(words[:, :, 2])
            for k in range(height * width):
                a, b, c = number(one[k], storage), number(two[k], storage), number(three[k], storage)
                _put(a, b, c, first, planes, k)
            return
        if words.shape == (height, width, 3) and words.strides == (3 * width * size, 3 * size, size):
            picked = adjacent(words)
        else:
            picked = copy = np.empty(3 * height * width, words.dtype)
            for i in range(height):
                y = rows[i]
                for j in range(width):
                    x, k = columns[j], 3 * (i * width + j)
                    pixel = words[y, x, 0], words[y, x, 1], words[y, x, 2]
                    copy[np.uint64(k)], copy[np.uint64(k + 1)], copy[np.uint64(k + 2)] = pixel
        for k in range(height * width):
            a = number(picked[np.uint64(3 * k)], storage)
            b = number(picked[np.uint64(3 * k + 1)], storage)
            c = number(picked[np.uint64(3 * k + 2)], storage)
            _put(a, b, c, first, planes, k)

    return typed_kernel(gather, any_array(WORDS[size], 3), numba.int64, *POSITIONS_AND_OUT)


@functools.cache
def block_gatherer(dtype: np.dtype, by_columns: bool) -> Kernel:
    """As `pixel_gatherer`, but reads the means of 2×2 blocks, which halve the noise.

    `by_columns` suits Fortran order: a band of rows is then read one column at a time.
    """
    storage, size, band = storage_of(dtype), dtype.itemsize, 32 if by_columns else 1

    def gather(words: np.ndarray, first: int, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
        width = len(columns)
        packed = words.shape[2] == 3 and words.strides[1] == 3 * size and words.strides[2] == size
        # The spare words keep the rows from competing for one set of the cache.
        pairs = np.empty((band, 2, 6 * width + 8), words.dtype)
        for top in range(0, len(rows), band):
            y, height = rows[top], min(band, len(rows) - top) if by_columns else 1
            if packed and not by_columns:
                upper, lower = adjacent(words[y]), adjacent(words[y + _NEXT])
                for j in range(width):
                    # Reading all before writing any lets six words move as one.
                    above, below = _six(upper, columns[j]), _six(lower, columns[j])
                    for k in range(6):
                        pairs[0, 0, np.uint64(6 * j + k)] = above[k]
                    for k in range(6):
                        pairs[0, 1, np.uint64(6 * j + k)] = below[k]
            else:
                for j in range(width):
                    for i in range(height):
                        y = rows[np.uint64(top + i)]
                        for k in range(6):
                            x = np.uint32(columns[j] + k // 3)
                            pairs[i, 0, np.uint64(6 * j + k)] = words[y, x, k % 3]
                            pairs[i, 1, np.uint64(6 * j + k)] = words[y + _NEXT, x, k % 3]
            for i in range(height):
                row = np.uint64(top + i)
                for j in range(width):
                    peak = ZERO
                    for channel in range(3):
                        left, right = np.uint64(6 * j + channel), np.uint64(6 * j + 3 + channel)
                        a, b = number(pairs[i, 0, left], storage), number(pairs[i, 0, right], storage)
                        c, d = number(pairs[i, 1, left], storage), number(pairs[i, 1, right], storage)
                        negative = storage[0] != UNSIGNED and smaller(smaller(a, b), smaller(c, d)) < ZERO
                        mean = (a + b + c + d) * _QUARTER
                        out[abs(first - channel), row, j] = -INFINITY if negative else mean
                        peak = larger(peak, larger(larger(a, b), larger(c, d)))
                    out[3, row, j] = peak

    return typed_kernel(gather, any_array(WORDS[size], 3), numba.int64, *POSITIONS_AND_OUT)


@inline
def _six(line: np.ndarray, column: np.uint32) -> tuple:
    k = 3 * np.int64(column)
    return line[k], line[k + 1], line[k + 2], line[k + 3], line[k + 4], line[k + 5]


@functools.cache
def yuv_gatherer(dtype: np.dtype, chroma_across: int) -> Kernel:
    """Reads 2×2 blocks as R'G'B'. `row_shift` is 1 where two rows share their chroma.

    `terms` is luma's black, chroma's zero, luma's scale, then red by Cr, green by Cb and Cr, and blue by Cb.
    """
    storage, shared = storage_of(dtype), chroma_across == 2

    def gather(
        luma: np.ndarray,
        cb: np.ndarray,
        cr: np.ndarray,
        row_shift: int,
        terms: np.ndarray,
        rows: np.ndarray,
        columns: np.ndarray,
        out: np.ndarray,
    ) -> None:
        luma_black, zero, luma_scale, red_cr = terms[0], terms[1], terms[2], terms[3]
        green_cb, green_cr, blue_cb = terms[4], terms[5], terms[6]
        width = len(columns)
        picked = np.empty((12, width), luma.dtype)
        for i in range(len(rows)):
            for line in range(2):
                y = np.uint32(rows[i] + line)
                row = np.uint32(y >> row_shift)
                for j in range(width):
                    x = columns[j]
                    picked[line, j], picked[2 + line, j] = luma[y, x], luma[y, x + _NEXT]
                    site = x >> _NEXT if shared else x
                    picked[4 + line, j], picked[6 + line, j] = cb[row, site], cr[row, site]
                    if not shared:
                        picked[8 + line, j], picked[10 + line, j] = cb[row, x + _NEXT], cr[row, x + _NEXT]
            for j in range(width):
                a, b = number(picked[0, j], storage), number(picked[1, j], storage)
                c, d = number(picked[2, j], storage), number(picked[3, j], storage)
                u, v = _mean(picked, 4, j, storage), _mean(picked, 6, j, storage)
                if not shared:
                    u, v = (
                        (u + _mean(picked, 8, j, storage)) * HALF,
                        (v + _mean(picked, 10, j, storage)) * HALF,
                    )
                u, v = u - zero, v - zero
                gray = ((a + b + c + d) * _QUARTER - luma_black) * luma_scale
                brightest = (larger(larger(a, b), larger(c, d)) - luma_black) * luma_scale
                red, green, blue = red_cr * v, green_cb * u + green_cr * v, blue_cb * u
                out[0, i, j], out[1, i, j], out[2, i, j] = gray + red, gray + green, gray + blue
                out[3, i, j] = brightest + larger(larger(red, green), blue)

    plane = any_array(WORDS[dtype.itemsize], 2)
    return typed_kernel(gather, plane, plane, plane, numba.int64, numba.float32[::1], *POSITIONS_AND_OUT)


@inline
def _mean(picked: np.ndarray, first: int, j: int, storage: Storage) -> np.float32:
    return (number(picked[first, j], storage) + number(picked[first + 1, j], storage)) * HALF
