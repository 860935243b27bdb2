"""FFCC's forward pass: histograms, their convolution with learned filters, and the posterior.

`weights` has rows of 2n² floats. There is one for each pair of histograms X₀, X₁: the spectrum of
F₀ − iF₁ over n², because Re((X₀ + iX₁) ⊛ (F₀ − iF₁)) = X₀ ⊛ F₀ + X₁ ⊛ F₁.
The last row is the gain, then the bias.
"""

import numpy as np

from .arithmetic import ONE, ZERO
from .compilation import inline, kernel, splice
from .fourier import Plan, fft, inverse_fft, times
from .histograms import SPARE, Grid, abstentions, bin_samples, no_votes, vote
from .memory import aligned
from .von_mises import fit, softmax, wrapped

# The least variance in log-chroma. The authors add one bin squared, and their bins are 1/32 wide.
LEAST_VARIANCE = 1 / 32**2

# How far the alias that is chosen leans from the grid's centre to the image's mean chroma (0 to 1), and
# the factor that makes the covariance true of unseen images.
Readout = tuple[float, float]
# Three arrays for spectra, and the `axes` of `fit`.
Workspace = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@splice
def workspace(bins: int) -> Workspace:
    size = 2 * bins * bins
    return aligned(size), aligned(size), aligned(size), np.empty(4 * bins + 4, np.float32)


@inline
def normalise(counts: np.ndarray, pair: int, samples: int, out: np.ndarray) -> None:
    """Pack two histograms of `samples` samples as one complex array.

    Each sums to 1, unless under 1/32 of the samples voted: the rim of one bright lamp must not speak for all.
    """
    size = counts.shape[1] - SPARE
    for part in range(2):
        row = 2 * pair + part
        scale = ONE / np.float32(max(samples - abstentions(counts, row), samples + 31 >> 5))
        for k in range(size):
            out[np.uint64(part * size + k)] = np.float32(counts[row, k]) * scale


@inline
def apply_filter(spectrum: np.ndarray, weights: np.ndarray, pair: int, total: np.ndarray) -> None:
    """Add one pair's product to `total`, which the first pair overwrites."""
    size = len(spectrum) >> 1
    for k in range(size):
        i = np.uint64(size + k)
        real, imaginary = times(spectrum[k], spectrum[i], weights[pair, k], weights[pair, i])
        total[k], total[i] = real + (total[k] if pair else ZERO), imaginary + (total[i] if pair else ZERO)


@splice
def posterior(
    counts: np.ndarray,
    samples: int,
    chroma: tuple,
    weights: np.ndarray,
    plan: Plan,
    grid: Grid,
    readout: Readout,
    space: Workspace,
) -> tuple[float, float, float, float, float]:
    """(u, v, uu, uv, vv) in log-chroma, from histograms of `samples` samples and their mean `chroma`."""
    bins = 1 << len(plan[1])
    first, second, total, axes = space
    for pair in range(len(weights) - 1):
        normalise(counts, pair, samples, first)
        apply_filter(fft(first, second, plan)[0], weights, pair, total)
    response, mass = inverse_fft(total, first, plan)
    u, v, uu, uv, vv = fit(mass, softmax(response, weights[len(weights) - 1], mass), bins, axes)

    lean, spread = readout
    centre, area = (bins - 1) / 2, spread * grid[2] * grid[2]
    near_u, near_v = centre + lean * (chroma[0] - centre), centre + lean * (chroma[1] - centre)
    return (
        grid[0] + grid[2] * (near_u + wrapped(np.float32(u - near_u), bins)),
        grid[1] + grid[2] * (near_v + wrapped(np.float32(v - near_v), bins)),
        area * uu + spread * LEAST_VARIANCE,
        area * uv,
        area * vv + spread * LEAST_VARIANCE,
    )


@kernel
def locate(
    images: np.ndarray, edges: bool, weights: np.ndarray, plan: Plan, grid: Grid, readout: Readout
) -> tuple[float, float, float, float, float]:
    """The posterior of a whole frame. `images` and `edges` are as for `bin_samples`."""
    bins = 1 << len(plan[1])
    places, chroma = bin_samples(images, edges, grid, bins)
    counts, samples = no_votes(len(places), bins), places.shape[1]
    vote(places, 0, samples, 1, counts, 0)
    return posterior(counts, samples, chroma, weights, plan, grid, readout, workspace(bins))


@kernel
def locate_each(
    planes: np.ndarray, weights: np.ndarray, plan: Plan, grid: Grid, readout: Readout
) -> np.ndarray:
    """`locate` for each of `planes` (N, 3, h, w) with its edges, as the rows of posteriors (N, 6)."""
    posteriors = np.zeros((len(planes), 6))
    for index in range(len(planes)):
        belief = locate(planes[index : index + 1], np.bool_(True), weights, plan, grid, readout)
        for k in range(5):
            posteriors[index, k] = belief[k]
    return posteriors
