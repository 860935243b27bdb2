"""Stochastic descent for every network over cells."""

from collections.abc import Callable, Sequence

import numpy as np

from ...models.trunk import Shapes
from ..optimisers import Muon, falling_rate

BATCH = 128
_DECAY = 0.1
# A mean loss and its gradients, for the examples with these indices.
Gradients = Callable[[np.ndarray], tuple[float, Sequence[np.ndarray]]]


def random_matrices(shapes: Shapes, rng: np.random.Generator) -> list[np.ndarray]:
    """(inputs, outputs) each. The last is small, so that a new network says little."""
    matrices = [rng.normal(0, (0.7 / shape[0]) ** 0.5, shape).astype(np.float32) for shape in shapes]
    matrices[-1] *= 0.1
    return matrices


def descend(
    weights: Sequence[np.ndarray],
    gradients: Gradients,
    examples: int,
    steps: int,
    rng: np.random.Generator,
    rate: float = 5e-3,
    batch: int = BATCH,
    chunk: int = 16,
) -> float:
    """Move `weights` in place, and return the mean loss of the last twentieth of the steps.

    A `chunk` is as many examples as keep their activations in the cache.
    """
    optimiser, losses = Muon(weights, _DECAY), []
    for step in range(steps):
        parts, slopes = zip(
            *map(gradients, rng.integers(examples, size=(batch // chunk, chunk))), strict=True
        )
        optimiser.step(
            [sum(each[1:], each[0]) for each in zip(*slopes, strict=True)], falling_rate(rate, step, steps)
        )
        losses.append(np.mean(parts))
    return float(np.mean(losses[-1 - steps // 20 :]))
