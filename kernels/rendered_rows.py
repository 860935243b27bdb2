"""The correction for rendered pictures, along rows of interleaved pixels."""

import functools

import numba
import numpy as np

from .arithmetic import HALF, INFINITY, ONE, ZERO, smaller
from .compilation import Kernel, inline, typed_kernel
from .rendered import (
    SRGB,
    code_of,
    codes_of,
    folded,
    guarded,
    guarded_bytes,
    inverse,
    recoded,
    regained,
    regained_locally,
    to_camera,
    tone_of,
)
from .streaming import rows_type
from .words import adjacent

# Pixels in a run. Each is taken apart into planes, worked on, and put together again: short loops run best.
_RUN = 640
_VECTOR = 16


@inline
def _three(planes: np.ndarray, first: int, length: int) -> tuple:
    return planes[np.uint64(first)], planes[np.uint64(first + length)], planes[np.uint64(first + 2 * length)]


@inline
def _code(value: np.generic, black: np.float32, white: np.float32) -> np.float32:
    code = (np.float32(value) - black) * (ONE / (white - black))
    return smaller(code if code > ZERO else ZERO, ONE)


@inline
def _kept(was: np.generic, now: np.generic) -> np.generic:
    """What is not a number, or is negative, stays as it was."""
    return now if ZERO <= was < INFINITY else was


@inline
def _stretch(gains: np.ndarray, row: int, width: int, out: np.ndarray, first: int) -> None:
    """Interpolate one row of `gains` (3, n, cells) across `width` pixels, into three planes of `out`.

    Each span between two cells is written in whole vectors, and the next overwrites what spills.
    """
    cells = gains.shape[2]
    scale = cells / width
    for channel in range(3):
        start = 0
        for cell in range(-1, cells):
            end = min(width, int(np.ceil((cell + 1.5) / scale - 0.5)))
            left = gains[channel, row, max(cell, 0)]
            rise = gains[channel, row, min(cell + 1, cells - 1)] - left
            value, step = (
                left + rise * np.float32((start + 0.5) * scale - 0.5 - cell),
                rise * np.float32(scale),
            )
            at = np.uint64(first + channel * (width + _VECTOR) + start)
            for i in range((end - start + _VECTOR - 1) // _VECTOR * _VECTOR):
                out[at + np.uint64(i)] = value + step * np.float32(np.int32(i))
            start = end


@functools.cache
def row_corrector(
    dtype: np.dtype, channels: int, places: tuple[int, ...], varying: bool, recode: bool, usual_bytes: bool
) -> Kernel:
    """Corrects `values` (rows, length) into `out`, which may be the same array.

    `places` are red's, green's and blue's among the `channels`. `gains` is (3, 1, 1) or, if `varying`, a
    map, of which `blend[y]` = 2.25 takes a quarter of row 3 and the rest of row 2. `levels` is three blacks
    and white. With `recode` the values have a `curve` that is not sRGB's. `usual_bytes` are sRGB's 0 to 255.
    """
    stored, whole, sound = dtype.type, dtype.kind != "f", dtype.kind == "u"
    rounded = stored if not whole or dtype.itemsize > 2 else np.int32
    rounding, top = HALF if whole else ZERO, np.float32(255)
    red, green, blue = places
    fourth = 6 - sum(places)

    def correct_rows(
        values: np.ndarray,
        out: np.ndarray,
        shoulder: float,
        gains: np.ndarray,
        blend: np.ndarray,
        levels: tuple,
        curve: tuple,
    ) -> None:
        tone, into = tone_of(np.float32(shoulder)), to_camera(np.float32(shoulder))
        matrix, back = folded(into, (gains[0, 0, 0], gains[1, 0, 0], gains[2, 0, 0])), inverse(into)
        low_r, low_g, low_b, white = levels
        if usual_bytes:
            # The same curve on codes up to 255, which saves scaling them there and back.
            tone = tone[0] * top, tone[1] / (top * top)
        width = values.shape[1] // channels
        old, new = np.empty(4 * _RUN, stored), np.empty(3 * _RUN, stored)
        toned = np.empty(3 * _RUN, np.float32)
        # A row of the map at full width, and the step to the next.
        plane, held = width + _VECTOR, -1
        lines = np.empty(6 * plane if varying else 0, np.float32)
        for y in range(len(values)):
            line, result = adjacent(values[y]), adjacent(out[y])
            share = ZERO
            if varying:
                upper = int(blend[y])
                share = blend[y] - np.float32(upper)
                if upper != held:
                    held = upper
                    for k in range(2):
                        _stretch(gains, min(upper + k, gains.shape[1] - 1), width, lines, 3 * k * plane)
                    for i in range(3 * plane):
                        lines[np.uint64(3 * plane + i)] -= lines[i]
            for start in range(0, width, _RUN):
                count, first = min(_RUN, width - start), np.uint64(start * channels)
                for i in range(count):
                    old[i] = line[first + np.uint64(channels * i + red)]
                    old[np.uint64(_RUN + i)] = line[first + np.uint64(channels * i + green)]
                    old[np.uint64(2 * _RUN + i)] = line[first + np.uint64(channels * i + blue)]
                    if channels == 4:
                        old[np.uint64(3 * _RUN + i)] = line[first + np.uint64(channels * i + fourth)]
                for i in range(count):
                    r, g, b = _three(old, i, _RUN)
                    if usual_bytes:
                        codes = np.float32(r), np.float32(g), np.float32(b)
                    else:
                        codes = _code(r, low_r, white), _code(g, low_g, white), _code(b, low_b, white)
                    if recode:
                        codes = recoded(codes, curve, SRGB)
                    if varying:
                        above = _three(lines, start + i, plane)
                        step = _three(lines, 3 * plane + start + i, plane)
                        own = (
                            above[0] + share * step[0],
                            above[1] + share * step[1],
                            above[2] + share * step[2],
                        )
                        after = regained_locally(codes, tone, into, own, back)
                    else:
                        after = regained(codes, tone, matrix)
                    if usual_bytes:
                        toned[i], toned[np.uint64(_RUN + i)], toned[np.uint64(2 * _RUN + i)] = after
                    else:
                        after = guarded(codes, codes_of(after, tone))
                        after = recoded(after, SRGB, curve) if recode else after
                        new[i] = rounded(after[0] * (white - low_r) + (low_r + rounding))
                        new[np.uint64(_RUN + i)] = rounded(after[1] * (white - low_g) + (low_g + rounding))
                        new[np.uint64(2 * _RUN + i)] = rounded(
                            after[2] * (white - low_b) + (low_b + rounding)
                        )
                for channel in range(3 if usual_bytes else 0):
                    for i in range(count):
                        at = np.uint64(channel * _RUN + i)
                        new[at] = rounded(smaller(code_of(toned[at], tone[0]) + HALF, top))
                for i in range(count):
                    was, now = _three(old, i, _RUN), _three(new, i, _RUN)
                    if usual_bytes:
                        now = guarded_bytes(was, now)
                    if not sound:
                        now = _kept(was[0], now[0]), _kept(was[1], now[1]), _kept(was[2], now[2])
                    result[first + np.uint64(channels * i + red)] = now[0]
                    result[first + np.uint64(channels * i + green)] = now[1]
                    result[first + np.uint64(channels * i + blue)] = now[2]
                    if channels == 4:
                        result[first + np.uint64(channels * i + fourth)] = old[np.uint64(3 * _RUN + i)]

    rows, four = rows_type(dtype, False), numba.types.UniTuple(numba.float32, 4)
    arrays = (rows.copy(readonly=True), rows, numba.float64, numba.float32[:, :, ::1], numba.float32[::1])
    return typed_kernel(correct_rows, *arrays, four, four)
