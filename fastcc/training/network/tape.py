"""The gradient of each layer. A `Tape` runs a network's own forward pass, then plays it backwards."""

from collections.abc import Callable, Sequence

import numpy as np

from ...models.layers import SOFTENING, Operations, block_sums, doubled, neighbourhoods

# From the gradient of a layer's output to those of its arguments.
_Backward = Callable[[np.ndarray], Sequence[np.ndarray]]


class Tape(Operations):
    """Records one forward pass. Arrays are known by identity, so reshape none between layers."""

    def __init__(self) -> None:
        self._steps: list[tuple[np.ndarray, Sequence[np.ndarray], _Backward]] = []

    def gradients(
        self, output: np.ndarray, slope: np.ndarray, weights: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        """The gradients of `weights`, given the `slope` of a loss in `output`."""
        slopes = {id(output): slope}
        for result, arguments, backward in reversed(self._steps):
            if id(result) in slopes:
                for argument, part in zip(arguments, backward(slopes.pop(id(result))), strict=True):
                    slopes[id(argument)] = part + slopes[id(argument)] if id(argument) in slopes else part
        return [slopes[id(array)] for array in weights]

    def _record(self, result: np.ndarray, arguments: Sequence[np.ndarray], backward: _Backward) -> np.ndarray:
        self._steps.append((result, arguments, backward))
        return result

    def project(self, inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        # The first layer's inputs are data, and need no gradient.
        wanted = [weights, inputs] if self._steps else [weights]

        def backward(slope: np.ndarray) -> list[np.ndarray]:
            rows = slope.reshape(-1, weights.shape[1])
            parts = [inputs.reshape(len(rows), -1).T @ rows]
            return parts + [(rows @ weights.T).reshape(array.shape) for array in wanted[1:]]

        return self._record(super().project(inputs, weights), wanted, backward)

    def convolve(self, grid: np.ndarray, weights: np.ndarray) -> np.ndarray:
        def backward(slope: np.ndarray) -> list[np.ndarray]:
            # A cell reaches each neighbour through the tap on the opposite side.
            around, inputs = neighbourhoods(slope), grid.shape[-1]
            opposed = weights.reshape(9, inputs, -1)[::-1].swapaxes(1, 2).reshape(-1, inputs)
            by_tap = (grid.reshape(-1, inputs).T @ around).reshape(inputs, 9, -1).swapaxes(0, 1)[::-1]
            return [(around @ opposed).reshape(grid.shape), by_tap.reshape(weights.shape)]

        return self._record(super().convolve(grid, weights), [grid, weights], backward)

    def rectify(self, fresh: np.ndarray) -> np.ndarray:
        return self._record(super().rectify(fresh), [fresh], lambda slope: [slope * (fresh > 0)])

    def halve(self, grid: np.ndarray) -> np.ndarray:
        return self._record(super().halve(grid), [grid], lambda slope: [doubled(slope)])

    def add_doubled(self, fine: np.ndarray, coarse: np.ndarray) -> np.ndarray:
        total = super().add_doubled(fine, coarse)
        return self._record(total, [fine, coarse], lambda slope: [slope, block_sums(slope)])

    def pool(self, grid: np.ndarray, basis: np.ndarray) -> np.ndarray:
        pooled = super().pool(grid, basis)

        def backward(slope: np.ndarray) -> list[np.ndarray]:
            moments, slopes = pooled.reshape(len(grid), 3, -1), slope.reshape(len(grid), 3, -1).copy()
            slopes[:, 1:] /= moments[:, :1] + SOFTENING
            slopes[:, 0] -= (slopes[:, 1:] * moments[:, 1:]).sum(axis=1)
            return [(basis.swapaxes(1, 2) @ slopes).reshape(grid.shape)]

        return self._record(pooled, [grid], backward)

    def average(self, grid: np.ndarray) -> np.ndarray:
        def backward(slope: np.ndarray) -> list[np.ndarray]:
            return [np.broadcast_to(slope[:, None, None] / grid[0, ..., 0].size, grid.shape)]

        return self._record(super().average(grid), [grid], backward)

    def join(self, *parts: np.ndarray) -> np.ndarray:
        ends = np.cumsum([part.shape[-1] for part in parts[:-1]])
        return self._record(super().join(*parts), parts, lambda slope: np.split(slope, ends, axis=-1))
