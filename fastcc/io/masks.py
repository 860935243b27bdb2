"""A mask for many pictures: one of the same view, at any size."""

import functools
import os
import zlib
from typing import Any, NamedTuple

import numpy as np

from ..errors import FastccError
from ..frames.frame import Frame
from .formats import check_size

_PROPORTION_TOLERANCE = 0.05


class Mask(NamedTuple):
    """Held compressed, since it travels with each file's job."""

    packed: bytes
    height: int
    width: int

    @classmethod
    def of(cls, mask: Any) -> "Mask":
        """From (H, W) booleans, or a picture file that is white where pixels may be used."""
        used = _read(mask) if isinstance(mask, str | os.PathLike) else np.asarray(mask)
        if used.ndim != 2 or used.dtype != bool:
            raise FastccError(
                f"mask must be a file or (H, W) booleans; got {used.dtype} of shape {used.shape}"
            )
        if not used.any():
            raise FastccError("the mask hides everything; make it white where pixels may be used")
        return cls(zlib.compress(np.packbits(used).tobytes(), 1), *used.shape)

    def over(self, frame: Frame) -> np.ndarray:
        if abs(self.height * frame.width / (self.width * frame.height) - 1) > _PROPORTION_TOLERANCE:
            raise FastccError(
                f"it is {frame.width}×{frame.height}, but the mask is {self.width}×{self.height}; "
                "a mask fits only the same view, at any scale"
            )
        return _stretched(self, frame.height, frame.width)


@functools.lru_cache(maxsize=1)
def _stretched(mask: Mask, height: int, width: int) -> np.ndarray:
    bits = np.unpackbits(
        np.frombuffer(zlib.decompress(mask.packed), np.uint8), count=mask.height * mask.width
    )
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for new, old in zip((height, width), mask[1:], strict=True)
    )
    return bits.view(bool).reshape(mask[1:]).take(columns, 1).take(rows, 0)


def _read(path: str | os.PathLike[str]) -> np.ndarray:
    from PIL import Image, ImageOps

    from .codecs.pillow_limit import own_pixel_limit

    try:
        with own_pixel_limit(), Image.open(path) as stored:
            check_size(*stored.size)
            picture = ImageOps.exif_transpose(stored) or stored
            # Pillow would clip deep gray values to 8 bits, and not scale them.
            if picture.mode.startswith(("I", "F")):
                shades = np.asarray(picture)
            else:
                colours = np.asarray(picture.convert("RGBA"))
                shades = colours[..., :3].max(axis=2) * (colours[..., 3] > 127)
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, too large or no picture; save it as a PNG"
        raise FastccError(f"cannot read the mask {path}: {cause}") from error
    # Half way, since a mask saved as JPEG is not quite zero where it is black.
    return shades > shades.max() / 2
