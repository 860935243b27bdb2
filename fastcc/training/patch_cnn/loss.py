"""The patch CNN's Euclidean loss, and its gradient."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...kernels.patches import CELLS, PATCHES, add_filter_gradient
from ...models.patch_cnn import HIDDEN, POSITIONS, Weights
from ...models.patch_layers import FILTERS, convolve_and_pool, prepare


class Batch(NamedTuple):
    """Each picture's pyramid, then a row for each patch: its light and its count of usable pixels."""

    pyramids: list[list[np.ndarray]]
    lights: np.ndarray
    counts: np.ndarray


def make_batch(examples: Sequence[tuple[np.ndarray, np.ndarray]], salient: bool, scales: int) -> Batch:
    pyramids, counts = zip(*(prepare(planes, salient, scales) for planes, _ in examples), strict=True)
    lights = np.array([light for _, light in examples], np.float32)
    return Batch(list(pyramids), lights.repeat(PATCHES, axis=0), np.concatenate(counts))


def pooled_features(batch: Batch, filters: np.ndarray) -> np.ndarray:
    """(patches, scales, 16, 240), without the filters' bias."""
    pooled = convolve_and_pool(batch.pyramids, filters)
    return np.ascontiguousarray(pooled.reshape(len(filters), -1, POSITIONS, FILTERS).swapaxes(0, 1))


def dense_loss(
    layers: Sequence[np.ndarray], features: np.ndarray, lights: np.ndarray, counts: np.ndarray
) -> tuple[float, list[np.ndarray], np.ndarray]:
    """The mean distance to `lights` of two dense `layers`, given as matrix, bias, matrix, bias.

    Also its gradient at each of those, and at the ReLUs' input. A patch counts by its usable pixels.
    """
    hidden, hidden_bias, output, output_bias = layers
    active = np.maximum(features @ hidden + hidden_bias, 0)
    misses = active @ output + output_bias - lights
    distances = np.sqrt((misses * misses).sum(axis=1) + 1e-12)
    shares = counts / max(counts.sum(), 1)
    at_output = misses * (shares / distances)[:, None]
    at_hidden = at_output @ output.T * (active > 0)
    gradients = [features.T @ at_hidden, at_hidden.sum(axis=0), active.T @ at_output, at_output.sum(axis=0)]
    return float(distances @ shares), gradients, at_hidden


def loss(weights: Weights, batch: Batch) -> tuple[float, Weights]:
    """The whole network's loss, and its gradient."""
    features = pooled_features(batch, weights.filters)
    features += weights.filter_bias[:, None]
    hidden = weights.hidden.reshape(-1, HIDDEN)
    value, dense, at_hidden = dense_loss(
        [hidden, *weights[3:]], features.reshape(len(features), -1), batch.lights, batch.counts
    )
    at_filters, at_bias = np.zeros_like(weights.filters), np.empty_like(weights.filter_bias)
    for level, filters in enumerate(weights.filters):
        at_pooled = (at_hidden @ weights.hidden[level].reshape(-1, HIDDEN).T).reshape(-1, CELLS, FILTERS)
        at_bias[level] = at_pooled.sum(axis=(0, 1))
        for levels, upstream in zip(batch.pyramids, at_pooled, strict=True):
            add_filter_gradient(levels[level], filters, upstream, at_filters[level])
    return value, Weights(at_filters, at_bias, dense[0].reshape(weights.hidden.shape), *dense[1:])
