"""Sampling a stack of pictures in one call, during which other threads can run."""

import functools

import numba
import numpy as np

from .compilation import Kernel, any_array, typed_kernel
from .exclusion import border_dropper
from .gathering import POSITIONS_AND_OUT, block_gatherer, pixel_gatherer
from .linearisation import linearise
from .words import WORDS


@functools.cache
def stack_sampler(dtype: np.dtype, blocks: bool) -> Kernel:
    """Gathers and linearises (N, H, W, 3) words. `findings` (N, 4) receives what `linearise` returns.

    `out` is (3 N + 1, h, w): each picture's fourth plane is the next one's first, and is soon overwritten.
    """
    gather, drop_borders = block_gatherer(dtype, False) if blocks else pixel_gatherer(dtype), border_dropper()

    def sample_each(
        words: np.ndarray,
        first: int,
        rows: np.ndarray,
        columns: np.ndarray,
        out: np.ndarray,
        slack: float,
        levels: np.ndarray,
        findings: np.ndarray,
    ) -> None:
        for i in range(len(words)):
            samples = out[3 * i : 3 * i + 4]
            gather(words[i], first, rows, columns, samples)
            drop_borders(samples, slack)
            findings[i, 0], findings[i, 1], findings[i, 2], findings[i, 3] = linearise(samples, levels)

    rest = numba.float64, numba.float32[::1], numba.float64[:, ::1]
    return typed_kernel(
        sample_each, any_array(WORDS[dtype.itemsize], 4), numba.int64, *POSITIONS_AND_OUT, *rest
    )
