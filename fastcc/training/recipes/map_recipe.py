"""The map network. It learns to refine the overall light of the bundled `default`, so build that first."""

from typing import NamedTuple

import numpy as np

from ...colour.spaces import to_rgb, to_uv
from ...frames.frame import UNKNOWN_SHOT
from ...models import Model
from ...models.context_net import SIDE, fitted
from ...models.map_net import INPUTS, MapNet, edge_offsets, map_inputs
from ...models.pixel_net import CELL
from ..network import map_gradients
from ..network.descent import descend
from .mixed_scenes import MixedScene, Stage
from .school import scaled

ROOMS, EXAMPLES, WIDTHS, STEPS = 1500, 120_000, (48, 48, 64), 10_000
_RENDERED_SHARE = 0.55
# How much a needless ripple under one light costs, beside the same error under mixed light.
_FLATNESS = 0.7
# On a sensor that we can only simulate, targets lean this far towards gray edge, which assumes less.
_HEDGE = 0.6


class Bank(NamedTuple):
    """A row an example: the network's inputs, the overall uv, and each cell's unit light and weight."""

    inputs: np.ndarray
    overall: np.ndarray
    lights: np.ndarray
    weights: np.ndarray


def draw_bank(stage: Stage, model: Model, count: int, rng: np.random.Generator) -> Bank:
    count = scaled(count)
    shapes = ((2,), (SIDE**2, 3), (SIDE**2,))
    bank = Bank(
        np.zeros((count, INPUTS, SIDE**2), np.float16), *(np.zeros((count, *s), np.float32) for s in shapes)
    )
    for index in range(count):
        domain = "rendered" if rng.random() < _RENDERED_SHARE else "camera"
        for column, value in zip(bank, _row(model, stage.draw(domain, rng), domain), strict=True):
            column[index] = value
    return bank


def _row(model: Model, scene: MixedScene, domain: str) -> tuple[np.ndarray, ...]:
    """One light asks for no offset, whatever the overall light's error."""
    overall = model.estimators[domain].locate(scene.planes, UNKNOWN_SHOT)
    inputs = map_inputs(scene.planes, overall, domain == "rendered")
    weights = inputs[0] / inputs[0].sum()
    if scene.lights is None:
        offsets, weights = np.zeros(2), weights * _FLATNESS
    else:
        padded = fitted(scene.lights.astype(np.float32))
        cells = padded.reshape(3, SIDE, CELL, -1).sum(axis=2).reshape(3, -1, CELL) @ np.ones(CELL, np.float32)
        offsets = to_uv(cells.T + np.float32(1e-6)) - overall[:2]
    if scene.unfamiliar:
        offsets = offsets + _HEDGE * (edge_offsets(inputs) - offsets)
    return inputs, np.array(overall[:2]), to_rgb(offsets + overall[:2]), weights


def learn(bank: Bank, start: MapNet, steps: int, rng: np.random.Generator, rate: float = 0.008) -> MapNet:
    net = MapNet.from_arrays(start.arrays())

    def gradients(indices: np.ndarray) -> tuple[float, list[np.ndarray]]:
        inputs, *rest = (column[indices] for column in bank)
        return map_gradients.gradients(net, inputs.astype(np.float32), *rest)

    descend(net.matrices(), gradients, len(bank.overall), scaled(steps), rng, rate, batch=64)
    return net
