"""Copies that NumPy makes slowly: from odd strides, between byte orders, and to and from float16."""

import functools

import numba
import numpy as np

from .arithmetic import HALF, as_bits, from_bits
from .compilation import Kernel, any_array, kernel, typed_kernel
from .streaming import rows_type
from .words import WORDS, adjacent

# A tile of this many pixels a side stays in the cache, whichever way the source runs.
_TILE = 64
# Between the exponents of the two types, and float16's smallest normal number.
_BIAS = 112 << 23
_SMALLEST = np.float32(2.0**-14)


@functools.cache
def pixel_copier(words: np.dtype) -> Kernel:
    """Copies `source` (h, w, 3 or 4), with any strides, to a contiguous `out`."""

    def copy_pixels(source: np.ndarray, out: np.ndarray) -> None:
        height, width, channels = source.shape
        down, across, _ = source.strides
        span = _TILE if abs(down) < abs(across) else width
        for top in range(0, height, _TILE):
            for left in range(0, width, span):
                for row in range(top, min(top + _TILE, height)):
                    y = np.uint64(row)
                    for column in range(left, min(left + span, width)):
                        x = np.uint64(column)
                        out[y, x, 0], out[y, x, 1] = source[y, x, 0], source[y, x, 1]
                        out[y, x, 2] = source[y, x, 2]
                        if channels == 4:
                            out[y, x, 3] = source[y, x, 3]

    return typed_kernel(copy_pixels, any_array(words, 3), numba.from_dtype(words)[:, :, ::1])


@functools.cache
def byte_swapper() -> Kernel:
    """Copies rows of 16-bit words into the other byte order."""

    def swap_bytes(source: np.ndarray, out: np.ndarray) -> None:
        for y in range(len(source)):
            line, result = adjacent(source[y]), adjacent(out[y])
            for i in range(len(line)):
                result[i] = np.uint16(line[i] << np.uint16(8)) | line[i] >> np.uint16(8)

    return typed_kernel(swap_bytes, rows_type(WORDS[2], True), rows_type(WORDS[2], False))


@kernel
def widen_halves(words: np.ndarray, out: np.ndarray) -> None:
    """Flat float16, as `words`, to float32."""
    for i in range(len(words)):
        size = np.int32(words[i] & 0x7FFF)
        bits = np.int32((size << 13) + (2 * _BIAS if size >= 0x7C00 else _BIAS))
        bits = bits if size >= 0x0400 else as_bits(np.float32(size) * np.float32(2.0**-24))
        out[i] = from_bits(bits | np.int32(words[i] & 0x8000) << 16)


@kernel
def narrow_to_halves(values: np.ndarray, words: np.ndarray) -> None:
    """The reverse, to the nearest. Values past float16's range become infinite."""
    for i in range(len(values)):
        bits = as_bits(values[i])
        size = np.int32(bits & 0x7FFFFFFF)
        word = min(np.int32(np.int32(size - _BIAS + 0x1000) >> 13), np.int32(0x7C00))
        if from_bits(size) < _SMALLEST:
            word = np.int32(from_bits(size) * np.float32(2.0**24) + HALF)
        words[i] = (np.int32(0x7E00) if size > 0x7F800000 else word) | (bits >> 16) & 0x8000
