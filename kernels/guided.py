"""The guided filter (He, Sun and Tang 2013), with its local linear models fitted on tiles."""

import numpy as np

from .arithmetic import ONE, ZERO, log
from .compilation import kernel

# The guide is 1, u, v and log brightness. Brightness varies far more than chroma, so it is scaled down.
TERMS = 4
_BRIGHTNESS_SCALE = np.float32(0.15)
_SHADOW = np.float32(0.005)


@kernel
def tile_moments(
    planes: np.ndarray, values: np.ndarray, tile: int, terms: np.ndarray, out: np.ndarray
) -> None:
    """Fill `terms` (6, h, w) with the guide and the two `values`, all zero at unusable samples. Then sum
    each guide term's product with itself and the later terms over tiles, into `out` (4, 6, rows, columns).
    """
    _, height, width = planes.shape
    for y in range(height):
        for x in range(width):
            green = planes[1, y, x]
            weight = ONE if green > ZERO else ZERO
            terms[0, y, x] = weight
            terms[1, y, x] = weight * log(green / planes[0, y, x])
            terms[2, y, x] = weight * log(green / planes[2, y, x])
            terms[3, y, x] = weight * log(green + _SHADOW) * _BRIGHTNESS_SCALE
        for x in range(width):
            terms[4, y, x], terms[5, y, x] = (
                terms[0, y, x] * values[0, y, x],
                terms[0, y, x] * values[1, y, x],
            )
    sums = np.empty(width, np.float32)
    for row in range(out.shape[2]):
        for a in range(TERMS):
            for b in range(a, TERMS + 2):
                for x in range(width):
                    sums[x] = ZERO
                for y in range(row * tile, min(row * tile + tile, height)):
                    for x in range(width):
                        sums[x] += terms[a, np.uint64(y), x] * terms[b, np.uint64(y), x]
                for column in range(out.shape[3]):
                    total = ZERO
                    for x in range(column * tile, min(column * tile + tile, width)):
                        total += sums[np.uint64(x)]
                    out[a, b, row, column] = total


@kernel
def fit_tiles(moments: np.ndarray, epsilon: float, out: np.ndarray) -> None:
    """Ridge regression of both values on the guide: `moments` (4, 6, n) to `out` (9, n).

    Rows 0 to 7 are each value's four coefficients and row 8 is 1; all are 0 where there were no samples.
    """
    for n in range(moments.shape[2]):
        present = ONE if moments[0, 0, n] > ZERO else ZERO
        scale = ONE / (moments[0, 0, n] + (ONE - present))
        m1, m2, m3 = moments[0, 1, n] * scale, moments[0, 2, n] * scale, moments[0, 3, n] * scale
        s11 = moments[1, 1, n] * scale - m1 * m1 + epsilon
        s22 = moments[2, 2, n] * scale - m2 * m2 + epsilon
        s33 = moments[3, 3, n] * scale - m3 * m3 + epsilon
        s12, s13 = moments[1, 2, n] * scale - m1 * m2, moments[1, 3, n] * scale - m1 * m3
        s23 = moments[2, 3, n] * scale - m2 * m3
        c11, c12, c13 = s22 * s33 - s23 * s23, s13 * s23 - s12 * s33, s12 * s23 - s13 * s22
        c22, c23, c33 = s11 * s33 - s13 * s13, s12 * s13 - s11 * s23, s11 * s22 - s12 * s12
        determinant = s11 * c11 + s12 * c12 + s13 * c13
        for k in range(2):
            mean = moments[0, TERMS + k, n] * scale
            t1 = moments[1, TERMS + k, n] * scale - m1 * mean
            t2 = moments[2, TERMS + k, n] * scale - m2 * mean
            t3 = moments[3, TERMS + k, n] * scale - m3 * mean
            a1 = (c11 * t1 + c12 * t2 + c13 * t3) / determinant
            a2 = (c12 * t1 + c22 * t2 + c23 * t3) / determinant
            a3 = (c13 * t1 + c23 * t2 + c33 * t3) / determinant
            out[4 * k, n] = mean - a1 * m1 - a2 * m2 - a3 * m3
            out[4 * k + 1, n], out[4 * k + 2, n], out[4 * k + 3, n] = a1, a2, a3
        out[8, n] = present


@kernel
def apply_tiles(models: np.ndarray, positions: np.ndarray, terms: np.ndarray, values: np.ndarray) -> None:
    """Replace `values` (2, h, w), where usable, by `models` (8, rows, w) read at row `positions`."""
    _, height, width = values.shape
    for y in range(height):
        upper = np.uint32(positions[y])
        lower = min(np.uint32(upper + 1), np.uint32(models.shape[1] - 1))
        share = positions[y] - np.float32(upper)
        for k in range(2):
            for x in range(width):
                total = values[k, y, x] * (ONE - terms[0, y, x])
                for term in range(TERMS):
                    low, high = models[4 * k + term, upper, x], models[4 * k + term, lower, x]
                    total += (low + share * (high - low)) * terms[term, y, x]
                values[k, y, x] = total


@kernel
def sum_neighbours(tiles: np.ndarray, out: np.ndarray) -> None:
    """Sum each 3×3 block of `tiles` (n, rows, columns) into `out`."""
    count, rows, columns = tiles.shape
    for n in range(count):
        for y in range(rows):
            above, below = np.uint64(max(y - 1, 0)), np.uint64(min(y + 1, rows - 1))
            has_above, has_below = np.float32(y > 0), np.float32(y < rows - 1)
            left, middle = ZERO, ZERO
            for x in range(columns):
                right = has_above * tiles[n, above, x] + tiles[n, y, x] + has_below * tiles[n, below, x]
                if x > 0:
                    out[n, y, x - 1] = left + middle + right
                left, middle = middle, right
            out[n, y, columns - 1] = left + middle
