import numpy as np
import pytest

import fastcc
from fastcc import FastccError, Frame, estimate_map
from fastcc.colour.spaces import SRGB_CURVE, angular_error
from fastcc.models import BUNDLED
from tests.scenes import COOL, LIGHT, WARM, scene

each_model = pytest.mark.parametrize("model", ["default", "iffcc"])


def halves(height=192, width=256, seed=0, left=WARM, right=COOL):
    lights = np.where(np.arange(width)[:, None] < width // 2, left, right)
    return scene(height, width, lights, seed)


def side_errors(field, left=WARM, right=COOL):
    sides = np.array_split(field.illuminant, 2, axis=1)
    return angular_error([np.median(side, axis=(0, 1)) for side in sides], [left, right])


@pytest.mark.parametrize("size", [(48, 64), (192, 256), (701, 1033)])
def test_each_half_gets_its_own_light(size):
    errors = [side_errors(estimate_map(halves(*size, seed))) for seed in range(6)]
    assert np.mean(errors, axis=0).max() < 3


def test_each_half_of_a_real_scene_gets_its_own_light(shared):
    data = fastcc.load_dataset(shared / "data" / "intel-tau-384x256")
    lights = np.where(np.arange(384)[:, None] < 192, WARM, COOL)
    relit = (frame.data / light * lights for frame, light in zip(data.images, data.illuminants, strict=True))
    assert np.mean([side_errors(estimate_map(image)) for image in relit], axis=0).max() < 3


def test_a_rendered_picture_gets_a_map_in_linear_light():
    sides = {"left": np.array([1, 0.75, 0.45]), "right": np.array([0.8, 0.9, 1])}
    pictures = [
        np.rint(255 * SRGB_CURVE.encode(halves(seed=seed, **sides))).astype(np.uint8) for seed in range(18)
    ]
    assert np.mean([side_errors(estimate_map(picture), **sides) for picture in pictures]) < 3


def test_one_light_gives_a_flat_map():
    fields = [estimate_map(scene(seed=seed)) for seed in range(8)]
    assert np.mean([angular_error(f.illuminant, f.overall.illuminant).mean() for f in fields]) < 0.3


def test_a_red_wall_is_not_bleached():
    image = scene()
    image[:, :100] = np.linspace(0.4, 0.6, 192)[:, None, None] * LIGHT * (1.6, 0.45, 0.35)
    on_the_wall = estimate_map(image).illuminant[:, :100]
    assert angular_error(on_the_wall, LIGHT).max() < 3


@pytest.mark.parametrize("model", BUNDLED)
def test_any_window_on_any_frame_gives_unit_lights(model):
    rng = np.random.default_rng(0)
    for _ in range(8):
        height, width = rng.integers(1, 150, 2).tolist()
        window = int(rng.integers(max(1, max(height, width) // 8), 150))
        mask = rng.random((height, width)) < rng.uniform(0, 1.5)
        for settings in ({}, {"window": window, "overlap": int(rng.integers(window // 2 + 1))}):
            lights = estimate_map(halves(height, width), model, mask, **settings).illuminant
            assert lights.shape == (height, width, 3) and lights.min() > 0
            np.testing.assert_allclose(np.linalg.norm(lights, axis=2), 1, atol=1e-4)


@each_model
def test_a_window_larger_than_the_frame_gives_the_global_light(model):
    field = estimate_map(halves(), model, window=1000, overlap=10)
    assert angular_error(field.illuminant, fastcc.estimate(halves(), model).illuminant).max() < 1e-3


@each_model
@pytest.mark.parametrize("value", [0, 1], ids=["black", "clipped"])
def test_useless_windows_take_their_neighbours_light(model, value):
    image = halves()
    image[:80, :80] = value
    lights = estimate_map(Frame(image, white=1), model, window=64, overlap=32).illuminant
    hole = lights[:64, :64].mean(axis=(0, 1))
    assert angular_error(hole, WARM) < angular_error(hole, COOL) / 2


def test_a_black_frame_gives_an_invalid_map_that_changes_nothing():
    field, image = estimate_map(np.zeros((48, 64, 3))), scene(48, 64)
    assert not field.valid and np.array_equal(fastcc.balance(image, field), image)


def test_a_map_can_be_shown():
    picture = estimate_map(halves()).picture(64)
    assert picture.shape == (48, 64, 3) and picture.dtype == np.uint8
    assert picture[24, 4, 0] > picture[24, -4, 0] and picture[24, 4, 2] < picture[24, -4, 2]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"window": 32, "overlap": 32}, "below window"),
        ({"window": 0}, "window must be"),
        ({"window": 0.5}, "whole number"),
        ({"window": 32, "overlap": -1}, "overlap must be"),
        ({"window": 8, "overlap": 7}, "limit of 250,000"),
    ],
)
def test_bad_windows_are_refused(settings, cause):
    with pytest.raises(FastccError, match=cause):
        estimate_map(np.broadcast_to(LIGHT, (3000, 4000, 3)), **settings)
