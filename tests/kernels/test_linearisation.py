import numpy as np
import pytest

from fastcc.colour.spaces import LINEAR_CURVE, SRGB_CURVE
from fastcc.kernels.linearisation import convert, linearise


def run(counts, black, white, curve):
    samples = np.concatenate([counts, counts.max(axis=0, keepdims=True)]).astype(np.float32)
    usable, evenness, *_ = linearise(samples, np.array([*black, white, *curve], np.float32))
    return samples[:3], usable, evenness == 1


@pytest.mark.parametrize("curve", [LINEAR_CURVE, SRGB_CURVE])
@pytest.mark.parametrize("seed", range(8))
def test_linearise_matches_the_plain_form(curve, seed):
    rng = np.random.default_rng(seed)
    counts, black = rng.integers(40, 1024, (3, *rng.integers(3, 50, 2))).astype(float), np.array([60, 64, 70])
    counts[rng.integers(3), 0, 0] = [np.nan, np.inf, -np.inf][seed % 3]
    above = counts - black[:, None, None]
    usable = (above > 0).all(axis=0) & (counts.max(axis=0) < 64 + 0.99 * 959)
    expected = curve.decode(np.where(usable, above, 0) / 959)

    planes, count, flat = run(counts, black, 1023, curve)
    np.testing.assert_allclose(planes, expected / expected.max(), atol=2e-5)
    assert count == usable.sum() and not flat


@pytest.mark.parametrize(("at_maximum", "dropped"), [(1, 0), (3, 0), (4, 4), (50, 50), (100, 0)])
def test_with_no_white_level_only_a_plateau_counts_as_clipped(at_maximum, dropped):
    counts = np.random.default_rng(0).uniform(1, 500, (3, 1, 100))
    counts[1, 0, :at_maximum] = 777
    assert run(counts, (0, 0, 0), 0, LINEAR_CURVE)[1] == 100 - dropped


def test_convert_matches_the_plain_form_and_keeps_samples_usable():
    rng = np.random.default_rng(0)
    planes = (rng.random((3, 9, 13)) * (rng.random((9, 13)) < 0.8)).astype(np.float32)
    matrix = (np.eye(3) + rng.normal(0, 0.3, (3, 3))).astype(np.float32)
    expected = np.maximum(np.tensordot(matrix, planes, 1), 1e-3 * planes.sum(axis=0))
    convert(planes, matrix)
    np.testing.assert_allclose(planes, expected / expected.max(), atol=1e-6)
