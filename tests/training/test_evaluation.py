import numpy as np
import pytest

import fastcc
from fastcc import Dataset, FastccError
from fastcc.colour.spaces import angular_error
from fastcc.training import cross_validate, evaluation, score, statistics
from tests.scenes import LIGHT, scene

IMAGES = [scene(24, 32, seed=seed) for seed in range(6)]
LIGHTS = [LIGHT] * 6


def test_statistics_of_known_errors():
    assert statistics([8, 1, 2, 3, 4, 5, 6, 15]) == (5.5, 4.5, 4.5625, 1.5, 11.5, 8, 0)


def test_a_failed_image_is_counted_with_the_neutral_light():
    scores = score(Dataset([0 * IMAGES[0], *IMAGES[1:]], LIGHTS), "gray-world")
    assert scores.errors[0] == pytest.approx(angular_error(LIGHT, (1, 1, 1)))
    assert statistics(scores)[-2:] == (6, 1)


@pytest.mark.parametrize("folds", ["abcabc", "aaaaaa"])
def test_no_image_is_scored_by_a_model_that_saw_it(monkeypatch, folds):
    seen, scored = [], []

    def scorer(data, _):
        scored.append(set(data.names))
        return score(data, "gray-world")

    monkeypatch.setattr(evaluation, "train", lambda data, _: seen.append(set(data.names)))
    data = Dataset(IMAGES, LIGHTS, folds=list(folds))
    errors = cross_validate(data, scorer=scorer).errors
    assert [len(names) for names in seen] == [4, 4, 4]
    assert not any(first & second for first, second in zip(seen, scored, strict=True))
    np.testing.assert_array_equal(errors, score(data, "gray-world").errors)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Dataset([], []), "at least one"),
        (lambda: Dataset(IMAGES, LIGHTS[1:]), "6 images but 5"),
        (lambda: Dataset(IMAGES, [(1, 0, 1)] * 6), "light of image 0"),
        (lambda: fastcc.train(IMAGES), "Dataset"),
        (lambda: fastcc.train(Dataset(IMAGES, LIGHTS), "svm"), "ffcc"),
        (lambda: fastcc.train(Dataset(IMAGES, LIGHTS), epochs=3), "no setting epochs"),
        (lambda: fastcc.train(Dataset(IMAGES, LIGHTS), base="ffcc"), "base must be"),
        (lambda: fastcc.train(Dataset([0 * IMAGES[0]], LIGHTS[:1])), "black"),
        (lambda: fastcc.train(Dataset([*IMAGES[1:], np.ones((4, 4))], LIGHTS)), "image 5"),
        (lambda: cross_validate(Dataset(IMAGES, LIGHTS), folds=[1] * 6), "two different folds"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(FastccError, match=cause):
        call()
