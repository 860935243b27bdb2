"""The patch CNN's input and its convolution with max-pooling, for inference and training alike."""

import itertools
from collections.abc import Sequence

import numpy as np

from ..kernels.hulls import BLOCK_PIXELS, find_candidates, pack_blocks
from ..kernels.memory import aligned
from ..kernels.patches import (
    CELLS,
    LEVEL_STARTS,
    PATCHES,
    SIDE,
    build_pyramid,
    cut_patches,
    normalise_patches,
)

FILTERS = 240
# The paper keeps the brighter half of a patch, or more.
SALIENT_PIXELS = SIDE * SIDE // 2
# Smaller cells have too few pixels inside their hull to be worth the search.
_PRUNED_SIZE = 16


def prepare(planes: np.ndarray, salient: bool, scales: int) -> tuple[list[np.ndarray], np.ndarray]:
    """The pyramid of four patches, as (pixels a cell, 3, 64) a level, and each patch's pixel count."""
    pixels = aligned(LEVEL_STARTS[scales] * 3 * CELLS).reshape(-1, 3, CELLS)
    counts = np.empty(PATCHES, np.float32)
    cut_patches(planes, pixels)
    normalise_patches(pixels, SALIENT_PIXELS if salient else SIDE * SIDE, counts)
    if scales > 1:
        build_pyramid(pixels)
    return [pixels[LEVEL_STARTS[i] : LEVEL_STARTS[i + 1]] for i in range(scales)], counts


def convolve_and_pool(pyramids: Sequence[list[np.ndarray]], filters: np.ndarray) -> np.ndarray:
    """(levels, N, 64, 240): each cell's largest response to each of its level's `filters` (3, 240).

    The bias is left to the caller, since adding it after the maximum gives the same.
    """
    out = aligned(len(filters) * len(pyramids) * CELLS * FILTERS).reshape(len(filters), -1, CELLS, FILTERS)
    responses = aligned(BLOCK_PIXELS * FILTERS).reshape(-1, FILTERS)
    colours, pooled = np.empty((64 * CELLS, 3), np.float32), aligned(CELLS * FILTERS)
    kept, places = np.empty(CELLS, np.uint64), np.empty(CELLS, np.int64)
    blocks = np.empty((CELLS, 2), np.int64)
    for (level, weights), (index, pyramid) in itertools.product(enumerate(filters), enumerate(pyramids)):
        pixels = pyramid[level]
        if (size := len(pixels)) < _PRUNED_SIZE:
            block = np.matmul(pixels.swapaxes(1, 2).reshape(-1, 3), weights, responses[: size * CELLS])
            np.maximum.reduce(block.reshape(size, CELLS, FILTERS), 0, None, out[level, index])
            continue
        find_candidates(pixels, kept)
        start = first = 0
        for depth, cells in blocks[: pack_blocks(pixels, kept, colours, places, blocks)].tolist():
            count, last = depth * cells, first + cells * FILTERS
            block = np.matmul(colours[start : start + count], weights, responses[:count])
            np.maximum.reduce(block.reshape(depth, -1), 0, None, pooled[first:last])
            start, first = start + count, last
        pooled.reshape(CELLS, FILTERS).take(places, 0, out[level, index], "clip")
    return out
