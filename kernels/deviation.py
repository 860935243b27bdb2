"""Local absolute deviation: an edge image that scales with the light, channel by channel."""

import numpy as np

from .arithmetic import ONE, ZERO, larger
from .compilation import inline, kernel


@inline
def _gap(centre: np.float32, neighbour: np.float32) -> np.float32:
    return abs(centre - neighbour) if neighbour > ZERO else ZERO


@inline
def _present(neighbour: np.float32) -> np.float32:
    return ONE if neighbour > ZERO else ZERO


@kernel
def local_deviation(planes: np.ndarray, out: np.ndarray) -> None:
    """Mean |difference| to the usable ones of 8 neighbours, edges replicated. Both are (3, h, w)."""
    _, height, width = planes.shape
    padded = np.empty((1, height + 2, width + 2), np.float32)[0]
    for channel in range(3):
        for y in range(height + 2):
            source = np.uint64(min(max(y - 1, 0), height - 1))
            for x in range(width):
                padded[y, x + 1] = planes[channel, source, x]
            padded[y, 0] = planes[channel, source, 0]
            padded[y, width + 1] = planes[channel, source, width - 1]
        for y in range(height):
            for x in range(width):
                centre = padded[y + 1, x + 1]
                total, count = ZERO, ZERO
                for dy in range(3):
                    for dx in range(3):
                        total += _gap(centre, padded[y + dy, x + dx])
                        count += _present(padded[y + dy, x + dx])
                out[channel, y, x] = total / larger(count - ONE, ONE) if centre > ZERO else ZERO
