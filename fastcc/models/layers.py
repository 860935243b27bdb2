"""The layers that the networks over cells are made of, in NumPy.

A network is written once, against `Operations`. Training passes it a subclass that also finds gradients.
No layer has a bias: those ride on constant inputs, so an unusable cell stays zero.
"""

import functools
import math

import numpy as np

# Zeros for ReLU, few enough to stay in the first-level cache.
_ZEROS = np.zeros(8192, np.float32)
# Added to a unit's mean activation before dividing by it.
SOFTENING = np.float32(0.01)


@functools.lru_cache(maxsize=256)
def _zeros(shape: tuple[int, ...]) -> np.ndarray:
    """Zeros that broadcast to `shape`. NumPy's maximum is six times quicker with them than with a scalar."""
    size = math.prod(shape)
    return _ZEROS[:size].reshape(shape) if size <= len(_ZEROS) else _zeros(shape[1:])


def rectified(weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """A 1×1 convolution of channels-first `inputs` (..., channels, places), then ReLU."""
    outputs = weights @ inputs
    return np.maximum(outputs, _zeros(outputs.shape), out=outputs)


def neighbourhoods(grid: np.ndarray) -> np.ndarray:
    """(N, h, w, C) to (N h w, 9 C): the 3×3 cells about each, with zeros beyond the edge."""
    count, height, width, channels = grid.shape
    padded = np.zeros((count, height + 2, width + 2, channels), grid.dtype)
    padded[:, 1:-1, 1:-1] = grid
    image, down, across, size = padded.strides
    shape, strides = (count, height, width, 3, 3 * channels), (image, down, across, down, size)
    return np.ndarray(shape, grid.dtype, padded, 0, strides).reshape(-1, 9 * channels)


def block_sums(grid: np.ndarray) -> np.ndarray:
    """(N, h, w, C) to (N, h / 2, w / 2, C)."""
    count, height, width, channels = grid.shape
    # NumPy starts a loop over two dimensions in half the time that it takes for four.
    rows = grid.reshape(-1, width * channels)
    cells = (rows[::2] + rows[1::2]).reshape(-1, channels)
    return (cells[::2] + cells[1::2]).reshape(count, height // 2, width // 2, channels)


def doubled(grid: np.ndarray) -> np.ndarray:
    """(N, h, w, C) to (N, 2 h, 2 w, C)."""
    return grid.repeat(2, axis=2).repeat(2, axis=1)


@functools.cache
def _even_shares(count: int, dtype: np.dtype) -> np.ndarray:
    return np.full(count, 1 / count, dtype)


class Operations:
    """Grids are (N, rows, columns, channels), and weights (inputs, outputs)."""

    def project(self, inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """A 1×1 convolution, of a grid or of (N, channels)."""
        return inputs.reshape(-1, len(weights)).dot(weights).reshape(*inputs.shape[:-1], -1)

    def convolve(self, grid: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """A 3×3 convolution."""
        return neighbourhoods(grid).dot(weights).reshape(*grid.shape[:-1], -1)

    def rectify(self, fresh: np.ndarray) -> np.ndarray:
        """ReLU, in place."""
        return np.maximum(fresh, _zeros(fresh.shape), out=fresh)

    def halve(self, grid: np.ndarray) -> np.ndarray:
        return block_sums(grid)

    def add_doubled(self, fine: np.ndarray, coarse: np.ndarray) -> np.ndarray:
        """`fine` plus `coarse`, which has half its resolution."""
        total = doubled(coarse)
        total += fine
        return total

    def pool(self, grid: np.ndarray, basis: np.ndarray) -> np.ndarray:
        """(N, 3 C): each unit's mean, and the chroma of the cells that it responds to.

        `basis` (N, 3, cells) holds each cell's share of the picture, alone and times its two chromas.
        So every unit is a learned gray-world estimator that picks its own cells.
        """
        moments = basis @ grid.reshape(len(grid), -1, grid.shape[-1])
        moments[:, 1:] /= moments[:, :1] + SOFTENING
        return moments.reshape(len(grid), -1)

    def average(self, grid: np.ndarray) -> np.ndarray:
        """(N, C): each unit's mean over the grid."""
        count, height, width, _ = grid.shape
        return _even_shares(height * width, grid.dtype) @ grid.reshape(count, height * width, -1)

    def join(self, *parts: np.ndarray) -> np.ndarray:
        return np.concatenate(parts, axis=-1)


FORWARD = Operations()
