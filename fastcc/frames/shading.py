"""A frame's lens shading at the places where it is sampled."""

import functools

import numpy as np

from ..colour.shading import Shading
from .frame import Frame


def gains_at(frame: Frame, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tables and warmths that `unshade` takes, for blocks that start at uint32 `rows` and `columns`."""
    return _gains(frame.shading, frame.crop, frame.height, frame.width, rows.tobytes(), columns.tobytes())


@functools.lru_cache(maxsize=16)
def _gains(
    shading: Shading, crop: tuple[float, ...] | None, height: int, width: int, rows: bytes, columns: bytes
) -> tuple[np.ndarray, np.ndarray]:
    seen = shading if crop is None else shading.cropped(crop)
    tables = seen.at(
        (np.frombuffer(rows, np.uint32) + 1) / height, (np.frombuffer(columns, np.uint32) + 1) / width
    )
    red, green, blue, other_green = np.moveaxis(tables.reshape(len(tables), -1, 4), -1, 0)
    planes = np.stack([red, (green + other_green) / 2, blue], axis=1)
    return np.ascontiguousarray(planes, np.float32), np.array(shading.warmths, np.float32)
