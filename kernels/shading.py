"""Undo lens shading in samples."""

import numpy as np

from .arithmetic import INFINITY, ONE, ZERO, as_bits, from_bits, larger, log
from .compilation import kernel


@kernel
def unshade(planes: np.ndarray, tables: np.ndarray, warmths: np.ndarray) -> tuple[float, float]:
    """Multiply planes (3, h, w) by their gains in place, and scale them back to a maximum of 1.

    `tables` is (lights, 3, h * w). The light is not known yet, so the planes' own warmth, ln(red / blue),
    chooses between them. Returns that scale, and the dimmest usable green's share of the brightest.
    """
    size = planes.shape[1] * planes.shape[2]
    flat = planes.reshape(3, size)
    red, blue = ZERO, ZERO
    for i in range(size):
        red += flat[0, i]
        blue += flat[2, i]
    warmth = log(red / blue)
    before, after, share = 0, 0, ZERO
    for index in range(1, len(warmths)):
        if warmth > warmths[index - 1]:
            before, after = index - 1, index
            share = min((warmth - warmths[before]) / (warmths[after] - warmths[before]), ONE)

    top = np.int32(0)
    for channel in range(3):
        first, second, values = tables[before, channel], tables[after, channel], flat[channel]
        for i in range(size):
            values[i] *= first[i] + share * (second[i] - first[i])
            top = max(top, as_bits(values[i]))
    scale = from_bits(top)
    for channel in range(3):
        for i in range(size):
            flat[channel, i] /= scale

    lowest, highest = as_bits(INFINITY), np.int32(0)
    for i in range(size):
        green = as_bits(flat[1, i])
        lowest = min(lowest, green if green > 0 else as_bits(INFINITY))
        highest = max(highest, green)
    return float(scale), float(from_bits(lowest) / larger(from_bits(highest), from_bits(lowest)))
