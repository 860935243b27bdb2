"""The registry, and a user's own code in a model's place."""

import importlib

import numpy as np
import pytest

import fastcc
from fastcc import FastccError
from fastcc.models import Estimator, Posterior, storage
from fastcc.models.blend import Blend
from fastcc.models.catalogue import WEIGHTS
from fastcc.models.grayness import Grayness
from fastcc.models.registry import KINDS, REGISTRY, TRAINED
from fastcc.training import score
from tests.io.samples import save_png, sensor_counts
from tests.scenes import LIGHT, scene

S = scene(48, 64)


def mean_colour(samples):
    colour = samples.mean(axis=(0, 1))
    samples[:] = 0  # must harm nothing
    return colour


class MeanColour(Estimator):
    def locate(self, planes, shot):
        red, green, blue = planes.sum(axis=(1, 2)).tolist()
        return Posterior(np.log(green / red), np.log(green / blue), 0.024, 0.0, 0.024)


class Derived(Grayness):
    pass


def test_everything_that_the_registry_names_exists():
    assert {path.stem for path in WEIGHTS.glob("*.npz")} == {*TRAINED, "maps"}
    assert all(storage.class_of(kind).kind == kind for kind in KINDS)
    for method in REGISTRY.values():
        for module, function in ((method.recipe, "recipe"), (method.trainer, "fit")):
            assert module is None or hasattr(importlib.import_module(f"fastcc.training.{module}"), function)


@pytest.mark.parametrize("own", [mean_colour, MeanColour()])
def test_own_code_goes_wherever_a_model_does(own, tmp_path):
    save_png(tmp_path / "a.png", sensor_counts())
    uses = [
        lambda model: fastcc.estimate(S, model).posterior,
        lambda model: fastcc.estimate_map(S, model).uv,
        lambda model: fastcc.balance(S, model=model),
        lambda model: fastcc.Tracker(model=model).update(S).gains,
        lambda model: score(fastcc.Dataset([S], [LIGHT]), model).errors,
        lambda model: fastcc.estimate_files(tmp_path, model=model)[0].light.gains,
    ]
    for use in uses:
        np.testing.assert_allclose(use(own), use("gray-world"), atol=1e-3)


@pytest.mark.parametrize("own", [mean_colour, MeanColour(), Derived(), Blend([MeanColour()], [1])])
def test_saving_own_code_is_refused_before_a_file_is_made(own, tmp_path):
    model = fastcc.load_model(own)
    with pytest.raises(FastccError, match="holds no code"):
        model.save(tmp_path / "mine.npz")
    assert not list(tmp_path.iterdir())
    assert model.digest() != model.digest()


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        (lambda _: (1, 0, 1), "function returns"),
        (lambda _: None, "function returns"),
        (MeanColour, "instance"),
    ],
)
def test_own_code_that_gives_no_light_is_named(own, cause):
    with pytest.raises(FastccError, match=cause):
        fastcc.estimate(S, own)
