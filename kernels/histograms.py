"""Log-chroma histograms on a torus of n × n bins.

A histogram is flat, with u along its rows. `SPARE` more counters at its end take the samples that do not
vote, so counting needs no branch. Histograms come in pairs, since two fit in one complex FFT.
"""

import numpy as np

from .arithmetic import HALF, ONE, ZERO, larger, log, smaller
from .compilation import inline, kernel, splice
from .deviation import local_deviation
from .memory import aligned

# Most of an edge image abstains. With one counter for that, each addition would wait for the last.
SPARE = 16

# The u and v of bin (0, 0), the width of a bin, and the level that a sample needs in every channel to vote:
# in the first image, then in the others.
Grid = tuple[float, float, float, float, float]


@inline
def _bin_image(image: np.ndarray, grid: Grid, bins: int, places: np.ndarray, row: int) -> tuple:
    _, height, width = image.shape
    flat, size = image.ravel(), height * width
    scale, faintest = np.float32(-1 / grid[2]), np.float32(grid[4] if row else grid[3])
    first_u, first_v = np.float32(grid[0] / grid[2]), np.float32(grid[1] / grid[2])
    total_u, total_v, voters = ZERO, ZERO, ZERO
    for k in range(size):
        red, green, blue = flat[k], flat[np.uint64(size + k)], flat[np.uint64(2 * size + k)]
        # A factor, since LLVM would turn a condition into a branch around the logarithms.
        votes = ONE if smaller(smaller(red, green), blue) >= faintest else ZERO
        per_green = ONE / larger(green, faintest)
        u, v = scale * log(red * per_green) - first_u, scale * log(blue * per_green) - first_v
        i, j = np.int32(np.floor(u + HALF)) & bins - 1, np.int32(np.floor(v + HALF)) & bins - 1
        places[row, k] = np.int32(i * bins + j) if votes else np.int32(bins * bins + (k & SPARE - 1))
        total_u += u * votes
        total_v += v * votes
        voters += votes
    centre = np.float32((bins - 1) / 2)
    return (total_u / voters, total_v / voters) if voters else (centre, centre)


@splice
def bin_samples(images: np.ndarray, edges: bool, grid: Grid, bins: int) -> tuple[np.ndarray, tuple]:
    """Each sample's place in the histogram of each of `images` (k, 3, h, w), as (histograms, h·w).

    `edges` adds the local deviation of the first image. Also returns that image's mean chroma, in bins.
    """
    count, _, height, width = images.shape
    rows = count + edges + 1 & ~1
    places = aligned(rows * height * width).view(np.int32).reshape(rows, height * width)
    deviation = aligned(3 * height * width).reshape(3, height, width)
    if edges:
        local_deviation(images[0], deviation)
    mean = (ZERO, ZERO)
    for row in range(count + edges):
        chroma = _bin_image(images[row] if row < count else deviation, grid, bins, places, row)
        mean = chroma if row == 0 else mean
    for row in range(count + edges, len(places)):
        for k in range(height * width):
            places[row, k] = bins * bins + (k & SPARE - 1)
    return places, mean


@inline
def no_votes(histograms: int, bins: int) -> np.ndarray:
    counts = np.empty((histograms, bins * bins + SPARE), np.int32)
    for row in range(histograms):
        for k in range(bins * bins + SPARE):
            counts[row, k] = 0
    return counts


@inline
def abstentions(counts: np.ndarray, row: int) -> int:
    total = 0
    for k in range(counts.shape[1] - SPARE, counts.shape[1]):
        total += counts[row, k]
    return total


@inline
def vote(places: np.ndarray, start: int, end: int, step: int, counts: np.ndarray, first: int) -> None:
    """Add `step` for each of the samples `start:end`, to the histograms from `counts[first]` on."""
    for row in range(0, len(places), 2):
        for k in range(np.uint64(start), np.uint64(end)):
            counts[first + row, np.uint32(places[row, k])] += step
            counts[first + row + 1, np.uint32(places[row + 1, k])] += step


@kernel
def count_votes(images: np.ndarray, edges: bool, grid: Grid, bins: int) -> np.ndarray:
    """The histograms of whole images, as `bin_samples` orders them."""
    places, _ = bin_samples(images, edges, grid, bins)
    counts = no_votes(len(places), bins)
    vote(places, 0, places.shape[1], 1, counts, 0)
    return counts
