"""What every method provides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from ..errors import FastccError
from ..frames.frame import Shot
from ..posterior import UNKNOWN, Posterior

Arrays = Mapping[str, np.ndarray]


class Estimator(ABC):
    """One set of weights. It is shared between threads, so it keeps no state between calls.

    A subclass needs only `locate`. Model files hold fastcc's own kinds alone, since they never hold code.
    """

    # The name that model files know this class by.
    kind: ClassVar[str]
    # Whether its maps come from the bundled map network. Otherwise it is run on each window.
    mapped = False
    # Whether its windows know their own uncertainty well enough to be fused with the overall light.
    anchored = False

    @abstractmethod
    def locate(self, planes: np.ndarray, shot: Shot) -> Posterior:
        """The light in `Samples.planes`, which hold at least one usable sample. Always finite."""

    def locate_many(self, planes: np.ndarray, shots: Sequence[Shot]) -> np.ndarray:
        """`locate` for C-ordered float32 (N, 3, h, w), as float64 (N, 6) with a `Posterior` in each row.

        Batches call it with some tens of pictures at a time. A network overrides it to share its products.
        """
        return np.array([self.locate(each, shot) for each, shot in zip(planes, shots, strict=True)], float)

    def locate_windows(
        self, planes: np.ndarray, rows: np.ndarray, columns: np.ndarray, shot: Shot
    ) -> np.ndarray:
        """Posteriors (len(rows), len(columns), 5) of a grid of windows. An empty window's is `UNKNOWN`.

        `rows` and `columns` are int64 (n, 2): each window's start and end, in samples, both ascending.
        """
        posteriors = np.full((len(rows), len(columns), 5), UNKNOWN[:5])
        for i, (top, bottom) in enumerate(rows):
            for j, (left, right) in enumerate(columns):
                window = planes[:, top:bottom, left:right]
                if (brightest := window.max()) > 0:
                    posteriors[i, j] = self.locate(window / brightest, shot)[:5]
        return posteriors

    def arrays(self) -> Arrays:
        """Everything needed to rebuild it, as numeric or string arrays."""
        raise NotImplementedError

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Estimator":
        """Rebuild it from a file. Kernels trust their input, so check each shape with `checked`."""
        raise NotImplementedError


class BatchEstimator(Estimator):
    """One that is written for many pictures, and takes a single one as a batch of one."""

    def locate(self, planes: np.ndarray, shot: Shot) -> Posterior:
        return Posterior(*self.locate_many(planes[None], (shot,)).tolist()[0])

    @abstractmethod
    def locate_many(self, planes: np.ndarray, shots: Sequence[Shot]) -> np.ndarray: ...


def around(rgb: Sequence[float], variance: float) -> Posterior:
    """A round belief about a positive colour."""
    red, green, blue = rgb
    return Posterior(math.log(green / red), math.log(green / blue), variance, 0.0, variance)


def checked(arrays: Arrays, name: str, *shape: int | None) -> np.ndarray:
    """A finite float32 copy of one array. None in `shape` allows any length."""
    array = arrays[name]
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    if not fits or array.size == 0 or array.dtype.kind not in "buif":
        raise FastccError(f"{name} should be numbers of shape {shape}, not {array.dtype} of {array.shape}")
    array = np.array(array, np.float32, order="C")
    if not np.isfinite(array).all():
        raise FastccError(f"{name} holds values that are not finite")
    return array
