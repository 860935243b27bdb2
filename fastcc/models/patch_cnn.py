"""The patch CNN of Ulucan, Ulucan and Ebner (2024), with or without salient pixels and a pyramid.

A 32×32 patch goes through 240 1×1 filters, max-pooling to 4×4, 40 ReLUs and a linear layer to RGB.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import FastccError
from ..frames.frame import Shot
from ..kernels.memory import aligned
from ..kernels.patches import CELLS, PATCHES, SIDE
from ..posterior import Posterior
from .estimator import Arrays, Estimator, checked
from .minkowski import last_resort
from .patch_layers import FILTERS, convolve_and_pool, prepare

HIDDEN = 40
POSITIONS = CELLS // PATCHES
# The variance is the patches' own plus this, which was fitted to the errors on unseen cameras.
_FLOOR = 0.005
# Pictures that share the dense products. More would push their pooled responses out of the cache.
_CHUNK = 8


class Weights(NamedTuple):
    """The trainable arrays, for 1 or 4 scales. The hidden layer's cells go row by row."""

    filters: np.ndarray  # (scales, 3, 240)
    filter_bias: np.ndarray  # (scales, 240)
    hidden: np.ndarray  # (scales, 16, 240, 40)
    hidden_bias: np.ndarray  # (40,)
    output: np.ndarray  # (40, 3)
    output_bias: np.ndarray  # (3,)


class PatchCnn(Estimator):
    kind = "patch-cnn"

    def __init__(self, weights: Weights, salient: bool) -> None:
        self.weights, self.salient = weights, salient
        self._scales = len(weights.filters)
        # The coarsest of four levels is not pooled, so its two linear layers fold into one small one.
        self._coarsest = (weights.filters[-1] @ weights.hidden[-1]).transpose(1, 0, 2).reshape(-1, HIDDEN)
        self._hidden = aligned(weights.hidden[:3].size).reshape(weights.hidden[:3].shape)
        self._hidden[:] = weights.hidden[:3]
        shift = np.einsum("sf,scfh->h", weights.filter_bias.astype(np.float64), weights.hidden)
        self._bias = (weights.hidden_bias + shift).astype(np.float32)

    def patch_lights(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The output (N, 4, 3) for each patch of (N, 3, h, w), and how many pixels each one used."""
        pyramids, counts = zip(*(prepare(each, self.salient, self._scales) for each in planes), strict=True)
        pooled, patches = convolve_and_pool(pyramids, self.weights.filters[:3]), len(planes) * PATCHES
        # One small product a cell: BLAS is slow on a single product so long and thin.
        by_cell = pooled.reshape(-1, patches, POSITIONS, FILTERS).swapaxes(1, 2) @ self._hidden
        hidden = np.add.reduce(by_cell.reshape(-1, patches, HIDDEN))
        if self._scales > 1:
            coarsest = np.array([pyramid[3] for pyramid in pyramids]).reshape(-1, 3, PATCHES, POSITIONS)
            hidden += coarsest.swapaxes(1, 2).reshape(patches, -1) @ self._coarsest
        hidden += self._bias
        lights = np.maximum(hidden, 0, out=hidden).dot(self.weights.output) + self.weights.output_bias
        return lights.reshape(-1, PATCHES, 3), np.array(counts)

    def locate(self, planes: np.ndarray, shot: Shot) -> Posterior:
        (lights,), (counts,) = self.patch_lights(planes[None])
        return self._consensus(planes, lights, counts)

    def locate_many(self, planes: np.ndarray, shots: Sequence[Shot]) -> np.ndarray:
        parts = (planes[start : start + _CHUNK] for start in range(0, len(planes), _CHUNK))
        return np.array(
            [row for part in parts for row in map(self._consensus, part, *self.patch_lights(part))]
        )

    @staticmethod
    def _consensus(planes: np.ndarray, lights: np.ndarray, counts: np.ndarray) -> Posterior:
        total = u = v = uu = uv = vv = 0.0
        for (red, green, blue), count in zip(lights.tolist(), counts.tolist(), strict=True):
            if min(red, green, blue) > 0:
                x, y = math.log(green / red), math.log(green / blue)
                total, u, v = total + count, u + count * x, v + count * y
                uu, uv, vv = uu + count * x * x, uv + count * x * y, vv + count * y * y
        if total == 0:
            return last_resort(planes)
        u, v = u / total, v / total
        uu, uv, vv = uu / total - u * u, uv / total - u * v, vv / total - v * v
        # With fewer samples the patches overlap, and agree more than they should.
        filled = min(int(np.count_nonzero(planes[1] > 0)) / (PATCHES * SIDE * SIDE), 1)
        floor = _FLOOR * (2 - filled)
        return Posterior(u, v, floor + uu, uv, floor + vv)

    def arrays(self) -> Arrays:
        halves = {name: array.astype(np.float16) for name, array in self.weights._asdict().items()}
        return {"salient": np.array(self.salient), **halves}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "PatchCnn":
        filters = checked(arrays, "filters", None, 3, FILTERS)
        scales = len(filters)
        if scales not in (1, 4):
            raise FastccError(f"filters should cover 1 or 4 scales, not {scales}")
        weights = Weights(
            filters,
            checked(arrays, "filter_bias", scales, FILTERS),
            checked(arrays, "hidden", scales, POSITIONS, FILTERS, HIDDEN),
            checked(arrays, "hidden_bias", HIDDEN),
            checked(arrays, "output", HIDDEN, 3),
            checked(arrays, "output_bias", 3),
        )
        # Within float16's range, no sum in the network can overflow float32.
        if max(np.abs(array).max() for array in weights) > np.finfo(np.float16).max:
            raise FastccError("its weights are too large to have come from training")
        return cls(weights, bool(checked(arrays, "salient")))
