"""`estimate` beside OpenCV's learned estimator, whose features are nearly all of its work."""

import numpy as np
import pytest

import fastcc
from bench.inputs import SIZES, counts, learned_features, octets
from fastcc.models.registry import TRAINED

# On sRGB pictures, and on sensor data.
TARGETS = {
    "default": ({"64x48": 4, "1080p": 40}, {"64x48": 8, "1080p": 25, "12MP": 100}),
    "accurate": ({"64x48": 0.5}, {"64x48": 0.5, "333x251": 0.5}),
    "ffcc": 2 * ({"64x48": 25, "1080p": 25, "12MP": 100},),
}


@pytest.mark.parametrize("model", TRAINED)
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("sensor", [False, True], ids=["srgb", "sensor"])
def test_estimate(race, sensor, size, model):
    image, target = (
        counts(size) if sensor else octets(size),
        TARGETS.get(model, ({}, {}))[sensor].get(size, 2),
    )
    race(
        lambda: fastcc.estimate(image, model), learned_features(octets(size)), "extractSimpleFeatures", target
    )


@pytest.mark.parametrize("given", ["uint16", "camera", "mask", "all-results"])
@pytest.mark.parametrize("size", ["64x48", "12MP"])
def test_default_with(race, size, given):
    image, camera = counts(size), fastcc.Camera.from_gray_card((0.5, 1, 0.7))
    mask = np.indices(image.shape[:2])[1] > 20

    def all_results():
        light = fastcc.estimate(fastcc.Frame(image, camera=camera))
        return light.illuminant, light.gains, light.error, light.cct

    calls = {
        "uint16": lambda: fastcc.estimate(image),
        "camera": lambda: fastcc.estimate(fastcc.Frame(image, black=4, white=4095, camera=camera)),
        "mask": lambda: fastcc.estimate(image, mask=mask),
        "all-results": all_results,
    }
    race(calls[given], learned_features(octets(size)), "extractSimpleFeatures", 2)
