"""The correction for rendered pictures, along rows of interleaved pixels."""

import functools

import numba
import numpy as np

from .arithmetic import HALF, INFINITY, ONE, ZERO, decode, encode, smaller
from .compilation import Kernel, inline, typed_kernel
from .rendered import SRGB, Colour, corrected, corrected_locally, folded, inverse, to_camera, tone_of

# Pixels in a run. Each is copied first, since a loop that may write what it reads does not vectorise.
_RUN = 256


@inline
def _recoded(codes: Colour, source: tuple, target: tuple) -> Colour:
    x, y, z = codes
    return (
        encode(decode(x, source), target),
        encode(decode(y, source), target),
        encode(decode(z, source), target),
    )


@functools.cache
def row_corrector(
    dtype: np.dtype, channels: int, places: tuple[int, ...], varying: bool, recode: bool
) -> Kernel:
    """Corrects `values` (rows, length) into `out`, which may be the same array.

    `places` are red's, green's and blue's among the `channels`. `gains` is (1, 3, 1) or, if `varying`,
    (n, 3, width), of which `blend[y]` = 2.25 takes a quarter of row 3 and the rest of row 2. `levels` is
    three blacks and white. With `recode` the values have a `curve` that is not sRGB's.
    """
    stored, whole, sound = dtype.type, dtype.kind != "f", dtype.kind == "u"
    rounded = np.int32 if dtype.itemsize <= 2 else stored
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
        matrix, back = folded(into, (gains[0, 0, 0], gains[0, 1, 0], gains[0, 2, 0])), inverse(into)
        low_r, low_g, low_b, white = levels
        span_r, span_g, span_b = white - low_r, white - low_g, white - low_b
        rounding = HALF if whole else ZERO
        run, local = np.empty(channels * _RUN, stored), np.empty(3 * _RUN, np.float32)
        width = values.shape[1] // channels
        for y in range(len(values)):
            for start in range(0, width, _RUN):
                count, first = min(_RUN, width - start), np.uint64(start * channels)
                for i in range(count * channels):
                    run[i] = values[y, first + np.uint64(i)]
                if varying:
                    upper = np.uint64(blend[y])
                    lower, share = (
                        np.uint64(min(int(upper) + 1, len(gains) - 1)),
                        blend[y] - np.float32(upper),
                    )
                    for channel in range(3):
                        for i in range(count):
                            above = gains[upper, channel, np.uint64(start + i)]
                            below = gains[lower, channel, np.uint64(start + i)]
                            local[np.uint64(channel * _RUN + i)] = above + share * (below - above)
                for i in range(count):
                    at = channels * i
                    r, g, b = run[np.uint64(at + red)], run[np.uint64(at + green)], run[np.uint64(at + blue)]
                    codes = (
                        _within((np.float32(r) - low_r) * (ONE / span_r)),
                        _within((np.float32(g) - low_g) * (ONE / span_g)),
                        _within((np.float32(b) - low_b) * (ONE / span_b)),
                    )
                    if recode:
                        codes = _recoded(codes, curve, SRGB)
                    if varying:
                        own = local[i], local[np.uint64(_RUN + i)], local[np.uint64(2 * _RUN + i)]
                        codes = corrected_locally(codes, tone, into, own, back)
                    else:
                        codes = corrected(codes, tone, matrix)
                    if recode:
                        codes = _recoded(codes, SRGB, curve)
                    new_r = codes[0] * span_r + (low_r + rounding)
                    new_g = codes[1] * span_g + (low_g + rounding)
                    new_b = codes[2] * span_b + (low_b + rounding)
                    if whole:
                        new = stored(rounded(new_r)), stored(rounded(new_g)), stored(rounded(new_b))
                    else:
                        new = stored(new_r), stored(new_g), stored(new_b)
                    # What is not a number, or is negative, stays as it was.
                    out[y, first + np.uint64(at + red)] = new[0] if sound or ZERO <= r < INFINITY else r
                    out[y, first + np.uint64(at + green)] = new[1] if sound or ZERO <= g < INFINITY else g
                    out[y, first + np.uint64(at + blue)] = new[2] if sound or ZERO <= b < INFINITY else b
                    if channels == 4:
                        out[y, first + np.uint64(at + fourth)] = run[np.uint64(at + fourth)]

    rows, four = numba.from_dtype(dtype)[:, ::1], numba.types.UniTuple(numba.float32, 4)
    arrays = (rows.copy(readonly=True), rows, numba.float64, numba.float32[:, :, ::1], numba.float32[::1])
    return typed_kernel(correct_rows, *arrays, four, four)


@inline
def _within(code: np.float32) -> np.float32:
    return smaller(code if code > ZERO else ZERO, ONE)
