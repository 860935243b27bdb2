"""The patch CNN as the paper draws it, in plain float64 NumPy."""

import numpy as np

from fastcc.models.patch_cnn import Weights
from fastcc.models.patch_layers import SALIENT_PIXELS


def random_weights(scales, seed=0):
    rng = np.random.default_rng(seed)
    shapes = [(scales, 3, 240), (scales, 240), (scales, 16, 240, 40), (40,), (40, 3), (3,)]
    sizes = [1, 0.3, 0.01, 0.3, 0.1, 1]
    return Weights(
        *(size * rng.standard_normal(shape, np.float32) for shape, size in zip(shapes, sizes, strict=True))
    )


def corner_patches(planes):
    """(4, 3, 32, 32)."""
    for axis in (1, 2):
        if planes.shape[axis] < 32:
            planes = planes.take(np.arange(32) * planes.shape[axis] // 32, axis)
    ends = (slice(32), slice(-32, None))
    return np.ascontiguousarray([planes[:, rows, columns] for rows in ends for columns in ends])


def plain_pyramid(patch, salient, scales):
    patch = patch.astype(float)
    luma = np.tensordot([0.299, 0.587, 0.114], patch, 1)
    if salient:
        patch *= luma >= np.sort(luma, axis=None)[-SALIENT_PIXELS]
    if patch.any():
        patch *= np.count_nonzero(patch[1]) / patch.sum()
    return [patch.reshape(3, 32 >> i, 1 << i, 32 >> i, 1 << i).mean(axis=(2, 4)) for i in range(scales)]


def plain_lights(weights, planes, salient):
    lights = []
    for patch in corner_patches(planes):
        features = []
        levels = plain_pyramid(patch, salient, len(weights.filters))
        for level, filters, bias in zip(levels, weights.filters, weights.filter_bias, strict=True):
            responses, pool = level.transpose(1, 2, 0) @ filters + bias, level.shape[1] // 4
            features.append(responses.reshape(4, pool, 4, pool, 240).max(axis=(1, 3)))
        hidden = np.ravel(features) @ weights.hidden.reshape(-1, 40) + weights.hidden_bias
        lights.append(np.maximum(hidden, 0) @ weights.output + weights.output_bias)
    return np.array(lights)
