"""What a file holds besides its pixels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# Marks the comment that records what a corrected file was made from.
STAMP_PREFIX = b"fastcc balance "
# For each EXIF orientation: whether to swap the axes, then the step along rows and along columns.
_ORIENTATIONS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


@dataclass(frozen=True, repr=False)
class Metadata:
    """`exif` is a TIFF structure. `bits` is set when samples do not fill their type, as in a 12-bit TIFF.

    `extras` are in the terms of `format`, and are written back only to that format.
    `pictures` counts a file's pages or frames, of which only the first is read.
    """

    format: str = ""
    icc: bytes | None = None
    exif: bytes | None = None
    xmp: bytes | None = None
    dpi: tuple[float, float] | None = None
    bits: int | None = None
    pictures: int = 1
    extras: Any = None
    stamp: bytes | None = None


def upright(stored: np.ndarray, orientation: int) -> np.ndarray:
    """A view of the pixels as they are meant to be seen."""
    swap, down, across = _ORIENTATIONS.get(orientation, _ORIENTATIONS[1])
    return (stored.swapaxes(0, 1) if swap else stored)[::down, ::across]


def as_stored(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """The inverse of `upright`. Only the two quarter turns are not their own inverse."""
    return upright(pixels, {6: 8, 8: 6}.get(orientation, orientation))
