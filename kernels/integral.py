"""IFFCC: the histograms of many overlapping windows from one integral table, and a posterior for each.

The table is kept only at window boundaries, and only for one row of windows: it holds the difference
between the integral histograms along that row's bottom and top. So a sample is counted when the row
reaches it and uncounted when the row has passed, however many windows share it.
"""

import numpy as np

from .compilation import inline, kernel
from .ffcc import Readout, posterior, workspace
from .fourier import Plan
from .histograms import Grid, abstentions, bin_samples, no_votes, vote


@inline
def _count_rows(
    places: np.ndarray, width: int, top: int, bottom: int, step: int, cuts: np.ndarray, strips: np.ndarray
) -> None:
    for cut in range(1, len(cuts)):
        for y in range(top, bottom):
            vote(places, y * width + cuts[cut - 1], y * width + cuts[cut], step, strips, cut * len(places))


@inline
def move_down(
    places: np.ndarray,
    width: int,
    rows: np.ndarray,
    i: int,
    cuts: np.ndarray,
    strips: np.ndarray,
    table: np.ndarray,
) -> None:
    """Go on to window row `i`. For each of the columns `cuts`, `strips` holds the row's histograms since
    the last cut, and `table` those since the first."""
    top, bottom = (rows[i - 1, 0], rows[i - 1, 1]) if i else (0, 0)
    _count_rows(places, width, top, min(bottom, rows[i, 0]), -1, cuts, strips)
    _count_rows(places, width, max(bottom, rows[i, 0]), rows[i, 1], 1, cuts, strips)
    for row in range(len(places), len(table)):
        _combine(table[row - len(places)], strips[row], 1, table[row])


@inline
def _combine(first: np.ndarray, second: np.ndarray, sign: int, out: np.ndarray) -> None:
    for k in range(len(out)):
        out[k] = first[k] + np.int32(sign) * second[k]


@inline
def look_up(table: np.ndarray, left: int, right: int, counts: np.ndarray) -> None:
    """The histograms between two cuts."""
    for row in range(len(counts)):
        _combine(table[right * len(counts) + row], table[left * len(counts) + row], -1, counts[row])


@kernel
def locate_windows(
    images: np.ndarray,
    edges: bool,
    weights: np.ndarray,
    plan: Plan,
    grid: Grid,
    readout: Readout,
    rows: np.ndarray,
    cuts: np.ndarray,
    spans: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` (len(rows), len(spans), 5), but for windows in which no sample of the first image votes.

    A window covers `rows[i]`, and the columns between the two `cuts` that `spans[j]` indexes.
    """
    bins, width = 1 << len(plan[1]), images.shape[3]
    places, chroma = bin_samples(images, edges, grid, bins)
    strips, table = no_votes(len(cuts) * len(places), bins), no_votes(len(cuts) * len(places), bins)
    counts, space = no_votes(len(places), bins), workspace(bins)
    for i in range(len(rows)):
        move_down(places, width, rows, i, cuts, strips, table)
        for j in range(len(spans)):
            look_up(table, spans[j, 0], spans[j, 1], counts)
            samples = (rows[i, 1] - rows[i, 0]) * (cuts[spans[j, 1]] - cuts[spans[j, 0]])
            if abstentions(counts, 0) < samples:
                belief = posterior(counts, samples, chroma, weights, plan, grid, readout, space)
                for k in range(5):
                    out[i, j, k] = belief[k]
