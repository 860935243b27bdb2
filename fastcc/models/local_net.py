"""The local network: how the light in each cell departs from the frame's overall light.

Its layers are 1×1 convolutions that see each cell beside blurred copies of its surroundings.
"""

import functools
from typing import NamedTuple

import numpy as np

from ..kernels.cells import FEATURES
from .estimator import Arrays, checked
from .layers import rectified

# A quarter of the units is blurred by each of these deviations, in cells. The last spans the frame.
BLURS = (0.6, 1.5, 4.0, 100.0)
# The cell features, the overall light relative to the mean colour, and the overall light itself.
INPUTS = FEATURES + 4
OFFSET_UNIT = 0.1


class Trace(NamedTuple):
    """What back-propagation needs of a forward pass."""

    weights: np.ndarray
    states: list[np.ndarray]
    additions: list[np.ndarray]


class LocalNet(NamedTuple):
    """`entry` is (units, INPUTS), `blocks` (depth, units, 2 units) and `exit` (2, units)."""

    entry: np.ndarray
    blocks: np.ndarray
    exit: np.ndarray

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "LocalNet":
        units = len(arrays["entry"]) // len(BLURS) * len(BLURS)
        entry, blocks = (
            checked(arrays, "entry", units, INPUTS),
            checked(arrays, "blocks", None, units, 2 * units),
        )
        return cls(entry, blocks, checked(arrays, "exit", 2, units))

    def forward(self, inputs: np.ndarray, rows: int) -> tuple[np.ndarray, Trace]:
        """Offsets in uv (N, 2, cells) for `inputs` (N, INPUTS, cells), whose cells lie in `rows` rows."""
        usable = inputs[:, :1]
        # Dividing by the blurred mask makes each blur a mean over usable cells.
        weights = usable[:, None] / (blur(np.repeat(usable, len(BLURS), axis=1), rows) + np.float32(0.02))
        state = rectified(self.entry, inputs)
        trace = Trace(weights, [], [])
        for block in self.blocks:
            surroundings = (blur(state, rows) * weights).reshape(state.shape)
            trace.states.append(np.concatenate([state, surroundings], axis=1))
            trace.additions.append(rectified(block, trace.states[-1]))
            state = state + trace.additions[-1]
        trace.states.append(state)
        return np.float32(OFFSET_UNIT) * self.exit @ state, trace


def local_inputs(features: np.ndarray, mean: tuple[float, float], overall: tuple[float, float]) -> np.ndarray:
    (mean_u, mean_v), (u, v) = mean, overall
    light = np.array([5 * (u - mean_u), 5 * (v - mean_v), 2 * u - 1, 2 * v - 1], np.float32)
    return np.concatenate([features, light[:, None] * features[0]])


def blur(state: np.ndarray, rows: int) -> np.ndarray:
    """(N, units, cells) to (N, len(BLURS), units a blur, cells). It is its own transpose."""
    count, _, cells = state.shape
    columns = cells // rows
    across = state.reshape(count, len(BLURS), -1, columns) @ _gaussians(columns)
    down = _gaussians(rows)[:, None] @ across.reshape(count, len(BLURS), -1, rows, columns)
    return down.reshape(count, len(BLURS), -1, cells)


@functools.cache
def _gaussians(length: int) -> np.ndarray:
    distances = np.arange(length) - np.arange(length)[:, None]
    deviations = np.array(BLURS)[:, None, None]
    bells = np.exp(-0.5 * (distances / deviations) ** 2)
    return (np.where(bells > 1e-4, bells, 0) / np.minimum(2.5 * deviations, 8)).astype(np.float32)
