"""Associated alpha, where a file's colours are already multiplied by it. A frame's never are."""

import numpy as np

_STRIP_ROWS = 64


def unassociated(pixels: np.ndarray, bits: int | None) -> np.ndarray:
    return _rescaled(pixels, bits, -1)


def associated(pixels: np.ndarray, bits: int | None) -> np.ndarray:
    return _rescaled(pixels, bits, 1)


def _rescaled(pixels: np.ndarray, bits: int | None, power: int) -> np.ndarray:
    floats = pixels.dtype.kind == "f"
    full = 1 if floats else 2**bits - 1 if bits else np.iinfo(pixels.dtype).max
    result = pixels.copy()
    for top in range(0, len(result), _STRIP_ROWS):
        strip = result[top : top + _STRIP_ROWS]
        opacity = strip[..., 3:].astype(np.float64) / full
        # Colour with no opacity is a glow if the file had it, which only floats do, and hidden otherwise.
        colours = strip[..., :3] * np.where(opacity > 0, opacity, 1) ** power * (floats | (opacity > 0))
        strip[..., :3] = colours if floats else np.rint(colours).clip(0, full)
    return result
