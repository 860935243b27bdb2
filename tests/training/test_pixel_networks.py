"""The default model's networks: gradients and training."""

import numpy as np
import pytest

import fastcc
from fastcc.colour.spaces import to_rgb, to_uv
from fastcc.frames.frame import UNKNOWN_SHOT
from fastcc.models.pixel_net import OFFSET_UNIT, PixelNet
from fastcc.training import score
from fastcc.training.network import pixel_gradients
from fastcc.training.network.losses import angular_loss, spread_loss
from fastcc.training.network.pixel_gradients import Examples, head_outputs, summarise
from fastcc.training.recipes import building as recipes
from fastcc.training.recipes import school
from tests.scenes import LIGHT, scene
from tests.training.gradients import assert_gradient


def planes_of(seed, height=40, width=56):
    planes = scene(height, width, seed=seed).transpose(2, 0, 1).astype(np.float32, order="C")
    planes[:, :5, :9] = 0
    return planes


@pytest.fixture
def problem():
    rng, examples = np.random.default_rng(0), Examples.empty(11)
    for index in range(11):
        examples.put(index, planes_of(index), to_rgb(to_uv(LIGHT) + rng.normal(0, 0.05, 2)))
    layers = pixel_gradients.initial_layers(8, 12, rng)
    return tuple(type(group)(*(array.astype(float) for array in group)) for group in (layers, examples))


def test_gradient_of_the_pixel_network(problem):
    layers, examples = problem
    errors = pixel_gradients.predict(layers, examples) - to_uv(examples.lights)

    def loss():
        # The likelihood trains the covariance alone, so the errors in it are constants.
        outputs = head_outputs(layers, summarise(layers, examples)[0])[2]
        uv = examples.means + OFFSET_UNIT * outputs[:, :2]
        angular = angular_loss(uv, examples.targets)[0]
        return (angular + 0.5 * spread_loss(outputs[:, 2:], errors)[0]).mean()

    assert_gradient(loss, layers, pixel_gradients.gradients(layers, examples, spread_weight=0.5)[1])


def test_training_and_inference_agree(problem):
    layers, examples = problem
    net = PixelNet(type(layers)(*(array.astype(np.float32) for array in layers)))
    found = [net.locate(planes_of(index), UNKNOWN_SHOT)[:2] for index in range(11)]
    np.testing.assert_allclose(found, pixel_gradients.predict(layers, examples), atol=1e-5)


@pytest.fixture(scope="module")
def briefly_trained(shared, tmp_path_factory):
    """The default model's recipe cut short, on NUS alone. The bundled model has seen every large set."""
    path = tmp_path_factory.mktemp("recipe") / "short.npz"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(school, "CHECKPOINTS", path.parent)
        patch.setattr(school, "EFFORT", 0.02)
        recipes.build("default", shared / "data", without=("gehler", "intel-tau")).save(path)
    return fastcc.load_model(path)


def test_a_short_run_of_the_recipe_learns_every_domain(shared, briefly_trained):
    assert briefly_trained.estimators.keys() == {"any", "camera", "calibrated", "rendered"}
    assert [data["name"] for data in briefly_trained.trained_on["sets"]] == ["nus"]
    unseen = fastcc.load_dataset(shared / "data" / "gehler")
    assert score(unseen, briefly_trained).errors.mean() < 0.85 * score(unseen, "gray-world").errors.mean()


def test_a_model_reads_bare_arrays_as_it_read_its_training_images():
    lights = to_rgb(np.random.default_rng(0).normal((0.7, 0.35), 0.1, (8, 2)))
    images = [(scene(48, 64, light, seed) * 255).astype(np.uint8) for seed, light in enumerate(lights)]
    model = fastcc.train(fastcc.Dataset(images, lights))
    light = fastcc.estimate(images[0], model)
    assert light.encoding == "camera" and fastcc.estimate_map(images[0], model).encoding == "camera"
    np.testing.assert_allclose(
        fastcc.balance(images[0], light), np.minimum(images[0] * light.gains, 255), atol=1
    )
    with pytest.raises(fastcc.FastccError, match="trained on 'camera'"):
        fastcc.estimate(fastcc.Frame(images[0], encoding="srgb"), model)
