"""Training the local network on simulated mixed light."""

from collections.abc import Callable

import numpy as np

from ...colour.spaces import to_rgb, to_uv
from ...frames.frame import UNKNOWN_SHOT
from ...frames.sampling import GRID
from ...models.local_net import BLURS, INPUTS, OFFSET_UNIT, LocalNet, blur, edge_offsets, local_inputs
from ...models.pixel_net import CELL, PixelNet, describe
from ..optimisers import Adam, falling_rate
from ..recipes.mixed_scenes import MixedScene
from .pixel_gradients import angular_loss

ROWS = GRID[0] // CELL
_BATCH, _CHUNK, _FRESH, _POOL = 32, 4, 6, 4096
# How much a needless ripple under one light costs, beside the same error under mixed light.
_FLATNESS = 0.6
# On a sensor that we can only simulate, targets lean this far towards gray edge, which assumes less.
_HEDGE = 0.6


def gradients(
    net: LocalNet, inputs: np.ndarray, overall: np.ndarray, lights: np.ndarray, weights: np.ndarray
) -> tuple[float, LocalNet]:
    """The weighted angular loss against `lights` (N, cells, 3), and its gradient. `overall` is (N, 2)."""
    offsets, (blur_weights, states, additions) = net.forward(inputs, ROWS)
    losses, d_uv = angular_loss(offsets.swapaxes(1, 2) + overall[:, None], lights, softness=0.05)
    d_offsets = OFFSET_UNIT * (d_uv * weights[..., None]).swapaxes(1, 2)
    d_exit = (d_offsets @ states[-1].swapaxes(1, 2)).sum(axis=0)
    d_state = net.exit.T @ d_offsets
    d_blocks, units = np.empty_like(net.blocks), len(net.entry)
    for depth in reversed(range(len(net.blocks))):
        d_addition = d_state * (additions[depth] > 0)
        d_blocks[depth] = (d_addition @ states[depth].swapaxes(1, 2)).sum(axis=0)
        d_both = net.blocks[depth].T @ d_addition
        d_blurred = d_both[:, units:].reshape(len(inputs), len(BLURS), -1, inputs.shape[2]) * blur_weights
        d_state += d_both[:, :units] + blur(d_blurred.reshape(d_state.shape), ROWS).reshape(d_state.shape)
    d_entry = (d_state * (states[0][:, :units] > 0) @ inputs.swapaxes(1, 2)).sum(axis=0)
    return float((losses * weights).sum()), LocalNet(d_entry, d_blocks, d_exit)


def initial_net(units: int, depth: int, rng: np.random.Generator) -> LocalNet:
    shapes = ((units, INPUTS), (depth, units, 2 * units), (2, units))
    return LocalNet(*(rng.normal(0, (0.3 / shape[-1]) ** 0.5, shape).astype(np.float32) for shape in shapes))


def descend(
    start: LocalNet,
    overall: PixelNet,
    draw: Callable[[], MixedScene],
    steps: int,
    rng: np.random.Generator,
    rate: float = 5e-3,
) -> LocalNet:
    """Learn to refine the estimates of `overall`, from the scenes that `draw` makes."""
    net = LocalNet(*(array.copy() for array in start))
    size = min(_POOL, steps * _FRESH)
    shapes = ((INPUTS, ROWS**2), (2,), (ROWS**2, 3), (ROWS**2,))
    pool = [np.zeros((size, *shape), np.float32) for shape in shapes]

    def renew(index: int) -> None:
        for column, value in zip(pool, _row(overall, draw()), strict=True):
            column[index % size] = value

    for index in range(size):
        renew(index)
    optimiser = Adam(net, decay=0.03)
    for step in range(steps):
        for index in range(step * _FRESH, (step + 1) * _FRESH):
            renew(index)
        chunks = rng.integers(size, size=(_BATCH // _CHUNK, _CHUNK))
        parts = [gradients(net, *(column[chunk] for column in pool))[1] for chunk in chunks]
        optimiser.step(
            [np.sum(arrays, axis=0) / _BATCH for arrays in zip(*parts, strict=True)],
            falling_rate(rate, step, steps),
        )
    return net


def _row(net: PixelNet, scene: MixedScene) -> tuple[np.ndarray, ...]:
    """Inputs, overall light, each cell's target and each cell's weight. One light asks for no offset."""
    _, height, width = scene.planes.shape
    padded = np.zeros((3, *GRID), np.float32)
    padded[:, :height, :width] = scene.planes
    overall = net.locate(padded, UNKNOWN_SHOT)[:2]
    features, u, v, usable = describe(padded)
    inputs, weights = local_inputs(features, ROWS, (u, v), overall), features[0] / max(usable, 1)
    if scene.lights is None:
        offsets, weights = np.zeros(2), weights * _FLATNESS
    else:
        padded[:, :height, :width] = scene.lights
        cells = padded.reshape(3, ROWS, CELL, ROWS, CELL).sum(axis=2).sum(axis=3)
        offsets = to_uv(cells.reshape(3, -1).T + np.float32(1e-6)) - overall
    if scene.unfamiliar:
        offsets = offsets + _HEDGE * (edge_offsets(inputs) - offsets)
    return inputs, np.array(overall), to_rgb(offsets + overall), weights
