"""Correct Y'CbCr frames in their own layout.

Each row of sites is copied aside and back, so that every loop vectorises and the output may be the input.
"""

import functools

import numba
import numpy as np

from . import sites as steps
from .compilation import Kernel, inline, typed_kernel
from .rendered import SRGB, folded, inverse, to_camera, tone_of
from .sites import AFTER, BEFORE, RUN, WORK, Four
from .streaming import aligned, borrowed, prefetch, rows_type
from .words import adjacent

# Three planes; luma and a plane of chroma pairs; or one plane, as in YUYV or as in UYVY.
PLANAR, SEMI_PLANAR, LUMA_FIRST, CHROMA_FIRST = range(4)
# Gains in linear light; or the correction in `rendered`, for one light, for a map, or for codes not sRGB's.
PLAIN, RENDERED, LOCAL, RECODED = range(4)


@inline
def _four(terms: np.ndarray, i: int) -> Four:
    return terms[i, 0], terms[i, 1], terms[i, 2], terms[i, 3]


@inline
def _all_borrowed(arrays: tuple) -> tuple:
    return borrowed(arrays[0]), borrowed(arrays[1]), borrowed(arrays[2]), borrowed(arrays[3])


@inline
def _copy(source: np.ndarray, out: np.ndarray, count: int) -> None:
    for i in range(count):
        out[i] = source[i]


@inline
def _split(pairs: np.ndarray, one: np.ndarray, other: np.ndarray, count: int) -> None:
    for i in range(count):
        one[i], other[i] = pairs[2 * i], pairs[2 * i + 1]


@inline
def _join(one: np.ndarray, other: np.ndarray, pairs: np.ndarray, count: int) -> None:
    for i in range(count):
        pairs[2 * i], pairs[2 * i + 1] = one[i], other[i]


@inline
def _line(plane: np.ndarray, y: int) -> np.ndarray:
    """The last row stands in for one that an odd height lacks."""
    return adjacent(plane[min(y, len(plane) - 1)])


@inline
def _ask(plane: np.ndarray, out: np.ndarray, y: int, ahead: int, start: int, count: int) -> None:
    """Prefetch the bytes that the next row of sites will read, and that this one will write."""
    prefetch(_line(plane, y + ahead), start, count)
    prefetch(_line(out, y), start, count)


@functools.cache
def yuv_corrector(dtype: np.dtype, across: int, down: int, method: int) -> Kernel:
    """Corrects up to three stored planes, whose rows are contiguous. A site is `across` × `down` pixels.

    `gains` is (channels, h, sites), padded to whole runs. For a row of sites, `blend[y]` = 2.25 takes a
    quarter of its row 3 and the rest of row 2. `terms` (8, 4) has an affine map from luma and the chromas, in
    their stored order, to R'G'B' in 0..1; the map back; the luma that no gain moves, luma's black and white,
    and the highest code; and the curve. `shift` counts the unused bits below a value.
    """
    word, size = dtype.type, dtype.itemsize
    sum_type, ratio_type = (np.int16, np.int16) if size == 1 else (np.int32, np.float32)

    def correct(
        first: np.ndarray,
        second: np.ndarray,
        third: np.ndarray,
        first_out: np.ndarray,
        second_out: np.ndarray,
        third_out: np.ndarray,
        arrangement: int,
        width: int,
        gains: np.ndarray,
        blend: np.ndarray,
        terms: np.ndarray,
        shift: int,
        shoulder: float,
    ) -> int:
        sites, room, form = (
            -(-width // across),
            gains.shape[2],
            (across, down, shift & 15 if size > 1 else 0, size == 1),
        )
        to_rgb = _four(terms, 0), _four(terms, 1), _four(terms, 2)
        to_yuv = _four(terms, 3), _four(terms, 4), _four(terms, 5)
        levels, curve = _four(terms, 6), _four(terms, 7)
        tone, into = tone_of(np.float32(shoulder)), to_camera(np.float32(shoulder))
        back, matrix = inverse(into), folded(into, (gains[0, 0, 0], gains[1, 0, 0], gains[2, 0, 0]))
        owned = (
            (
                aligned(across * room, word),
                aligned(across * room, word),
                aligned(room, word),
                aligned(room, word),
            ),
            (
                aligned(2 * room, word),
                aligned(WORK, np.float32),
                aligned(RUN, sum_type),
                aligned(2 * RUN, ratio_type),
            ),
        )
        upper_lumas, lower_lumas, one, other = lines = _all_borrowed(owned[0])
        pairs, work, sums, ratios = _all_borrowed(owned[1])
        first, second, third, gains = _all_borrowed((first, second, third, gains))
        first_out, second_out, third_out = borrowed(first_out), borrowed(second_out), borrowed(third_out)
        packed = down == 1 and across == 2 and arrangement >= LUMA_FIRST
        step = size * across * (1 + packed)
        evens, odds = (pairs, upper_lumas) if arrangement == CHROMA_FIRST else (upper_lumas, pairs)
        for y in range(len(blend)):
            if packed:
                _split(_line(first, y), evens, odds, 2 * sites)
            else:
                _copy(_line(first, down * y), upper_lumas, width)
            if down == 2:
                _copy(_line(first, 2 * y + 1), lower_lumas, width)
            # An odd width leaves the last site a luma short.
            spare = upper_lumas[across * sites - 1]
            upper_lumas[across * sites - 1] = upper_lumas[width - 1]
            lower_lumas[across * sites - 1] = lower_lumas[width - 1]
            if arrangement == PLANAR:
                _copy(_line(second, y), one, sites)
                _copy(_line(third, y), other, sites)
            else:
                _split(adjacent(pairs) if packed else _line(second, y), one, other, sites)

            upper = np.uint64(blend[y])
            lower, share = np.uint64(min(int(upper) + 1, gains.shape[1] - 1)), blend[y] - np.float32(upper)
            for start in range(0, room, RUN):
                for line in range(down):
                    _ask(first, first_out, down * y + line, down, step * start, step * RUN)
                if arrangement == PLANAR:
                    _ask(second, second_out, y, 1, size * start, size * RUN)
                    _ask(third, third_out, y, 1, size * start, size * RUN)
                elif arrangement == SEMI_PLANAR:
                    _ask(second, second_out, y, 1, 2 * size * start, 2 * size * RUN)
                place = gains, upper, lower, share, start
                steps.sum_lumas(lines, start, form, sums)
                steps.read_sites(lines, start, form, to_rgb, levels, sums, work)
                if method == PLAIN:
                    steps.scale_channel(work, 0, place, curve)
                    steps.scale_channel(work, 1, place, curve)
                    steps.keep_blown_white(work)
                elif method == RENDERED:
                    steps.render(work, tone, matrix)
                else:
                    if method == RECODED:
                        steps.recode(work, BEFORE, curve, SRGB)
                    steps.render_locally(work, tone, into, place, back)
                    if method == RECODED:
                        steps.recode(work, AFTER, SRGB, curve)
                steps.write_sites(lines, start, form, to_yuv, levels, work, ratios)

            if arrangement == PLANAR:
                _copy(one, _line(second_out, y), sites)
                _copy(other, _line(third_out, y), sites)
            else:
                _join(one, other, adjacent(pairs) if packed else _line(second_out, y), sites)
            if packed:
                if width % 2:
                    upper_lumas[width] = spare
                _join(evens, odds, _line(first_out, y), 2 * sites)
            else:
                _copy(upper_lumas, _line(first_out, down * y), width)
            if down == 2:
                _copy(lower_lumas, _line(first_out, 2 * y + 1), width)
        # Numba frees an array after its last use, which must be here.
        return len(owned)

    plane, out = rows_type(dtype, True), rows_type(dtype, False)
    floats = numba.float32
    rest = (
        numba.int64,
        numba.int64,
        floats[:, :, ::1],
        floats[::1],
        floats[:, ::1],
        numba.int64,
        numba.float64,
    )
    return typed_kernel(correct, plane, plane, plane, out, out, out, *rest)
