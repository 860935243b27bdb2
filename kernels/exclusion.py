"""Spoil the gathered samples (4, h, w) that must not count: masked, transparent, or in a plain border."""

import functools

import numba
import numpy as np

from .arithmetic import INFINITY, ZERO
from .compilation import Kernel, any_array, inline, typed_kernel

# A line is plain if it varies by under this share of its level, which allows for compression.
_PLAIN = np.float32(0.012)
# Borders stay unless this share of the samples is left inside them: the frame may be all flat patches.
_LEAST_INSIDE = 1 / 16
_SAMPLES = numba.float32[:, :, ::1]


@functools.cache
def mask_applier(words: np.dtype) -> Kernel:
    """Spoils each sample that touches a zero of `mask`, and counts the rest. One is 2 ** `reach` wide."""

    def drop_masked(
        mask: np.ndarray, reach: int, rows: np.ndarray, columns: np.ndarray, out: np.ndarray
    ) -> int:
        kept = 0
        for i in range(len(rows)):
            y = int(np.int64(rows[i]))
            top, bottom = max(y - reach // 2, 0), min(y + reach + 1, mask.shape[0])
            for j in range(len(columns)):
                x = int(np.int64(columns[j]))
                clear = True
                for near_y in range(top, bottom):
                    for near_x in range(max(x - reach // 2, 0), min(x + reach + 1, mask.shape[1])):
                        clear &= mask[np.uint64(near_y), np.uint64(near_x)] != 0
                if clear:
                    kept += 1
                else:
                    out[1, i, j], out[3, i, j] = -INFINITY, ZERO
        return kept

    positions = numba.uint32[::1]
    return typed_kernel(drop_masked, any_array(words, 2), numba.int64, positions, positions, _SAMPLES)


@inline
def _depth(
    samples: np.ndarray, first: int, inward: int, along: int, lines: int, length: int, slack: float
) -> int:
    """How many lines from one edge have its one colour, and one more, which may straddle the border."""
    for line in range(lines):
        for k in range(length):
            for channel in range(3):
                colour = samples[channel, first + length // 2 * along]
                gap = abs(samples[channel, first + line * inward + k * along] - colour)
                if not gap <= max(_PLAIN * colour, slack):
                    return line + (line > 0)
    return lines


def _drop_borders(samples: np.ndarray, slack: float) -> None:
    _, height, width = samples.shape
    flat = samples.reshape(len(samples), height * width)
    top = _depth(flat, 0, width, 1, height, width, slack)
    bottom = height - _depth(flat, (height - 1) * width, -width, 1, height, width, slack)
    left = _depth(flat, 0, 1, width, width, height, slack)
    right = width - _depth(flat, width - 1, -1, width, width, height, slack)
    if (bottom - top, right - left) == (height, width):
        return
    inside = 0
    for y in range(top, bottom):
        for x in range(left, right):
            inside += int(samples[1, y, x] > ZERO)
    if inside > _LEAST_INSIDE * height * width:
        for y in range(height):
            for x in range(width):
                if not (top <= y < bottom and left <= x < right):
                    samples[1, y, x], samples[3, y, x] = -INFINITY, ZERO


@functools.cache
def border_dropper() -> Kernel:
    """Spoils frames, mounts and letterbox bars. A plain line may vary by `slack` counts at any level."""
    return typed_kernel(_drop_borders, _SAMPLES, numba.float64)
