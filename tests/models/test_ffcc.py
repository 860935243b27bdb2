import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import fastcc
from fastcc.colour.spaces import SRGB_CURVE, angular_error
from fastcc.frames.frame import UNKNOWN_SHOT
from fastcc.models.augmented import AUGMENTED, USUAL
from fastcc.models.ffcc import Ffcc
from fastcc.posterior import UNKNOWN
from tests.kernels import naive_ffcc as naive
from tests.models.planes import awkward_planes
from tests.scenes import LIGHT, scene

PLAIN = {
    "pixels": lambda planes: planes,
    "sharpened": lambda planes: naive.over_neighbours(
        planes,
        1,
        lambda own, near, at: np.maximum(own[:, 0] + (own - near)[:, abs(at).sum(1) == 1].sum(1), 0),
    ),
    "highlights": lambda planes: naive.over_neighbours(
        planes, 4, lambda _, near, __: np.cbrt((near**3).mean(1))
    ),
    "spread": lambda planes: naive.over_neighbours(planes, 1, lambda _, near, __: near.std(1)),
    "deviation": naive.deviation,
}


def random_model(bins=32, histograms=USUAL, lean=0.0):
    noise = np.random.default_rng(bins).normal(size=(1, len(histograms) + 2, bins, bins))
    maps = gaussian_filter(noise, bins / 10, mode="wrap", axes=(2, 3))
    maps *= 3 / maps.std()
    maps[0, -2] = 1 + maps[0, -2] / 10
    return Ffcc(maps.astype(np.float32), histograms, (-0.3, -1.1, 2 / bins, 1 / 256, 1 / 64), (lean, 1.5))


@pytest.mark.parametrize("name", AUGMENTED)
def test_augmented_images_match_the_plain_form_and_scale_with_the_light(name):
    planes, gains = naive.random_planes(11, 14), np.float32([0.5, 1, 0.25])[:, None, None]
    np.testing.assert_allclose(AUGMENTED[name](planes), PLAIN[name](planes), atol=2e-6)
    np.testing.assert_allclose(AUGMENTED[name](planes * gains), AUGMENTED[name](planes) * gains, atol=2e-6)


@pytest.mark.parametrize("lean", [0.0, 1.0])
@pytest.mark.parametrize("histograms", [USUAL, ("deviation",), ("pixels", "spread"), tuple(AUGMENTED)])
@pytest.mark.parametrize("bins", [32, 64])
def test_posterior_matches_the_plain_form(bins, histograms, lean):
    model, planes = random_model(bins, histograms, lean), naive.random_planes(12, 17)
    images = [PLAIN[name](planes) for name in histograms]
    expected = naive.posterior(images, model.maps[0], model.grid, model.readout)
    np.testing.assert_allclose(model.locate(planes, UNKNOWN_SHOT)[:5], expected, atol=1e-3)


@pytest.mark.parametrize("histograms", [USUAL, tuple(AUGMENTED)])
@pytest.mark.parametrize("step", [20, 1], ids=["few", "in parts"])
def test_windows_match_the_plain_form(histograms, step):
    model, planes = random_model(32, histograms), naive.random_planes(12, 80)
    rows, columns = np.array([[0, 8], [4, 12]]), np.arange(0, 71, step)[:, None] + [0, 10]
    found = model.locate_windows(planes, rows, columns, UNKNOWN_SHOT)
    images = np.array([AUGMENTED[name](planes) for name in histograms])
    for i, j in np.ndindex(found.shape[:2]):
        window = images[..., slice(*rows[i]), slice(*columns[j])]
        expected = naive.posterior(window, model.maps[0], model.grid, model.readout)
        np.testing.assert_allclose(found[i, j], expected, atol=2e-2)


def test_an_empty_window_is_unknown():
    planes, halves = naive.random_planes(8, 8), np.array([[0, 4], [4, 8]])
    planes[:, :4, 4:] = 0
    found = random_model().locate_windows(planes, halves, halves, UNKNOWN_SHOT)
    assert (found == UNKNOWN[:5]).all(axis=2).tolist() == [[False, True], [False, False]]


@pytest.mark.parametrize("name", ["ffcc", "iffcc"])
def test_any_planes_give_a_proper_gaussian(name):
    for model in fastcc.load_model(name).estimators.values():
        for planes in awkward_planes():
            u, v, uu, uv, vv, _ = model.locate(planes, UNKNOWN_SHOT)
            assert np.isfinite([u, v]).all()
            assert uu > 0
            assert uu * vv > uv * uv


@pytest.mark.parametrize("name", ["ffcc", "iffcc"])
@pytest.mark.parametrize("light", [LIGHT, (0.3, 1, 0.7), (1.3, 1, 0.25), (1, 1, 1)], ids=str)
def test_bundled_models_find_the_light_in_any_kind_of_frame(name, light):
    linear = scene(light=np.array(light))
    srgb = np.rint(SRGB_CURVE.encode(linear) * 255).astype(np.uint8)
    for image in (linear, srgb, fastcc.Frame(linear, encoding="linear")):
        assert angular_error(fastcc.estimate(image, name).illuminant, light) < 6


def test_one_very_bright_lamp_does_not_take_over():
    image = scene(48, 64)
    image[20, 30] = np.array([1, 0.5, 0.2]) * 60
    assert angular_error(fastcc.estimate(image, "ffcc").illuminant, LIGHT) < 6


def test_survives_the_model_file(tmp_path):
    model, planes = random_model(32, ("pixels", "highlights", "spread"), 0.5), naive.random_planes(9, 9)
    fastcc.Model("ffcc", {"any": model}).save(tmp_path / "model.npz")
    loaded = fastcc.load_model(tmp_path / "model.npz").estimators["any"]
    np.testing.assert_allclose(
        loaded.locate(planes, UNKNOWN_SHOT), model.locate(planes, UNKNOWN_SHOT), atol=1e-3
    )


@pytest.mark.parametrize(
    "damage",
    [
        {"maps": np.zeros((1, 4, 24, 24))},
        {"maps": np.zeros((1, 4, 32, 16))},
        {"maps": np.zeros((1, 3, 32, 32))},
        {"maps": np.zeros((5, 4, 32, 32))},
        {"grid": np.zeros(5)},
        {"readout": np.array([1e9, 1])},
        {"histograms": np.array(["pixels", "edges"])},
        {"cameras": np.array(["a"]), "layers": np.zeros((7, 4))},
    ],
    ids=lambda damage: next(iter(damage)),
)
def test_damaged_arrays_are_refused(damage):
    with pytest.raises(fastcc.FastccError):
        Ffcc.from_arrays({**random_model().arrays(), **damage})
