"""The pixel network: 1×1 convolutions over cells of samples, pooled, then a small head."""

import math
from typing import NamedTuple

import numpy as np

from ..errors import FastccError
from ..frames.frame import Shot
from ..kernels.cells import CHROMA_SCALE, FEATURES, cell_describer
from ..posterior import Posterior
from .estimator import Arrays, Estimator, checked
from .layers import rectified
from .local_net import LocalNet, local_inputs

CELL = 4
# The head's outputs are in these units of log-chroma: the offset, and the spread about it.
OFFSET_UNIT = 0.2
SPREAD_UNIT = 0.04
# Added to a unit's mean activation before dividing by it.
SOFTENING = np.float32(0.01)
# The head also sees 1, the mean (u, v), and how many cells are usable.
CONTEXT = 4


class Layers(NamedTuple):
    """Matrices of (outputs, inputs). Biases ride on constant inputs, so an unusable cell stays zero."""

    first: np.ndarray
    second: np.ndarray
    hidden: np.ndarray
    deeper: np.ndarray
    output: np.ndarray


def describe(planes: np.ndarray, side: int = CELL) -> tuple[np.ndarray, float, float, float]:
    """Features (FEATURES, cells), the mean u and v, and the number of usable cells."""
    _, height, width = planes.shape
    features = np.empty((FEATURES, -(-height // side) * -(-width // side)), np.float32)
    u, v, usable = cell_describer(side)(planes, features)
    return features, u, v, usable


def context(u: float, v: float, usable: float) -> tuple[float, ...]:
    return 1.0, CHROMA_SCALE * (u - 0.5), CHROMA_SCALE * (v - 0.5), math.log(usable / 128)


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
    np.maximum.reduceat(rows, np.arange(0, units * cells, cells), -1, None, out[..., 3, :].view(bits))


def belief(u: float, v: float, outputs: list[float], unit: float) -> Posterior:
    """The head gives an offset from the mean colour, and the covariance's Cholesky factor."""
    du, dv, log_a, log_c, slant = outputs
    a, c = unit * math.exp(_within(log_a, 4)), unit * math.exp(_within(log_c, 4))
    b = a * _within(slant, 20)
    return Posterior(
        u + OFFSET_UNIT * _within(du, 20), v + OFFSET_UNIT * _within(dv, 20), a * a, a * b, b * b + c * c
    )


def _within(value: float, limit: float) -> float:
    return value if -limit < value < limit else math.copysign(limit, value)


class PixelNet(Estimator):
    """`doubt` multiplies the spread, since the head learns it on the scenes that it was trained on."""

    kind = "pixel-net"

    def __init__(self, layers: Layers, local: LocalNet | None = None, doubt: float = 1.0) -> None:
        self.layers, self.local, self.doubt = layers, local, doubt

    def locate(self, planes: np.ndarray, shot: Shot) -> Posterior:
        first, second, hidden, deeper, output = self.layers
        features, u, v, usable = describe(planes)
        summary = np.empty(hidden.shape[1], np.float32)
        summary[:CONTEXT] = context(u, v, usable)
        pool(
            rectified(second, rectified(first, features)), features, usable, summary[CONTEXT:].reshape(4, -1)
        )
        outputs = output @ rectified(deeper, rectified(hidden, summary))
        return belief(u, v, outputs.tolist(), SPREAD_UNIT * self.doubt)

    def locate_cells(self, planes: np.ndarray, overall: Posterior) -> np.ndarray | None:
        if self.local is None:
            return None
        features, u, v, _ = describe(planes)
        rows = -(-planes.shape[1] // CELL)
        offsets, _ = self.local.forward(local_inputs(features, rows, (u, v), overall[:2])[None], rows)
        lights = np.clip(offsets[0], -3, 3) + np.array(overall[:2], np.float32)[:, None]
        return np.where(features[0], lights, np.nan).reshape(2, rows, -1)

    def arrays(self) -> Arrays:
        local = {} if self.local is None else self.local._asdict()
        return {**self.layers._asdict(), **local, "doubt": np.array(self.doubt)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "PixelNet":
        first = checked(arrays, "first", None, FEATURES)
        second = checked(arrays, "second", None, len(first))
        hidden = checked(arrays, "hidden", None, CONTEXT + 4 * len(second))
        deeper = checked(arrays, "deeper", None, len(hidden))
        layers = Layers(first, second, hidden, deeper, checked(arrays, "output", 5, len(deeper)))
        doubt = float(checked(arrays, "doubt"))
        if not 0.01 < doubt < 100:
            raise FastccError(f"doubt should be near 1, not {doubt}")
        return cls(layers, LocalNet.from_arrays(arrays) if "entry" in arrays else None, doubt)
