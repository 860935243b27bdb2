"""Steadying the lights of a numbered sequence, such as a time-lapse."""

import dataclasses
import re
from pathlib import Path

import numpy as np

from ...light import Light
from .listing import natural_order


def smoothed(lights: dict[Path, Light], frames: int) -> dict[Path, Light]:
    """Each light as the trend of about `frames` neighbours. Frames that said nothing take the trend too.

    Files of one folder whose names differ only in their numbers are one sequence.
    """
    sequences: dict[tuple, list[Path]] = {}
    for path in sorted(lights, key=natural_order):
        key = path.parent, re.sub(r"\d+", "0", path.stem), path.suffix.lower(), lights[path].encoding
        sequences.setdefault(key, []).append(path)
    steady = dict(lights)
    for paths in sequences.values():
        if known := [index for index, path in enumerate(paths) if lights[path].valid]:
            chroma = np.array([lights[paths[index]].posterior[:2] for index in known])
            trends = [np.interp(range(len(paths)), known, _trend(axis, frames // 2)) for axis in chroma.T]
            for path, u, v in zip(paths, *map(np.ndarray.tolist, trends), strict=True):
                light = lights[path]
                steady[path] = dataclasses.replace(
                    light, posterior=light.posterior._replace(u=u, v=v), valid=True
                )
    return steady


def _trend(values: np.ndarray, reach: int) -> np.ndarray:
    """A running median drops passing objects, and a running mean then removes its steps. Neither lags."""
    reach = min(reach, len(values) - 1)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, reach, "symmetric"), 2 * reach + 1)
    medians = [np.median(window) for window in windows]
    weights = np.hanning(2 * reach + 3)[1:-1]
    return np.convolve(np.pad(medians, reach, "edge"), weights / weights.sum(), "valid")
