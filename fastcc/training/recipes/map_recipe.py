"""The map network. It learns to refine the overall light of the bundled `default`, so build that first."""

from typing import NamedTuple

import numpy as np

from ...colour.spaces import to_rgb, to_uv
from ...frames.frame import UNKNOWN_SHOT
from ...maps.cells import cell_offsets
from ...models import Model
from ...models.context_net import SIDE, fitted
from ...models.map_net import INPUTS, MapNet, edge_offsets, map_inputs
from ...models.pixel_net import CELL
from ...posterior import Posterior
from ..network import map_gradients
from ..network.descent import descend
from .finished_scenes import sampled
from .mixed_scenes import MixedScene, Stage
from .photographs import Photographs
from .school import scaled

ROOMS, WIDTHS = 1500, (48, 48, 64)
# Examples, steps and rate. After the first round, real interiors join in, labelled by the round before.
ROUNDS = ((45_000, 3500, 0.008), (130_000, 13_000, 0.008), (70_000, 6000, 0.004))
_RENDERED_SHARE, _INTERIORS_SHARE = 0.54, 0.07
# How much a needless ripple under one light costs, beside the same error under mixed light.
_FLATNESS = 0.55
# On a sensor that we can only simulate, targets lean this far towards gray edge, which assumes less.
_HEDGE = 0.6


class Bank(NamedTuple):
    """A row an example: the network's inputs, the overall uv, and each cell's unit light and weight."""

    inputs: np.ndarray
    overall: np.ndarray
    lights: np.ndarray
    weights: np.ndarray


class Interiors(NamedTuple):
    """Real rooms, whose maps nobody knows, and an earlier network to label them by looking twice."""

    photographs: Photographs
    teacher: MapNet

    def draw(self, model: Model, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        codes = self.photographs.view(int(rng.integers(len(self.photographs.codes))), rng)
        planes = sampled(codes[..., :: rng.choice([-1, 1])]).planes
        overall = model.estimators["rendered"].locate(planes, UNKNOWN_SHOT)
        offsets = cell_offsets(self.teacher, planes, overall, rendered=True).reshape(2, -1).T
        return _row(map_inputs(planes, overall, True), overall, offsets, 1)


def draw_bank(
    stage: Stage, model: Model, count: int, rng: np.random.Generator, interiors: Interiors | None = None
) -> Bank:
    count, shapes = scaled(count), ((2,), (SIDE**2, 3), (SIDE**2,))
    bank = Bank(
        np.zeros((count, INPUTS, SIDE**2), np.float16), *(np.zeros((count, *s), np.float32) for s in shapes)
    )
    for index, kind in enumerate(rng.random(count).tolist()):
        if interiors and kind < _INTERIORS_SHARE:
            row = interiors.draw(model, rng)
        else:
            domain = "rendered" if kind < _RENDERED_SHARE else "camera"
            row = _simulated(model, stage.draw(domain, rng), domain)
        for column, value in zip(bank, row, strict=True):
            column[index] = value
    return bank


def _simulated(model: Model, scene: MixedScene, domain: str) -> tuple[np.ndarray, ...]:
    """One light asks for no offset, whatever the overall light's error."""
    overall = model.estimators[domain].locate(scene.planes, UNKNOWN_SHOT)
    inputs, offsets = map_inputs(scene.planes, overall, domain == "rendered"), np.zeros(2)
    if scene.lights is not None:
        padded = fitted(scene.lights.astype(np.float32))
        cells = padded.reshape(3, SIDE, CELL, -1).sum(axis=2).reshape(3, -1, CELL) @ np.ones(CELL, np.float32)
        offsets = to_uv(cells.T + np.float32(1e-6)) - overall[:2]
    if scene.unfamiliar:
        offsets = offsets + _HEDGE * (edge_offsets(inputs) - offsets)
    return _row(inputs, overall, offsets, _FLATNESS if scene.lights is None else 1)


def _row(
    inputs: np.ndarray, overall: Posterior, offsets: np.ndarray, weight: float
) -> tuple[np.ndarray, ...]:
    return inputs, np.array(overall[:2]), to_rgb(offsets + overall[:2]), weight * inputs[0] / inputs[0].sum()


def learn(bank: Bank, start: MapNet, steps: int, rng: np.random.Generator, rate: float) -> MapNet:
    net = MapNet.from_arrays(start.arrays())

    def gradients(indices: np.ndarray) -> tuple[float, list[np.ndarray]]:
        inputs, *rest = (column[indices] for column in bank)
        return map_gradients.gradients(net, inputs.astype(np.float32), *rest)

    descend(net.matrices(), gradients, len(bank.overall), scaled(steps), rng, rate, batch=64)
    return net
