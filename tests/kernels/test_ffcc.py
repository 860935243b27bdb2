import numpy as np
import pytest

from fastcc.kernels.ffcc_losses import to_spectra
from fastcc.kernels.fourier import make_plan, spectrum_order
from fastcc.kernels.histograms import SPARE, count_votes
from tests.kernels import naive_ffcc as naive

GRID = (-0.4, -0.7, 1 / 16, 1 / 256, 1 / 16)


@pytest.mark.parametrize("bins", [16, 32, 64, 128])
def test_histograms_match_direct_counts(bins):
    planes = naive.random_planes(23, 41, bins)
    counts = count_votes(planes[None], True, GRID, bins)
    for image, found in zip((planes, naive.deviation(planes)), counts, strict=True):
        expected = naive.histogram(image, GRID, bins, image is planes)
        assert found.sum() == 23 * 41
        # Rounding may move one sample on a bin's edge.
        assert np.abs(found[:-SPARE] - expected.ravel()).sum() <= 2


def test_an_odd_histogram_is_paired_with_an_empty_one():
    counts = count_votes(naive.random_planes(5, 7)[None], False, GRID, 16)
    assert counts[1, :256].sum() == 0 and counts[1].sum() == 35


@pytest.mark.parametrize("bins", [16, 32, 64, 128])
def test_spectra_match_numpy(bins):
    counts = count_votes(naive.random_planes(30, 30)[None], True, GRID, bins)
    found = np.empty((1, 2 * bins * bins), np.float32)
    to_spectra(counts, make_plan(bins), found)
    first, second = (row[:-SPARE].reshape(bins, bins) / row[:-SPARE].sum() for row in counts)
    expected = np.fft.fft2(first + 1j * second).ravel()[spectrum_order(bins)]
    np.testing.assert_allclose(found[0], np.concatenate([expected.real, expected.imag]), atol=2e-6)
