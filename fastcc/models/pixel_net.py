"""The pixel network: 1×1 convolutions over cells of samples, pooled, then a small head."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import FastccError
from ..frames.frame import Shot
from ..kernels.cells import FEATURES, cell_describer
from ..kernels.heads import CONTEXT, LARGEST_CAST, beliefs, fill_contexts
from ..kernels.heads import OFFSET_UNIT as OFFSET_UNIT
from .estimator import Arrays, BatchEstimator, checked
from .layers import FORWARD, SOFTENING, rectified

CELL = 4
# The head gives the spread about its light in this unit of log-chroma.
SPREAD_UNIT = 0.04
# Pictures whose activations fit in the second-level cache.
_CHUNK = 16


class Layers(NamedTuple):
    """Matrices of (outputs, inputs). Biases ride on constant inputs, so an unusable cell stays zero."""

    first: np.ndarray
    second: np.ndarray
    hidden: np.ndarray
    deeper: np.ndarray
    output: np.ndarray


def describe_many(planes: np.ndarray, side: int = CELL) -> tuple[np.ndarray, np.ndarray]:
    """Features (N, FEATURES, cells), and totals (N, 3): the mean u and v, and the number of usable cells."""
    count, _, height, width = planes.shape
    features = np.empty((count, FEATURES, -(-height // side) * -(-width // side)), np.float32)
    totals = np.empty((count, 3), np.float32)
    cell_describer(side)(planes, features, totals)
    return features, totals


def describe(planes: np.ndarray, side: int = CELL) -> tuple[np.ndarray, float, float, float]:
    """`describe_many` for one picture."""
    features, totals = describe_many(planes[None], side)
    u, v, usable = totals[0].tolist()
    return features[0], u, v, usable


def context(u: float, v: float, usable: float) -> np.ndarray:
    contexts = np.empty((1, CONTEXT), np.float32)
    fill_contexts(np.array([(u, v, usable)], np.float32), contexts)
    return contexts[0]


@functools.lru_cache(maxsize=64)
def _row_starts(rows: int, length: int) -> np.ndarray:
    return np.arange(rows) * length


def pool(active: np.ndarray, features: np.ndarray, usable: np.ndarray | float, out: np.ndarray) -> None:
    """Sum up `active` (..., units, cells) in `out` (..., 4, units).

    Each unit gives its mean, the chroma of the cells that it responds to, and its maximum. So every unit
    is a learned gray-world estimator that picks its own cells.
    """
    *pictures, units, cells = active.shape
    moments = out[..., :3, :]
    # As three matrix-vector products, which BLAS does without first copying the activations.
    np.matmul(active[..., None, :, :], features[..., :3, :, None], out=moments[..., None])
    moments /= usable
    out[..., 1:3, :] /= out[..., :1, :] + SOFTENING
    # Floats that are not negative order as their bits do, and this is NumPy's quickest maximum of rows.
    bits = np.int32 if active.itemsize == 4 else np.int64
    rows = active.view(bits).reshape(*pictures, -1)
    np.maximum.reduceat(rows, _row_starts(units, cells), -1, None, out[..., 3, :].view(bits))


class PixelNet(BatchEstimator):
    """`doubt` multiplies the spread, since the head learns it on the scenes that it was trained on.

    It cannot see a tone curve, so `shoulder` is the one that it assumes.
    """

    kind = "pixel-net"

    def __init__(
        self, layers: Layers, mapped: bool = True, doubt: float = 1.0, shoulder: float = 0.0
    ) -> None:
        self.layers, self.mapped, self.doubt, self.shoulder = layers, mapped, doubt, shoulder

    def summarise(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The head's inputs (N, inputs) for `planes` (N, 3, h, w), and the totals of `describe_many`."""
        first, second, hidden, _, _ = self.layers
        features, totals = describe_many(planes)
        summaries = np.empty((len(planes), hidden.shape[1]), np.float32)
        fill_contexts(totals, summaries)
        pooled = summaries[:, CONTEXT:].reshape(len(planes), 4, -1)
        for start in range(0, len(planes), _CHUNK):
            # NumPy sets up a call more quickly with one axis fewer.
            part = slice(start, start + _CHUNK) if len(planes) > 1 else 0
            cells = features[part]
            pool(rectified(second, rectified(first, cells)), cells, totals[part, 2:, None], pooled[part])
        return summaries, totals

    def locate_many(self, planes: np.ndarray, shots: Sequence[Shot]) -> np.ndarray:
        return self.conclude(*self.summarise(planes))

    def conclude(self, summaries: np.ndarray, totals: np.ndarray) -> np.ndarray:
        _, _, hidden, deeper, output = self.layers
        outputs = FORWARD.rectify(FORWARD.rectify(summaries.dot(hidden.T)).dot(deeper.T)).dot(output.T)
        posteriors = beliefs(outputs, totals, SPREAD_UNIT * self.doubt)
        if self.shoulder:
            posteriors[:, :2], posteriors[:, 5] = (
                posteriors[:, :2].clip(-LARGEST_CAST, LARGEST_CAST),
                self.shoulder,
            )
        return posteriors

    def arrays(self) -> Arrays:
        settings = {"mapped": self.mapped, "doubt": self.doubt, "shoulder": self.shoulder}
        return self.layers._asdict() | {name: np.array(value) for name, value in settings.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "PixelNet":
        first = checked(arrays, "first", None, FEATURES)
        second = checked(arrays, "second", None, len(first))
        hidden = checked(arrays, "hidden", None, CONTEXT + 4 * len(second))
        deeper = checked(arrays, "deeper", None, len(hidden))
        layers = Layers(first, second, hidden, deeper, checked(arrays, "output", 5, len(deeper)))
        doubt, shoulder = float(checked(arrays, "doubt")), float(checked(arrays, "shoulder"))
        if not (0.01 < doubt < 100 and 0 <= shoulder <= 1):
            raise FastccError(f"doubt should be near 1 and shoulder from 0 to 1, not {doubt} and {shoulder}")
        return cls(layers, bool(checked(arrays, "mapped")), doubt, shoulder)
