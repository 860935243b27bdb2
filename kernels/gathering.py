"""Read a grid of samples out of a frame's own memory, whatever its layout.

Every gatherer fills `out`, float32 (4, len(rows), len(columns)): red, green and blue in the data's own
counts, then the largest count that went into each sample. `rows` and `columns` give the top-left pixels.
"""

import functools

import numba
import numpy as np

from .arithmetic import HALF, INFINITY, ZERO, from_bits, larger, smaller
from .compilation import Kernel, any_array, inline, typed_kernel

# Data is passed in viewed as the unsigned type of its item size.
WORDS = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}

_GRID = (numba.uint32[::1], numba.uint32[::1], numba.float32[:, :, ::1])
_QUARTER = np.float32(0.25)
_NEXT = np.uint32(1)
_UNSIGNED, _SIGNED, _FLOAT = range(3)


@inline
def _reverse_bytes(bits: np.uint64) -> np.uint64:
    bytes_, pairs = np.uint64(0x00FF00FF00FF00FF), np.uint64(0x0000FFFF0000FFFF)
    bits = (bits & bytes_) << np.uint64(8) | (bits >> np.uint64(8)) & bytes_
    bits = (bits & pairs) << np.uint64(16) | (bits >> np.uint64(16)) & pairs
    return bits << np.uint64(32) | bits >> np.uint64(32)


@inline
def _number(word: np.unsignedinteger, storage: tuple[int, int, bool]) -> np.float32:
    """The value of a stored word. Numba itself reads neither float16 nor a foreign byte order."""
    kind, size, swapped = storage
    bits = np.uint64(word)
    spare = np.uint64(64 - 8 * size)
    if swapped:
        bits = _reverse_bytes(bits) >> spare
    if kind == _UNSIGNED:
        return np.float32(bits)
    if kind == _SIGNED:
        return np.float32(np.int64(bits << spare) >> np.int64(spare))
    if size == 8:
        return np.float32(np.uint64(bits).view(np.float64))
    if size == 4:
        return from_bits(np.uint32(bits))
    # Half floats from 0x7C00 up are infinite, NaN or negative: all equally unusable.
    return from_bits(bits << np.uint64(13)) * np.float32(2.0**112) if bits < 0x7C00 else -INFINITY


def _storage(dtype: np.dtype) -> tuple[int, int, bool]:
    return "uif".index(dtype.kind), dtype.itemsize, not dtype.isnative


@functools.cache
def rgb_gatherer(dtype: np.dtype, blocks: bool) -> Kernel:
    """Reads (H, W, 3+) words: single pixels, or the means of 2×2 blocks, which halve the noise."""
    storage = _storage(dtype)

    def gather_pixels(words: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
        for i in range(len(rows)):
            y = rows[i]
            for j in range(len(columns)):
                x = columns[j]
                red = _number(words[y, x, 0], storage)
                green = _number(words[y, x, 1], storage)
                blue = _number(words[y, x, 2], storage)
                out[0, i, j], out[1, i, j], out[2, i, j] = red, green, blue
                out[3, i, j] = larger(larger(red, green), blue)

    def gather_blocks(words: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
        for i in range(len(rows)):
            y = rows[i]
            for j in range(len(columns)):
                x = columns[j]
                peak = ZERO
                for channel in range(3):
                    a = _number(words[y, x, channel], storage)
                    b = _number(words[y, x + _NEXT, channel], storage)
                    c = _number(words[y + _NEXT, x, channel], storage)
                    d = _number(words[y + _NEXT, x + _NEXT, channel], storage)
                    negative = storage[0] != _UNSIGNED and smaller(smaller(a, b), smaller(c, d)) < ZERO
                    out[channel, i, j] = -INFINITY if negative else (a + b + c + d) * _QUARTER
                    peak = larger(peak, larger(larger(a, b), larger(c, d)))
                out[3, i, j] = peak

    return typed_kernel(
        gather_blocks if blocks else gather_pixels, any_array(WORDS[dtype.itemsize], 3), *_GRID
    )


@inline
def _photosite(words: np.ndarray, y: int, x: int, storage: tuple, packed_bits: int) -> np.float32:
    if packed_bits == 0:
        return _number(words[y, x], storage)
    # CSI-2 stores a group's high bytes first, then all their low bits, least significant first.
    low_bits = packed_bits - 8
    group = 2 if packed_bits == 12 else 4
    place = np.int64(x) % group
    start = np.int64(x) // group * (group * packed_bits // 8)
    low = np.int64(words[y, np.uint32(start + group)])
    if packed_bits == 14:
        low |= np.int64(words[y, np.uint32(start + 5)]) << 8 | np.int64(words[y, np.uint32(start + 6)]) << 16
    high = np.int64(words[y, np.uint32(start + place)])
    return np.float32(high << low_bits | low >> place * low_bits & (1 << low_bits) - 1)


@functools.cache
def bayer_gatherer(dtype: np.dtype, packed_bits: int) -> Kernel:
    """Reads one 2×2 quad a sample. `packed_bits` is 10, 12 or 14 for CSI-2 bytes, otherwise 0."""
    storage = _storage(dtype)

    def gather_quads(
        words: np.ndarray, red_y: int, red_x: int, rows: np.ndarray, columns: np.ndarray, out: np.ndarray
    ) -> None:
        for i in range(len(rows)):
            y_red, y_blue = np.uint32(rows[i] + red_y), np.uint32(rows[i] + 1 - red_y)
            for j in range(len(columns)):
                x_red, x_blue = np.uint32(columns[j] + red_x), np.uint32(columns[j] + 1 - red_x)
                red = _photosite(words, y_red, x_red, storage, packed_bits)
                green = _photosite(words, y_red, x_blue, storage, packed_bits)
                other_green = _photosite(words, y_blue, x_red, storage, packed_bits)
                blue = _photosite(words, y_blue, x_blue, storage, packed_bits)
                out[0, i, j], out[1, i, j], out[2, i, j] = red, (green + other_green) * HALF, blue
                out[3, i, j] = larger(larger(red, blue), larger(green, other_green))

    return typed_kernel(gather_quads, any_array(WORDS[dtype.itemsize], 2), numba.int64, numba.int64, *_GRID)


def _gather_yuv(
    luma: np.ndarray,
    cb: np.ndarray,
    cr: np.ndarray,
    row_shift: int,
    to_rgb: tuple,
    rows: np.ndarray,
    columns: np.ndarray,
    out: np.ndarray,
) -> None:
    luma_black, luma_scale, red_cr, green_cb, green_cr, blue_cb = to_rgb
    for i in range(len(rows)):
        y = rows[i]
        upper, lower = np.uint32(y >> row_shift), np.uint32(y + 1 >> row_shift)
        for j in range(len(columns)):
            x = columns[j]
            a, b = np.int32(luma[y, x]), np.int32(luma[y, x + _NEXT])
            c, d = np.int32(luma[y + _NEXT, x]), np.int32(luma[y + _NEXT, x + _NEXT])
            out[0, i, j] = a + b + c + d
            out[1, i, j] = np.int32(cb[upper, x >> _NEXT]) + np.int32(cb[lower, x >> _NEXT])
            out[2, i, j] = np.int32(cr[upper, x >> _NEXT]) + np.int32(cr[lower, x >> _NEXT])
            out[3, i, j] = max(max(a, b), max(c, d))
        for j in range(len(columns)):
            gray = (out[0, i, j] * _QUARTER - luma_black) * luma_scale
            brightest = (out[3, i, j] - luma_black) * luma_scale
            u, v = out[1, i, j] * HALF - np.float32(128), out[2, i, j] * HALF - np.float32(128)
            red, green, blue = red_cr * v, green_cb * u + green_cr * v, blue_cb * u
            out[0, i, j], out[1, i, j], out[2, i, j] = gray + red, gray + green, gray + blue
            out[3, i, j] = brightest + larger(larger(red, green), blue)


@functools.cache
def yuv_gatherer() -> Kernel:
    """Reads 2×2 blocks as R'G'B' in 0..255. `row_shift` is 1 where two rows share their chroma."""
    plane = any_array(np.dtype(np.uint8), 2)
    to_rgb = numba.types.UniTuple(numba.float32, 6)
    return typed_kernel(_gather_yuv, plane, plane, plane, numba.int64, to_rgb, *_GRID)


def _drop_masked(mask: np.ndarray, reach: int, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> int:
    kept = 0
    for i in range(len(rows)):
        for j in range(len(columns)):
            y, x = np.int64(rows[i]), np.int64(columns[j])
            if mask[y, x] and mask[y, x + reach] and mask[y + reach, x] and mask[y + reach, x + reach]:
                kept += 1
            else:
                out[1, i, j] = -INFINITY
    return kept


@functools.cache
def mask_applier() -> Kernel:
    """Spoils each sample that touches a False pixel, and counts the rest. `reach` is 1 for blocks."""
    return typed_kernel(_drop_masked, any_array(np.dtype(bool), 2), numba.int64, *_GRID)
