import numpy as np
import pytest

import fastcc
from fastcc.colour.spaces import angular_error, to_rgb, to_uv
from fastcc.frames.frame import Shot
from fastcc.training import cross_validate, load_dataset, score, statistics
from fastcc.training.ffcc.design import Design, Example
from fastcc.training.ffcc.objective import CONVEX_WEIGHT, LIKELIHOOD_WEIGHT
from fastcc.training.ffcc.shot_network import JointObjective
from fastcc.training.optimisers import lbfgs
from tests.kernels import naive_ffcc as naive
from tests.scenes import scene


def warm_to_cool(count, seed=0):
    return to_rgb(np.random.default_rng(seed).uniform(-0.4, 0.4, (count, 1)) * [1, -1] + [0.5, 0.6])


def photographs(count, seed=0):
    lights = warm_to_cool(count, seed)
    return [scene(32, 48, light, 1000 * seed + index) for index, light in enumerate(lights)], lights


def small_problem(histograms=("pixels", "deviation")):
    lights = warm_to_cool(10)
    design = Design(lights, 1, 32, histograms=histograms)
    shots = [Shot("ab"[index % 2], 0.01 * (1 + index), 2.8, 100 + 50 * (index % 3)) for index in range(10)]
    examples = [Example(design.count(naive.random_planes(9, 9, i)), lights[i], shots[i]) for i in range(10)]
    return design, examples, design.objective(examples)[0]


def assert_gradient(function, point, parts):
    _, gradient = function(point)
    for part in parts:
        step = np.zeros_like(point)
        step[part] = gradient[part] * np.random.default_rng(0).uniform(0.2, 1, gradient[part].shape)
        step *= 3e-4 / np.linalg.norm(step)
        slope = (function(point + step)[0] - function(point - step)[0]) / 2
        assert slope == pytest.approx(gradient @ step, rel=0.02)


def test_losses_match_the_plain_form():
    design, examples, objective = small_problem()
    point = np.random.default_rng(0).normal(0, 0.3, design.basis.size)
    maps, (*origin, width) = design.basis.maps(point[None])[0], design.grid[:3]
    entropies, likelihoods = [], []
    for counts, light, _ in examples:
        mass = naive.probabilities(counts[:, : 32 * 32].reshape(2, 32, 32), maps, 81)
        truth = (to_uv(light) - origin) / width
        mean, covariance = naive.gaussian(mass, width)
        error = naive.wrap(mean - truth, 32) * width
        distance = np.sqrt(1 + error @ np.linalg.solve(covariance, error))
        entropies.append(-np.log(mass[tuple(np.rint(truth).astype(int))]))
        likelihoods.append(1.5 * (distance - 1) + np.linalg.slogdet(covariance * 32**2)[1] / 2)
    penalty = point @ point / 2
    assert objective.convex(point)[0] - penalty == pytest.approx(CONVEX_WEIGHT * np.mean(entropies), 1e-3)
    assert objective.likelihood(point)[0] - penalty == pytest.approx(
        LIKELIHOOD_WEIGHT * np.mean(likelihoods), 1e-3
    )


@pytest.mark.parametrize("histograms", [("pixels", "deviation"), ("pixels", "spread", "deviation")])
@pytest.mark.parametrize("loss", ["convex", "likelihood"])
def test_gradient_of_every_map(loss, histograms):
    design, _, objective = small_problem(histograms)

    def without_penalty(point):
        value, gradient = getattr(objective, loss)(point)
        return value - point @ point / 2, gradient - point

    point = np.random.default_rng(1).normal(0, 1, design.basis.size)
    assert_gradient(without_penalty, point, np.split(np.arange(len(point)), len(histograms) + 2))


@pytest.mark.parametrize("depth", [2, 4, 6])
def test_gradient_through_the_metadata_network(depth):
    design, examples, objective = small_problem()
    rng, sets = np.random.default_rng(2), 5 * design.basis.size
    joint = JointObjective(objective, [example.shot for example in examples], design.basis.size, depth, rng)
    point = joint.start.copy()
    point[:sets] = rng.normal(0, 0.4, sets)
    # The loss jumps when mass crosses the far side of the torus, so start with little of it there.
    point[: design.basis.size] += 4 * lbfgs(objective.convex, np.zeros(design.basis.size), 6)

    def without_penalty(point):
        value, gradient = joint(point)
        gradient[:sets] -= point[:sets]
        return value - point[:sets] @ point[:sets] / 2, gradient

    layers = np.array_split(np.arange(sets, len(point)), depth - 1)
    assert_gradient(without_penalty, point, [*np.split(np.arange(sets), 5), *layers])


@pytest.mark.parametrize("settings", [{}, {"bins": 32, "gain": False, "histograms": ["spread", "pixels"]}])
def test_learns_a_camera_the_same_way_each_time(settings):
    first, second = (fastcc.train(fastcc.Dataset(*photographs(20)), "ffcc", **settings) for _ in range(2))
    assert statistics(score(fastcc.Dataset(*photographs(20, seed=1)), first)).mean < 2
    np.testing.assert_array_equal(first.estimators["any"].maps, second.estimators["any"].maps)


def test_one_photograph_gives_a_model_that_doubts_itself():
    images, lights = photographs(1)
    light = fastcc.estimate(images[0], fastcc.train(fastcc.Dataset(images, lights), "ffcc"))
    assert angular_error(light.illuminant, lights[0]) < 3 < light.error


def test_the_grid_widens_to_hold_every_light():
    lights = to_rgb(np.linspace(-1.6, 1.6, 30)[:, None] * [1, -1])
    data = fastcc.Dataset([scene(32, 48, light, seed) for seed, light in enumerate(lights)], lights)
    model = fastcc.train(data.subset(np.arange(30) % 3 != 1), "ffcc", bins=32)
    assert score(data.subset(np.arange(30) % 3 == 1), model).errors.max() < 5


@pytest.mark.parametrize("field", ["camera_name", "shutter", "dataset cameras"])
def test_metadata_tells_apart_what_pixels_cannot(field, tmp_path):
    """The same pictures have two lights, and only the metadata says which."""
    images, lights = photographs(12)
    tints = np.array([[1.12, 1, 0.88], [0.88, 1, 1.12]])
    key, values = ("shutter", (0.001, 0.05)) if field == "shutter" else ("camera_name", ("a", "b"))
    frames = [fastcc.Frame(image, **{key: value}) for value in values for image in images]
    labels = np.concatenate([lights * tint for tint in tints])
    data = fastcc.Dataset(frames, labels)
    if field == "dataset cameras":
        data = fastcc.Dataset(images * 2, labels, cameras=["a"] * 12 + ["b"] * 12)
    fastcc.train(data, "ffcc", bins=32, metadata=True).save(tmp_path / "model.npz")

    image, light = (part[0] for part in photographs(1, seed=1))
    for value, tint in zip(values, tints, strict=True):
        found = fastcc.estimate(fastcc.Frame(image, **{key: value}), tmp_path / "model.npz")
        assert angular_error(found.illuminant, light * tint) < 2.5
    for frame in (image, fastcc.Frame(image, camera_name="another", iso=6400)):
        assert angular_error(fastcc.estimate(frame, tmp_path / "model.npz").illuminant, light) < 6


@pytest.mark.parametrize("method", ["ffcc", "iffcc"])
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bins": 48}, "bins must be"),
        ({"histograms": ["edges"]}, "deviation"),
        ({"histograms": []}, "one or more"),
        ({"span": 0.1}, "range of the lights"),
        ({"span": "wide"}, "span must be"),
        ({"metadata": True}, "no image has any"),
        ({"depth": 4}, "metadata=True"),
    ],
)
def test_bad_settings_are_named(method, settings, message):
    with pytest.raises(fastcc.FastccError, match=message):
        fastcc.train(fastcc.Dataset(*photographs(3)), method, **settings)


def test_accuracy_on_the_authors_thumbnails(shared):
    assert statistics(cross_validate(load_dataset(shared / "data" / "gehler-48x32"), "ffcc")).mean <= 2.02
