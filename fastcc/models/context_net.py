"""The context network: the pixel network's cells, seen among their neighbours, pooled, then a small head.

For rendered pictures the head answers two questions: what is the cast, and is it a mistake?
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import FastccError
from ..frames.frame import Shot
from ..kernels.cells import FEATURES
from ..kernels.heads import CONTEXT, beliefs, fill_contexts, judge_casts
from .estimator import Arrays, BatchEstimator, checked
from .layers import FORWARD, Operations
from .pixel_net import CELL, SPREAD_UNIT, describe_many
from .trunk import Decoder, Encoder, Shapes, checked_layers

# Cells a side. Smaller planes are padded with unusable samples.
SIDE = 16
# Each cell's features, and the picture's mean colour, which makes them absolute.
INPUTS = FEATURES + 2
# The light and its spread; then, for rendered pictures, the logits of the shoulder and of a mistake.
SENSOR_OUTPUTS, RENDERED_OUTPUTS = 5, 7
# Pictures whose activations fit in the second-level cache.
_CHUNK = 8


class Head(NamedTuple):
    hidden: np.ndarray
    deeper: np.ndarray
    output: np.ndarray

    @staticmethod
    def shapes(fine: int, middle: int, units: int, outputs: int, contexts: int = CONTEXT) -> Shapes:
        return [(contexts + 3 * fine + middle, units), (units, units), (units, outputs)]

    def forward(self, do: Operations, summary: np.ndarray) -> np.ndarray:
        hidden = do.rectify(do.project(summary, self.hidden))
        return do.project(do.rectify(do.project(hidden, self.deeper)), self.output)


class Network(NamedTuple):
    """Without a decoder, cells are pooled as they are, and only the head learns of their context."""

    encoder: Encoder
    decoder: Decoder | None
    head: Head

    def matrices(self) -> list[np.ndarray]:
        return [*self.encoder, *(self.decoder or ()), *self.head]

    def summarise(self, do: Operations, features: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        """The head's inputs, from `features` (N, FEATURES, SIDE²) and `contexts` (N, CONTEXT)."""
        count, usable = len(features), features[:, :1]
        cells = np.concatenate([features, contexts[:, 1:3, None] * usable], axis=1)
        scales = self.encoder.forward(do, cells.swapaxes(1, 2).reshape(count, SIDE, SIDE, INPUTS))
        active = scales[0] if self.decoder is None else self.decoder.forward(do, *scales)
        basis = features[:, :3] / np.add.reduce(usable, axis=2, keepdims=True)
        return do.join(contexts, do.pool(active, basis), do.average(scales[2]))

    def summarise_many(self, features: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        """`summarise`, for any number of pictures."""
        if len(features) <= _CHUNK:
            return self.summarise(FORWARD, features, contexts)
        parts = (slice(first, first + _CHUNK) for first in range(0, len(features), _CHUNK))
        return np.concatenate([self.summarise(FORWARD, features[part], contexts[part]) for part in parts])


def fitted(planes: np.ndarray, side: int = SIDE * CELL) -> np.ndarray:
    """Planes (..., 3, h, w) thinned or padded to `side` samples each way."""
    height, width = planes.shape[-2:]
    if height == width == side:
        return planes
    if max(height, width) > side:
        # Not by strides, which could pass over every usable sample: each keeps the brightest of its block.
        for axis, length in ((-2, height), (-1, width)):
            planes = np.maximum.reduceat(planes, np.arange(0, length, -(-length // side)), axis)
        height, width = planes.shape[-2:]
    padded = np.zeros((*planes.shape[:-2], side, side), np.float32)
    padded[..., :height, :width] = planes
    return padded


def mirrored(features: np.ndarray) -> np.ndarray:
    """The features (N, FEATURES, SIDE²) of the same pictures, with left and right exchanged."""
    return features.reshape(len(features), -1, SIDE)[..., ::-1].reshape(features.shape)


class ContextNet(BatchEstimator):
    """`doubt` is as for `PixelNet`."""

    kind = "context-net"
    mapped = True

    def __init__(self, network: Network, doubt: float = 1.0) -> None:
        self.network, self.doubt = network, doubt

    def summarise(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The head's inputs (N, inputs) for `planes` (N, 3, h, w), and the totals of `describe_many`."""
        features, totals = describe_many(fitted(planes))
        contexts = np.empty((len(planes), CONTEXT), np.float32)
        fill_contexts(totals, contexts)
        return self.network.summarise_many(features, contexts), totals

    def locate_many(self, planes: np.ndarray, shots: Sequence[Shot]) -> np.ndarray:
        summaries, totals = self.summarise(planes)
        outputs = self.network.head.forward(FORWARD, summaries)
        posteriors = beliefs(outputs, totals, SPREAD_UNIT * self.doubt)
        if outputs.shape[1] == RENDERED_OUTPUTS:
            judge_casts(outputs, posteriors)
        return posteriors

    def arrays(self) -> Arrays:
        encoder, decoder, head = self.network
        layers = encoder._asdict() | (decoder._asdict() if decoder else {}) | head._asdict()
        return layers | {"doubt": np.array(self.doubt)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ContextNet":
        encoder = Encoder.from_arrays(arrays, INPUTS)
        decoder = Decoder.from_arrays(arrays, encoder) if "merge" in arrays else None
        units, outputs = checked(arrays, "output", None, None).shape
        doubt = float(checked(arrays, "doubt"))
        if outputs not in (SENSOR_OUTPUTS, RENDERED_OUTPUTS) or not 0.01 < doubt < 100:
            raise FastccError(f"a context network cannot have {outputs} outputs and a doubt of {doubt}")
        fine, middle = encoder.to_middle.shape
        shapes = Head.shapes(fine, middle, units, outputs)
        head = Head(*checked_layers(arrays, Head._fields, shapes))
        return cls(Network(encoder, decoder, head), doubt)
