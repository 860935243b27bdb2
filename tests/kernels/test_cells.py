import numpy as np
import pytest

from fastcc.models.pixel_net import describe


def plain_cell(samples, brightest_green):
    """The features of usable `samples` (3, n), which have been divided by the picture's mean colour."""
    mean = samples.mean(axis=1)
    spread = np.sqrt(samples.var(axis=1) + 1e-4 * mean**2)
    features = [1]
    for colour, base, shift in (
        (mean, 1, 0),
        (samples.max(axis=1), mean[1], 0),
        (samples.min(axis=1), mean[1], 0),
        (spread, mean[1], 1),
    ):
        limit = 1 if shift else 2
        features += [*3 * np.clip(np.log(colour[1] / colour[::2]), -limit, limit)]
        features.append(0.7 * max(np.log(colour[1] / base), -5) + shift)
    for channel in (0, 2):
        covariance = (samples[channel] * samples[1]).mean() - mean[channel] * mean[1]
        features.append(0.5 * np.log(1.002 - covariance / (spread[channel] * spread[1])) + 1.5)
    return [*features, 2 * np.sqrt(samples[1].max() / brightest_green) - 1]


@pytest.mark.parametrize("seed", range(10))
def test_features_match_the_plain_form(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(2, 40, 2)
    planes = rng.uniform(0.01, 1, (3, height, width)) * (rng.random((height, width)) < rng.uniform(0.2, 1.2))
    mean = planes[:, planes[1] > 0].mean(axis=1)
    relative, expected = planes / mean[:, None, None], []
    for top in range(0, height, 4):
        for left in range(0, width, 4):
            cell = relative[:, top : top + 4, left : left + 4]
            samples = cell[:, cell[1] > 0]
            expected.append(plain_cell(samples, relative[1].max()) if samples.size else [0] * 16)

    features, u, v, usable = describe(planes.astype(np.float32))
    np.testing.assert_allclose(features.T, expected, atol=1e-2)
    assert (u, v) == pytest.approx(np.log(mean[1] / mean[::2]), abs=1e-4)
    assert usable == np.array(expected)[:, 0].sum()


def test_features_do_not_change_with_the_light():
    planes = np.random.default_rng(0).uniform(0.01, 1, (3, 30, 41)).astype(np.float32)
    relit = planes * np.array([0.3, 0.9, 0.6], np.float32)[:, None, None]
    np.testing.assert_allclose(describe(relit)[0], describe(planes)[0], atol=1e-3)
