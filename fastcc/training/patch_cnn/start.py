"""Starting weights for the patch CNN.

Thumbnails give few patches, too few to teach 16 cells apart from scratch. So the dense layers are first
fitted with every cell sharing its weights, behind random filters, on features that are computed once.
"""

from collections.abc import Iterable

import numpy as np

from ...models.patch_cnn import HIDDEN, POSITIONS, Weights
from ...models.patch_layers import FILTERS
from ..optimisers import Adam
from .loss import Batch, dense_loss, pooled_features

# A scene's colours vary far less than its brightness, so filters are drawn this much keener on colour.
_CHROMA_GAIN = 6
# Whitening stops at this share of the strongest direction's variance.
_WHITENING_FLOOR = 3e-3
_DIRECTIONS = 96
_EPOCHS, _ROWS, _RATE, _DECAY = 12, 256, 6e-3, 0.1
# Lights differ by tenths, so they are magnified to suit weights of the usual size.
_MAGNIFICATION = 10


def random_filters(scales: int, light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(scales, 3, 240) unit vectors, spread around the directions that ignore a typical `light`."""
    filters = rng.standard_normal((scales, 3, FILTERS))
    gray = filters.mean(axis=1, keepdims=True)
    filters = (gray + _CHROMA_GAIN * (filters - gray)) / light[:, None]
    return (filters / np.linalg.norm(filters, axis=1, keepdims=True)).astype(np.float32)


def tied_start(filters: np.ndarray, batches: Iterable[Batch], rng: np.random.Generator) -> Weights:
    parts = [(pooled_features(batch, filters).mean(axis=2), batch.lights, batch.counts) for batch in batches]
    pooled, lights, counts = map(np.concatenate, zip(*parts, strict=True))
    centre = pooled.mean(axis=0)
    pooled -= centre
    features = pooled.reshape(len(pooled), -1)
    variances, directions = np.linalg.eigh(features.T @ features / len(features))
    floor = _WHITENING_FLOOR * max(variances[-1], 1)
    whitening = directions[:, -_DIRECTIONS:] / np.sqrt(variances[-_DIRECTIONS:] + floor)

    first, hidden_bias, output, output_bias = _fit_dense(
        features @ whitening, lights * _MAGNIFICATION, counts, rng
    )
    hidden = (
        (whitening @ first / POSITIONS).reshape(len(filters), 1, FILTERS, HIDDEN).repeat(POSITIONS, axis=1)
    )
    return Weights(
        filters, -centre, hidden, hidden_bias, output / _MAGNIFICATION, output_bias / _MAGNIFICATION
    )


def _fit_dense(
    features: np.ndarray, targets: np.ndarray, counts: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    layers = [
        0.1 * rng.standard_normal((features.shape[1], HIDDEN), np.float32),
        np.zeros(HIDDEN, np.float32),
        np.zeros((HIDDEN, 3), np.float32),
        targets.mean(axis=0),
    ]
    adam, steps = Adam(layers, _DECAY), _EPOCHS * len(features) // _ROWS
    for step in range(steps):
        rows = rng.integers(len(features), size=_ROWS)
        adam.step(
            dense_loss(layers, features[rows], targets[rows], counts[rows])[1], _RATE * (1 - step / steps)
        )
    return layers
