"""How much a tracker heeds each frame: little while the light is steady, and much once it has changed."""

import math
from collections.abc import Callable
from typing import Any

# Distances are in log-chroma, where 0.04 is about a degree.
# A frame is a surprise when it leaves the last few by this, and by this many times their usual scatter.
_LEAST_STEP = 0.04
_SCATTERS = 3.0
# Falling this far behind a gradual change doubles the pace.
_LAG = 0.06


class Pace:
    """Weights for a series of measurements, such that a step is followed within `frames` frames.

    A measurement is anything that subtracts and scales, and `size` gives the length of a difference.
    A step is ignored for the first half of that time, in case it is a passing object. Steps are judged
    against the last few frames and not the tracked light, so the drift of a pan is never taken for one.
    """

    def __init__(self, frames: float, size: Callable[[Any], float], first: Any) -> None:
        self._size = size
        self._patience = frames // 2
        self._catch_up = math.ceil(0.4 * frames)
        self._slow, self._medium, self._fast = (-math.expm1(-rate / frames) for rate in (0.5, 5.4, 10.4))
        self._recent = first
        self._scatter = 0.0
        self._averaged = 1.0
        self._surprises = 0
        self._hurried = 0
        self._unjudged = 3

    def weigh(self, measured: Any, tracked: Any) -> float:
        """The share, from 0 to 1, that `measured` should have in the new light."""
        change = measured - self._recent
        step = self._size(change)
        if self._unjudged > 0:
            self._unjudged -= 1
        elif step > _LEAST_STEP and step > _SCATTERS * self._scatter:
            self._surprises += 1
            if self._surprises < self._patience:
                return 0.0
            self._hurried = self._unjudged = self._catch_up
            self._averaged = 1 / self._fast
            self._recent, change = measured, 0
        self._surprises = 0
        self._recent = self._recent + self._medium * change
        if self._hurried > 0:
            self._hurried -= 1
            return self._fast

        # A plain mean of the frames since the last step, until that is slower than the steady pace.
        self._averaged += 1
        mean = 1 / self._averaged
        self._scatter += (step - self._scatter) * (mean if mean > 0.1 else 0.1)
        lag = self._size(self._recent - tracked) / _LAG
        weight = self._slow * (1 + lag * lag)
        return mean if weight < mean else weight if weight < self._fast else self._fast
