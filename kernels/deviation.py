"""Local absolute deviation: an edge image that scales with the light, channel by channel."""

import numpy as np

from .arithmetic import ONE, ZERO, larger
from .compilation import kernel
from .memory import aligned


@kernel
def local_deviation(planes: np.ndarray, out: np.ndarray) -> None:
    """Mean |difference| to the usable ones of 8 neighbours, edges replicated.

    Both arrays are (3, h, w), and zero in every channel where a sample is unusable.
    """
    _, height, width = planes.shape
    # Each row's own samples start on a cache line.
    pitch = width + 17 & ~15
    padded = aligned(3 * (height + 2) * pitch + 15)[15:].reshape(3, height + 2, pitch)
    for channel in range(3):
        for y in range(height + 2):
            source = np.uint64(y - (y > 0) - (y > height))
            for x in range(width):
                padded[channel, y, x + 1] = planes[channel, source, x]
            padded[channel, y, 0] = planes[channel, source, 0]
            padded[channel, y, width + 1] = planes[channel, source, width - 1]
    for y in range(height):
        for x in range(width):
            red, green, blue = padded[0, y + 1, x + 1], padded[1, y + 1, x + 1], padded[2, y + 1, x + 1]
            red_gaps = green_gaps = blue_gaps = count = ZERO
            for dy in range(3):
                for dx in range(3):
                    if dy != 1 or dx != 1:
                        usable = ONE if padded[1, y + dy, x + dx] > ZERO else ZERO
                        red_gaps += usable * abs(red - padded[0, y + dy, x + dx])
                        green_gaps += usable * abs(green - padded[1, y + dy, x + dx])
                        blue_gaps += usable * abs(blue - padded[2, y + dy, x + dx])
                        count += usable
            share = ONE / larger(count, ONE) if green > ZERO else ZERO
            out[0, y, x], out[1, y, x], out[2, y, x] = red_gaps * share, green_gaps * share, blue_gaps * share
