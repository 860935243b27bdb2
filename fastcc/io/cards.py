"""Measuring the light from a gray card."""

from collections.abc import Sequence

import numpy as np

from ..errors import FastccError
from ..frames.frame import Frame, Image, as_frame
from ..frames.layouts import ChannelPixels
from ..frames.sampling import sample
from ..light import Light


def card_mask(frame: Frame, rectangle: Sequence[float], name: str = "gray card") -> np.ndarray:
    """(H, W) booleans, True inside (x, y, width, height)."""
    fits = len(rectangle) == 4 and all(float(value).is_integer() and value >= 0 for value in rectangle)
    x, y, width, height = map(int, rectangle) if fits else (0, 0, 0, 0)
    if not (0 < width <= frame.width - x and 0 < height <= frame.height - y):
        raise FastccError(
            f"the {name} must be x, y, width and height in whole pixels, inside the upright "
            f"{frame.width}×{frame.height} picture; got {', '.join(f'{value:g}' for value in rectangle)}"
        )
    mask = np.zeros((frame.height, frame.width), bool)
    mask[y : y + height, x : x + width] = True
    return mask


def card_light(image: Image, rectangle: Sequence[float], bare_encoding: str | None = None) -> Light:
    """The light on a gray card at (x, y, width, height), in pixels from the top left.

    `bare_encoding` is how to take an undeclared image, as a user's own model would.
    """
    frame = as_frame(image)
    encoding = frame.encoding_under(bare_encoding)
    mask = card_mask(frame, rectangle)
    x, y, width, height = rectangle
    # A mosaic's samples borrow from their neighbours, which at the edge are not card.
    if frame.pixels.margin and min(width, height) >= 8:
        mask = card_mask(frame, (x + 2, y + 2, width - 4, height - 4))
    samples = sample(frame, encoding, mask)
    if samples.usable == 0 or _mostly_clipped(frame, mask):
        raise FastccError("the gray card is clipped or black; choose another patch, or another exposure")
    light = Light.from_rgb(samples.planes.sum(axis=(1, 2), dtype=np.float64), encoding)
    light.camera, light.bare_encoding = frame.camera, bare_encoding
    return light


def _mostly_clipped(frame: Frame, mask: np.ndarray) -> bool:
    """Sampling would keep only the darkest noise of such a card, or take a flat one for unclipped."""
    if not (isinstance(frame.pixels, ChannelPixels) and frame.pixels.writable):
        return False
    data = frame.pixels.values
    if not (frame.white or data.dtype.kind == "u"):
        return False
    clipped = data[mask] >= (frame.white or np.iinfo(data.dtype).max)
    # In a mosaic, clipped green alone is half of the sites.
    return (clipped[:, :3].any(axis=1) if clipped.ndim == 2 else clipped).mean() > 0.2
