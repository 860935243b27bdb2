"""The optimisers that all trainers share."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits


def lbfgs(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    iterations: int,
    first_step: float = 1.0,
) -> np.ndarray:
    """Run a set number of L-BFGS steps on a flat vector. Stopping there is part of the regularisation.

    SciPy's first trial step has length 1, so the unknowns are measured in units of `first_step`.
    """

    def scaled(steps: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(first_step * steps)
        return value, first_step * gradient

    options = {"maxiter": iterations, "maxcor": min(iterations, 64), "ftol": 0, "gtol": 0}
    # NumPy and SciPy each bring a BLAS thread pool, and the two fight over small problems.
    with threadpool_limits(1):
        return (
            first_step * minimize(scaled, start / first_step, jac=True, method="L-BFGS-B", options=options).x
        )


def falling_rate(peak: float, step: int, steps: int) -> float:
    """A short rise to `peak`, then a straight fall to zero."""
    return peak * min((step + 1) / (0.03 * steps), 1 - step / steps)


class Adam:
    """Adam (Kingma and Ba 2015) with decoupled weight decay. It updates `weights` in place."""

    def __init__(self, weights: Sequence[np.ndarray], decay: float = 0.0) -> None:
        self._weights, self._decay, self._steps = weights, decay, 0
        self._means = [np.zeros_like(array) for array in weights]
        self._squares = [np.zeros_like(array) for array in weights]

    def step(self, gradients: Sequence[np.ndarray], rate: float) -> None:
        self._steps += 1
        unbiased_rate = rate * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for array, gradient, mean, square in zip(
            self._weights, gradients, self._means, self._squares, strict=True
        ):
            # The tiny terms keep an idle weight's moments from decaying into slow subnormals.
            mean += 0.1 * (gradient - mean) + 1e-20
            square += 0.001 * (gradient * gradient - square) + 1e-20
            array -= unbiased_rate * mean / (np.sqrt(square) + 1e-8) + rate * self._decay * array


class Muon:
    """Momentum whose step is made orthogonal (Jordan et al. 2024), for `weights` that are matrices.

    Every direction then learns at one pace, which shortens training. Narrow matrices are left to Adam.
    """

    # The odd polynomial whose iteration takes every singular value near 1.
    _POLYNOMIAL = (3.4445, -4.775, 2.0315)
    _MOMENTUM, _NARROW = 0.95, 12

    def __init__(self, weights: Sequence[np.ndarray], decay: float = 0.0) -> None:
        self._weights, self._decay = weights, decay
        self._momenta = {
            n: np.zeros_like(array) for n, array in enumerate(weights) if min(array.shape) > self._NARROW
        }
        self._narrow = [n for n in range(len(weights)) if n not in self._momenta]
        self._adam = Adam([weights[n] for n in self._narrow], decay)

    def step(self, gradients: Sequence[np.ndarray], rate: float) -> None:
        self._adam.step([gradients[n] for n in self._narrow], rate / 2)
        for n, momentum in self._momenta.items():
            momentum *= self._MOMENTUM
            momentum += gradients[n] + 1e-12
            direction = self._orthogonal(gradients[n] + self._MOMENTUM * momentum)
            # Scaled to the size of Adam's usual step, so that one rate serves both.
            self._weights[n][:] *= 1 - rate * self._decay
            self._weights[n][:] -= rate * 0.2 * max(momentum.shape) ** 0.5 * direction

    def _orthogonal(self, matrix: np.ndarray) -> np.ndarray:
        if matrix.shape[0] > matrix.shape[1]:
            return self._orthogonal(matrix.T).T
        a, b, c = self._POLYNOMIAL
        matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-12))
        for _ in range(4):
            gram = matrix @ matrix.T
            matrix = a * matrix + (b * gram + c * (gram @ gram)) @ matrix
        return matrix
