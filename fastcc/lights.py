"""The result of a batch of estimates."""

import dataclasses
from collections.abc import Sequence
from typing import Any, overload

import numpy as np

from .colour.spaces import to_rgb
from .light import Light, expected_error
from .posterior import Posterior


class Lights(Sequence[Light]):
    """A `Light` for each image, and their figures as arrays. `posteriors` is (N, 6), and `valid` (N,)."""

    def __init__(self, posteriors: np.ndarray, valid: np.ndarray, patterns: Sequence[Light]) -> None:
        # A pattern says how an image was read. Many share one, and each Light is made only if asked for.
        self.posteriors, self.valid, self._patterns = posteriors, valid, patterns

    def __len__(self) -> int:
        return len(self.valid)

    @overload
    def __getitem__(self, index: int) -> Light: ...

    @overload
    def __getitem__(self, index: slice) -> "Lights": ...

    def __getitem__(self, index: Any) -> "Light | Lights":
        if isinstance(index, slice):
            return Lights(self.posteriors[index], self.valid[index], self._patterns[index])
        pattern, posterior = self._patterns[index], Posterior(*self.posteriors[index].tolist())
        return dataclasses.replace(pattern, posterior=posterior, valid=bool(self.valid[index]))

    @property
    def illuminant(self) -> np.ndarray:
        """(N, 3) linear unit vectors in RGB order."""
        return to_rgb(self.posteriors[:, :2])

    @property
    def gains(self) -> np.ndarray:
        """(N, 3): each (r, 1, b)."""
        return np.exp(np.insert(self.posteriors[:, :2], 1, 0, axis=1))

    @property
    def error(self) -> np.ndarray:
        """(N,) expected angular errors in degrees."""
        return expected_error(self.posteriors)

    def __repr__(self) -> str:
        return f"Lights({len(self)} images, {np.count_nonzero(self.valid)} valid)"
