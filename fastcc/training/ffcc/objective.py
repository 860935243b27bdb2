"""What FFCC minimises: a loss over examples, plus a penalty on rough weights."""

import numpy as np
from scipy import fft

from ...kernels.ffcc_losses import backpropagate
from ...kernels.fourier import make_plan, spectrum_order
from ...models.ffcc import to_weights

# The authors' weights on the mean cross-entropy and the mean likelihood.
CONVEX_WEIGHT, LIKELIHOOD_WEIGHT = 2**-8.25, 2**1.75
# Cycles across the torus. The penalty leaves next to nothing above this, and L-BFGS pays for each unknown.
HIGHEST_FREQUENCY = 16


def _hartley(maps: np.ndarray) -> np.ndarray:
    """The real form of the 2-D DFT. It is orthonormal and its own inverse."""
    spectra = fft.fft2(maps, norm="ortho")
    return spectra.real - spectra.imag


class Basis:
    """The authors' preconditioning: unknowns whose squared length is the roughness penalty.

    `stiffness` is each map's λ at 64 bins. A map whose stiffness is infinite is not learned.
    """

    def __init__(self, stiffness: np.ndarray, bins: int) -> None:
        cycles = fft.fftfreq(bins, 1 / bins)
        ripple = np.sin(np.pi * cycles / bins) ** 2
        roughness = (ripple[:, None] + ripple) / 2 * stiffness[:, None, None].clip(max=1)
        frequency = np.hypot(cycles[:, None], cycles)
        self._free = (
            np.isfinite(stiffness)[:, None, None] & (frequency > 0) & (frequency <= HIGHEST_FREQUENCY)
        )
        self._scale = 1 / (64 * np.sqrt(roughness[self._free]))
        self.size = len(self._scale)

    def maps(self, unknowns: np.ndarray) -> np.ndarray:
        """`Ffcc.maps` from (sets, size) unknowns. At zero, the gain is one and all else is zero."""
        coefficients = np.zeros((len(unknowns), *self._free.shape), np.float32)
        coefficients[:, self._free] = unknowns * self._scale
        maps = _hartley(coefficients)
        maps[0, -2] += 1
        return maps

    def pull_back(self, by_weights: np.ndarray) -> np.ndarray:
        """A gradient in `to_weights(self.maps(unknowns))`, as one in the unknowns."""
        count, bins, _ = self._free.shape
        parts = by_weights.reshape(len(by_weights), -1, 2, bins * bins)
        spectra = (parts[:, :-1, 0] + 1j * parts[:, :-1, 1])[..., spectrum_order(bins)]
        pairs = fft.ifft2(spectra.reshape(len(parts), -1, bins, bins))
        by_maps = np.empty((len(parts), count, bins, bins), np.float32)
        by_maps[:, :-2:2] = pairs.real
        by_maps[:, 1:-2:2] = -pairs[:, : count // 2 - 1].imag
        by_maps[:, -2:] = parts[:, -1].reshape(-1, 2, bins, bins)
        return _hartley(by_maps)[:, self._free] * self._scale


class Objective:
    """`spectra` is (examples, pairs, 2n²), and `lights` is (examples, 2) in bins."""

    def __init__(
        self, spectra: np.ndarray, lights: np.ndarray, basis: Basis, bins: int, bin_width: float
    ) -> None:
        self._spectra, self._lights = spectra, np.ascontiguousarray(lights, np.float32)
        self._basis, self._plan, self._bin_width = basis, make_plan(bins), bin_width

    def convex(self, unknowns: np.ndarray) -> tuple[float, np.ndarray]:
        return self._shared(unknowns, True, CONVEX_WEIGHT)

    def likelihood(self, unknowns: np.ndarray) -> tuple[float, np.ndarray]:
        return self._shared(unknowns, False, LIKELIHOOD_WEIGHT)

    def blended(self, unknowns: np.ndarray, blends: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The likelihood when each example takes its own blend (examples, sets) of `unknowns` (sets, size).

        Returns the value, and its gradients in both.
        """
        weights = to_weights(self._basis.maps(unknowns))
        sets, blends = weights.reshape(len(weights), -1), blends.astype(np.float32)
        loss, by_sets, by_blends = 0.0, np.zeros_like(sets), np.empty(blends.shape)
        # A few examples at a time, so that their own weights stay in the processor's cache.
        for start in range(0, len(blends), 8):
            part = slice(start, start + 8)
            own = (blends[part] @ sets).reshape(-1, *weights.shape[1:])
            part_loss, by_own = self._backpropagate(part, own, False)
            by_own = by_own.reshape(len(own), -1)
            loss += part_loss
            by_sets += blends[part].T @ by_own
            by_blends[part] = by_own @ sets.T
        value, gradient = self._penalised(unknowns, loss, by_sets.reshape(weights.shape), LIKELIHOOD_WEIGHT)
        return value, gradient, by_blends * (LIKELIHOOD_WEIGHT / len(blends))

    def _shared(self, unknowns: np.ndarray, convex: bool, weight: float) -> tuple[float, np.ndarray]:
        loss, by_weights = self._backpropagate(
            slice(None), to_weights(self._basis.maps(unknowns[None])), convex
        )
        value, gradient = self._penalised(unknowns[None], loss, by_weights, weight)
        return value, gradient[0]

    def _backpropagate(self, part: slice, weights: np.ndarray, convex: bool) -> tuple[float, np.ndarray]:
        gradient = np.zeros_like(weights)
        examples = self._spectra[part], self._lights[part]
        return backpropagate(*examples, weights, self._plan, self._bin_width, convex, gradient), gradient

    def _penalised(
        self, unknowns: np.ndarray, loss: float, by_weights: np.ndarray, weight: float
    ) -> tuple[float, np.ndarray]:
        share = weight / len(self._lights)
        value = share * loss + float(np.vdot(unknowns, unknowns)) / 2
        return value, share * self._basis.pull_back(by_weights) + unknowns
