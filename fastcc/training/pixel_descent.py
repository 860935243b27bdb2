"""Training the pixel network by Adam on a stream of examples."""

from collections.abc import Callable

import numpy as np

from ..models.pixel_net import CONTEXT, Layers
from .optimisers import Adam, falling_rate
from .pixel_gradients import Examples, gradients

_BATCH = 64
# Making an example costs more than learning from it, so each stays in a pool and is used a few times.
_POOL = 4096


def descend(
    start: Layers,
    draw: Callable[[], tuple[np.ndarray, np.ndarray]],
    steps: int,
    rng: np.random.Generator,
    rate: float = 5e-3,
    decay: float = 0.05,
    dropout: float = 0.0,
    fresh: int = 16,
    prior: bool = True,
) -> Layers:
    """Learn from the planes and lights that `draw` makes. Without `prior`, the mean colour stays hidden."""
    layers = Layers(*(array.copy() for array in start))
    pool = Examples.empty(min(_POOL, steps * fresh))
    for index in range(len(pool.lights)):
        pool.put(index, *draw())
    optimiser = Adam(layers, decay)
    for step in range(steps):
        for index in range(step * fresh, (step + 1) * fresh):
            pool.put(index % len(pool.lights), *draw())
        kept = (rng.random((_BATCH, layers.hidden.shape[1]), np.float32) >= dropout) / np.float32(1 - dropout)
        kept[:, :CONTEXT] = 1
        if not prior:
            layers.hidden[:, 1:3] = kept[:, 1:3] = 0
        _, slopes = gradients(layers, pool.take(rng.integers(len(pool.lights), size=_BATCH)), dropout=kept)
        optimiser.step(slopes, falling_rate(rate, step, steps))
    if not prior:
        layers.hidden[:, 1:3] = 0
    return layers
