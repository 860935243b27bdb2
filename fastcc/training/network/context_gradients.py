"""Training the context network: its start, its gradient under any loss, and the loss for sensor data."""

from collections.abc import Callable

import numpy as np

from ...colour.spaces import to_uv
from ...models.context_net import INPUTS, Head, Network
from ...models.layers import FORWARD
from ...models.pixel_net import CONTEXT, OFFSET_UNIT
from ...models.trunk import Decoder, Encoder
from .descent import random_matrices
from .losses import angular_loss, spread_slopes
from .tape import Tape

# From the head's outputs (N, outputs) to the mean loss and its gradient in them.
Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


def random_network(
    widths: tuple[int, int, int, int],
    decoder: bool,
    outputs: int,
    rng: np.random.Generator,
    contexts: int = CONTEXT,
) -> Network:
    """`widths` counts the fine, middle, coarse and head units."""
    fine, middle, coarse, units = widths
    shapes = Encoder.shapes(INPUTS, fine, middle, coarse) + Decoder.shapes(fine, middle)
    matrices = random_matrices(shapes + Head.shapes(fine, middle, units, outputs, contexts), rng)
    return Network(Encoder(*matrices[:5]), Decoder(*matrices[5:8]) if decoder else None, Head(*matrices[8:]))


def outputs_of(network: Network, features: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    return network.head.forward(FORWARD, network.summarise_many(features, contexts))


def gradients(
    network: Network, features: np.ndarray, contexts: np.ndarray, loss: Loss
) -> tuple[float, list[np.ndarray]]:
    tape = Tape()
    outputs = network.head.forward(tape, network.summarise(tape, features, contexts))
    value, slope = loss(outputs)
    return value, tape.gradients(outputs, slope.astype(outputs.dtype), network.matrices())


def sensor_loss(means: np.ndarray, lights: np.ndarray, outputs: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean angular error against unit `lights`."""
    uv = means + OFFSET_UNIT * outputs[:, :2]
    losses, d_uv = angular_loss(uv, lights)
    slopes = [OFFSET_UNIT * d_uv, spread_slopes(outputs[:, 2:], uv - to_uv(lights))]
    return float(losses.mean()), np.concatenate(slopes, axis=1) / len(uv)
