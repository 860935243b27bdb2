"""FFCC's two losses and their gradients, through the same steps as `ffcc.posterior`."""

import math

import numpy as np

from .arithmetic import HALF, ZERO
from .compilation import inline, kernel
from .ffcc import LEAST_VARIANCE, apply_filter, normalise, workspace
from .fourier import Plan, fft, inverse_fft, times
from .von_mises import fit, softmax, unit_vector, wrapped


@kernel
def to_spectra(counts: np.ndarray, plan: Plan, out: np.ndarray) -> None:
    """Fill `out` (pairs, 2n²) from one example's histograms."""
    first, second, _, _ = workspace(1 << len(plan[1]))
    for pair in range(len(out)):
        normalise(counts, pair, counts[0].sum(), first)
        spectrum, _ = fft(first, second, plan)
        for k in range(len(spectrum)):
            out[pair, k] = spectrum[k]


@inline
def _cross_entropy(mass: np.ndarray, total: np.float32, bins: int, u: np.float32, v: np.float32) -> float:
    """Returns the loss, and turns `mass` into its gradient in the scores."""
    truth = (int(np.floor(u + HALF)) & bins - 1) * bins + (int(np.floor(v + HALF)) & bins - 1)
    loss = -math.log(mass[truth] / total)
    for k in range(bins * bins):
        mass[k] /= total
    mass[truth] -= 1
    return loss


@inline
def _likelihood(
    mass: np.ndarray, total: np.float32, bins: int, u: np.float32, v: np.float32, pad: float, axes: np.ndarray
) -> float:
    """The loss of the fitted Gaussian, zero at best. `mass` becomes its gradient in the scores.

    The authors' ½ eᵀΣ⁻¹e is replaced by 1.5(√(1 + eᵀΣ⁻¹e) − 1), which grows only as fast as the error.
    """
    mean_u, mean_v, uu, uv, vv = fit(mass, total, bins, axes)
    error_u, error_v = wrapped(mean_u - u, bins), wrapped(mean_v - v, bins)
    determinant = (uu + pad) * (vv + pad) - uv * uv
    inverse_uu, inverse_uv, inverse_vv = (vv + pad) / determinant, -uv / determinant, (uu + pad) / determinant
    pull_u, pull_v = inverse_uu * error_u + inverse_uv * error_v, inverse_uv * error_u + inverse_vv * error_v
    distance = math.sqrt(1 + error_u * pull_u + error_v * pull_v)
    by_u, by_v = 1.5 * pull_u / distance, 1.5 * pull_v / distance
    by_uu, by_vv = (inverse_uu - by_u * pull_u) / 2, (inverse_vv - by_v * pull_v) / 2
    by_uv = inverse_uv - by_u * pull_v
    # Softmax subtracts the gradient's expectation, to which the circular means add nothing.
    expected = by_uu * uu + by_uv * uv + by_vv * vv

    # The gradient in bin (i, j)'s probability is a term in i, a term in j and a product of offsets.
    for axis in range(2):
        cosine, sine = axes[4 * bins + 2 * axis], axes[4 * bins + 2 * axis + 1]
        by_angle = (by_v if axis else by_u) * bins / (2 * math.pi) / (cosine**2 + sine**2 + 1e-12)
        for i in range(bins):
            x, y = unit_vector(i, bins)
            square = (by_vv if axis else by_uu) * axes[(2 + axis) * bins + i] ** 2
            axes[axis * bins + i] = by_angle * (cosine * y - sine * x) + square - expected / 2
    n, column_offsets = np.uint64(bins), np.uint64(3 * bins)
    for i in range(n):
        row_term, slope = axes[i], np.float32(by_uv) * axes[n + n + i]
        for j in range(n):
            mass[i * n + j] *= (row_term + axes[n + j] + slope * axes[column_offsets + j]) / total
    return 1.5 * (distance - 1) + math.log(determinant / pad**2) / 2


@inline
def _add_map_gradients(response: np.ndarray, maps: np.ndarray, by_score: np.ndarray, out: np.ndarray) -> None:
    """`by_score` becomes the gradient in the response, as a complex array."""
    size = len(maps) >> 1
    for k in range(size):
        out[k] += by_score[k] * response[k]
        out[np.uint64(size + k)] += by_score[k]
        by_score[k] *= maps[k]
    for k in range(size):
        by_score[np.uint64(size + k)] = ZERO


@inline
def _add_filter_gradient(spectrum: np.ndarray, by_product: np.ndarray, out: np.ndarray) -> None:
    size = len(spectrum) >> 1
    for k in range(size):
        i = np.uint64(size + k)
        real, imaginary = times(spectrum[k], -spectrum[i], by_product[k], by_product[i])
        out[k] += real
        out[i] += imaginary


@kernel
def backpropagate(
    spectra: np.ndarray,
    lights: np.ndarray,
    weights: np.ndarray,
    plan: Plan,
    bin_width: float,
    convex: bool,
    gradient: np.ndarray,
) -> float:
    """The summed loss of examples with these `spectra` (count, pairs, 2n²) and `lights` (count, 2), in bins.

    `weights` stacks one set for all, or one for each. `gradient`, of the same shape, is added to.
    `convex` picks cross-entropy in place of the Gaussian's likelihood.
    """
    bins, pairs = 1 << len(plan[1]), spectra.shape[1]
    first, _, product, axes = workspace(bins)
    loss = 0.0
    for example in range(len(spectra)):
        own, out = weights[example % len(weights)], gradient[example % len(weights)]
        for pair in range(pairs):
            apply_filter(spectra[example, pair], own, pair, product)
        response, mass = inverse_fft(product, first, plan)
        total = softmax(response, own[pairs], mass)
        u, v = lights[example, 0], lights[example, 1]
        if convex:
            loss += _cross_entropy(mass, total, bins, u, v)
        else:
            loss += _likelihood(mass, total, bins, u, v, LEAST_VARIANCE / bin_width**2, axes)
        _add_map_gradients(response, own[pairs], mass, out[pairs])
        by_product, _ = fft(mass, response, plan)
        for pair in range(pairs):
            _add_filter_gradient(spectra[example, pair], by_product, out[pair])
    return loss
