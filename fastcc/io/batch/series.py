"""Steadying the lights of a numbered sequence, such as a time-lapse."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...light import Light
from .flicker import running_mean, without_flicker
from .listing import sequences
from .outcomes import Outcome


def smoothed(outcomes: Mapping[Path, Outcome], frames: int, strength: float) -> dict[Path, Light]:
    """Each light as the trend of about `frames` neighbours. Frames that said nothing take the trend too.

    A finished picture's light also undoes the camera's flicker, when it is applied at `strength`.
    """
    steady = {path: each.light for path, each in outcomes.items() if isinstance(each.light, Light)}
    for sequence in sequences(steady):
        for encoding in {steady[path].encoding for path in sequence}:
            paths = [path for path in sequence if steady[path].encoding == encoding]
            lights = _trend_of([steady[path] for path in paths], frames // 2)
            if strength:
                lights = without_flicker(
                    lights, [outcomes[path].cells for path in paths], frames // 2, strength
                )
            steady.update(zip(paths, lights, strict=True))
    return steady


def _trend_of(lights: list[Light], reach: int) -> list[Light]:
    known = [index for index, light in enumerate(lights) if light.valid]
    if not known:
        return lights
    values = np.array([(*lights[index].posterior[:2], lights[index].posterior.shoulder) for index in known])
    trends = [np.interp(range(len(lights)), known, _trend(axis, reach)).tolist() for axis in values.T]
    return [
        dataclasses.replace(
            light, posterior=light.posterior._replace(u=u, v=v, shoulder=shoulder), valid=True
        )
        for light, u, v, shoulder in zip(lights, *trends, strict=True)
    ]


def _trend(values: np.ndarray, reach: int) -> np.ndarray:
    """A running median drops passing objects, and a running mean then removes its steps. Neither lags."""
    reach = min(reach, len(values) - 1)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, reach, "symmetric"), 2 * reach + 1)
    return running_mean(np.array([np.median(window) for window in windows]), reach, "edge")
