"""The two optimisers that all trainers share."""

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
