"""Multiply pixels by gains, constant or varying, and keep blown highlights white.

Rows are flat runs of interleaved values, so the same vector loops serve RGB, RGBA and mosaics.
For each place in a run, `pattern` (2, RUN) gives the black level and the ceiling (none for alpha), and
`sides` says where its green neighbour is (±1, or 0 for green and alpha).
"""

import functools

import numba
import numpy as np

from .arithmetic import HALF, INFINITY, ONE, ZERO, as_bits, decode, encode, larger, smaller
from .compilation import Kernel, typed_kernel

# Values in a run: whole pixels of 2, 3 or 4 channels, and few enough that reading overlaps with arithmetic.
RUN = 384
# A table has a row for each gain from 1/32 to 32, indexed by the gain's leading bits.
_FIRST_LEVEL = int(np.float32(1 / 32).view(np.int32)) >> 16
TABLE_GAINS = ((np.arange(1280, dtype=np.int32) + _FIRST_LEVEL << 16) + 0x8000).view(np.float32)
_LAST_ROW = len(TABLE_GAINS) - 1
# A value within 1 / KNEE of white may be clipped, so it is not pulled below its green neighbour.
KNEE = 16
_FLOATS = numba.float32[:, ::1]


def real_type(dtype: np.dtype) -> type[np.floating]:
    """The float that the arithmetic is done in."""
    return np.float32 if np.can_cast(dtype, np.float32) else np.float64


def _rows(dtype: np.dtype, readonly: bool) -> numba.types.Array:
    return numba.types.Array(numba.from_dtype(dtype), 2, "C", readonly=readonly)


@functools.cache
def row_scaler(dtype: np.dtype, curved: bool, varying: bool, table_channels: int = 0) -> Kernel:
    """Scales `values` (rows, length) into `out`, which may be the same array.

    `span` is the first row, the step between rows, and the number of values to scale in each.
    `gains` is (1, RUN). If `varying` it has whole rows, and `blend[y]` = 2.25 takes a quarter of row 3 and
    the rest of row 2. `lift` says that some gain is below 1. With `table_channels` of 3 or 4, results
    are looked up in `table`, which has a row for each of `TABLE_GAINS` or, if constant, channels 0 and 2.
    """
    whole = dtype.kind != "f"
    stored, half_row = dtype.type, 2**15 if dtype.itemsize == 2 else 2**7
    real = real_type(dtype)
    signed, rounded = dtype.kind == "i", np.int32 if real is np.float32 else stored

    def scale_rows(
        values: np.ndarray,
        out: np.ndarray,
        span: tuple[int, int, int],
        gains: np.ndarray,
        blend: np.ndarray,
        pattern: np.ndarray,
        sides: np.ndarray,
        curve: tuple,
        table: np.ndarray,
        lift: bool,
    ) -> None:
        run = np.zeros(RUN + 2, stored)
        gain = np.empty(RUN, np.float32)
        entry = np.empty(RUN, np.uint32)
        linear = np.empty(RUN, np.float32)
        white = real(pattern[1, 0])
        top, knee = stored(white), stored(white - white / KNEE + whole)
        for i in range(0 if varying else RUN):
            gain[i] = gains[0, i]
        first_row, row_step, length = span
        for row in range(first_row, len(values), row_step):
            y = np.uint64(row)
            for start in range(0, length, RUN):
                count, first = min(RUN, length - start), np.uint64(start)
                near_white = False
                for i in range(count):
                    run[i + 1] = values[y, first + np.uint64(i)]
                if varying:
                    upper = np.uint64(blend[y])
                    lower, share = (
                        np.uint64(min(int(upper) + 1, len(gains) - 1)),
                        blend[y] - np.float32(upper),
                    )
                    for i in range(count):
                        at = first + np.uint64(i)
                        gain[i] = gains[upper, at] + share * (gains[lower, at] - gains[upper, at])

                if table_channels:
                    for i in range(count):
                        out[y, first + np.uint64(i)] = run[i + 1]
                        if varying:
                            level = np.int32(np.int32(as_bits(gain[i]) >> 16) - _FIRST_LEVEL)
                            entry[i] = min(max(level, np.int32(0)), np.int32(_LAST_ROW)) * 256 + run[i + 1]
                    for pixel in range(count // table_channels):
                        for channel in (0, 2):
                            at = np.uint64(pixel * table_channels + channel)
                            code = run[at + np.uint64(1)]
                            index = entry[at] if varying else np.uint32(channel * half_row + code)
                            out[y, first + at] = table[index]
                else:
                    if curved:
                        for i in range(count):
                            level_ = np.float32((run[i + 1] - pattern[0, i]) / (white - pattern[0, i]))
                            linear[i] = decode(level_, curve) * gain[i]
                    for i in range(count):
                        value, black = real(run[i + 1]), pattern[0, i]
                        if curved:
                            scaled = encode(linear[i], curve) * (white - black) + black
                            scaled = value if gain[i] == ONE else scaled
                        else:
                            scaled = (value - black) * gain[i] + black
                        scaled = larger(smaller(scaled, real(pattern[1, i])), real(0))
                        if whole:
                            kept = signed and value < ZERO
                            out[y, first + np.uint64(i)] = run[i + 1] if kept else rounded(scaled + HALF)
                        else:
                            out[y, first + np.uint64(i)] = scaled if ZERO <= value < INFINITY else value

                if lift:
                    for i in range(count):
                        near_white |= run[i + 1] > knee
                if near_white:
                    # All in the stored type, which for bytes fits four times as many in a vector.
                    for i in range(count):
                        at = first + np.uint64(i)
                        before, value, after, scaled = run[i], run[i + 1], run[i + 2], out[y, at]
                        green = after if sides[i] > 0 else before
                        gap = stored(top - smaller(value, top))
                        least = smaller(stored(top - stored(gap * stored(KNEE))), green)
                        out[y, at] = least if (sides[i] != 0) & (value > knee) & (least > scaled) else scaled

    curve = numba.types.UniTuple(numba.float32, 4)
    arrays = (
        _rows(dtype, True),
        _rows(dtype, False),
        numba.types.UniTuple(numba.int64, 3),
        _FLOATS,
        numba.float32[::1],
        numba.from_dtype(real)[:, ::1],
    )
    return typed_kernel(
        scale_rows, *arrays, numba.int8[::1], curve, numba.from_dtype(dtype)[::1], numba.boolean
    )


@functools.cache
def row_maximum(words: np.dtype) -> Kernel:
    """The largest of `values` (rows, length) up to `limits` (RUN,), or 0.

    Floats are passed as their bits, with those of the largest finite float as the limit.
    A limit of 0 leaves out alpha.
    """
    word = words.type

    def maximum(values: np.ndarray, limits: np.ndarray) -> int:
        top = word(0)
        for y in range(len(values)):
            for start in range(0, values.shape[1], RUN):
                for i in range(min(RUN, values.shape[1] - start)):
                    value = values[y, np.uint64(start + i)]
                    top = max(top, value if value <= limits[i] else word(0))
        return top

    return typed_kernel(maximum, _rows(words, True), numba.from_dtype(words)[::1])
