"""The pixel network's loss, and its gradient by back-propagation."""

from typing import NamedTuple

import numpy as np

from ...colour.spaces import to_uv
from ...kernels.cells import FEATURES
from ...models.layers import rectified
from ...models.pixel_net import (
    CONTEXT,
    OFFSET_UNIT,
    SOFTENING,
    Layers,
    context,
    describe,
    pool,
)
from .losses import SPREAD_WEIGHT, angular_loss, spread_slopes

CELLS = 256
# Examples whose activations fit in the second-level cache.
_CHUNK = 8


class Examples(NamedTuple):
    """A row each: features padded with unusable cells, the head's context, the mean uv and the unit light.

    `targets` are the lights to aim for, which a teacher may move. The covariance learns from the true ones.
    """

    features: np.ndarray
    contexts: np.ndarray
    means: np.ndarray
    lights: np.ndarray
    targets: np.ndarray

    @classmethod
    def empty(cls, count: int) -> "Examples":
        shapes = ((FEATURES, CELLS), (CONTEXT,), (2,), (3,), (3,))
        return cls(*(np.zeros((count, *shape), np.float32) for shape in shapes))

    def put(self, index: int, planes: np.ndarray, light: np.ndarray) -> None:
        features, u, v, usable = describe(planes)
        self.features[index, :, : features.shape[1]] = features
        self.features[index, :, features.shape[1] :] = 0
        self.contexts[index], self.means[index] = context(u, v, usable), (u, v)
        self.lights[index] = self.targets[index] = light

    def take(self, indices: np.ndarray | slice) -> "Examples":
        return Examples(*(column[indices] for column in self))


def initial_layers(units: int, head: int, rng: np.random.Generator) -> Layers:
    shapes = ((units, FEATURES), (units, units), (head, CONTEXT + 4 * units), (head, head), (5, head))
    layers = Layers(*(rng.normal(0, (0.5 / shape[1]) ** 0.5, shape).astype(np.float32) for shape in shapes))
    layers.output[:] *= 0.1
    return layers


def summarise(layers: Layers, examples: Examples) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
    """The head's inputs (N, inputs), and each chunk's two activations."""
    features = examples.features
    pooled = np.empty((len(features), 4, len(layers.second)), features.dtype)
    usable = features[:, :1].sum(axis=2, keepdims=True)
    activations = []
    for start in range(0, len(features), _CHUNK):
        part = slice(start, start + _CHUNK)
        inner = rectified(layers.first, features[part])
        active = rectified(layers.second, inner)
        pool(active, features[part], usable[part], pooled[part])
        activations.append((inner, active))
    return np.concatenate([examples.contexts, pooled.reshape(len(pooled), -1)], axis=1), activations


def head_outputs(layers: Layers, summary: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both hidden activations (units, N), and the outputs (N, 5)."""
    hidden = rectified(layers.hidden, summary.T)
    deeper = rectified(layers.deeper, hidden)
    return hidden, deeper, (layers.output @ deeper).T


def predict(layers: Layers, examples: Examples) -> np.ndarray:
    """The estimated uv (N, 2)."""
    return examples.means + OFFSET_UNIT * head_outputs(layers, summarise(layers, examples)[0])[2][:, :2]


def head_gradients(
    layers: Layers, summary: np.ndarray, examples: Examples, softness: float, spread_weight: float
) -> tuple[float, list[np.ndarray], np.ndarray]:
    """The mean angular loss, the gradients of the head's three matrices, and that of `summary`."""
    hidden, deeper, outputs = head_outputs(layers, summary)
    uv = examples.means + OFFSET_UNIT * outputs[:, :2]
    losses, d_uv = angular_loss(uv, examples.targets, softness)
    d_spread = spread_slopes(outputs[:, 2:], uv - to_uv(examples.lights), spread_weight)
    d_outputs = np.concatenate([OFFSET_UNIT * d_uv, d_spread], axis=1).T / len(uv)
    d_deeper = layers.output.T @ d_outputs * (deeper > 0)
    d_hidden = layers.deeper.T @ d_deeper * (hidden > 0)
    gradients = [d_hidden @ summary, d_deeper @ hidden.T, d_outputs @ deeper.T]
    return float(losses.mean(dtype=np.float64)), gradients, d_hidden.T @ layers.hidden


def gradients(
    layers: Layers,
    examples: Examples,
    softness: float = 0.1,
    spread_weight: float = SPREAD_WEIGHT,
) -> tuple[float, Layers]:
    """The mean angular loss, and the gradient of that plus the likelihood."""
    summary, activations = summarise(layers, examples)
    loss, head, d_summary = head_gradients(layers, summary, examples, softness, spread_weight)
    shape = (len(summary), 4, -1)
    pooled, d_pooled = summary[:, CONTEXT:].reshape(shape), d_summary[:, CONTEXT:].reshape(shape)
    d_moments = d_pooled[:, :3].copy()
    d_moments[:, 1:] /= pooled[:, :1] + SOFTENING
    d_moments[:, 0] -= (d_moments[:, 1:] * pooled[:, 1:3]).sum(axis=1)
    d_moments /= examples.features[:, :1].sum(axis=2, keepdims=True)

    d_first, d_second = np.zeros_like(layers.first), np.zeros_like(layers.second)
    for chunk, (inner, active) in enumerate(activations):
        part = slice(chunk * _CHUNK, (chunk + 1) * _CHUNK)
        features = examples.features[part]
        d_active = d_moments[part].swapaxes(1, 2) @ features[:, :3]
        winners = active.argmax(axis=2).ravel()
        d_active.reshape(len(winners), -1)[np.arange(len(winners)), winners] += d_pooled[part, 3].ravel()
        d_active *= active > 0
        d_second += (d_active @ inner.swapaxes(1, 2)).sum(axis=0)
        d_inner = layers.second.T @ d_active
        d_inner *= inner > 0
        d_first += (d_inner @ features.swapaxes(1, 2)).sum(axis=0)
    return loss, Layers(d_first, d_second, *head)
