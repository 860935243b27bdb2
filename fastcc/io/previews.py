"""Small pictures for people to look at."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..colour.spaces import SRGB_CURVE
from ..frames.frame import Frame, is_rendered

_GAP = 8
_PAPER, _INK = (24, 24, 27), (235, 235, 235)


def in_srgb_primaries(linear: np.ndarray, frame: Frame) -> np.ndarray:
    return linear if frame.profile is None else linear @ frame.profile.to_srgb.T


def preview(frame: Frame, side: int, illuminant: np.ndarray | None = None) -> np.ndarray:
    """8-bit sRGB, at most `side` pixels long, as it is or with `illuminant` divided out.

    Sensor data is brightened and given sRGB's curve, with no colour matrix.
    """
    blocks = frame.pixels.only_blocks or min(frame.height, frame.width) > 2 * side
    step = max(1, max(frame.height, frame.width) // (2 * side * (1 + blocks))) * (1 + blocks)
    rows, columns = (
        np.arange(0, size - blocks, step, dtype=np.uint32) for size in (frame.height, frame.width)
    )
    counts = np.empty((4, len(rows), len(columns)), np.float32)
    frame.pixels.gather(rows, columns, blocks, counts)

    encoding = frame.encoding_under(None)
    white, curve = frame.transfer(encoding)
    black = np.array(frame.black)[[0, 1, 3]]
    values = np.nan_to_num(np.moveaxis(counts[:3], 0, -1), posinf=0).astype(np.float64) - black
    scale = white - black if white and is_rendered(encoding) else np.percentile(values, 99.5)
    linear = in_srgb_primaries(curve.decode(values / np.maximum(scale, 1e-30)), frame)
    if illuminant is not None:
        linear = linear * (illuminant[1] / illuminant)
    picture = Image.fromarray(to_8_bits(linear))
    picture.thumbnail((side, side))
    return np.asarray(picture)


def to_8_bits(linear: np.ndarray) -> np.ndarray:
    return (SRGB_CURVE.encode(linear.clip(0, 1)) * 255 + 0.5).astype(np.uint8)


def sheet(rows: Sequence[Sequence[tuple[str, np.ndarray]]]) -> np.ndarray:
    """A grid of 8-bit pictures, each over its caption."""
    height, width = np.max([picture.shape[:2] for row in rows for _, picture in row], axis=0).tolist()
    font = ImageFont.load_default(max(12, width // 28))
    across, down = width + _GAP, height + _GAP + round(1.5 * getattr(font, "size", 12))
    page = Image.new("RGB", (_GAP + across * max(map(len, rows)), _GAP + down * len(rows)), _PAPER)
    for i, row in enumerate(rows):
        for j, (caption, picture) in enumerate(row):
            left, top = _GAP + j * across, _GAP + i * down
            page.paste(Image.fromarray(picture), (left, top))
            ImageDraw.Draw(page).text((left, top + height + _GAP // 2), caption, _INK, font)
    return np.asarray(page)
