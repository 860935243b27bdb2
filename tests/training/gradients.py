"""A numerical check of gradients."""

import numpy as np
import pytest


def assert_gradient(loss, weights, gradients):
    rng = np.random.default_rng(1)
    for array, gradient in zip(weights, gradients, strict=True):
        step, values = 1e-7 * rng.normal(size=array.shape), []
        for change in (step, -2 * step):
            array += change
            values.append(loss())
        array += step
        assert (gradient * step).sum() == pytest.approx((values[0] - values[1]) / 2, rel=1e-3)
