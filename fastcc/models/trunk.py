"""The convolutional trunk that the context network and the map network share: a U-Net over cells."""

from typing import NamedTuple

import numpy as np

from .estimator import Arrays, checked
from .layers import Operations


class Trunk(NamedTuple):
    """It sees cells at three scales: alone, in blocks of 2×2, and in blocks of 4×4."""

    entry: np.ndarray
    second: np.ndarray
    to_middle: np.ndarray
    to_coarse: np.ndarray
    coarse: np.ndarray
    middle: np.ndarray
    to_fine: np.ndarray
    merge: np.ndarray

    @staticmethod
    def shapes(inputs: int, fine: int, middle: int, coarse: int, exits: int) -> list[tuple[int, int]]:
        down = [(inputs, fine), (fine, fine), (fine, middle), (9 * middle, coarse)]
        return [*down, (9 * coarse, middle), (9 * middle, middle), (middle, fine), (fine, exits)]

    @classmethod
    def from_arrays(cls, arrays: Arrays, inputs: int) -> "Trunk":
        widths = (
            checked(arrays, name, None, None).shape[1] for name in ("entry", "middle", "to_coarse", "merge")
        )
        shapes = zip(cls._fields, cls.shapes(inputs, *widths), strict=True)
        return cls(*(checked(arrays, name, *shape) for name, shape in shapes))

    def forward(self, do: Operations, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Units for each of `cells` (N, rows, columns, inputs), and for each block of 2×2."""
        fine = do.rectify(do.project(do.rectify(do.project(cells, self.entry)), self.second))
        middle = do.rectify(do.project(do.halve(fine), self.to_middle))
        coarse = do.rectify(do.convolve(do.halve(middle), self.to_coarse))
        coarse = do.rectify(do.convolve(coarse, self.coarse))
        middle = do.rectify(do.convolve(do.add_doubled(middle, coarse), self.middle))
        return do.rectify(
            do.project(do.add_doubled(fine, do.project(middle, self.to_fine)), self.merge)
        ), middle
