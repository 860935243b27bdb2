"""The local network: how the light in each cell departs from the frame's overall light.

Its layers are 1×1 convolutions that see each cell beside blurred copies of its surroundings.
"""

import functools
from typing import NamedTuple

import numpy as np

from ..kernels.cells import CHROMA_SCALE, FEATURES, LEVEL_SCALE
from .estimator import Arrays, checked
from .layers import rectified

# A quarter of the units is blurred by each of these deviations, in cells. The last spans the frame.
BLURS = (0.6, 1.5, 4.0, 100.0)
# The cell features; the overall light, relative to the mean colour and as it is; and the chroma of
# gray-world, white-patch and gray-edge estimates under the three narrower blurs.
INPUTS = FEATURES + 4 + 3 * 2 * 3
# The first of three rows of features, two chromas and a level, for the cells' means, maxima and spreads.
_COLOUR_ROWS = np.array([1, 4, 10])
OFFSET_UNIT = 0.1
_SCALE = 5.0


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


def local_inputs(
    features: np.ndarray, rows: int, mean: tuple[float, float], overall: tuple[float, float]
) -> np.ndarray:
    (mean_u, mean_v), (u, v) = mean, overall
    light = np.array([_SCALE * (u - mean_u), _SCALE * (v - mean_v), 2 * u - 1, 2 * v - 1], np.float32)
    usable = features[0]
    levels = features[_COLOUR_ROWS + 2]
    levels[1:] += levels[0]
    logs = levels[:, None].repeat(3, axis=1) / np.float32(LEVEL_SCALE)
    logs[:, 1:] -= features[_COLOUR_ROWS[:, None] + (0, 1)] / np.float32(CHROMA_SCALE)
    logs[1] *= 3
    colours = np.tile((np.exp(logs) * usable).reshape(9, -1), (len(BLURS), 1))
    sums = np.log(blur(colours[None], rows)[0, :-1] + np.float32(1e-12)).reshape(3, 3, 3, -1)
    sums[:, 1] /= 3
    nearby = np.clip(_SCALE * (sums[:, :, :1] - sums[:, :, 1:]) - light[:2, None], -5, 5).reshape(18, -1)
    return np.concatenate([features, light[:, None] * usable, nearby * usable])


def edge_offsets(inputs: np.ndarray) -> np.ndarray:
    """(cells, 2): gray edge's departure from the overall light, averaged over two of the blurs."""
    return inputs[-18:].reshape(3, 3, 2, -1)[1:, 2].mean(axis=0).T / _SCALE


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
