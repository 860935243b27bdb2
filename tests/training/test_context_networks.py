"""The shared layers, the networks made of them, and their losses."""

import functools

import numpy as np
import pytest
from scipy.signal import correlate
from scipy.special import expit

import fastcc
from fastcc.colour.spaces import to_rgb
from fastcc.frames.frame import UNKNOWN_SHOT
from fastcc.kernels.cells import FEATURES
from fastcc.models.context_net import SIDE, ContextNet, fitted, mirrored
from fastcc.models.layers import FORWARD
from fastcc.models.map_net import INPUTS
from fastcc.models.pixel_net import OFFSET_UNIT, context, describe
from fastcc.training.network import cast_loss, context_gradients, map_gradients
from fastcc.training.network.descent import descend
from fastcc.training.recipes import casts, rooms
from fastcc.training.recipes.finished_scenes import without_cast
from tests.finished import difference
from tests.scenes import scene
from tests.training.gradients import assert_gradient


def precise(group):
    return (
        group.astype(float) if isinstance(group, np.ndarray) else group and type(group)(*map(precise, group))
    )


def test_a_3x3_convolution_matches_the_plain_form():
    rng = np.random.default_rng(0)
    grid, weights = rng.normal(size=(2, 5, 7, 3)), rng.normal(size=(27, 4))
    padded = np.pad(grid, ((0, 0), (1, 1), (1, 1), (0, 0)))
    expected = np.concatenate([correlate(padded, taps.reshape(1, 3, 3, 3), "valid") for taps in weights.T], 3)
    np.testing.assert_allclose(FORWARD.convolve(grid, weights), expected, atol=1e-9)


@pytest.mark.parametrize("decoder", [False, True])
def test_gradient_of_the_context_network(decoder):
    rng = np.random.default_rng(0)
    network = precise(context_gradients.random_network((6, 5, 7, 9), decoder, 5, rng))
    features, contexts, slope = (rng.normal(size=shape) for shape in ((3, FEATURES, SIDE**2), (3, 4), (3, 5)))
    features[:, 0] = 1

    def run():
        return context_gradients.gradients(
            network, features, contexts, lambda out: ((out * slope).sum(), slope)
        )

    assert_gradient(lambda: run()[0], network.matrices(), run()[1])


def test_gradient_of_the_sensor_loss():
    rng = np.random.default_rng(0)
    loss = functools.partial(context_gradients.sensor_loss, rng.random((9, 2)), to_rgb(rng.random((9, 2))))
    outputs = rng.normal(size=(9, 5))
    assert_gradient(lambda: loss(outputs)[0], [outputs[:, :2]], [loss(outputs)[1][:, :2]])


def test_gradient_of_the_map_network():
    rng, cells = np.random.default_rng(0), SIDE**2
    net = precise(map_gradients.random_map_net((6, 5, 7), rng))
    batch = (
        rng.normal(size=(3, INPUTS, cells)),
        rng.random((3, 2)),
        to_rgb(rng.random((3, cells, 2))),
        rng.random((3, cells)),
    )
    assert_gradient(
        lambda: map_gradients.gradients(net, *batch)[0],
        net.matrices(),
        map_gradients.gradients(net, *batch)[1],
    )


@pytest.fixture
def mistaken():
    look, uv = casts.random_look(np.random.default_rng(0), 0.8), 0.5 * casts.WARMER
    values = 0.3 * scene(12, 16, np.ones(3)).transpose(2, 0, 1)
    taken, wanted = (look.codes(lit).reshape(1, 3, -1) for lit in (look.lit(values, uv), values))
    return cast_loss.Targets(np.zeros((1, 2)), taken, wanted, casts.gray_under(look, uv)[None], np.ones(1))


def test_the_colour_difference_is_close_to_ciede2000_and_the_label_removes_the_cast(mistaken):
    lights = np.array([[[0, 0, 0.8], [*mistaken.grays[0], 0.8]]])
    pictures = (without_cast(mistaken.pixels[0, :, None], light).T * 255 for light in lights[0])
    expected = [difference(picture, mistaken.wanted[0, :, None].T * 255, 1) for picture in pictures]
    found = cast_loss.differences(mistaken, lights)[0]
    assert found == pytest.approx(expected, rel=0.3, abs=0.3) and found[1] < 1.5 < 8 < found[0]


def test_gradient_of_the_cast_loss(mistaken, monkeypatch):
    monkeypatch.setattr(cast_loss, "_ANGLE_WEIGHT", 0)
    outputs = np.array([[-1.5, 2.0, 0, 0, 0, 1, 0.5]])
    slope = cast_loss.cast_loss(mistaken, outputs)[1][0]
    for place in (0, 1, 5):
        step = 0.05 * np.eye(7)[place]
        above, below = (cast_loss.cast_loss(mistaken, outputs + sign * step)[0] for sign in (1, -1))
        assert slope[place] == pytest.approx((above - below) / 0.1, rel=0.05, abs=0.003)
    # Correcting helps here, so the logit of a mistake is pushed up.
    assert slope[6] < 0 and expit(outputs[0, 6]) < 1


def test_training_and_inference_agree_and_mirroring_features_mirrors_the_picture():
    network = context_gradients.random_network((8, 8, 8, 16), True, 5, np.random.default_rng(0))
    planes = scene(64, 64).transpose(2, 0, 1).astype(np.float32, order="C")
    features, u, v, usable = describe(planes)
    outputs = context_gradients.outputs_of(network, mirrored(features[None]), context(u, v, usable)[None])
    found = ContextNet(network).locate(planes[..., ::-1].copy(), UNKNOWN_SHOT)
    np.testing.assert_allclose(found[:2], (u, v) + OFFSET_UNIT * outputs[0, :2], atol=1e-4)


@pytest.mark.parametrize("shape", [(1, 1), (48, 64), (65, 3), (200, 300)])
def test_any_planes_are_fitted_without_losing_their_one_usable_sample(shape):
    planes = np.zeros((3, *shape), np.float32)
    planes[:, -1, -1] = 0.5, 1, 0.7
    assert fitted(planes).shape == (3, 64, 64) and fitted(planes).sum() == pytest.approx(2.2)


def test_descent_solves_a_linear_problem():
    rng = np.random.default_rng(0)
    inputs, truth, weights = rng.normal(size=(500, 20)), rng.normal(0, 0.2, (20, 16)), np.zeros((20, 16))

    def gradients(rows):
        errors = inputs[rows] @ (weights - truth)
        return (errors**2).mean(), [inputs[rows].T @ errors]

    assert descend([weights], gradients, 500, 300, rng, 0.03) < 0.01


def test_a_simulated_room_is_lit_everywhere_and_unevenly():
    room = rooms.random_room(np.random.default_rng(0))
    shading = room.shading.astype(float)
    assert np.isfinite(shading).all() and (shading.sum(axis=0) > 0).mean() > 0.99
    assert (shading[0, 1] / shading[:, 1].sum(axis=0)).std() > 0.05 and len(np.unique(room.surface)) > 4


@pytest.mark.parametrize("name", ["default", "accurate"])
def test_a_batch_of_pictures_and_sensor_frames_gives_each_its_single_result(name):
    images = [scene(48, 64, seed=seed) ** power for seed, power in enumerate([1, 0.45, 1, 0.45])]
    expected = [fastcc.estimate(image, name).illuminant for image in images]
    np.testing.assert_allclose(fastcc.estimate_batch(images, model=name).illuminant, expected, atol=1e-4)
