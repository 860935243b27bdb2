"""Closed loops: frames that already hold the gains that a tracker gave."""

import copy
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..colour.spaces import to_uv
from ..errors import FastccError
from ..frames.frame import Frame
from ..frames.sampling import Samples, sample
from ..kernels.frame_changes import divide, totals
from ..kernels.linearisation import convert

# Beyond any light that samples can show, and well inside float32.
_LEAST_GAIN, _MOST_GAIN = 1e-9, 1e9
# Gains must move this far in log-chroma for their effect to stand out from the scene's own changes.
_CLEAR_MOVE = 0.05
# By how much a camera's processing may multiply saturation, and matrices that undo each.
_STRENGTHS = np.array([1.0, 1.5, 2.0, 2.6, 3.3, 4.2])[:, None, None]
_UNDOINGS = (np.eye(3) / _STRENGTHS + (1 - 1 / _STRENGTHS) * (0.25, 0.5, 0.25)).astype(np.float32)
# Only a strong matrix pushes a whole picture out of gamut.
_CRUSHING = 3


def red_and_blue(applied: ArrayLike) -> tuple[float, float]:
    """Gains (r, g, b), or libcamera's `ColourGains` (r, b), as red and blue against green."""
    gains: Any = applied.tolist() if isinstance(applied, np.ndarray) else applied
    try:
        red, green, blue = (gains[0], 1.0, gains[1]) if len(gains) == 2 else gains
        red, blue = float(red / green), float(blue / green)
        if green > 0 and _LEAST_GAIN < red < _MOST_GAIN and _LEAST_GAIN < blue < _MOST_GAIN:
            return red, blue
    except (TypeError, ValueError, LookupError, ZeroDivisionError):
        pass
    raise FastccError(f"applied must be positive gains (red, 1, blue) or (red, blue); got {applied!r}")


def undo_gains(planes: np.ndarray, gains: tuple[float, float], from_srgb: np.ndarray | None) -> None:
    """Models expect natural lights, so they must see a frame as it was before its gains and matrix."""
    if from_srgb is not None:
        convert(planes, from_srgb)
    divide(planes, *gains)


def crushed_samples(
    frame: Frame, encoding: str | None, mask: ArrayLike | None, usual: Samples
) -> Samples | None:
    """Samples that keep out-of-gamut pixels, if those hold much of the picture's light.

    Badly wrong gains and a colour matrix push whole pictures out of gamut. The usual samples then hold
    only what happens to look gray, or nothing, and the loop would stay wrong for good.
    """
    white = frame.transfer(encoding)[0]
    size = usual.planes.size // 3
    if white is None or usual.usable > 0.8 * size:
        return None
    widened = copy.copy(frame)
    widened.black = tuple(level - white / 100 for level in frame.black)
    # A blown sky must not count, so the top is kept only when next to nothing else is left.
    if usual.usable < 0.05 * size and mask is None:
        widened.white = 1.1 * white
    samples = sample(widened, encoding, mask)
    kept = sum(totals(usual.planes)) * usual.brightest
    return samples if sum(totals(samples.planes)) * samples.brightest > 1.4 * kept else None


class Loop:
    """Learns how much an unknown camera's processing amplifies an error in its gains.

    A colour matrix and a contrast curve come after the gains, and make a cast look two or three times
    its size, so correcting all that is seen would overshoot further each time. Whenever the gains
    move, the right strength is the one under which the picture's mean colour moves just as far.
    """

    def __init__(self) -> None:
        self._strength = 0
        self._misfits = np.zeros(len(_STRENGTHS))
        self._last: tuple[tuple[float, float], tuple[float, float, float]] | None = None

    def learn(self, planes: np.ndarray, gains: tuple[float, float]) -> bool:
        """Take note of a frame that is within gamut. True if the strength has changed."""
        colour = totals(planes)
        last, self._last = self._last, (gains, colour)
        if last is None:
            return False
        move = math.log(gains[0] / last[0][0]), math.log(gains[1] / last[0][1])
        if math.hypot(*move) < _CLEAR_MOVE:
            return False
        seen = to_uv(_UNDOINGS @ last[1]) - to_uv(_UNDOINGS @ colour)
        self._misfits = 0.9 * self._misfits + np.linalg.norm(seen - move, axis=1)
        best = int(self._misfits.argmin())
        if self._misfits[best] > 0.7 * self._misfits[self._strength]:
            return False
        changed, self._strength = best != self._strength, best
        return changed

    def from_srgb(self, crushed: bool) -> np.ndarray | None:
        """The matrix that undoes the processing, or None if gains seem to be all there is to it."""
        strength = max(self._strength, _CRUSHING) if crushed else self._strength
        return _UNDOINGS[strength] if strength else None
