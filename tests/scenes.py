"""Simulated scenes for tests."""

import numpy as np

LIGHT = np.array([0.5, 1.0, 0.7])
# A typical sensor's gray under 3000 K and 5600 K.
WARM, COOL = np.array([0.715, 1, 0.394]), np.array([0.46, 1, 0.67])


def scene(height=192, width=256, light=LIGHT, seed=0):
    """Shaded patches of varied colour under `light`: linear float64, with a maximum of 0.9."""
    rng = np.random.default_rng(seed)
    patches = rng.uniform(0.1, 1, (12, 16, 1)) * np.exp(
        rng.normal(0, 0.5, (12, 16, 3)) * rng.random((12, 16, 1))
    )
    y, x = np.ogrid[:height, :width]
    shading = 0.7 + 0.3 * np.sin(23 * y / height + 17 * x / width) * np.cos(31 * x / width)
    image = patches[y * 12 // height, x * 16 // width] * shading[..., None] * light
    return image * (0.9 / image.max())
