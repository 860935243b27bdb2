"""FFCC and IFFCC beside OpenCV's learned estimator, which finds one light for the whole frame."""

import numpy as np
import pytest

import fastcc
from bench.inputs import learned_features
from fastcc.training import load_dataset
from tests.scenes import scene


def picture(height, width):
    return (scene(height, width) * 255).astype(np.uint8)


@pytest.fixture(scope="module")
def fold(shared):
    data = load_dataset(shared / "data" / "gehler-48x32")
    data = data.subset(data.folds != 1)
    return [frame.data for frame in data.images], data.illuminants


def test_ffcc_trained_at_64_bins(race, fold):
    model, image = fastcc.train(fastcc.Dataset(*fold), "ffcc"), picture(48, 64)
    race(lambda: fastcc.estimate(image, model), learned_features(image), "extractSimpleFeatures", 12)


def test_ffcc_training_one_fold(race, fold):
    peer = learned_features(fold[0][0], 3000)
    race(lambda: fastcc.train(fastcc.Dataset(*fold), "ffcc"), peer, "3,000 extractSimpleFeatures", 1)


@pytest.mark.parametrize(("window", "overlap"), [(128, 64), (128, 96), (64, 48), (32, 16)])
def test_iffcc_256x256(race, window, overlap):
    image = picture(256, 256)
    race(
        lambda: fastcc.estimate_map(image, "iffcc", window=window, overlap=overlap).illuminant,
        learned_features(image),
        "extractSimpleFeatures",
        2 if overlap == 64 else None,
    )
