"""Simulated mixed light, composed from photographs with one light."""

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.special import expit


def mix_lights(
    planes: np.ndarray, light: np.ndarray, others: np.ndarray, rng: np.random.Generator, least: float = 0.25
) -> tuple[np.ndarray, np.ndarray]:
    """Relight parts of `planes` (3, h, w) with one or two of the lights `others` (N, 3).

    Each reaches at `least` this share of the picture, and leaves as much.

    Returns the new planes, and the unit light at each sample (3, h, w).
    """
    lights = np.empty(planes.shape, np.float32)
    lights[:] = (light / light[1])[:, None, None]
    for _ in range(1 + (rng.random() < 0.25)):
        other = others[rng.integers(len(others))]
        lights += _reach(planes[1], least, rng) * (
            (other / other[1]).astype(np.float32)[:, None, None] - lights
        )
    mixed = planes * lights / (light / light[1]).astype(np.float32)[:, None, None]
    return mixed / max(mixed.max(), np.float32(1e-12)), lights / np.linalg.norm(lights, axis=0)


def _reach(brightness: np.ndarray, least: float, rng: np.random.Generator) -> np.ndarray:
    """A lamp's share of each sample: one side of a line, a pool of light, or the lit or shaded parts."""
    height, width = brightness.shape
    y, x = np.linspace(-1, 1, height, dtype=np.float32)[:, None], np.linspace(-1, 1, width, dtype=np.float32)
    shape, turn, shading = rng.random(3).tolist()
    if shape < 0.65:
        # Windows and lamps most often sit square to the frame.
        angle = np.pi / 2 * (int(4 * turn) if shape < 0.25 else 4 * turn)
        nearness = 1.7 * (float(np.cos(angle)) * x + float(np.sin(angle)) * y)
    else:
        nearness = -2.5 * np.hypot(x - rng.uniform(-1, 1), y - rng.uniform(-1, 1))
    if shading < 0.4:
        lit = uniform_filter(np.log(brightness + np.float32(0.01)), int(rng.integers(2, 8)))
        if shading < 0.16:
            # Lamps on two sides light the opposite faces of things.
            lit = np.roll(lit, 1, int(turn < 0.5)) - np.roll(lit, -1, int(turn < 0.5))
        nearness = nearness * rng.random() + lit * (rng.normal(0, 0.8) / (lit.std() + 1e-3))
    edge = np.quantile(nearness[::2, ::2], rng.uniform(least, 1 - least))
    return expit((nearness - edge) * 2 ** rng.uniform(0.5, 5.5)).astype(np.float32)
