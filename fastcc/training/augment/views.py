"""More views of a user's few images."""

from collections.abc import Iterator

import numpy as np

from ...colour.spaces import to_rgb
from ..data.dataset import Dataset
from .distortion import crop, distort, paste, resample

_PASTED, _DISTORTED = 0.4, 0.3


def views(
    data: Dataset, indices: np.ndarray, folds: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The planes and unit light of a crop or collage of each of these images, under a slightly changed light.

    A collage joins only images of one of `folds`, so that a fold can still be held out.
    """
    members = {fold: np.flatnonzero(folds == fold) for fold in np.unique(folds)}
    for index in indices.tolist():
        whole, light, others = data.samples(index).planes, data.illuminants[index], members[folds[index]]
        planes = crop(whole, rng)
        while rng.random() < _PASTED:
            other = int(others[rng.integers(len(others))])
            gains = (light / data.illuminants[other]).astype(np.float32)
            paste(planes, crop(data.samples(other).planes, rng) * gains[:, None, None], rng)
        change = to_rgb(rng.normal(0, 0.03) * np.array([-1, 1]) + rng.normal(0, 0.005, 2))
        planes *= change.astype(np.float32)[:, None, None]
        samples = distort(planes, rng) if rng.random() < _DISTORTED else resample(planes)
        changed = light * change / np.linalg.norm(light * change)
        yield (samples.planes, changed) if samples.usable else (whole, light)
