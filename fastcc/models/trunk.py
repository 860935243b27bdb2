"""The convolutional trunk that the context network and the map network share: a U-Net over cells."""

from typing import NamedTuple

import numpy as np

from .estimator import Arrays, checked
from .layers import Operations

Shapes = list[tuple[int, int]]


class Encoder(NamedTuple):
    """Sees cells at three scales: alone, in blocks of 2×2, and in blocks of 4×4 with all about them."""

    entry: np.ndarray
    second: np.ndarray
    to_middle: np.ndarray
    to_coarse: np.ndarray
    coarse: np.ndarray

    @staticmethod
    def shapes(inputs: int, fine: int, middle: int, coarse: int) -> Shapes:
        return [(inputs, fine), (fine, fine), (fine, middle), (9 * middle, coarse), (9 * coarse, middle)]

    @classmethod
    def from_arrays(cls, arrays: Arrays, inputs: int) -> "Encoder":
        widths = (checked(arrays, name, None, None).shape[1] for name in ("entry", "to_middle", "to_coarse"))
        return cls(*checked_layers(arrays, cls._fields, cls.shapes(inputs, *widths)))

    def forward(self, do: Operations, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The units at each scale, for `cells` (N, rows, columns, inputs). Both sides are multiples of 4."""
        fine = do.rectify(do.project(do.rectify(do.project(cells, self.entry)), self.second))
        middle = do.rectify(do.project(do.halve(fine), self.to_middle))
        coarse = do.rectify(do.convolve(do.halve(middle), self.to_coarse))
        return fine, middle, do.rectify(do.convolve(coarse, self.coarse))


class Decoder(NamedTuple):
    """Brings what the coarser scales saw back to each cell."""

    middle: np.ndarray
    to_fine: np.ndarray
    merge: np.ndarray

    @staticmethod
    def shapes(fine: int, middle: int) -> Shapes:
        return [(9 * middle, middle), (middle, fine), (fine, fine)]

    @classmethod
    def from_arrays(cls, arrays: Arrays, encoder: Encoder) -> "Decoder":
        return cls(*checked_layers(arrays, cls._fields, cls.shapes(*encoder.to_middle.shape)))

    def forward(self, do: Operations, fine: np.ndarray, middle: np.ndarray, coarse: np.ndarray) -> np.ndarray:
        middle = do.rectify(do.convolve(do.add_doubled(middle, coarse), self.middle))
        return do.rectify(do.project(do.add_doubled(fine, do.project(middle, self.to_fine)), self.merge))


def checked_layers(arrays: Arrays, names: tuple[str, ...], shapes: Shapes) -> list[np.ndarray]:
    return [checked(arrays, name, *shape) for name, shape in zip(names, shapes, strict=True)]
