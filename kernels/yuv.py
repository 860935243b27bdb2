"""Correct Y'CbCr frames in their own layout.

A site is the pixels that share one Cb and Cr. Its mean colour is corrected once, as R'G'B'. The change goes
to its chroma, and to each of its lumas in proportion, as a gain would.

Each row of sites is copied aside first, so that every loop vectorises and the output may be the input.
"""

import functools

import numba
import numpy as np

from .arithmetic import HALF, ONE, ZERO, decode, encode, larger, smaller
from .compilation import Kernel, inline, typed_kernel
from .gains import KNEE
from .rendered import SRGB, Colour, corrected, corrected_locally, folded, inverse, to_camera, tone_of
from .words import adjacent

# Three planes; luma and a plane of chroma pairs; or one plane, as in YUYV or as in UYVY.
PLANAR, SEMI_PLANAR, LUMA_FIRST, CHROMA_FIRST = range(4)
# Gains in linear light; or the correction in `rendered`, for one light, for a map, or for codes not sRGB's.
PLAIN, RENDERED, LOCAL, RECODED = range(4)
_STILL_WHITE = np.float32(0.999)

Row = tuple[np.float32, np.float32, np.float32, np.float32]


@inline
def _row(matrix: np.ndarray, i: int) -> Row:
    return matrix[i, 0], matrix[i, 1], matrix[i, 2], matrix[i, 3]


@inline
def _dot(row: Row, a: np.float32, b: np.float32, c: np.float32) -> np.float32:
    return row[0] * a + (row[1] * b + (row[2] * c + row[3]))


@inline
def _clipped(value: np.float32, top: np.float32) -> np.float32:
    return smaller(larger(value, ZERO), top)


@inline
def _scaled(value: np.float32, green: np.float32, gain: np.float32, curve: tuple) -> np.float32:
    """As `gains.row_scaler` treats a value."""
    scaled = smaller(encode(decode(value, curve) * gain, curve), ONE)
    return larger(scaled, smaller(ONE - (ONE - value) * np.float32(KNEE), green))


@inline
def _recoded(codes: Colour, old: tuple, new: tuple) -> Colour:
    red, green, blue = codes
    return encode(decode(red, old), new), encode(decode(green, old), new), encode(decode(blue, old), new)


@inline
def _with_excess(raw: np.float32, before: np.float32, after: np.float32) -> np.float32:
    """What lay beyond black is kept, as is what lay beyond a white that stays white."""
    return after + (raw - before if raw < ZERO or after > _STILL_WHITE else ZERO)


@inline
def _between(gains: np.ndarray, channel: int, upper: int, lower: int, part: np.float32, j: int) -> np.float32:
    return gains[channel, upper, j] + part * (gains[channel, lower, j] - gains[channel, upper, j])


@functools.cache
def yuv_corrector(dtype: np.dtype, arrangement: int, across: int, down: int, method: int) -> Kernel:
    """Corrects up to three stored planes, whose rows are contiguous. A site is `across` × `down` pixels.

    `gains` is (3, h, sites), and `blend[y]` = 2.25 takes a quarter of its row 3 and the rest of row 2.
    `matrices` (6, 4) is affine: from luma and the chromas, in their stored order, to R'G'B' in 0..1 and back.
    `levels` has the luma that no gain moves, luma's white and the highest code, then the curve.
    `shift` counts the unused bits below a value.
    """
    word, packed, wide = dtype.type, arrangement >= LUMA_FIRST, dtype.itemsize > 1
    luma_at = int(arrangement == CHROMA_FIRST)
    share = np.float32(1 / (across * down))

    def correct(
        first: np.ndarray,
        second: np.ndarray,
        third: np.ndarray,
        first_out: np.ndarray,
        second_out: np.ndarray,
        third_out: np.ndarray,
        width: int,
        gains: np.ndarray,
        blend: np.ndarray,
        matrices: np.ndarray,
        levels: np.ndarray,
        shift: int,
        shoulder: float,
    ) -> None:
        sites, spare = gains.shape[2], word(shift if wide else 0)
        to_red, to_green, to_blue = _row(matrices, 0), _row(matrices, 1), _row(matrices, 2)
        to_luma, to_one, to_other = _row(matrices, 3), _row(matrices, 4), _row(matrices, 5)
        pivot, white, top = levels[0], levels[1], levels[2]
        curve = levels[3], levels[4], levels[5], levels[6]
        tone, into = tone_of(np.float32(shoulder)), to_camera(np.float32(shoulder))
        back, matrix = inverse(into), folded(into, (gains[0, 0, 0], gains[1, 0, 0], gains[2, 0, 0]))
        lumas, chromas = np.empty((down, across * sites), word), np.empty((2, sites), word)
        ratios, results = np.empty(sites, np.float32), np.empty((2, sites), word)
        for y in range(len(blend)):
            for line in range(down):
                row = adjacent(first[min(down * y + line, len(first) - 1)])
                if packed:
                    for j in range(sites):
                        lumas[0, 2 * j], lumas[0, 2 * j + 1] = row[4 * j + luma_at], row[4 * j + 2 + luma_at]
                        chromas[0, j], chromas[1, j] = row[4 * j + 1 - luma_at], row[4 * j + 3 - luma_at]
                else:
                    for x in range(width):
                        lumas[line, x] = row[x]
                lumas[line, across * sites - 1] = lumas[line, width - 1]
            if arrangement == SEMI_PLANAR:
                row = adjacent(second[y])
                for j in range(sites):
                    chromas[0, j], chromas[1, j] = row[2 * j], row[2 * j + 1]
            elif arrangement == PLANAR:
                row, other_row = adjacent(second[y]), adjacent(third[y])
                for j in range(sites):
                    chromas[0, j], chromas[1, j] = row[j], other_row[j]

            upper = np.uint64(blend[y])
            lower, part = np.uint64(min(int(upper) + 1, gains.shape[1] - 1)), blend[y] - np.float32(upper)
            for j in range(sites):
                total = np.int32(0)
                for line in range(down):
                    for k in range(across):
                        total = np.int32(total + np.int32(lumas[line, across * j + k] >> spare))
                luma = np.float32(total) * share
                one, other = (
                    np.float32(word(chromas[0, j] >> spare)),
                    np.float32(word(chromas[1, j] >> spare)),
                )
                raw = (
                    _dot(to_red, luma, one, other),
                    _dot(to_green, luma, one, other),
                    _dot(to_blue, luma, one, other),
                )
                before = _clipped(raw[0], ONE), _clipped(raw[1], ONE), _clipped(raw[2], ONE)
                own = (
                    _between(gains, 0, upper, lower, part, j),
                    _between(gains, 1, upper, lower, part, j),
                    _between(gains, 2, upper, lower, part, j),
                )
                if method == PLAIN:
                    red, green, blue = before
                    red, blue = _scaled(red, green, own[0], curve), _scaled(blue, green, own[2], curve)
                elif method == RENDERED:
                    red, green, blue = corrected(before, tone, matrix)
                elif method == LOCAL:
                    red, green, blue = corrected_locally(before, tone, into, own, back)
                else:
                    codes = corrected_locally(_recoded(before, curve, SRGB), tone, into, own, back)
                    red, green, blue = _recoded(codes, SRGB, curve)
                red, green = _with_excess(raw[0], before[0], red), _with_excess(raw[1], before[1], green)
                blue = _with_excess(raw[2], before[2], blue)
                ratios[j] = (_dot(to_luma, red, green, blue) - luma) / larger(luma - pivot, ONE)
                results[0, j] = np.int32(_clipped(_dot(to_one, red, green, blue) + HALF, top)) << spare
                results[1, j] = np.int32(_clipped(_dot(to_other, red, green, blue) + HALF, top)) << spare

            for line in range(down):
                for j in range(sites):
                    for k in range(across):
                        old = np.float32(word(lumas[line, across * j + k] >> spare))
                        new = _clipped(old + ratios[j] * (old - pivot) + HALF, larger(old, white))
                        lumas[line, across * j + k] = np.int32(new) << spare
                out = adjacent(first_out[min(down * y + line, len(first) - 1)])
                if packed:
                    for j in range(sites):
                        out[4 * j + luma_at], out[4 * j + 2 + luma_at] = lumas[0, 2 * j], lumas[0, 2 * j + 1]
                        out[4 * j + 1 - luma_at], out[4 * j + 3 - luma_at] = results[0, j], results[1, j]
                else:
                    for x in range(width):
                        out[x] = lumas[line, x]
            if arrangement == SEMI_PLANAR:
                out = adjacent(second_out[y])
                for j in range(sites):
                    out[2 * j], out[2 * j + 1] = results[0, j], results[1, j]
            elif arrangement == PLANAR:
                out, other_out = adjacent(second_out[y]), adjacent(third_out[y])
                for j in range(sites):
                    out[j], other_out[j] = results[0, j], results[1, j]

    plane, out = (numba.types.Array(numba.from_dtype(dtype), 2, "A", readonly=ro) for ro in (True, False))
    floats = numba.float32
    rest = (
        numba.int64,
        floats[:, :, ::1],
        floats[::1],
        floats[:, ::1],
        floats[::1],
        numba.int64,
        numba.float64,
    )
    return typed_kernel(correct, plane, plane, plane, out, out, out, *rest)
