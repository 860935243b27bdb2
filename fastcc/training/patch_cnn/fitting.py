"""Training the patch CNN."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from ...colour.spaces import positive_rgb
from ...errors import FastccError
from ...models import Estimator
from ...models.patch_cnn import PatchCnn, Weights
from ...models.registry import REGISTRY
from ..augment.relighting import Relighter
from ..data.dataset import Dataset
from ..optimisers import Adam
from .loss import Batch, loss, make_batch
from .start import random_filters, tied_start

_PICTURES = 32
# The start keeps its features in memory: this many batches take up to 0.5 GB.
_START_BATCHES = 1000
# The paper's 1e-6 goes with over a thousand times as many patches.
_RATE = 1e-4
# The paper's weight decay, and its limit on the norm of each array's gradient.
_DECAY, _CLIP = 1e-7, 1.0
_BUNDLED_STEPS, _BUNDLED_STRAY = 1000, 0.1


def fit(
    data: Dataset,
    salient: bool,
    multiscale: bool,
    lights: ArrayLike | None = None,
    steps: int = 400,
    seed: int = 0,
) -> PatchCnn:
    """`lights` (n, 3) relight the scenes; the default is the data's own. A step takes 128 patches."""
    if not isinstance(steps, int | np.integer) or steps < 1:
        raise FastccError(f"steps must be a whole number of at least 1; got {steps!r}")
    pool = data.illuminants if lights is None else _checked_lights(lights)
    return _train(Relighter([data], pool), salient, multiscale, steps, seed)


def recipe(name: str, sets: Sequence[Dataset], root: Path, seed: int) -> dict[str, Estimator]:
    sets = [data.informative() for data in sets]
    relighter = Relighter(sets, np.concatenate([data.illuminants for data in sets]), _BUNDLED_STRAY)
    return {"camera": _train(relighter, steps=_BUNDLED_STEPS, seed=seed, **REGISTRY[name].arguments)}


def _train(relighter: Relighter, salient: bool, multiscale: bool, steps: int, seed: int) -> PatchCnn:
    rng, scales = np.random.default_rng(seed), 4 if multiscale else 1

    def draw() -> Batch:
        return make_batch([relighter.draw(rng) for _ in range(_PICTURES)], salient, scales)

    # The products are too small to share between threads.
    with threadpool_limits(1):
        filters = random_filters(scales, draw().lights.mean(axis=0), rng)
        weights = tied_start(filters, (draw() for _ in range(min(steps, _START_BATCHES))), rng)
        adam = Adam(weights, _DECAY)
        for step in range(steps):
            adam.step([clipped(array) for array in loss(weights, draw())[1]], _RATE * (1 - step / steps))
    # Rounded as in a model file, so that saving changes nothing.
    return PatchCnn(Weights(*(array.astype(np.float16).astype(np.float32) for array in weights)), salient)


def clipped(gradient: np.ndarray) -> np.ndarray:
    norm = float(np.linalg.norm(gradient))
    return gradient if norm <= _CLIP else gradient * (_CLIP / norm)


def _checked_lights(lights: ArrayLike) -> np.ndarray:
    rows = np.atleast_2d(np.asarray(lights, object))
    if len(rows) == 0:
        raise FastccError("lights is empty; give (n, 3) colours, or leave it out")
    rgb = np.array([positive_rgb(row, "each of the lights") for row in rows])
    return rgb / np.linalg.norm(rgb, axis=1, keepdims=True)
