"""`combine`: one light from several."""

import itertools

import numpy as np
import pytest

import fastcc
from fastcc import Camera, FastccError, Frame, Light, combine
from fastcc.colour.spaces import angular_error
from fastcc.posterior import Posterior, fuse
from tests.scenes import LIGHT, scene


def light(u, v, variance, encoding="camera", valid=True):
    return Light(Posterior(u, v, variance, 0.0, variance), encoding, valid)


def test_each_view_counts_by_how_sure_it_is():
    sure, doubtful = light(0.5, 0.3, 0.001), light(0.6, 0.3, 0.009)
    both = combine([sure, doubtful])
    assert both.posterior[:2] == pytest.approx((0.51, 0.3))
    assert both.error < doubtful.error and both.encoding == "camera"


def test_the_mean_is_the_product_of_beliefs_in_any_order():
    rng = np.random.default_rng(0)
    for _ in range(10):
        rows = rng.uniform((-1, -1, 0.01, -0.009, 0.01, 0), (1, 1, 0.1, 0.009, 0.1, 1), (3, 6))
        beliefs = [Posterior(*row) for row in rows.tolist()]
        first, *others = (combine(map(Light, order)).posterior for order in itertools.permutations(beliefs))
        assert first[:2] == pytest.approx(fuse(fuse(*beliefs[:2]), beliefs[2])[:2])
        assert rows[:, 5].min() <= first.shoulder <= rows[:, 5].max()
        np.testing.assert_allclose(others, [first] * 5, atol=1e-9)


def test_agreement_lowers_the_error_a_little_and_disagreement_raises_it():
    one = light(0.5, 0.3, 0.002)
    assert 0.8 * one.error < combine([one] * 50).error < combine([one] * 2).error < one.error
    assert combine([one, light(0.1, 0.9, 0.002)]).error > 3 * one.error


def test_invalid_lights_are_left_out_and_known_ones_decide():
    good, blind = fastcc.estimate(scene()), fastcc.estimate(scene() * 0)
    assert combine([blind, good]) == combine([good]) == good
    assert not combine([blind, blind]).valid
    assert combine([good, Light.from_rgb((0.4, 1, 0.8))]).gains == pytest.approx((2.5, 1, 1.25))


def test_another_cameras_light_is_converted():
    lights = [
        fastcc.estimate(Frame(scene(light=white), camera=Camera.from_gray_card(white)))
        for white in (LIGHT, np.array([0.8, 1, 0.5]))
    ]
    for first, second in itertools.permutations(lights):
        both = combine([first, second])
        assert both.camera == first.camera and angular_error(both.illuminant, first.illuminant) < 0.2


@pytest.mark.parametrize(
    ("lights", "message"),
    [
        ([], "one or more"),
        (light(0, 0, 1), "a list"),
        ([np.ones((4, 4, 3))], "ndarray"),
        ([light(0, 0, 1), light(0, 0, 1, "srgb")], "different colours"),
    ],
)
def test_misuse_is_named(lights, message):
    with pytest.raises(FastccError, match=message):
        combine(lights)
