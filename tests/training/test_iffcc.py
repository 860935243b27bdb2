import numpy as np
import pytest

import fastcc
from fastcc.colour.spaces import angular_error
from fastcc.training.ffcc.design import Design
from fastcc.training.ffcc.windows import windows
from tests.kernels import naive_ffcc as naive
from tests.scenes import scene

WARM, COOL = np.array([0.8, 1, 0.35]), np.array([0.45, 1, 0.75])


def two_lights(seed, left=WARM, right=COOL):
    lights = np.broadcast_to(np.where(np.arange(96)[:, None] < 48, left, right), (64, 96, 3))
    return scene(64, 96, np.ones(3), seed) * lights, lights


def assert_tells_the_halves_apart(model):
    image, lights = two_lights(100)
    errors = angular_error(fastcc.estimate_map(image, model, window=32, overlap=16).illuminant, lights)
    assert errors[:, :24].mean() < 3
    assert errors[:, -24:].mean() < 3


def test_learns_from_maps_with_unknown_parts():
    images, maps = zip(*(two_lights(seed) for seed in range(8)), strict=True)
    maps = [np.where(np.arange(64)[:, None, None] < 8, [0, np.nan][i % 2], m) for i, m in enumerate(maps)]
    data = fastcc.Dataset(images, [WARM + COOL] * 8, maps=maps)
    assert_tells_the_halves_apart(fastcc.train(data, "iffcc", bins=32))


def test_learns_from_photographs_with_one_light():
    lights = [WARM, COOL] * 8
    data = fastcc.Dataset([scene(64, 64, light, seed) for seed, light in enumerate(lights)], lights)
    assert_tells_the_halves_apart(fastcc.train(data, "iffcc", bins=32))


def test_a_window_is_labelled_with_the_blend_of_its_lights():
    lights = np.where(np.arange(96) % 4 == 0, WARM[:, None, None], COOL[:, None, None]) * np.ones((96, 1))
    mixed = naive.random_planes(96, 96, usable=1), lights / np.linalg.norm(lights, axis=0)
    examples = list(windows(mixed, Design(np.array([WARM, COOL]), 1), np.random.default_rng(0)))
    assert len(examples) == 4
    for example in examples:
        assert angular_error(example.light, mixed[1].mean(axis=(1, 2))) < 1.5


@pytest.mark.parametrize(
    ("light_map", "message"),
    [(np.ones((8, 8, 3)), r"shape \(64, 96, 3\)"), (np.zeros((64, 96, 3)), "is known")],
)
def test_useless_maps_are_refused(light_map, message):
    with pytest.raises(fastcc.FastccError, match=message):
        fastcc.train(fastcc.Dataset([two_lights(0)[0]], [WARM], maps=[light_map]), "iffcc")
