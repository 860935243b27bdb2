"""From lights at scattered windows to a smooth map that follows the picture's edges."""

import functools

import numpy as np

from ..kernels import guided
from ..kernels.interpolation import stretch_rows

_EPSILON = 0.003


@functools.lru_cache(maxsize=64)
def stretch_positions(cells: int, length: int, cell_size: float | None = None) -> np.ndarray:
    """Where each of `length` pixels falls among `cells` that cover them. Do not write to it."""
    positions = (np.arange(length) + 0.5) / (cell_size or length / cells) - 0.5
    return np.clip(positions, 0, cells - 1).astype(np.float32)


def stretch(grid: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Interpolate float32 `grid` along its last axis."""
    out = np.empty((*grid.shape[:-1], len(positions)), np.float32)
    stretch_rows(grid.reshape(-1, grid.shape[-1]), positions, 0, 1, out.reshape(-1, len(positions)))
    return out


def resize(grid: np.ndarray, height: int, width: int) -> np.ndarray:
    """Interpolate a small `grid` (n, rows, columns) to (n, height, width)."""
    _, rows, columns = grid.shape
    tall = stretch(np.ascontiguousarray(grid.swapaxes(1, 2), np.float32), stretch_positions(rows, height))
    return stretch(np.ascontiguousarray(tall.swapaxes(1, 2)), stretch_positions(columns, width))


def fill_holes(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Give each entry of `values` (2, h, w) that is not `known` (h, w) the mean of its nearest known ones."""
    if known.all():
        return values
    height, width = known.shape
    weighted = np.concatenate([np.where(known, values, 0), known[None]]).astype(np.float32, order="C")
    sums = np.empty_like(weighted)
    guided.sum_neighbours(weighted, sums)
    reached = sums[2] > 0
    means = sums[:2] / np.maximum(sums[2], 1)
    if not reached.all():
        coarse = fill_holes(means[:, ::2, ::2], reached[::2, ::2])
        means = np.where(reached, means, coarse[:, np.arange(height)[:, None] // 2, np.arange(width) // 2])
    return np.where(known, values, means)


def guided_filter(planes: np.ndarray, values: np.ndarray, tile: int) -> None:
    """Filter float32 `values` (2, h, w) in place, over 3×3 tiles of `tile` samples, guided by `planes`."""
    _, height, width = planes.shape
    rows, columns = -(-height // tile), -(-width // tile)
    terms = np.empty((guided.TERMS + 2, height, width), np.float32)
    moments, pooled = np.zeros((2, guided.TERMS, guided.TERMS + 2, rows, columns), np.float32)
    guided.tile_moments(planes, values, tile, terms, moments)
    guided.sum_neighbours(moments.reshape(-1, rows, columns), pooled.reshape(-1, rows, columns))
    models, averaged = np.empty((2, 2 * guided.TERMS + 1, rows, columns), np.float32)
    guided.fit_tiles(pooled.reshape(*pooled.shape[:2], -1), _EPSILON, models.reshape(len(models), -1))
    guided.sum_neighbours(models, averaged)
    stretched = stretch(averaged[:-1] / np.maximum(averaged[-1], 1), stretch_positions(columns, width, tile))
    guided.apply_tiles(stretched, stretch_positions(rows, height, tile), terms, values)
