"""Fast Fourier Color Constancy (Barron and Tsai 2017) and its integral form, IFFCC (Wei et al. 2025)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import FastccError
from ..frames.frame import Shot
from ..kernels.ffcc import Readout, locate, locate_each
from ..kernels.fourier import make_plan, spectrum_order
from ..kernels.histograms import Grid
from ..kernels.integral import locate_windows
from ..posterior import UNKNOWN, Posterior
from .augmented import REACH, USUAL, augment, checked_names
from .estimator import Arrays, Estimator, checked
from .shot_network import UNITS, ShotNetwork

BINS = (16, 32, 64, 128)
# The integral table has two histograms for each column of windows, so a wide frame is taken in parts.
_COLUMNS_AT_ONCE = 64


def to_weights(maps: np.ndarray) -> np.ndarray:
    """`Ffcc.maps` in the kernels' form, (sets, pairs + 1, 2n²)."""
    sets, count, bins, _ = maps.shape
    pairs = maps[:, :-2:2].astype(np.complex64)
    pairs[:, : count // 2 - 1].imag = -maps[:, 1:-2:2]
    spectra = np.fft.fft2(pairs, norm="forward").reshape(sets, -1, bins * bins)[..., spectrum_order(bins)]
    filters = np.concatenate([spectra.real, spectra.imag], axis=2)
    return np.ascontiguousarray(
        np.concatenate([filters, maps[:, -2:].reshape(sets, 1, -1)], axis=1), np.float32
    )


@dataclass(eq=False)
class Ffcc(Estimator):
    """`maps` is (sets, histograms + 2, n, n): a filter for each histogram, then the gain and the bias.

    There is one set, or five that `network` blends.
    """

    kind = "ffcc"
    anchored = True

    maps: np.ndarray
    histograms: tuple[str, ...]
    grid: Grid
    readout: Readout
    network: ShotNetwork | None = None

    def __post_init__(self) -> None:
        self._sets = to_weights(self.maps)
        self._base = self._sets[0]
        self._plan = make_plan(self.maps.shape[-1])

    def locate(self, planes: np.ndarray, shot: Shot) -> Posterior:
        images, edges = augment(planes, self.histograms)
        return Posterior(*locate(images, edges, self._weights(shot), self._plan, self.grid, self.readout))

    def locate_many(self, planes: np.ndarray, shots: Sequence[Shot]) -> np.ndarray:
        if self.histograms != USUAL or self.network is not None:
            return super().locate_many(planes, shots)
        return locate_each(planes, self._base, self._plan, self.grid, self.readout)

    def locate_windows(
        self, planes: np.ndarray, rows: np.ndarray, columns: np.ndarray, shot: Shot
    ) -> np.ndarray:
        if len(columns) > _COLUMNS_AT_ONCE:
            parts = []
            for part in np.array_split(columns, math.ceil(len(columns) / _COLUMNS_AT_ONCE)):
                left, right = max(0, part[0, 0] - REACH), part[-1, 1] + REACH
                parts.append(self.locate_windows(planes[:, :, left:right], rows, part - left, shot))
            return np.concatenate(parts, axis=1)
        cuts = np.array(sorted(set(columns.ravel().tolist())))
        posteriors = np.empty((len(rows), len(columns), 5))
        posteriors[:] = UNKNOWN[:5]
        images, edges = augment(np.ascontiguousarray(planes), self.histograms)
        model = self._weights(shot), self._plan, self.grid, self.readout
        locate_windows(images, edges, *model, rows, cuts, cuts.searchsorted(columns), posteriors)
        return posteriors

    def _weights(self, shot: Shot) -> np.ndarray:
        return self._base if self.network is None else np.tensordot(self.network.blend(shot), self._sets, 1)

    def arrays(self) -> Arrays:
        return {
            "maps": self.maps,
            "histograms": np.array(self.histograms),
            "grid": np.array(self.grid),
            "readout": np.array(self.readout),
            **({} if self.network is None else self.network.arrays()),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Ffcc":
        histograms = checked_names(arrays["histograms"].tolist())
        network = ShotNetwork.from_arrays(arrays) if "layers" in arrays else None
        maps = checked(arrays, "maps", 1 if network is None else 1 + UNITS, len(histograms) + 2, None, None)
        if maps.shape[2] != maps.shape[3] or maps.shape[2] not in BINS:
            raise FastccError(f"maps should be square, with one of {BINS} bins a side, not {maps.shape}")
        grid, readout = checked(arrays, "grid", 5).tolist(), checked(arrays, "readout", 2).tolist()
        if not (
            max(map(abs, grid)) < 32
            and grid[2] > 1e-3
            and min(grid[3:]) > 0
            and 0 <= readout[0] <= 1
            and readout[1] > 0
        ):
            raise FastccError(f"its grid {grid} or readout {readout} is out of range")
        return cls(maps, histograms, tuple(grid), tuple(readout), network)
