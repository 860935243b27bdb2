"""Telling an empty field, such as a gray card, a light box or a blank slide, from a scene."""

import functools

import numpy as np

# The dimmest sample of an empty field keeps this share of the brightest, despite vignetting and noise.
LEAST_EVENNESS = 0.3
_TILES = 8
# In natural logarithms, as root mean squares over tiles: how far the colour may vary, and how far
# brightness may depart from a smooth bowl. Clear skies and fog exceed one or the other.
_COLOUR_SPREAD, _RELIEF = 0.025, 0.02
# How far samples may depart from their tile, as a share of it. Sand and cloth exceed this.
_GRAIN = 0.075


def is_empty_field(planes: np.ndarray) -> bool:
    """Whether `Samples.planes` hold one colour, under nothing but vignetting and noise."""
    _, height, width = planes.shape
    if min(height, width) < 2 * _TILES:
        return False
    down, across = _tiling(height), _tiling(width).T
    counts = (down @ np.sign(planes[1]) @ across).ravel()
    full = counts >= counts.max() / 2
    if np.count_nonzero(full) < _TILES**2 / 2:
        return False
    red, green, blue, square = (down @ [*planes, planes[1] ** 2] @ across).reshape(4, -1)[:, full] / counts[
        full
    ]
    if np.log([green / red, green / blue]).std(axis=1).max() > _COLOUR_SPREAD:
        return False
    y, x = np.divmod(np.flatnonzero(full), _TILES)
    bowl = np.stack([np.ones_like(y), y, x, y * y, x * x, x * y], axis=1)
    relief = np.log(green) - bowl @ np.linalg.lstsq(bowl, np.log(green), rcond=None)[0]
    return bool(relief.std() < _RELIEF and (square / green**2 - 1).mean() < _GRAIN**2)


@functools.lru_cache(maxsize=16)
def _tiling(length: int) -> np.ndarray:
    return (np.arange(length) * _TILES // length == np.arange(_TILES)[:, None]).astype(np.float32)
