import numpy as np
from scipy.ndimage import zoom

from fastcc.colour.shading import centres, neighbours
from fastcc.kernels.developing import render, scale_sites


def test_sites_are_scaled_by_their_own_level_and_gain():
    rng = np.random.default_rng(0)
    counts = rng.integers(0, 4096, (15, 22), np.uint16)
    counts[4, 4] = 0
    colours = np.tile(np.array([[0, 1], [3, 2]], np.uint8), (1, 10))
    black, gains = np.float32([100, 200, 300, 400]), rng.uniform(5, 30, (3, 4, 4)).astype(np.float32)
    sites, part = np.tile(colours, (6, 1)), counts[3:, 2:]
    stretched = zoom(gains, (4, 5, 1), order=1, mode="nearest", grid_mode=True)
    own = np.take_along_axis(stretched, sites[..., None].astype(int), 2)[..., 0]
    expected = counts.astype(float)
    expected[3:, 2:] = np.clip((part - black[sites]) * own, part > 0, 60000)
    down, across = neighbours(centres(3), centres(12)), neighbours(centres(4), centres(20))
    scale_sites(counts, (3, 2), colours, black, gains, down, across, 60000.0)
    np.testing.assert_allclose(counts, expected, atol=0.6)


def test_rendering_blends_a_curve_on_the_peak_with_one_on_each_channel():
    pixels = np.random.default_rng(0).integers(0, 65536, (500, 3), np.uint16)
    pixels[:2] = [[0], [65535]]
    matrix = np.float32([[1.7, -0.5, -0.2], [-0.3, 1.7, -0.4], [0.0, -0.6, 1.6]])
    ramp = np.linspace(0, 1, 65536)
    rgb = (pixels @ matrix.T / 65535).clip(0, 1)
    peak = rgb.max(axis=1, keepdims=True)
    expected = 1 - ((1 - peak**2) * rgb * (2 - peak) + peak**2 * rgb * (2 - rgb))
    render(
        pixels, matrix, np.float32(65535 * ramp * (2 - ramp)), np.arange(65536, dtype=np.uint16)[::-1].copy()
    )
    np.testing.assert_allclose(pixels, 65535 * expected, atol=2)
