import numpy as np
import pytest
from scipy import ndimage

import fastcc
from fastcc.colour.spaces import angular_error, to_uv
from fastcc.kernels.statistics import channel_norms, edge_strength, grayness_index
from fastcc.models import load_model
from fastcc.models.minkowski import Minkowski
from fastcc.models.registry import LEARNING_FREE
from tests.models.planes import awkward_planes
from tests.scenes import LIGHT, scene

SMOOTH, FIRST, SECOND = [0.1065, 0.787, 0.1065], [-0.5, 0, 0.5], [1, -2, 1]


def plain_edges(values, support, order):
    def filtered(down, across):
        return ndimage.correlate(values.astype(float), np.outer(down, across)[None])

    if order == 1:
        squares = filtered(SMOOTH, FIRST) ** 2 + filtered(FIRST, SMOOTH) ** 2
    else:
        squares = filtered(SMOOTH, SECOND) ** 2 + filtered(SECOND, SMOOTH) ** 2
        squares += 4 * filtered(FIRST, FIRST) ** 2
    return np.sqrt(squares) * ndimage.binary_erosion(support > 0, np.ones((3, 3)))


def plain_grayness(planes):
    safe = np.maximum(planes, 1e-30)
    index = np.hypot(*plain_edges(np.log(safe / safe.sum(axis=0))[::2], planes[1], 1))
    judged = (plain_edges(planes, planes[1], 1).max(axis=0) > 2.3e-4) & (planes.sum(axis=0) > 0.0315)
    index[~judged] = index[judged].max(initial=0)
    return np.where(judged, ndimage.uniform_filter(index, 3), np.inf)


@pytest.mark.parametrize("order", [1, 2])
def test_edges_match_the_reference(order):
    for planes in awkward_planes():
        edges = np.full_like(planes, np.nan)
        edge_strength(planes, planes[1], order, edges)
        np.testing.assert_allclose(edges, plain_edges(planes, planes[1], order), atol=1e-6)


@pytest.mark.parametrize("power", [1.0, 2.0, 6.0, 2.5, np.inf])
def test_norms_match_the_reference(power):
    for planes in awkward_planes():
        expected = np.linalg.norm(planes.reshape(3, -1).astype(float), power, axis=1)
        np.testing.assert_allclose(channel_norms(planes, power), expected, rtol=1e-4)


def test_grayness_matches_the_reference():
    for planes in awkward_planes():
        index = np.full_like(planes[0], np.nan)
        grayness_index(planes, index)
        np.testing.assert_allclose(index, plain_grayness(planes), atol=1e-4)


def test_grayness_finds_the_gray_surface_among_colourful_ones():
    rng = np.random.default_rng(0)
    image = rng.uniform(0.1, 1, (64, 64, 3)) * (1, 0.5, 0.2)
    image[20:36, 30:46] = rng.uniform(0.2, 0.8, (16, 16, 1))
    assert angular_error(fastcc.estimate(image * LIGHT, "grayness-index").illuminant, LIGHT) < 0.01
    assert angular_error(fastcc.estimate(image * LIGHT, "gray-world").illuminant, LIGHT) > 15


@pytest.mark.parametrize("name", LEARNING_FREE)
def test_any_planes_give_a_proper_belief(name):
    for planes in awkward_planes():
        u, v, uu, uv, vv, _ = load_model(name).estimators["any"].locate(planes, None)
        assert np.isfinite([u, v]).all()
        assert uu > 0
        assert uu * vv > uv**2


@pytest.mark.parametrize("name", LEARNING_FREE)
def test_a_scene_is_estimated_and_survives_a_model_file(name, tmp_path):
    light = fastcc.estimate(scene(), name)
    assert angular_error(light.illuminant, LIGHT) < (20 if name == "white-patch" else 8)
    assert 2 < light.error < 8
    load_model(name).save(tmp_path / "model.npz")
    again = fastcc.estimate(scene(), tmp_path / "model.npz")
    assert again.posterior == pytest.approx(light.posterior, abs=1e-5)


@pytest.mark.parametrize("name", ["gray-edge", "gray-edge-2", "grayness-index"])
def test_with_no_edges_the_answer_is_a_vague_gray_world(name):
    image = scene(32, 32)
    mask = np.indices((32, 32)).sum(axis=0) % 2 == 0
    light = fastcc.estimate(image, name, mask)
    assert light.posterior[:2] == pytest.approx(to_uv(image[mask].mean(axis=0)), abs=0.02)
    assert light.error > 15


@pytest.mark.parametrize("settings", [(3, 1, 0.1), (1, -1, 0.1), (1, 1, 0)])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(fastcc.FastccError, match="settings"):
        Minkowski.from_arrays({"settings": np.array(settings)})
