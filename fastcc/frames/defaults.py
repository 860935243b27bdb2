"""The levels and camera that a trained model takes for frames that declare none."""

import copy
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..colour.camera import Camera
from ..errors import FastccError
from .frame import Frame
from .sampling import counts_at

# A camera measures its black level anew for each shot. Levels within this share of each other are one.
_DRIFT = 0.05
# Values are looked at on a grid of this many rows and columns.
_PROBES = (12, 12)
# Noise never takes this share of a sensor's values below half of its black level.
_FAR_BELOW_BLACK = 0.25
# Values that all stay under this are shares of white, and not counts.
_SHARES = 2


class Defaults(NamedTuple):
    """`black` (R, Gr, Gb, B) and `white` are in counts whose full scale is `scale`. None means unknown."""

    black: tuple[float, ...] | None = None
    white: float | None = None
    scale: float | None = None
    camera: Camera | None = None

    @classmethod
    def of(cls, frame: Frame) -> "Defaults":
        black, white = frame.black if any(frame.black) else None, frame.white if frame.declared[1] else None
        return cls(black, white, frame.white, frame.camera)

    @classmethod
    def common_to(cls, each: Sequence["Defaults"]) -> "Defaults | None":
        """What all of several frames have in common, if anything."""
        blacks, whites, scales, cameras = zip(*each, strict=True)
        black, white, scale = map(_agreed, (blacks, whites, scales))
        camera = cameras[0] if all(other is cameras[0] or other == cameras[0] for other in cameras) else None
        if black is None and white is None and camera is None:
            return None
        return cls(black and tuple(black), white, scale, camera)

    def fill(self, frame: Frame) -> Frame:
        """`frame`, or a copy of it with what it does not declare."""
        black, white = None if frame.declared[0] else self.black, None if frame.declared[1] else self.white
        camera = frame.camera or self.camera
        if black is None and white is None and camera is frame.camera:
            return frame
        filled = copy.copy(frame)
        filled.camera = camera
        factor = None if black is None and white is None else self._factor(frame, black)
        if factor is None and black is not None:
            raise FastccError(
                f"this model was trained with a black level of {black[1]:g}"
                f"{f' in {self.scale:g}' if self.scale else ''}, which does not fit this frame's values; "
                "declare the frame's own with black=, which is 0 if it has been subtracted"
            )
        if factor is not None:
            filled.black = frame.black if black is None else tuple(factor * level for level in black)
            if white is not None and factor * white > max(filled.black):
                filled.white = min(factor * white, frame.white or math.inf)
            filled.declared = frame.declared[0] or black is not None, frame.declared[1] or white is not None
        return filled

    def _factor(self, frame: Frame, black: tuple[float, ...] | None) -> float | None:
        """From the model's counts to the frame's, or None if they may be of another kind."""
        if frame.white and self.scale:
            # Bit depths differ by powers of two, and white levels within one depth by less.
            factor = 2.0 ** round(math.log2(frame.white / self.scale))
            return factor if black is None or factor * max(black) < frame.white else None
        if frame.white:
            fits = frame.pixels.white is None and max(black or (0,)) < frame.white / 2
            return 1.0 if fits else None
        values = _probed(frame)
        if values.size == 0:
            return 1.0
        if self.scale:
            shares = frame.pixels.dtype.kind == "f" and values.max() <= _SHARES < self.scale
            if shares or np.count_nonzero(values > 2 * self.scale) > values.size / 10:
                return None
        low = 0 if black is None else np.count_nonzero(values < min(black) / 2)
        return None if low > _FAR_BELOW_BLACK * values.size else 1.0


def _probed(frame: Frame) -> np.ndarray:
    """Some of the frame's positive counts."""
    counts = counts_at(frame, _PROBES)
    return counts[(counts > 0) & (counts < np.inf)]


def _agreed(levels: Sequence[Any]) -> Any:
    if any(level is None for level in levels):
        return None
    middle = np.median(levels, axis=0)
    return middle.tolist() if (np.abs(np.subtract(levels, middle)) <= _DRIFT * middle).all() else None
