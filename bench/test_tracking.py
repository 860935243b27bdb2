"""`Tracker.update` beside the estimate that it smooths."""

import itertools

import numpy as np
import pytest

import fastcc
from tests.buffers import srgb8
from tests.scenes import scene
from tests.streams import expose

SIZES = {"64x48": (48, 64), "640x480": (480, 640)}


def stream(size, render):
    """Four noisy takes of one scene, so that the filter has work to do."""
    rng, picture = np.random.default_rng(0), scene(*SIZES[size]) / 2
    return itertools.cycle([render(expose(picture, rng)) for _ in range(4)])


def counts(linear):
    return (linear * 4095).astype(np.uint16)


@pytest.mark.parametrize("loop", ["open", "closed-raw", "closed-srgb"])
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("model", ["default", "ffcc"])
def test_update(race, model, size, loop):
    frames, tracker = stream(size, srgb8 if loop == "closed-srgb" else counts), fastcc.Tracker(model=model)
    applied = None if loop == "open" else np.array([1.1, 1, 1.05])
    race(
        lambda: tracker.update(next(frames), applied),
        lambda: fastcc.estimate(next(frames), model),
        "estimate",
        1 / 1.15,
    )


@pytest.mark.parametrize("size", SIZES)
def test_local_update(race, size):
    frames, tracker = stream(size, counts), fastcc.Tracker(local=True)
    race(
        lambda: tracker.update(next(frames)),
        lambda: fastcc.estimate_map(next(frames)),
        "estimate_map",
        1 / 1.15,
    )
