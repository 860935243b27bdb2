"""Viewing other libraries' objects as NumPy arrays."""

from typing import Any

import numpy as np

from ..errors import FastccError

_PILLOW_RGB_MODES = ("RGB", "RGBA", "RGBX")


def numeric_array(data: Any) -> np.ndarray:
    """An array, buffer, DLPack tensor or Pillow image as an array of numbers, sharing memory if it can."""
    if type(data) is not np.ndarray:
        data = _viewed(data)
    if data.dtype.kind not in "uif" or data.itemsize > 8:
        raise FastccError(
            f"pixels must be an array of integers or floats of up to 64 bits; got {data.dtype}. "
            "Open a file with fastcc.read(path)"
        )
    if data.size == 0:
        raise FastccError(f"got an empty array of shape {data.shape}; pass (H, W, 3) with at least one pixel")
    return data


def _viewed(data: Any) -> np.ndarray:
    if isinstance(data, bytes):
        return np.frombuffer(data, np.uint8)
    if isinstance(data, np.ma.MaskedArray):
        raise FastccError("got a masked array; pass its .data, and the pixels to use as mask=")
    if getattr(data, "requires_grad", False):
        raise FastccError("got a tensor that needs gradients, which fastcc cannot give; pass tensor.detach()")
    if hasattr(data, "getbands") and data.mode not in _PILLOW_RGB_MODES:
        raise FastccError(f"got a Pillow image in mode {data.mode}; pass image.convert('RGB')")
    only_dlpack = hasattr(data, "__dlpack__") and not hasattr(data, "__array__")
    try:
        return np.from_dlpack(data) if only_dlpack else np.asarray(data)
    except (TypeError, ValueError, RuntimeError, BufferError) as error:
        raise FastccError(f"cannot read a {type(data).__name__} as an array of pixels: {error}") from error
