import numba
import numpy as np
import pytest

from fastcc.colour.spaces import SRGB_CURVE, Curve
from fastcc.kernels import arithmetic


@numba.njit
def each(function, values, *arguments):
    return np.array([function(value, *arguments) for value in values])


def test_log_matches_numpy():
    values = np.geomspace(1e-12, 1e6, 5000, dtype=np.float32)
    np.testing.assert_allclose(each(arithmetic.log, values), np.log(values, dtype=float), atol=5e-6)
    assert np.isfinite(each(arithmetic.log, np.array([0, -1, np.inf, np.nan], np.float32))).all()


def test_exp_matches_numpy_and_levels_off():
    values = np.linspace(-40, 40, 5000, dtype=np.float32)
    np.testing.assert_allclose(each(arithmetic.exp, values), np.exp(values, dtype=float), rtol=1e-5)
    assert each(arithmetic.exp, np.array([-1e9, 1e9], np.float32)) == pytest.approx([2.0**-80, 2.0**80])


@pytest.mark.parametrize("curve", [SRGB_CURVE, Curve(2.2)])
def test_curves_match_the_plain_form(curve):
    values, floats = np.linspace(0, 1, 3000, dtype=np.float32), tuple(np.array(curve, np.float32))
    np.testing.assert_allclose(each(arithmetic.decode, values, floats), curve.decode(values), atol=1e-5)
    np.testing.assert_allclose(each(arithmetic.encode, values, floats), curve.encode(values), atol=1e-5)


def test_the_srgb_curve_has_its_published_values():
    assert SRGB_CURVE.decode(np.array([10, 128, 255]) / 255) == pytest.approx([0.0030353, 0.2158605, 1], 1e-4)
