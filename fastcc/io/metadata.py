"""What a file holds besides its pixels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

# Marks the comment that records what a corrected file was made from.
STAMP_PREFIX = b"fastcc balance "
# A stamp goes within this many bytes of the start, so that a folder's outputs are quick to tell.
STAMP_REACH = 65_000
GAIN_MAP, CLIP = "the HDR gain map", "the motion clip"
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


class Native(NamedTuple):
    """Something in one format's own terms, which no other can take, and what to call its parts to a user."""

    content: Any = None
    names: tuple[str, ...] = ()


NOTHING = Native()


@dataclass(frozen=True, repr=False)
class Metadata:
    """What `write` puts back, and what it has to own up to.

    exif, xmp, resources: a TIFF structure, a packet, and Photoshop's resources with IPTC. They cross formats.
    bits: set when samples do not fill their type, as in a 12-bit TIFF.
    peak: the largest value of samples whose range nothing declares.
    pictures: the file's pages or frames, of which only the first is read.
    extras: written back only to `format`.
    attachments: likewise, and only with pixels of `size`, since they line up with them, as a gain map does.
    clip: a motion photo's MP4 file, when it was read from a format other than JPEG.
    unkept: names what no file will get back.
    size: the height and width of the stored pixels, as read from `source`.
    """

    format: str = ""
    icc: bytes | None = None
    exif: bytes | None = None
    xmp: bytes | None = None
    resources: bytes | None = None
    dpi: tuple[float, float] | None = None
    bits: int | None = None
    peak: float | None = None
    pictures: int = 1
    extras: Native = NOTHING
    attachments: Native = NOTHING
    clip: bytes | None = None
    unkept: tuple[str, ...] = ()
    size: tuple[int, ...] | None = None
    source: Path | None = None
    stamp: bytes | None = None


def appended(data: bytes) -> tuple[str, ...]:
    """What to call the bytes after a picture's end, unless they are padding."""
    return (f"{len(data):,} bytes of appended data",) if data.strip(b"\0\xff\r\n ") else ()


def upright(stored: np.ndarray, orientation: int) -> np.ndarray:
    """A view of the pixels as they are meant to be seen."""
    swap, down, across = _ORIENTATIONS.get(orientation, _ORIENTATIONS[1])
    return (stored.swapaxes(0, 1) if swap else stored)[::down, ::across]


def as_stored(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """The inverse of `upright`. Only the two quarter turns are not their own inverse."""
    return upright(pixels, {6: 8, 8: 6}.get(orientation, orientation))
