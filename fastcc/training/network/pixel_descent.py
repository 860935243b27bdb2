"""Training the pixel network by Adam on a stream of examples."""

from collections.abc import Callable, Sequence

import numpy as np

from ...colour.spaces import to_rgb, to_uv
from ...models.pixel_net import Layers
from ..optimisers import Adam, falling_rate
from .pixel_gradients import Examples, gradients, predict

_BATCH = 64
# Making an example costs more than learning from it, so each stays in a pool and is used about four times.
_POOL, _FRESH = 4096, 16
_DECAY = 0.05
_TEACHERS_SHARE = 0.7


def descend(
    start: Layers,
    draw: Callable[[], tuple[np.ndarray, np.ndarray]],
    steps: int,
    rng: np.random.Generator,
    rate: float = 5e-3,
    teachers: Sequence[Layers] = (),
    prior: bool = True,
) -> Layers:
    """Learn from the planes and lights that `draw` makes, and from the mean answer of any `teachers`.

    Without `prior` the mean colour stays hidden, so that every light is equally likely.
    """
    layers = Layers(*(array.copy() for array in start))
    pool = Examples.empty(min(_POOL, steps * _FRESH))

    def renew(first: int) -> None:
        part = pool.take(slice(first, first + _FRESH))
        for index in range(_FRESH):
            part.put(index, *draw())
        if teachers:
            taught = np.mean([predict(teacher, part) for teacher in teachers], axis=0)
            part.targets[:] = to_rgb(_TEACHERS_SHARE * taught + (1 - _TEACHERS_SHARE) * to_uv(part.lights))

    for first in range(0, len(pool.lights), _FRESH):
        renew(first)
    optimiser = Adam(layers, _DECAY)
    for step in range(steps):
        renew(step * _FRESH % len(pool.lights))
        _, slopes = gradients(layers, pool.take(rng.integers(len(pool.lights), size=_BATCH)))
        optimiser.step(slopes, falling_rate(rate, step, steps))
        if not prior:
            layers.hidden[:, 1:3] = 0
    return layers
