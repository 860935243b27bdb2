"""From scores on a torus to a Gaussian: softmax, then a bivariate von Mises fit (Barron and Tsai 2017)."""

import math

import numpy as np

from .arithmetic import HALF, ONE, ZERO, as_bits, exp, from_bits
from .compilation import inline

MAX_BINS = 128
_ANGLES = 2 * np.pi * np.arange(MAX_BINS) / MAX_BINS
_COSINES, _SINES = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)
# Scores are raised by this to make them positive, so that their maximum can be taken on their bits.
_LIFT = np.float32(2**14)


@inline
def softmax(response: np.ndarray, maps: np.ndarray, out: np.ndarray) -> np.float32:
    """exp(gain · response + bias), up to a factor. `maps` is n² gains, then n² biases. Returns the sum."""
    size = len(maps) >> 1
    top = np.int32(0)
    for k in range(size):
        out[k] = score = maps[k] * response[k] + maps[np.uint64(size + k)]
        top = max(top, as_bits(score + _LIFT))
    highest, total = from_bits(top) - _LIFT, ZERO
    for k in range(size):
        out[k] = mass = exp(out[k] - highest)
        total += mass
    return total


@inline
def wrapped(offset: np.float32, bins: int) -> np.float32:
    """The same place on the circle, within half a turn of zero."""
    return offset - np.float32(bins) * np.floor(offset / np.float32(bins) + HALF)


@inline
def unit_vector(index: int, bins: int) -> tuple[np.float32, np.float32]:
    step = np.uint64(index * (MAX_BINS // bins))
    return _COSINES[step], _SINES[step]


@inline
def fit(mass: np.ndarray, total: np.float32, bins: int, axes: np.ndarray) -> tuple:
    """The circular mean and covariance of `mass / total`, in bins: (u, v, uu, uv, vv).

    `axes` has 4n + 4 floats. It is left with what a gradient needs: each axis's marginal, then each axis's
    bins as offsets from their unwrapped mean, then each marginal's mean cosine and sine.
    """
    scale, n = ONE / total, np.uint64(bins)
    for j in range(n):
        axes[n + j] = ZERO
    for i in range(n):
        row_total = ZERO
        for j in range(n):
            share = mass[i * n + j] * scale
            row_total += share
            axes[n + j] += share
        axes[i] = row_total

    u = v = uu = vv = ZERO
    for axis in range(2):
        marginal, offsets = np.uint64(axis * bins), np.uint64((2 + axis) * bins)
        cosine = sine = shift = variance = ZERO
        for i in range(n):
            x, y = unit_vector(np.int64(i), bins)
            cosine += x * axes[marginal + i]
            sine += y * axes[marginal + i]
        axes[4 * bins + 2 * axis], axes[4 * bins + 2 * axis + 1] = cosine, sine
        mean = np.float32(math.atan2(sine, cosine) * bins / (2 * math.pi))
        for i in range(n):
            axes[offsets + i] = offset = wrapped(np.float32(np.int32(i)) - mean, bins)
            shift += offset * axes[marginal + i]
        for i in range(n):
            axes[offsets + i] = offset = axes[offsets + i] - shift
            variance += offset * offset * axes[marginal + i]
        u, uu, v, vv = v, vv, mean, variance

    uv, column_offsets = ZERO, np.uint64(3 * bins)
    for i in range(n):
        moment = ZERO
        for j in range(n):
            moment += mass[i * n + j] * axes[column_offsets + j]
        uv += moment * axes[n + n + i]
    return u, v, uu, uv * scale, vv
