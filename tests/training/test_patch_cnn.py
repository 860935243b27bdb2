import numpy as np
import pytest

import fastcc
from fastcc.colour.spaces import angular_error, to_rgb
from fastcc.training import score
from fastcc.training.augment.relighting import Relighter
from fastcc.training.patch_cnn.fitting import clipped
from fastcc.training.patch_cnn.loss import loss, make_batch
from tests.models.plain_cnn import plain_lights, random_weights
from tests.scenes import LIGHT, scene


def simulated(count, seed):
    """Scenes so reddish that gray world fails, and a model has something to learn."""
    lights = to_rgb(np.random.default_rng(seed).normal((0.6, 0.4), 0.2, (count, 2)))
    images = [scene(64, 64, light * (1.4, 1, 0.8), seed + index) for index, light in enumerate(lights)]
    return fastcc.Dataset(images, lights)


@pytest.mark.parametrize(("salient", "scales"), [(False, 1), (True, 1), (False, 4), (True, 4)])
def test_gradients_match_differences_of_the_plain_network(salient, scales):
    rng = np.random.default_rng(0)
    examples = [(rng.random((3, 40, 64), np.float32) ** 2, to_rgb(rng.random(2))) for _ in range(2)]
    examples[0][0][:, :20, :30] = 0
    weights, batch = random_weights(scales), make_batch(examples, salient, scales)

    def plain_loss(weights):
        outputs = np.concatenate([plain_lights(weights, planes, salient) for planes, _ in examples])
        return np.average(np.linalg.norm(outputs - batch.lights, axis=1), weights=batch.counts)

    value, gradients = loss(weights, batch)
    assert value == pytest.approx(plain_loss(weights), rel=1e-5)
    for name, gradient in gradients._asdict().items():
        step = 1e-8 * rng.standard_normal(gradient.shape)
        ahead, behind = (
            plain_loss(weights._replace(**{name: getattr(weights, name) + s})) for s in (step, -step)
        )
        tolerance = 1e-3 * 1e-8 * float(np.linalg.norm(gradient))
        assert (gradient * step).sum() == pytest.approx((ahead - behind) / 2, abs=tolerance), name


def test_only_long_gradients_are_clipped():
    np.testing.assert_allclose(clipped(np.array([[3.0], [4.0]])), [[0.6], [0.8]])
    np.testing.assert_array_equal(clipped(np.array([0.3, 0.4])), [0.3, 0.4])


def test_a_relit_gray_scene_has_the_colour_of_its_label():
    gray = np.random.default_rng(0).uniform(0.1, 1, (48, 64, 1))
    data, other = fastcc.Dataset([gray * LIGHT], [LIGHT]), np.array([1, 0.8, 0.2])
    relighter, rng = Relighter([data], other[None]), np.random.default_rng(0)
    examples = [relighter.draw(rng) for _ in range(100)]
    for planes, light in examples:
        assert angular_error(planes.sum(axis=(1, 2)), light) < 0.01
    assert 30 < sum(angular_error(light, other) < 10 for _, light in examples) < 70


@pytest.mark.parametrize("method", ["cnn", "cnn-mssp"])
def test_training_learns_and_survives_saving(method, tmp_path):
    model, held_out = fastcc.train(simulated(30, 0), method, steps=25), simulated(20, 100)
    errors = score(held_out, model).errors
    assert errors.mean() < 0.4 * score(held_out, "gray-world").errors.mean()
    model.save(tmp_path / "model.npz")
    np.testing.assert_array_equal(score(held_out, tmp_path / "model.npz").errors, errors)


def test_a_seed_fixes_the_weights():
    first, again, other = (
        fastcc.train(simulated(3, 0), "cnn-sp", steps=2, seed=seed).estimators["any"].weights
        for seed in (0, 0, 1)
    )
    assert all(map(np.array_equal, first, again))
    assert not np.array_equal(first.hidden, other.hidden)


@pytest.mark.parametrize("image", [np.array([[[1.0, 2, 3], [2, 3, 4]]]), np.ones((64, 64, 3)) * LIGHT])
def test_one_poor_image_gives_finite_weights(image):
    weights = fastcc.train(fastcc.Dataset([image], [LIGHT]), "cnn", steps=2).estimators["any"].weights
    assert all(np.isfinite(array).all() for array in weights)


@pytest.mark.parametrize(
    "settings",
    [{"steps": 0}, {"steps": 1.5}, {"lights": []}, {"lights": [[1, 0, 1]]}, {"lights": "daylight"}],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(fastcc.FastccError, match=next(iter(settings))):
        fastcc.train(simulated(2, 0), "cnn", **settings)
