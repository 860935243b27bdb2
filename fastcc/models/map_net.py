"""The map network: how the light in each cell departs from the frame's overall light.

One network serves sensor data and rendered pictures, and every model whose `mapped` is true.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..kernels.cells import CHROMA_SCALE, FEATURES, LEVEL_SCALE
from ..posterior import Posterior
from .context_net import SIDE, fitted
from .estimator import Arrays, checked
from .layers import FORWARD, Operations
from .pixel_net import CELL, describe
from .trunk import Decoder, Encoder

BUNDLED_FILE = Path(__file__).parent / "weights" / "maps.npz"
# Classic estimates are made under Gaussians of these deviations, in cells.
_BLURS = (0.6, 1.5, 4.0)
# The cell features; the overall light, relative to the mean colour and as it is; whether the picture is
# rendered; and the chroma of gray-world, white-patch and gray-edge estimates under each blur.
INPUTS = FEATURES + 5 + len(_BLURS) * 3 * 2
# The first of three rows of features, two chromas and a level, for the cells' means, maxima and spreads.
_COLOUR_ROWS = np.array([1, 4, 10])
# The network answers in this unit of log-chroma, and takes differences of chroma in its inverse.
MAP_UNIT = 0.2


class MapNet(NamedTuple):
    encoder: Encoder
    decoder: Decoder
    exit: np.ndarray

    def matrices(self) -> list[np.ndarray]:
        return [*self.encoder, *self.decoder, self.exit]

    def forward(self, do: Operations, inputs: np.ndarray) -> np.ndarray:
        """Offsets (N, SIDE, SIDE, 2) in `MAP_UNIT`, for `inputs` (N, INPUTS, SIDE²)."""
        cells = inputs.swapaxes(1, 2).reshape(len(inputs), SIDE, SIDE, INPUTS)
        return do.project(self.decoder.forward(do, *self.encoder.forward(do, cells)), self.exit)

    def offsets(self, planes: np.ndarray, overall: Posterior, rendered: bool) -> np.ndarray:
        """(2, rows, columns) in log-chroma, over an even grid of cells. NaN where a cell is unusable."""
        inputs = map_inputs(planes, overall, rendered)
        found = np.clip(MAP_UNIT * self.forward(FORWARD, inputs[None])[0].transpose(2, 0, 1), -3, 3)
        rows, columns = (-(-length // CELL) for length in planes.shape[1:])
        return np.where(inputs[0].reshape(SIDE, SIDE), found, np.float32(np.nan))[:, :rows, :columns]

    def arrays(self) -> Arrays:
        return self.encoder._asdict() | self.decoder._asdict() | {"exit": self.exit}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "MapNet":
        encoder = Encoder.from_arrays(arrays, INPUTS)
        return cls(
            encoder, Decoder.from_arrays(arrays, encoder), checked(arrays, "exit", len(encoder.second), 2)
        )


@functools.cache
def bundled_map_net() -> MapNet:
    with np.load(BUNDLED_FILE) as arrays:
        return MapNet.from_arrays(arrays)


def map_inputs(planes: np.ndarray, overall: Posterior, rendered: bool) -> np.ndarray:
    """(INPUTS, SIDE²), all zero in an unusable cell."""
    features, mean_u, mean_v, _ = describe(fitted(planes))
    u, v = overall[:2]
    light = np.array([(u - mean_u) / MAP_UNIT, (v - mean_v) / MAP_UNIT, 2 * u, 2 * v, rendered], np.float32)
    usable = features[0]
    levels = features[_COLOUR_ROWS + 2]
    levels[1:] += levels[0]
    logs = levels[:, None].repeat(3, axis=1) / np.float32(LEVEL_SCALE)
    logs[:, 1:] -= features[_COLOUR_ROWS[:, None] + (0, 1)] / np.float32(CHROMA_SCALE)
    # A third power of the maxima stands for the brightest among them.
    logs[1] *= 3
    across = (np.exp(logs) * usable).reshape(-1, SIDE) @ _gaussians()
    sums = _gaussians()[:, None] @ across.reshape(len(_BLURS), 9, SIDE, SIDE)
    sums = np.log(sums + np.float32(1e-12)).reshape(len(_BLURS), 3, 3, -1)
    sums[:, 1] /= 3
    nearby = np.clip((sums[:, :, :1] - sums[:, :, 1:]) / MAP_UNIT - light[:2, None], -5, 5)
    return np.concatenate([features, light[:, None] * usable, nearby.reshape(-1, SIDE**2) * usable])


def edge_offsets(inputs: np.ndarray) -> np.ndarray:
    """(cells, 2): gray edge's departure from the overall light, averaged over the two wider blurs."""
    return MAP_UNIT * inputs[FEATURES + 5 :].reshape(len(_BLURS), 3, 2, -1)[1:, 2].mean(axis=0).T


@functools.cache
def _gaussians() -> np.ndarray:
    distances = np.arange(SIDE) - np.arange(SIDE)[:, None]
    bells = np.exp(-0.5 * (distances / np.array(_BLURS)[:, None, None]) ** 2)
    return np.where(bells > 1e-4, bells, 0).astype(np.float32)
