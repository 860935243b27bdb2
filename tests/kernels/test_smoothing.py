"""The guided filter and interpolation, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import ndimage

import fastcc
from fastcc.colour.spaces import to_rgb
from fastcc.maps.smoothing import fill_holes, guided_filter, resize


def plain_stretch(grid, height, width, cell=None):
    places = [
        (np.arange(length) + 0.5) / (cell or length / cells) - 0.5
        for length, cells in zip((height, width), grid.shape[1:], strict=True)
    ]
    at = np.meshgrid(*places, indexing="ij")
    return np.array([ndimage.map_coordinates(plane, at, order=1, mode="nearest") for plane in grid])


def plain_guided_filter(planes, values, tile):
    usable = planes[1] > 0
    safe = np.where(usable, planes, 1)
    guide = np.array([usable, *np.log(safe[1] / safe[::2]), 0.15 * np.log(safe[1] + 0.005)], float)
    rows, columns = -(-np.array(usable.shape) // tile)
    fits = np.zeros((2, 4, rows, columns))
    for row, column in np.ndindex(rows, columns):
        near = np.zeros_like(usable)
        near[max(0, row - 1) * tile : (row + 2) * tile, max(0, column - 1) * tile : (column + 2) * tile] = (
            True
        )
        x, y = guide[:, near & usable], values[:, near & usable]
        ridge = np.diag([0, 1, 1, 1]) * 0.003 * x.shape[1]
        fits[..., row, column] = np.linalg.solve(x @ x.T + ridge, x @ y.T).T
    box = ndimage.uniform_filter(fits, (1, 1, 3, 3), mode="constant")
    box /= ndimage.uniform_filter(np.ones((rows, columns)), 3, mode="constant")
    filtered = [(plain_stretch(fit, *usable.shape, tile) * guide).sum(axis=0) for fit in box]
    return np.where(usable, filtered, values)


@pytest.mark.parametrize("seed", range(6))
def test_the_guided_filter_matches_the_plain_form(seed):
    rng = np.random.default_rng(seed)
    shape, tile = rng.integers(9, 45, 2), int(rng.integers(2, 9))
    planes = (rng.uniform(0.05, 1, (3, *shape)) * (rng.random(shape) < 0.9)).astype(np.float32)
    values = rng.normal(0.5, 0.2, (2, *shape)).astype(np.float32)
    expected = plain_guided_filter(planes, values, tile)
    guided_filter(planes, values, tile)
    np.testing.assert_allclose(values, expected, atol=2e-3)


@pytest.mark.parametrize("seed", range(6))
def test_interpolation_matches_scipy(seed):
    rng = np.random.default_rng(seed)
    uv, size = (
        rng.normal(0.4, 0.3, (2, *rng.integers(1, 9, 2))).astype(np.float32),
        rng.integers(1, 70, 2).tolist(),
    )
    np.testing.assert_allclose(resize(uv, *size), plain_stretch(uv, *size), atol=1e-5)
    field = fastcc.Field(uv, fastcc.Light.from_rgb((1, 1, 1)), *size)
    expected = to_rgb(np.log(plain_stretch(np.exp(uv), *size)).transpose(1, 2, 0))
    np.testing.assert_allclose(field.illuminant, expected, atol=1e-5)


def test_holes_take_the_nearest_known_values():
    values, known = np.full((2, 9, 40), np.nan), np.zeros((9, 40), bool)
    values[:, 4, 0], values[:, 4, -1], known[4, [0, -1]] = 1, 3, True
    filled = fill_holes(values, known)
    assert (filled[..., :8] == 1).all() and (filled[..., -8:] == 3).all()
    assert filled.min() == 1 and filled.max() == 3
