"""Steadying the lights of a numbered sequence, such as a time-lapse.

Sensor data needs only the trend of its estimates. Finished pictures also hold the camera's own white
balance, which may flicker. That is measured from frame to frame on the pixels, and taken out in full.
"""

import dataclasses
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...frames.frame import Frame, is_rendered
from ...frames.sampling import sample
from ...light import Light
from .listing import sequences
from .outcomes import Outcome

_CELLS = 16
# Darker cells hold mostly noise. It is a share of the brightest sample.
_DARKEST = 0.02
_FEWEST_CELLS = 16
# If half of the cells disagree with the common shift by more than this in log-chroma, the view has changed.
_SAME_VIEW = 0.04
_WIDER = (1, 2, 4, 8, 16)


def colour_cells(frame: Frame, encoding: str | None, mask: np.ndarray | None) -> np.ndarray | None:
    """A finished picture's log-chroma in coarse cells: (2, cells), and NaN where dark or mostly clipped."""
    if not is_rendered(encoding):
        return None
    planes = sample(frame, encoding, mask).planes
    starts = [np.unique(np.arange(_CELLS) * size // _CELLS) for size in planes.shape[1:]]
    layers = np.stack([*planes, planes.any(axis=0), np.ones_like(planes[0])])
    *sums, usable, count = np.add.reduceat(np.add.reduceat(layers, starts[0], 1), starts[1], 2).reshape(5, -1)
    good = (usable > 0.7 * count) & (np.min(sums, axis=0) > _DARKEST * usable)
    red, green, blue = np.where(good, sums, np.nan)
    return np.log([green / red, green / blue])


def smoothed(outcomes: Mapping[Path, Outcome], frames: int) -> dict[Path, Light]:
    """Each light as the trend of about `frames` neighbours. Frames that said nothing take the trend too."""
    steady = {path: each.light for path, each in outcomes.items() if isinstance(each.light, Light)}
    for sequence in sequences(steady):
        for encoding in {steady[path].encoding for path in sequence}:
            paths = [path for path in sequence if steady[path].encoding == encoding]
            if known := [index for index, path in enumerate(paths) if steady[path].valid]:
                seen = [paths[index] for index in known]
                estimates = np.array(
                    [(*steady[path].posterior[:2], steady[path].posterior.shoulder) for path in seen]
                )
                trends = _steadied(estimates, [outcomes[path].cells for path in seen], frames // 2)
                filled = [np.interp(range(len(paths)), known, axis).tolist() for axis in trends.T]
                for path, u, v, shoulder in zip(paths, *filled, strict=True):
                    posterior = steady[path].posterior._replace(u=u, v=v, shoulder=shoulder)
                    steady[path] = dataclasses.replace(steady[path], posterior=posterior, valid=True)
    return steady


def _steadied(estimates: np.ndarray, cells: list[np.ndarray | None], reach: int) -> np.ndarray:
    """From (frames, 3) of u, v and shoulder, to the same."""
    flicker = np.zeros_like(estimates)
    drift = np.cumsum([np.zeros(2), *itertools.starmap(_shift, itertools.pairwise(cells))], axis=0)
    flicker[:, :2] = drift - _slow_part(drift, reach)
    # A model follows some of the flicker, from none, in a picture that looks intended, to all of it.
    steps = np.diff(flicker, axis=0)
    followed = np.clip((np.diff(estimates, axis=0) * steps).sum() / max((steps**2).sum(), 1e-12), 0, 1)
    return flicker + np.apply_along_axis(_trend, 0, estimates - followed * flicker, reach)


def _shift(before: np.ndarray | None, after: np.ndarray | None) -> np.ndarray:
    """The change in log-chroma that most of the view shares. None is known if the view itself changed."""
    if before is None or after is None or before.shape != after.shape:
        return np.zeros(2)
    changes = after - before
    changes = changes[:, np.isfinite(changes).all(axis=0)]
    if changes.shape[1] < _FEWEST_CELLS:
        return np.zeros(2)
    shift = np.median(changes, axis=1)
    return shift if np.median(np.hypot(*(changes - shift[:, None]))) < _SAME_VIEW else np.zeros(2)


def _slow_part(drift: np.ndarray, reach: int) -> np.ndarray:
    """The scene's own change of colour: the stiffest trend that fits, by the Bayesian information criterion.

    A window only as wide as the user's would keep a third of the flicker.
    """
    count = len(drift)
    time = np.linspace(-1, 1, count)[:, None]
    level = np.broadcast_to(drift.mean(axis=0), drift.shape)
    line = level + time * (time * (drift - level)).sum(axis=0) / (time**2).sum()
    fits = [(level, 1.0), (line, 2.0)]
    for wide in (reach * factor for factor in _WIDER if reach * factor < count / 2):
        fits.append(
            (line + np.apply_along_axis(_mean, 0, drift - line, wide, "symmetric"), 2 + count / (wide + 1))
        )
    return min(fits, key=lambda fit: ((drift - fit[0]) ** 2).sum() * count ** (fit[1] / count))[0]


def _trend(values: np.ndarray, reach: int) -> np.ndarray:
    """A running median drops passing objects, and a running mean then removes its steps. Neither lags."""
    reach = min(reach, len(values) - 1)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, reach, "symmetric"), 2 * reach + 1)
    return _mean(np.array([np.median(window) for window in windows]), reach, "edge")


def _mean(values: np.ndarray, reach: int, ends: Any) -> np.ndarray:
    weights = np.hanning(2 * reach + 3)[1:-1]
    return np.convolve(np.pad(values, reach, ends), weights / weights.sum(), "valid")
