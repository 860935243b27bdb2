"""Closed loops: frames that already hold the gains that a tracker gave."""

import copy
import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..colour.camera import Camera
from ..colour.spaces import SRGB_CURVE, to_uv
from ..colour.tuning import ToneCurve
from ..errors import FastccError
from ..frames.frame import Frame
from ..frames.sampling import Samples, sample
from ..kernels.frame_changes import divide, redraw, totals
from ..kernels.linearisation import convert

# Beyond any light that samples can show, and well inside float32.
_LEAST_GAIN, _MOST_GAIN = 1e-9, 1e9
# Entries in a tone curve's table: as fine as the 8-bit frames that it is for.
_TONES = 257

# An unknown camera's processing is taken to multiply saturation by one of these. Raspberry Pi matrices
# do by about 2, and a contrast curve adds to that. A loop is stable while its guess is over half the
# truth, so the steps can be coarse. Each matrix undoes one, by mixing every channel with a plain luma.
_STRENGTHS = np.array([1.0, 1.5, 2.0, 2.6, 3.3, 4.2])[:, None, None]
_LUMA = (0.25, 0.5, 0.25)
_UNDOINGS = (np.eye(3) / _STRENGTHS + (1 - 1 / _STRENGTHS) * _LUMA).astype(np.float32)
# Only a strong matrix pushes a whole picture out of gamut: at least the strength at this index.
_CRUSHING = 3
# Gains must move this far in log-chroma for their effect to stand out from the scene's own changes.
_CLEAR_MOVE = 0.05
# Each strength is judged on about the last ten such moves.
_MISFIT_KEPT = 0.9
# A change of strength restarts the tracker, so a rival must leave under this share of the misfit.
_CLEARLY_BETTER = 0.7

# Ordinary pictures lose up to a fifth of their samples to shadows and highlights. More may be crushing.
_USUALLY_USABLE = 0.8
# Under this share, what is usable is too little to steer by.
_NEXT_TO_NOTHING = 0.05
# Levels are widened by these shares of white: two 8-bit steps below black, and well past the clipping test.
_BELOW_BLACK, _ABOVE_WHITE = 0.01, 0.1
# Black shadows are regained too, but hold no light. A picture is crushed if its light grows this much.
_REGAINED = 1.4
# A crushed picture above this share of white is no lens cap, even if it is one flat colour.
PLAINLY_LIT = 0.5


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


class Processing(NamedTuple):
    """What a camera did to its sensor's values: gains (r, b), then a matrix, then a curve if not sRGB's."""

    gains: tuple[float, float]
    from_srgb: np.ndarray | None = None
    tone_curve: ToneCurve | None = None

    @classmethod
    def of(cls, camera: Camera, gains: tuple[float, float], encoding: str | None) -> "Processing":
        return cls(gains, camera.from_srgb, camera.tone_curve if encoding == "srgb" else None)

    def undo(self, samples: Samples) -> None:
        """Models expect natural lights, so they must see a frame as the sensor did."""
        if self.tone_curve is not None:
            redraw(samples.planes, samples.brightest, _from_srgb_tones(self.tone_curve))
        if self.from_srgb is not None:
            convert(samples.planes, self.from_srgb)
        divide(samples.planes, *self.gains)


@functools.lru_cache(maxsize=16)
def _from_srgb_tones(curve: ToneCurve) -> np.ndarray:
    """Samples were decoded as sRGB. This table takes them to what `curve` would have given."""
    return curve.decode(SRGB_CURVE.encode(np.linspace(0, 1, _TONES) ** 2)).astype(np.float32)


def crushed_samples(
    frame: Frame, encoding: str | None, mask: ArrayLike | None, usual: Samples
) -> Samples | None:
    """Samples that keep out-of-gamut pixels, if those hold much of the picture's light.

    Badly wrong gains and a colour matrix push whole pictures out of gamut. The usual samples then hold
    only what happens to look gray, or nothing, and the loop would stay wrong for good.
    """
    white = frame.transfer(encoding)[0]
    size = usual.planes.size // 3
    if white is None or usual.usable > _USUALLY_USABLE * size:
        return None
    widened = copy.copy(frame)
    widened.black = tuple(level - _BELOW_BLACK * white for level in frame.black)
    # A blown sky must not count, so the top is kept only when next to nothing else is left.
    if usual.usable < _NEXT_TO_NOTHING * size and mask is None:
        widened.white = (1 + _ABOVE_WHITE) * white
    samples = sample(widened, encoding, mask)
    kept = sum(totals(usual.planes)) * usual.brightest
    return samples if sum(totals(samples.planes)) * samples.brightest > _REGAINED * kept else None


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

    def learn(self, planes: np.ndarray, gains: tuple[float, float], cut: bool) -> bool:
        """Take note of a frame that is within gamut. True if the strength has changed."""
        colour = totals(planes)
        last, self._last = self._last, (gains, colour)
        if last is None or cut:
            return False
        move = math.log(gains[0] / last[0][0]), math.log(gains[1] / last[0][1])
        if math.hypot(*move) < _CLEAR_MOVE:
            return False
        seen = to_uv(_UNDOINGS @ last[1]) - to_uv(_UNDOINGS @ colour)
        self._misfits = _MISFIT_KEPT * self._misfits + np.linalg.norm(seen - move, axis=1)
        best = int(self._misfits.argmin())
        if self._misfits[best] > _CLEARLY_BETTER * self._misfits[self._strength]:
            return False
        changed, self._strength = best != self._strength, best
        return changed

    def from_srgb(self, crushed: bool) -> np.ndarray | None:
        """The matrix that undoes the processing, or None if gains seem to be all there is to it."""
        strength = max(self._strength, _CRUSHING) if crushed else self._strength
        return _UNDOINGS[strength] if strength else None
