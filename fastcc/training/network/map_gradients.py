"""Training the map network: its start, its loss and its gradient."""

import numpy as np

from ...models.map_net import INPUTS, MAP_UNIT, MapNet
from ...models.trunk import Decoder, Encoder
from .descent import random_matrices
from .losses import angular_loss
from .tape import Tape


def random_map_net(widths: tuple[int, int, int], rng: np.random.Generator) -> MapNet:
    """`widths` counts the fine, middle and coarse units."""
    fine, middle, coarse = widths
    shapes = [*Encoder.shapes(INPUTS, fine, middle, coarse), *Decoder.shapes(fine, middle), (fine, 2)]
    matrices = random_matrices(shapes, rng)
    return MapNet(Encoder(*matrices[:5]), Decoder(*matrices[5:8]), matrices[8])


def gradients(
    net: MapNet, inputs: np.ndarray, overall: np.ndarray, lights: np.ndarray, weights: np.ndarray
) -> tuple[float, list[np.ndarray]]:
    """The angular loss against `lights` (N, cells, 3), with `weights` (N, cells). `overall` is (N, 2)."""
    tape = Tape()
    offsets = net.forward(tape, inputs)
    uv = MAP_UNIT * offsets.reshape(len(inputs), -1, 2) + overall[:, None]
    losses, d_uv = angular_loss(uv, lights, softness=0.05)
    slope = (MAP_UNIT / len(inputs) * d_uv * weights[..., None]).reshape(offsets.shape)
    return float((losses * weights).sum()) / len(inputs), tape.gradients(offsets, slope, net.matrices())
