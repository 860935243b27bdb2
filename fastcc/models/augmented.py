"""The five images that FFCC may histogram (IFFCC's supplement, equation 1).

Each scales with the light channel by channel, ignores unusable samples, and replicates the edges.
"""

from collections.abc import Callable, Iterable

import numpy as np

from ..errors import FastccError
from ..kernels.deviation import local_deviation

# How many samples away the widest neighbourhood reads.
REACH = 4


def _box_sum(planes: np.ndarray, down: int, across: int) -> np.ndarray:
    _, height, width = planes.shape
    padded = np.pad(planes, ((0, 0), (down // 2, down // 2), (across // 2, across // 2)), "edge")
    tall = np.add.reduce([padded[:, y : y + height] for y in range(down)])
    return np.add.reduce([tall[:, :, x : x + width] for x in range(across)])


def _usable(planes: np.ndarray) -> np.ndarray:
    return (planes[1:2] > 0).astype(np.float32)


def _blur(values: np.ndarray, usable: np.ndarray, side: int) -> np.ndarray:
    return _box_sum(values, side, side) * (usable / np.maximum(_box_sum(usable, side, side), 1))


def _sharpened(planes: np.ndarray) -> np.ndarray:
    usable = _usable(planes)
    count, total = (_box_sum(array, 3, 1) + _box_sum(array, 1, 3) for array in (usable, planes))
    return np.maximum(planes + count * planes - total, 0)


def _highlights(planes: np.ndarray) -> np.ndarray:
    return np.cbrt(_blur(planes * planes * planes, _usable(planes), 2 * REACH + 1))


def _spread(planes: np.ndarray) -> np.ndarray:
    # In float32, the difference of squares would be mostly rounding where the picture is smooth.
    precise, usable = planes.astype(np.float64), _usable(planes).astype(np.float64)
    variance = _blur(precise**2, usable, 3) - _blur(precise, usable, 3) ** 2
    return np.sqrt(np.maximum(variance, 0), dtype=np.float32)


def _deviation(planes: np.ndarray) -> np.ndarray:
    deviation = np.empty_like(planes)
    local_deviation(planes, deviation)
    return deviation


# The supplement's I₁ to I₅.
AUGMENTED: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "pixels": np.asarray,
    "sharpened": _sharpened,
    "highlights": _highlights,
    "spread": _spread,
    "deviation": _deviation,
}
USUAL = ("pixels", "deviation")


def checked_names(names: Iterable[str] | str) -> tuple[str, ...]:
    """A choice of images, in the order of their histograms."""
    chosen = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not chosen or not all(isinstance(name, str) and name in AUGMENTED for name in chosen):
        raise FastccError(f"histograms must be one or more of {', '.join(AUGMENTED)}; got {names!r}")
    return tuple(name for name in AUGMENTED if name in chosen)


def augment(planes: np.ndarray, names: tuple[str, ...]) -> tuple[np.ndarray, bool]:
    """The kernels' `images` and `edges`. They make the usual pair themselves."""
    if names == USUAL:
        return planes[None], True
    return np.stack([AUGMENTED[name](planes) for name in names]), False
