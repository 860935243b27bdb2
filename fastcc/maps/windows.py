"""Overlapping windows along one side of a frame."""

import functools
from typing import Any, NamedTuple

import numpy as np

from ..errors import FastccError

MAX_WINDOWS = 250_000


class Windows(NamedTuple):
    """`spans` is (n, 2): starts and ends in samples. `cover` (n, samples) is 1 inside each window, and
    `spread` (samples, n) interpolates linearly between their centres."""

    spans: np.ndarray
    cover: np.ndarray
    spread: np.ndarray
    size: int


class WindowPlan(NamedTuple):
    """A window's side in pixels, how many cover the frame each way, and whether the caller chose them.

    `anchored` windows lean on the overall light, so they can be smaller.
    """

    window: int
    down: int
    across: int
    chosen: bool
    anchored: bool


def plan_windows(
    height: int, width: int, anchored: bool, window: Any = None, overlap: Any = None
) -> WindowPlan:
    chosen = window is not None or overlap is not None
    if window is None:
        window = max(2, min(height, width) // (4 if anchored else 2))
    if overlap is None:
        overlap = window // 2 if isinstance(window, int | np.integer) else 0
    for name, value, least in (("window", window, 1), ("overlap", overlap, 0)):
        if not isinstance(value, int | np.integer) or value < least:
            raise FastccError(f"{name} must be a whole number of pixels, at least {least}; got {value!r}")
    if overlap >= window:
        raise FastccError(f"overlap ({overlap}) must be below window ({window}); half of it is usual")
    window, step = int(window), int(window) - int(overlap)
    down, across = (1 + max(0, -(-(side - window) // step)) for side in (height, width))
    if down * across > MAX_WINDOWS:
        raise FastccError(
            f"window={window} and overlap={overlap} make {down * across:,} windows on a {width}×{height} "
            f"frame, above the limit of {MAX_WINDOWS:,}; use a larger window or a smaller overlap"
        )
    return WindowPlan(window, down, across, chosen, anchored)


@functools.lru_cache(maxsize=16)
def lay_windows(samples: int, share: float, count: int) -> Windows:
    """Space `count` windows, each `share` of the side long, evenly from end to end."""
    size = min(samples, max(1, round(share * samples)))
    starts = np.unique(np.rint(np.linspace(0, samples - size, count)).astype(np.int64))
    places = np.arange(samples)
    cover = (places >= starts[:, None]) & (places < starts[:, None] + size)
    positions = np.interp(places, starts + (size - 1) / 2, np.arange(len(starts)))
    spread = np.maximum(0, 1 - np.abs(positions[:, None] - np.arange(len(starts))))
    return Windows(
        np.stack([starts, starts + size], axis=1), cover.astype(np.float32), spread.astype(np.float32), size
    )
