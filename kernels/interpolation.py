"""Stretch a small map over a frame. A position of 2.25 takes a quarter of entry 3 and the rest of entry 2."""

import numpy as np

from .arithmetic import ONE
from .compilation import kernel


@kernel
def stretch_rows(grid: np.ndarray, positions: np.ndarray, first: int, step: int, out: np.ndarray) -> None:
    """Read each row of `grid` at `positions`, into every `step`-th column of `out` from `first` on."""
    last = np.uint32(grid.shape[1] - 1)
    for y in range(len(grid)):
        for x in range(len(positions)):
            left = np.uint32(positions[x])
            low, high = grid[y, left], grid[y, min(np.uint32(left + 1), last)]
            out[y, np.uint64(first + step * x)] = low + (positions[x] - np.float32(left)) * (high - low)


@kernel
def blend_lights(gains: np.ndarray, positions: np.ndarray, out: np.ndarray) -> None:
    """Unit lights `out` (H, 3 W) from stretched red and blue `gains` (2, h, W), read at row `positions`."""
    _, rows, width = gains.shape
    for y in range(len(out)):
        upper = np.uint32(positions[y])
        lower, share = min(np.uint32(upper + 1), np.uint32(rows - 1)), positions[y] - np.float32(upper)
        for x in range(width):
            red = gains[0, upper, x] + share * (gains[0, lower, x] - gains[0, upper, x])
            blue = gains[1, upper, x] + share * (gains[1, lower, x] - gains[1, upper, x])
            both = red * blue
            scale = ONE / np.sqrt(blue * blue + both * both + red * red)
            out[y, 3 * x], out[y, 3 * x + 1], out[y, 3 * x + 2] = blue * scale, both * scale, red * scale
