"""Image statistics for the learning-free methods: Gaussian derivatives, norms and grayness."""

import numpy as np

from .arithmetic import HALF, INFINITY, ONE, ZERO, as_bits, exp, from_bits, larger, log, smaller
from .compilation import inline, kernel

# A Gaussian of σ = 0.5, which three taps hold.
_SIDE, _CENTRE = np.float32(0.1065), np.float32(0.787)
# Qian et al.'s limits on r + g + b and on contrast. Their 1e-4 is for a filter with a gain of 0.438.
_DARK, _FLAT = np.float32(0.0315), np.float32(2.3e-4)


@inline
def _smooth(before: np.float32, at: np.float32, after: np.float32) -> np.float32:
    return _SIDE * (before + after) + _CENTRE * at


@kernel
def edge_strength(values: np.ndarray, support: np.ndarray, order: int, out: np.ndarray) -> None:
    """Size of the first or second derivative of `values` (n, h, w), as van de Weijer et al. define it.

    It is zero on the border, and beside any zero in `support` (h, w): a mask's outline is no edge.
    """
    count, height, width = values.shape
    size = height * width
    known = support.reshape(size)
    over, level, under = known[0:], known[width:], known[2 * width :]
    for n in range(count):
        plane, result = values[n].reshape(size), out[n].reshape(size)
        top, middle, bottom, inner = plane[0:], plane[width:], plane[2 * width :], result[width + 1 :]
        for i in range(size):
            result[i] = ZERO
        # Rows run on into each other, for one long vector loop. The seams are cleared below.
        for i in range(size - 2 * width - 2):
            left = _smooth(top[i], middle[i], bottom[i])
            right = _smooth(top[i + 2], middle[i + 2], bottom[i + 2])
            above = _smooth(top[i], top[i + 1], top[i + 2])
            below = _smooth(bottom[i], bottom[i + 1], bottom[i + 2])
            if order == 1:
                x, y, xy = HALF * (right - left), HALF * (below - above), ZERO
            else:
                column = _smooth(top[i + 1], middle[i + 1], bottom[i + 1])
                row = _smooth(middle[i], middle[i + 1], middle[i + 2])
                x, y = left + right - column - column, above + below - row - row
                xy = HALF * (top[i] - top[i + 2] - bottom[i] + bottom[i + 2])
            least = ONE
            for j in range(3):
                least = smaller(least, smaller(smaller(over[i + j], level[i + j]), under[i + j]))
            inner[i] = np.sqrt(x * x + y * y + xy * xy) if least > ZERO else ZERO
        for line in range(height):
            out[n, line, 0] = out[n, line, width - 1] = ZERO


@inline
def _norm(values: np.ndarray, power: np.float32) -> np.float32:
    total = ZERO
    if power == ONE:
        for i in range(len(values)):
            total += values[i]
        return total
    top = np.int32(0)
    for i in range(len(values)):
        top = max(top, as_bits(values[i]))
    peak = from_bits(top)
    if power == INFINITY or top == 0:
        return peak
    for i in range(len(values)):
        total += exp(power * log(values[i] / peak))
    return peak * exp(log(total) / power)


@kernel
def channel_norms(values: np.ndarray, power: float) -> tuple[np.float32, np.float32, np.float32]:
    """The Minkowski norm of each plane of `values` (3, h, w) ≥ 0, for a `power` from 1 to infinity."""
    flat, p = values.reshape(3, values.shape[1] * values.shape[2]), np.float32(power)
    return _norm(flat[0], p), _norm(flat[1], p), _norm(flat[2], p)


@kernel
def grayness_index(planes: np.ndarray, out: np.ndarray) -> None:
    """How far each sample is from gray, (h, w), averaged over 3×3. Infinite where it cannot be judged."""
    _, height, width = planes.shape
    size = height * width
    work = np.empty((7, height, width), np.float32)
    rgb, flat, index = planes.reshape(3, size), work.reshape(7, size), out.reshape(size)
    for i in range(size):
        total = rgb[0, i] + rgb[1, i] + rgb[2, i]
        flat[0, i], flat[1, i] = log(rgb[0, i] / total), log(rgb[2, i] / total)
    first = np.int64(1)
    edge_strength(work[0:2], planes[1], first, work[2:4])
    edge_strength(planes, planes[1], first, work[4:7])

    raw, judged, worst = flat[0], flat[1], np.int32(0)
    for i in range(size):
        contrast = larger(larger(flat[4, i], flat[5, i]), flat[6, i])
        usable = (contrast > _FLAT) & (rgb[0, i] + rgb[1, i] + rgb[2, i] > _DARK)
        judged[i] = np.sqrt(flat[2, i] * flat[2, i] + flat[3, i] * flat[3, i]) if usable else INFINITY
    for i in range(size):
        worst = max(worst, as_bits(judged[i] if judged[i] < INFINITY else ZERO))
    for i in range(size):
        raw[i], index[i] = smaller(judged[i], from_bits(worst)), INFINITY

    top, middle, bottom = raw[0:], raw[width:], raw[2 * width :]
    centre, inner = judged[width + 1 :], index[width + 1 :]
    for i in range(size - 2 * width - 2):
        total = ZERO
        for j in range(3):
            total += top[i + j] + middle[i + j] + bottom[i + j]
        inner[i] = total / np.float32(9) if centre[i] < INFINITY else INFINITY


@kernel
def sum_below(planes: np.ndarray, index: np.ndarray, limit: float) -> tuple[np.float32, ...]:
    """The summed colour of the samples whose `index` (h, w) is finite and at most `limit`."""
    rgb, flat, highest = planes.reshape(3, index.size), index.reshape(index.size), np.float32(limit)
    red = green = blue = ZERO
    for i in range(len(flat)):
        weight = ONE if (flat[i] <= highest) & (flat[i] < INFINITY) else ZERO
        red, green, blue = red + weight * rgb[0, i], green + weight * rgb[1, i], blue + weight * rgb[2, i]
    return red, green, blue
