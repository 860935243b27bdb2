import numpy as np
import pytest

from fastcc.kernels.deviation import local_deviation
from tests.kernels import naive_ffcc as naive


@pytest.mark.parametrize("usable", [1, 0.8, 0.1])
@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (6, 1), (2, 2), (7, 19), (5, 70)])
def test_matches_the_plain_form(shape, usable):
    planes = naive.random_planes(*shape, usable=usable)
    out = np.full_like(planes, np.nan)
    local_deviation(planes, out)
    np.testing.assert_allclose(out, naive.deviation(planes), atol=1e-6)
