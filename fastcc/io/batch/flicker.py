"""Undoing a camera's own white balance where it flickers, in a sequence of finished pictures.

A model's estimates are too noisy to follow flicker. But neighbouring frames show the same view, so the
change between them can be measured on the pixels. It is measured after the correction, on a thumbnail,
so that it comes out whatever the correction's tone curve.
"""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...balancing.correction import balance
from ...frames.frame import Frame, is_rendered
from ...frames.sampling import sample
from ...light import Light

_CELLS = 16
# Darker cells hold mostly noise. It is a share of the brightest sample.
_DARKEST = 0.02
_FEWEST_CELLS = 16
# In one view, half of the cells are this near the common change, in log-chroma and in log brightness.
_CHROMA_SPREAD, _BRIGHTNESS_SPREAD = 0.06, 0.25
# A tone curve shifts shadows more than highlights, which adds this share of the shift to the spread.
_TONE_SPREAD = 0.5
_WIDER = (1, 2, 4, 8, 16)
_ROUNDS = 3
_SHOULDERS = (0.4, 0.8)
_CLEARLY_LESS = 0.8


class _Step(NamedTuple):
    """From one frame to the next: the change in log-chroma that most cells share, and how well they agree."""

    shift: np.ndarray
    chroma_spread: float
    brightness_spread: float

    @property
    def keeps_view(self) -> bool:
        allowed = _CHROMA_SPREAD + _TONE_SPREAD * np.hypot(*self.shift)
        return self.chroma_spread < allowed and self.brightness_spread < _BRIGHTNESS_SPREAD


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
        own, thumbnails = [lights[index] for index in view], [cells[index] for index in view]
        own, left = _levelled(own, thumbnails, reach, strength)
        # Flicker shows the camera's tone curve, by how it moves shadows and highlights apart.
        trials = ([_with(light, shoulder=shoulder) for light in own] for shoulder in _SHOULDERS)
        best, least = min(
            (_levelled(each, thumbnails, reach, strength) for each in trials), key=lambda t: t[1]
        )
        for index, light in zip(view, best if least < _CLEARLY_LESS * left else own, strict=True):
            lights[index] = light
    return lights


def _levelled(
    lights: list[Light], cells: list[Any], reach: int, strength: float
) -> tuple[list[Light], float]:
    """The lights without the common flicker, and how much single cells still flicker."""
    frames = [Frame(thumbnail, "rgb", "linear", white=1.0) for thumbnail in cells]
    for _ in range(_ROUNDS):
        corrected = (
            balance(frame, light, strength=strength) for frame, light in zip(frames, lights, strict=True)
        )
        steps = [_step(*pair) for pair in itertools.pairwise(corrected)]
        drift = np.cumsum([np.zeros(2), *(step.shift for step in steps)], axis=0)
        flicker = ((drift - _slow_part(drift, reach)) / strength).tolist()
        lights = [
            _with(light, u=light.posterior.u + du, v=light.posterior.v + dv)
            for light, (du, dv) in zip(lights, flicker, strict=True)
        ]
    return lights, float(np.median([step.chroma_spread for step in steps]))


def _with(light: Light, **changes: float) -> Light:
    return dataclasses.replace(light, posterior=light.posterior._replace(**changes))


def running_mean(values: np.ndarray, reach: int, ends: Any) -> np.ndarray:
    weights = np.hanning(2 * reach + 3)[1:-1]
    return np.convolve(np.pad(values, reach, ends), weights / weights.sum(), "valid")


def _views(frames: list[int], cells: list[Any]) -> Iterator[list[int]]:
    """Runs of three or more frames that show one view. Frames with too little to compare are passed over."""
    view: list[int] = []
    for index in frames:
        if cells[index] is None or np.count_nonzero(cells[index][..., 1]) < _FEWEST_CELLS:
            continue
        if view and not _step(cells[view[-1]], cells[index]).keeps_view:
            yield from [view] * (len(view) > 2)
            view = []
        view.append(index)
    yield from [view] * (len(view) > 2)


def _step(before: np.ndarray, after: np.ndarray) -> _Step:
    shared = before.shape == after.shape and (before > 0).all(axis=-1) & (after > 0).all(axis=-1)
    if np.count_nonzero(shared) < _FEWEST_CELLS:
        return _Step(np.zeros(2), np.inf, np.inf)
    ratios = np.log(after[shared] / before[shared])
    changes = ratios[:, 1:2] - ratios[:, ::2]
    shift = np.median(changes, axis=0)
    brightness = np.abs(ratios[:, 1] - np.median(ratios[:, 1]))
    return _Step(shift, np.median(np.hypot(*(changes - shift).T)), np.median(brightness))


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
