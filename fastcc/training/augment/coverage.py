"""Filling the gaps in a user's lights. A model taught only by daylight would forget that lamps exist."""

import numpy as np

from ...colour.spaces import to_rgb, to_uv
from ...frames.frame import is_rendered
from ..data.dataset import Dataset

# The unit vector in log-chroma from daylight towards tungsten.
_TOWARDS_TUNGSTEN = np.array([-0.64, 0.77])
# Places along it, about as dense as the lights of the training photographs, and of casts in rendered ones.
_SENSOR_WARMTHS = (-0.4, -0.32, -0.27, -0.22, -0.16, -0.08, 0.05, 0.2, 0.4, 0.6, 0.8, 1.05)
_RENDERED_WARMTHS = (-0.8, -0.5, -0.25, -0.1, 0.0, 0.0, 0.1, 0.25, 0.5, 0.8, 1.1)
# A label this near covers a place.
_NEAR = 0.1
# Each uncovered place gets relit copies of this share of the images, within limits.
_SHARE, _FEWEST, _MOST = 0.08, 2, 12


def warmths(data: Dataset) -> np.ndarray:
    return to_uv(data.illuminants) @ _TOWARDS_TUNGSTEN


def coverage(data: Dataset) -> float:
    """The share of the usual lights that have a label of about their warmth."""
    return float(_places(data)[1].mean())


def _places(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The usual warmths, and whether each is covered."""
    usual = np.array(_RENDERED_WARMTHS if is_rendered(data.encoding) else _SENSOR_WARMTHS)
    return usual, np.abs(warmths(data)[:, None] - usual).min(axis=0) <= _NEAR


def with_missing_lights(data: Dataset, rng: np.random.Generator) -> tuple[Dataset, np.ndarray]:
    """`data`, then copies relit to each usual colour temperature that it lacks; and each image's source."""
    usual, covered = _places(data)
    if covered.all():
        return data, np.arange(len(data))
    missing = usual[~covered]
    targets = np.repeat(missing, np.clip(round(_SHARE * len(data)), _FEWEST, _MOST))
    sources = np.resize(rng.permutation(len(data)), len(targets))
    gains = to_rgb(np.outer(rng.normal(targets, _NEAR / 2) - warmths(data)[sources], _TOWARDS_TUNGSTEN))
    images = [data.samples(index).planes.transpose(1, 2, 0) for index in range(len(data))]
    images += [images[source] * gain for source, gain in zip(sources, gains, strict=True)]
    lights = np.concatenate([data.illuminants, data.illuminants[sources] * gains])
    widened = Dataset(images, lights, encoding="linear" if is_rendered(data.encoding) else "camera")
    return widened, np.concatenate([np.arange(len(data)), sources])
