import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fastcc.kernels.compilation import kernel
from fastcc.kernels.histograms import SPARE, bin_samples, count_votes, no_votes
from fastcc.kernels.integral import look_up, move_down
from tests.kernels import naive_ffcc as naive

BINS, GRID = 16, (-0.4, -0.7, 1 / 8, 1 / 256, 1 / 16)


def window_histograms(images, rows, cuts, spans, out):
    places, _ = bin_samples(images, False, GRID, BINS)
    strips, table = no_votes(len(cuts) * len(places), BINS), no_votes(len(cuts) * len(places), BINS)
    for i in range(len(rows)):
        move_down(places, images.shape[3], rows, i, cuts, strips, table)
        for j in range(len(spans)):
            look_up(table, spans[j, 0], spans[j, 1], out[i, j])


@st.composite
def side(draw):
    """A length, and ascending windows that may overlap, repeat or leave gaps."""
    length = draw(st.integers(1, 40))
    pairs = st.lists(st.integers(0, length), min_size=2, max_size=2, unique=True).map(sorted)
    return length, np.sort(draw(st.lists(pairs, min_size=1, max_size=6)), axis=0)


compiled = kernel(window_histograms)


@settings(deadline=None, derandomize=True, max_examples=100)
@given(side(), side(), st.integers(1, 5))
def test_integral_histograms_equal_direct_counts(down, across, count):
    (height, rows), (width, columns) = down, across
    images = np.stack([naive.random_planes(height, width, seed) for seed in range(count)])
    cuts = np.unique(columns)
    found = np.empty((len(rows), len(columns), count + count % 2, BINS * BINS + SPARE), np.int32)
    compiled(images, rows, cuts, cuts.searchsorted(columns), found)
    for i, j in np.ndindex(found.shape[:2]):
        window = images[..., slice(*rows[i]), slice(*columns[j])].copy()
        direct = count_votes(window, False, GRID, BINS)
        np.testing.assert_array_equal(found[i, j, :, :-SPARE], direct[:, :-SPARE])
        np.testing.assert_array_equal(found[i, j].sum(axis=1), direct.sum(axis=1))
