"""Multiply pixels by gains, constant or varying, and keep blown highlights white.

Rows are flat runs of interleaved values, so the same vector loops serve RGB, RGBA and mosaics.
Rows take turns among one or two kinds. For each kind, and each place in a run, `pattern` (kinds, 2, RUN)
gives the black level and the ceiling (none for alpha), and `sides` says where its green neighbour is (±1, or
0 for green and alpha).
"""

import functools

import numba
import numpy as np

from .arithmetic import HALF, INFINITY, ONE, ZERO, as_bits, decode, encode, larger, smaller
from .compilation import Kernel, typed_kernel
from .streaming import aligned, prefetch, rows_type
from .words import adjacent

# Values in a run: whole pixels of 2, 3 or 4 channels, and few enough that reading overlaps with arithmetic.
RUN = 384
# A table has a row for each gain from 1/32 to 32, indexed by the gain's leading bits.
_FIRST_LEVEL = int(np.float32(1 / 32).view(np.int32)) >> 16
TABLE_GAINS = ((np.arange(1280, dtype=np.int32) + _FIRST_LEVEL << 16) + 0x8000).view(np.float32)
_LAST_ROW = len(TABLE_GAINS) - 1
# A value within 1 / KNEE of white may be clipped, so it is not pulled below its green neighbour.
KNEE = 16
# Where a run's values start among their copies: a whole vector in, with room for a neighbour before.
_FIRST = 64
# How many bytes ahead memory is asked for.
_AHEAD = 2048


def real_type(dtype: np.dtype) -> type[np.floating]:
    """The float that the arithmetic is done in."""
    return np.float32 if np.can_cast(dtype, np.float32) else np.float64


@functools.cache
def row_scaler(dtype: np.dtype, curved: bool, varying: bool, table_channels: int = 0) -> Kernel:
    """Scales `values` (rows, length) into `out`, which may be the same array.

    `gains` is (kinds, 1, RUN). If `varying` it has whole rows: `blend[y]` = 2.25 takes a quarter of row 3 and
    the rest of row 2. `lift` says that some gain is below 1. With `table_channels` of 3 or 4, results
    are looked up in `table`, which has a row for each of `TABLE_GAINS` or, if constant, channels 0 and 2.
    """
    whole = dtype.kind != "f"
    stored, half_row = dtype.type, 2**15 if dtype.itemsize == 2 else 2**7
    real, size = real_type(dtype), dtype.itemsize
    signed, rounded = dtype.kind == "i", np.int32 if real is np.float32 else stored

    def scale_rows(
        values: np.ndarray,
        out: np.ndarray,
        gains: np.ndarray,
        blend: np.ndarray,
        pattern: np.ndarray,
        sides: np.ndarray,
        curve: tuple,
        table: np.ndarray,
        lift: bool,
    ) -> None:
        run, kinds = aligned(_FIRST + RUN + 1, stored), len(pattern)
        gain, levels = aligned(kinds * RUN, np.float32), aligned(kinds * 2 * RUN, real)
        entry, linear = aligned(RUN, np.uint32), aligned(RUN, np.float32)
        white, length = real(pattern[0, 1, 0]), values.shape[1]
        top, knee = stored(white), stored(white - white / KNEE + whole)
        for k in range(kinds):
            for i in range(RUN):
                levels[2 * k * RUN + i], levels[(2 * k + 1) * RUN + i] = pattern[k, 0, i], pattern[k, 1, i]
                gain[k * RUN + i] = ONE if varying else gains[k, 0, i]
        for y in range(len(values)):
            line, result, kind = adjacent(values[y]), adjacent(out[y]), y & (kinds - 1) & 1
            own, blacks, ceilings = kind * RUN, 2 * kind * RUN, (2 * kind + 1) * RUN
            for start in range(0, length, RUN):
                count, first = min(RUN, length - start), np.uint64(start)
                near_white = False
                prefetch(line, start * size + _AHEAD, RUN * size)
                prefetch(result, start * size + _AHEAD, RUN * size)
                for i in range(count):
                    run[_FIRST + i] = line[first + np.uint64(i)]
                if varying:
                    upper = np.uint64(blend[y])
                    lower = np.uint64(min(int(upper) + 1, gains.shape[1] - 1))
                    share = blend[y] - np.float32(upper)
                    for i in range(count):
                        above = gains[kind, upper, first + np.uint64(i)]
                        gain[own + i] = above + share * (gains[kind, lower, first + np.uint64(i)] - above)

                if table_channels:
                    for i in range(count):
                        result[first + np.uint64(i)] = run[_FIRST + i]
                        if varying:
                            level = np.int32(np.int32(as_bits(gain[own + i]) >> 16) - _FIRST_LEVEL)
                            entry[i] = min(max(level, np.int32(0)), np.int32(_LAST_ROW)) * 256 + np.int32(
                                run[_FIRST + i]
                            )
                    for pixel in range(count // table_channels):
                        for channel in (0, 2):
                            at = np.uint64(pixel * table_channels + channel)
                            code = run[at + np.uint64(_FIRST)]
                            index = entry[at] if varying else np.uint32(channel * half_row + np.int64(code))
                            result[first + at] = table[index]
                else:
                    if curved:
                        for i in range(count):
                            level_ = np.float32(
                                (run[_FIRST + i] - levels[blacks + i]) / (white - levels[blacks + i])
                            )
                            linear[i] = decode(level_, curve) * gain[own + i]
                    for i in range(count):
                        value, black = real(run[_FIRST + i]), levels[blacks + i]
                        if curved:
                            scaled = encode(linear[i], curve) * (white - black) + black
                            scaled = value if gain[own + i] == ONE else scaled
                        else:
                            scaled = (value - black) * gain[own + i] + black
                        scaled = larger(smaller(scaled, real(levels[ceilings + i])), real(0))
                        if whole:
                            kept = signed and value < ZERO
                            result[first + np.uint64(i)] = run[_FIRST + i] if kept else rounded(scaled + HALF)
                        else:
                            result[first + np.uint64(i)] = scaled if ZERO <= value < INFINITY else value

                if lift:
                    for i in range(count):
                        near_white |= run[_FIRST + i] > knee
                if near_white:
                    # All in the stored type, which for bytes fits four times as many in a vector.
                    for i in range(count):
                        at = first + np.uint64(i)
                        before, value, after, scaled = (
                            run[_FIRST - 1 + i],
                            run[_FIRST + i],
                            run[_FIRST + 1 + i],
                            result[at],
                        )
                        green = after if sides[kind, i] > 0 else before
                        gap = stored(top - smaller(larger(value, knee), top))
                        least = smaller(stored(top - stored(gap * stored(KNEE))), green)
                        result[at] = (
                            least if (sides[kind, i] != 0) & (value > knee) & (least > scaled) else scaled
                        )

    curve = numba.types.UniTuple(numba.float32, 4)
    arrays = (
        rows_type(dtype, True),
        rows_type(dtype, False),
        numba.float32[:, :, ::1],
        numba.float32[::1],
        numba.from_dtype(real)[:, :, ::1],
    )
    return typed_kernel(
        scale_rows, *arrays, numba.int8[:, ::1], curve, numba.from_dtype(dtype)[::1], numba.boolean
    )


@functools.cache
def row_maximum(words: np.dtype) -> Kernel:
    """The largest of `values` (rows, length) up to `limits` (RUN,), or 0.

    Floats are passed as their bits, with those of the largest finite float as the limit.
    A limit of 0 leaves out alpha.
    """
    word, size = words.type, words.itemsize

    def maximum(values: np.ndarray, limits: np.ndarray) -> int:
        top = word(0)
        for y in range(len(values)):
            line = adjacent(values[y])
            for start in range(0, len(line), RUN):
                prefetch(line, start * size + _AHEAD, RUN * size)
                for i in range(min(RUN, len(line) - start)):
                    value = line[np.uint64(start + i)]
                    top = max(top, value if value <= limits[i] else word(0))
        return top

    return typed_kernel(maximum, rows_type(words, True), numba.from_dtype(words)[::1])
