"""What a tracker does with each frame's planes, besides finding their light."""

import numpy as np

from .arithmetic import HALF, ONE, ZERO, as_bits, from_bits, larger, smaller
from .compilation import kernel

_STANDARD_ERRORS = 4


@kernel
def coherence(planes: np.ndarray) -> float:
    """The correlation of green between usable diagonal neighbours in planes (3, h, w).

    It is zero for a flat picture, and where there are so few pairs that it could be chance.
    Sensors band along rows and columns, so it is the diagonal on which their noise is independent.
    """
    _, height, width = planes.shape
    count, total, squares, gaps = ZERO, ZERO, ZERO, ZERO
    green = planes.reshape(3, height * width)[1]
    for i in range(len(green) - width - 1):
        a, b = green[i], green[np.uint64(i + width + 1)]
        both = ONE if smaller(a, b) > ZERO else ZERO
        count += both
        total += both * (a + b)
        squares += both * (a * a + b * b)
        gaps += both * (a - b) * (a - b)
    spread = squares - HALF * total * total / max(count, ONE)
    if spread <= np.float32(1e-4) * squares:
        return 0.0
    correlation = ONE - gaps / spread
    return float(correlation) if correlation * correlation * count > _STANDARD_ERRORS**2 else 0.0


@kernel
def totals(planes: np.ndarray) -> tuple[float, float, float]:
    """The sum of each of the planes (3, h, w)."""
    flat = planes.reshape(3, planes.shape[1] * planes.shape[2])
    red, green, blue = ZERO, ZERO, ZERO
    for i in range(flat.shape[1]):
        red, green, blue = red + flat[0, i], green + flat[1, i], blue + flat[2, i]
    return float(red), float(green), float(blue)


@kernel
def divide(planes: np.ndarray, red_gain: float, blue_gain: float) -> None:
    """Take gains out of planes (3, h, w) in place, and rescale them to a maximum of 1."""
    flat = planes.reshape(3, planes.shape[1] * planes.shape[2])
    red, blue = np.float32(1 / red_gain), np.float32(1 / blue_gain)
    top = as_bits(np.float32(1e-20))
    for i in range(flat.shape[1]):
        top = max(top, as_bits(larger(larger(flat[0, i] * red, flat[1, i]), flat[2, i] * blue)))
    green = ONE / from_bits(top)
    for i in range(flat.shape[1]):
        flat[0, i] *= red * green
        flat[1, i] *= green
        flat[2, i] *= blue * green


@kernel
def redraw(planes: np.ndarray, brightest: float, table: np.ndarray) -> None:
    """Pass planes (3, h, w), in which 1 stands for `brightest`, through a curve in place.

    `table` holds the curve at the squares of evenly spaced values from 0 to 1, so it is finest in shadow.
    """
    flat = planes.reshape(planes.size)
    last = len(table) - 1
    scale = np.float32(brightest * last * last)
    for i in range(len(flat)):
        place = smaller(np.sqrt(flat[i] * scale), np.float32(last))
        below = np.uint32(min(np.int32(place), last - 1))
        flat[i] = table[below] + (place - np.float32(below)) * (table[below + 1] - table[below])


@kernel
def compare_cells(plane: np.ndarray, cells: np.ndarray) -> tuple[float, float]:
    """Replace `cells` (n, n) by the cell means of `plane` (h, w), and say how they have changed.

    A cell with nothing usable keeps its last mean, so a cut is still seen across a blown frame.
    Of the cells' log ratios, take the majority that lie closest together, and return their range and
    their middle. A change of exposure or light moves only the middle, and a passing object neither.
    """
    height, width = plane.shape
    side = len(cells)
    sums, counts = np.empty(width, np.float32), np.empty(width, np.float32)
    ratios, shared = np.empty(cells.size, np.float32), 0
    for row in range(side):
        for x in range(width):
            sums[x], counts[x] = ZERO, ZERO
        for y in range(row * height // side, (row + 1) * height // side):
            for x in range(width):
                sums[x] += plane[y, x]
                counts[x] += ONE if plane[y, x] > ZERO else ZERO
        for column in range(side):
            total, count = ZERO, ZERO
            for x in range(column * width // side, (column + 1) * width // side):
                total, count = total + sums[np.uint64(x)], count + counts[np.uint64(x)]
            before, now = cells[row, column], total / larger(count, ONE)
            cells[row, column] = now if now > ZERO else before
            if smaller(before, now) > ZERO:
                ratio, place = now / before, shared
                while place > 0 and ratios[place - 1] > ratio:
                    ratios[place] = ratios[place - 1]
                    place -= 1
                ratios[place] = ratio
                shared += 1
    if shared < side:
        return 0.0, 0.0
    half, best = shared // 2, 0
    for first in range(1, shared - half):
        if ratios[first + half] * ratios[best] < ratios[best + half] * ratios[first]:
            best = first
    return float(np.log(ratios[best + half] / ratios[best])), float(np.log(ratios[best + half // 2]))
