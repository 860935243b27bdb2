"""How much a tracker heeds each frame: little while the light is steady, and much once it has changed.

The filter is a running mean whose weight varies. A weight of 1 - exp(-rate / frames) leaves exp(-rate)
of a change after `frames` frames, the tracker's `response`. Distances are in log-chroma, where 0.04 is
about a degree. `bench/tracking_accuracy.py --tuning` shows what each number trades.
"""

import math
from collections.abc import Callable
from typing import Any

# A frame is a surprise when it leaves the last few by this, and by this many times their usual scatter.
_LEAST_STEP = 0.04
_SCATTERS = 3.0
# One `response` holds a wait, in case a surprise is a passing object, then a catching up, then a margin.
_WAIT, _CATCH_UP = 0.5, 0.4
# A steady light is averaged over twice `response`, which leaves under a fifth of a model's jitter.
_STEADY_RATE = 0.5
# "The last few frames" are about a fifth of `response`: a pan moves them little, and noise averages out.
_RECENT_RATE = 5.4
# Catching up leaves exp(-10.4 * 0.4), a 64th: under half a degree of a switch from daylight to a lamp.
_CATCH_UP_RATE = 10.4
# Falling this far behind a gradual change doubles the pace.
_LAG = 0.06
# The scatter is the mean of about ten steps, and means nothing before the third.
_SCATTER_WEIGHT = 0.1
_FIRST_STEPS = 3
# A braked light moves this far in one `response`: under 0.1° a frame at 30 frames a second.
_CREEP = 0.035
# It moves further by this many times the picture's own change: enough to catch up with twice that.
_RELEASE = 6.0


class Pace:
    """Weights for a series of measurements, such that a step is followed within `frames` frames.

    A measurement is anything that subtracts and scales, and `size` gives the length of a difference.
    A step is ignored for the first half of that time, in case it is a passing object. Steps are judged
    against the last few frames and not the tracked light, so the drift of a pan is never taken for one.
    """

    def __init__(self, frames: float, size: Callable[[Any], float], first: Any) -> None:
        self._size = size
        self._patience = math.floor(_WAIT * frames)
        self._catch_up = math.ceil(_CATCH_UP * frames)
        self._slow, self._medium, self._fast = (
            -math.expm1(-rate / frames) for rate in (_STEADY_RATE, _RECENT_RATE, _CATCH_UP_RATE)
        )
        self._recent = first
        self._scatter = 0.0
        self._averaged = 1.0
        self._surprises = 0
        self._hurried = 0
        self._unjudged = _FIRST_STEPS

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
        self._scatter += (step - self._scatter) * (mean if mean > _SCATTER_WEIGHT else _SCATTER_WEIGHT)
        lag = self._size(self._recent - tracked) / _LAG
        weight = self._slow * (1 + lag * lag)
        return mean if weight < mean else weight if weight < self._fast else self._fast


class Brake:
    """Slows a light whose picture has kept its colours.

    A model of finished pictures may flip between "a cast" and "as intended" as things come into view.
    A real change of light would show in most of the picture as well.
    """

    def __init__(self, frames: float, drift: complex) -> None:
        self._frames, self._rate = frames, -math.expm1(-_STEADY_RATE / frames)
        self._settled = drift

    def share(self, move: float, drift: complex) -> float:
        """How much of a move of this length to make. `drift` is as in `Cuts`."""
        change = drift - self._settled
        self._settled += self._rate * change
        allowed = (_CREEP + _RELEASE * max(abs(change) - _LEAST_STEP, 0)) / self._frames
        return allowed / max(move, allowed)
