"""Batches of simulated sensor thumbnails beside OpenCV's learned estimator, and on two threads beside one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastcc
from bench.inputs import learned_balance, learned_features
from fastcc.models.registry import TRAINED
from tests.scenes import scene

COUNT = 128


def stack_of(side, count=COUNT):
    return np.array([scene(side, side, seed=seed) * 4095 for seed in range(count)]).astype(np.uint16)


def on_each(peer, stack):
    """OpenCV is given 8 bits, on which it is quickest."""
    calls = [peer((image >> 4).astype(np.uint8)) for image in stack]
    return lambda: [call() for call in calls]


@pytest.mark.parametrize("model", [name for name in TRAINED if not name.startswith(("cnn-", "iffcc"))])
def test_estimate_batch_of_128(race, model):
    stack, target = stack_of(64), {"default": 16, "accurate": 0.5, "ffcc": 25}.get(model, 2)
    peer = on_each(learned_features, stack)
    race(
        lambda: fastcc.estimate_batch(stack, model, encoding="camera"), peer, "extractSimpleFeatures", target
    )


@pytest.mark.parametrize("form", ["list", "channels-first", "8-bit-sRGB", "224x224"])
def test_estimate_batch_of_32_as(race, form):
    stack = stack_of(224 if form == "224x224" else 64, 32)
    images, options = {
        "list": (list(stack), {"encoding": "camera"}),
        "channels-first": (np.moveaxis(stack, 3, 1).copy(), {"encoding": "camera", "channels_first": True}),
        "8-bit-sRGB": ((stack >> 4).astype(np.uint8), {}),
    }.get(form, (stack, {"encoding": "camera"}))
    peer = on_each(learned_features, stack)
    race(lambda: fastcc.estimate_batch(images, **options), peer, "extractSimpleFeatures", 2)


@pytest.mark.parametrize("side", [64, 224])
def test_balance_batch_of_32(race, side):
    stack = (stack_of(side, 32) >> 4).astype(np.uint8)
    peer = on_each(learned_balance, stack.astype(np.uint16) << 4)
    race(lambda: fastcc.balance_batch(stack, encoding="camera"), peer, "LearningBasedWB", 2)


@pytest.mark.parametrize("model", ["default", "ffcc"])
def test_two_threads(race, model):
    stacks = [np.tile(stack_of(64, 32), (16, 1, 1, 1))] * 2

    def estimate(stack):
        return fastcc.estimate_batch(stack, model, encoding="camera")

    with ThreadPoolExecutor(2) as pool:
        race(lambda: list(pool.map(estimate, stacks)), lambda: list(map(estimate, stacks)), "one thread", 1.6)
