"""The patch CNN's training examples: scenes that are balanced, then lit by another measured light."""

from collections.abc import Sequence

import numpy as np

from ...colour.spaces import to_rgb
from ..data.dataset import Dataset
from .distortion import blur, crop

# The share of examples that keep their own light, since a scene says something about its light.
_OWN_LIGHT = 0.5
_JITTER = 0.05
_BLURRED, _MASKED = 0.15, 0.05
# Stray lights are this far from neutral in log-chroma, on average and in deviation.
_STRAY_MEAN, _STRAY_DEVIATION = (0.5, 0.3), 0.35


class Relighter:
    """Draws scenes from `sets` under `lights` (n, 3), and a `stray` share under lights of any colour."""

    def __init__(self, sets: Sequence[Dataset], lights: np.ndarray, stray: float = 0.0) -> None:
        self._planes = [data.samples(index).planes for data in sets for index in range(len(data))]
        self._own = np.concatenate([data.illuminants for data in sets])
        # A large set counts for more than a small one, but not in proportion.
        self._shares = np.cumsum([len(data) ** -0.5 for data in sets for _ in range(len(data))])
        self._lights, self._stray = np.unique(lights, axis=0), stray

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Planes of any scale, and their unit light."""
        scene, lighting, stray, soft, masked, mirrored = rng.random(6).tolist()
        index = int(np.searchsorted(self._shares, scene * self._shares[-1]))
        own = self._own[index]
        light = own if lighting < _OWN_LIGHT else self._lights[rng.integers(len(self._lights))]
        if stray < self._stray:
            light = to_rgb(rng.normal(_STRAY_MEAN, _STRAY_DEVIATION))
        light = light * np.exp(rng.normal(0, _JITTER, 3))

        planes = self._planes[index]
        planes = crop(planes[:, :, ::-1] if mirrored < 0.5 else planes, rng)
        if soft < _BLURRED:
            planes = blur(planes, rng)
        if masked < _MASKED:
            planes *= rng.random(planes.shape[1:], np.float32) < rng.random()
        planes *= (light / own).astype(np.float32)[:, None, None]
        return planes, light / np.linalg.norm(light)
