"""Undoing a camera's own white balance where it flickers, in a sequence of finished pictures.

A model's estimates are too noisy to follow flicker. But neighbouring frames show the same view, so the
change between them can be measured on the pixels. It is measured after the correction, on a thumbnail,
so that it comes out whatever the correction's tone curve.
"""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...balancing.correction import balance
from ...frames.frame import Frame, is_rendered
from ...frames.sampling import sample
from ...light import Light

_CELLS = 16
# Darker cells hold mostly noise. It is a share of the brightest sample.
_DARKEST = 0.02
_FEWEST_CELLS = 16
# If half of the cells disagree with the common shift by more than this in log-chroma, the view has changed.
_SAME_VIEW = 0.06
_WIDER = (1, 2, 4, 8, 16)
_ROUNDS = 3


def colour_cells(frame: Frame, encoding: str | None, mask: np.ndarray | None) -> np.ndarray | None:
    """A finished picture as a linear (h, w, 3) thumbnail, and zero where it is dark, clipped or masked."""
    if not is_rendered(encoding):
        return None
    samples = sample(frame, encoding, mask)
    planes = samples.planes
    rows, columns = (np.unique(np.arange(_CELLS) * size // _CELLS) for size in planes.shape[1:])
    layers = np.stack([*planes, planes.any(axis=0), np.ones_like(planes[0])], axis=-1)
    sums = np.add.reduceat(np.add.reduceat(layers, rows, 0), columns, 1)
    colours, usable, count = np.split(sums, [3, 4], axis=-1)
    good = (usable > 0.7 * count) & (colours.min(axis=-1, keepdims=True) > _DARKEST * usable)
    return good * colours / np.maximum(usable, 1) * np.float32(min(samples.brightest, 1))


def without_flicker(lights: list[Light], cells: list[Any], reach: int, strength: float) -> list[Light]:
    """The lights, moved so that the corrected frames change colour no faster than over `reach` frames."""
    lights = list(lights)
    for view in _views([index for index, light in enumerate(lights) if light.valid], cells):
        for _ in range(_ROUNDS):
            thumbnails = (Frame(cells[index], "rgb", "linear", white=1.0) for index in view)
            corrected = (
                balance(f, lights[i], strength=strength) for i, f in zip(view, thumbnails, strict=True)
            )
            shifts = [_shift(*pair)[0] for pair in itertools.pairwise(corrected)]
            drift = np.cumsum([np.zeros(2), *shifts], axis=0)
            for index, (du, dv) in zip(
                view, ((drift - _slow_part(drift, reach)) / strength).tolist(), strict=True
            ):
                old = lights[index].posterior
                lights[index] = dataclasses.replace(
                    lights[index], posterior=old._replace(u=old.u + du, v=old.v + dv)
                )
    return lights


def running_mean(values: np.ndarray, reach: int, ends: Any) -> np.ndarray:
    weights = np.hanning(2 * reach + 3)[1:-1]
    return np.convolve(np.pad(values, reach, ends), weights / weights.sum(), "valid")


def _views(frames: list[int], cells: list[Any]) -> Iterator[list[int]]:
    """Runs of three or more frames that show one view. Frames with too little to compare are passed over."""
    view: list[int] = []
    for index in frames:
        if cells[index] is None or np.count_nonzero(cells[index][..., 1]) < _FEWEST_CELLS:
            continue
        if view and _shift(cells[view[-1]], cells[index])[1] > _SAME_VIEW:
            yield from [view] * (len(view) > 2)
            view = []
        view.append(index)
    yield from [view] * (len(view) > 2)


def _shift(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, float]:
    """The change in log-chroma that most cells share, and how far the median cell is from it."""
    shared = before.shape == after.shape and (before > 0).all(axis=-1) & (after > 0).all(axis=-1)
    if np.count_nonzero(shared) < _FEWEST_CELLS:
        return np.zeros(2), np.inf
    ratios = np.log(after[shared] / before[shared])
    changes = ratios[:, 1:2] - ratios[:, ::2]
    shift = np.median(changes, axis=0)
    return shift, float(np.median(np.hypot(*(changes - shift).T)))


def _slow_part(drift: np.ndarray, reach: int) -> np.ndarray:
    """The scene's own change of colour: the stiffest trend that fits, by the Bayesian information criterion.

    A window only as wide as the user's would keep a third of the flicker.
    """
    count = len(drift)
    time = np.linspace(-1, 1, count)[:, None]
    level = np.broadcast_to(drift.mean(axis=0), drift.shape)
    line = level + time * (time * (drift - level)).sum(axis=0) / (time**2).sum()
    # Each fit, with its degrees of freedom.
    fits = [(level, 1.0), (line, 2.0)]
    for wide in (reach * factor for factor in _WIDER if reach * factor < count / 2):
        bends = np.apply_along_axis(running_mean, 0, drift - line, wide, "reflect")
        fits.append((line + bends, 2 + count / (wide + 1)))
    return min(fits, key=lambda fit: ((drift - fit[0]) ** 2).sum() * count ** (fit[1] / count))[0]
