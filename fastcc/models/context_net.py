"""The context network: the pixel network's cells, seen among their neighbours, pooled, then a small head.

For rendered pictures the head answers two questions: what is the cast, and is it a mistake?
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import FastccError
from ..frames.frame import Shot
from ..kernels.cells import FEATURES
from ..posterior import Posterior
from .estimator import Arrays, Estimator, checked
from .layers import FORWARD, Operations
from .pixel_net import CELL, CONTEXT, SPREAD_UNIT, belief, context, describe
from .trunk import Decoder, Encoder, Shapes, checked_layers

# Cells a side. Smaller planes are padded with unusable samples.
SIDE = 16
# Each cell's features, and the picture's mean colour, which makes them absolute.
INPUTS = FEATURES + 2
# The light and its spread; then, for rendered pictures, the logits of the shoulder and of a mistake.
SENSOR_OUTPUTS, RENDERED_OUTPUTS = 5, 7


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


def logistic(value: float) -> float:
    return 0.5 + 0.5 * math.tanh(value / 2)


class ContextNet(Estimator):
    """`doubt` is as for `PixelNet`. With `mirrors`, each picture is seen both ways round."""

    kind = "context-net"

    def __init__(self, network: Network, doubt: float = 1.0, mirrors: bool = False) -> None:
        self.network, self.doubt, self.mirrors = network, doubt, mirrors

    def summarise(self, planes: np.ndarray) -> tuple[np.ndarray, float, float]:
        """The head's inputs, with a row for each view, and the picture's mean u and v."""
        features, u, v, usable = describe(fitted(planes))
        contexts = np.array([context(u, v, usable)], np.float32)
        return self._summaries(features[None], contexts), u, v

    def conclude(self, summary: np.ndarray, u: float, v: float) -> Posterior:
        outputs = self.network.head.forward(FORWARD, summary)
        return self._belief(u, v, (outputs.mean(axis=0) if self.mirrors else outputs[0]).tolist())

    def locate(self, planes: np.ndarray, shot: Shot) -> Posterior:
        return self.conclude(*self.summarise(planes))

    def locate_many(self, planes: np.ndarray, shots: Sequence[Shot]) -> np.ndarray:
        described = [describe(each) for each in fitted(planes)]
        contexts = np.array([context(*rest) for _, *rest in described], np.float32)
        summaries = self._summaries(np.array([features for features, *_ in described]), contexts)
        outputs = self.network.head.forward(FORWARD, summaries).reshape(1 + self.mirrors, len(planes), -1)
        rows = zip(described, outputs.mean(axis=0).tolist(), strict=True)
        return np.array([self._belief(u, v, row) for (_, u, v, _), row in rows])

    def _summaries(self, features: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        if self.mirrors:
            features, contexts = np.concatenate([features, mirrored(features)]), np.tile(contexts, (2, 1))
        return self.network.summarise(FORWARD, features, contexts)

    def _belief(self, u: float, v: float, outputs: list[float]) -> Posterior:
        cast = belief(u, v, outputs[:SENSOR_OUTPUTS], SPREAD_UNIT * self.doubt)
        if len(outputs) == SENSOR_OUTPUTS:
            return cast
        shoulder, mistake = map(logistic, outputs[SENSOR_OUTPUTS:])
        return Posterior(mistake * cast.u, mistake * cast.v, cast.uu, cast.uv, cast.vv, shoulder)

    def arrays(self) -> Arrays:
        encoder, decoder, head = self.network
        layers = encoder._asdict() | (decoder._asdict() if decoder else {}) | head._asdict()
        return layers | {"doubt": np.array(self.doubt), "mirrors": np.array(self.mirrors)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ContextNet":
        encoder = Encoder.from_arrays(arrays, INPUTS)
        decoder = Decoder.from_arrays(arrays, encoder) if "merge" in arrays else None
        units, outputs = checked(arrays, "output", None, None).shape
        doubt = float(checked(arrays, "doubt"))
        if outputs not in (SENSOR_OUTPUTS, RENDERED_OUTPUTS) or not 0.01 < doubt < 100:
            raise FastccError(f"a context network cannot have {outputs} outputs and a doubt of {doubt}")
        head = Head(
            *checked_layers(arrays, Head._fields, Head.shapes(*encoder.to_middle.shape, units, outputs))
        )
        return cls(Network(encoder, decoder, head), doubt, bool(checked(arrays, "mirrors")))
