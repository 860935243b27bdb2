"""Correcting many frames."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..batches import estimate_pictures
from ..errors import FastccError
from ..frames.batches import Images, Pictures, blaming, one_each
from ..light import Light
from ..maps.field import Field
from ..models import ModelLike, load_model
from .correction import balance


def balance_batch(
    images: Images,
    lights: Sequence[Light | Field | ArrayLike] | Light | Field | ArrayLike | None = None,
    out: Any = None,
    *,
    strength: float = 1.0,
    model: ModelLike = "default",
    channels_first: bool = False,
    **declared: Any,
) -> Any:
    """`balance` for each of many images. An array or tensor gives an array, and a sequence a list.

    images, channels_first, declared: as for `estimate_batch`.
    lights: one for each image, such as `estimate_batch` gives or (N, 3) colours, or one for all.
        By default `model` estimates them.
    out: where to write, in the form of `images`. It may be `images` itself.

    >>> balance_batch(np.array([[[[100, 200, 140]]], [[[50, 100, 70]]]], np.uint16), (0.5, 1, 0.7))[:, 0, 0]
    array([[200, 200, 200],
           [100, 100, 100]], dtype=uint16)
    """
    pictures = Pictures(images, channels_first, declared)
    count, items = len(pictures), pictures.items
    each = estimate_pictures(pictures, load_model(model)) if lights is None else _one_each(lights, count)
    stacked = isinstance(items, np.ndarray)
    if out is None and isinstance(items, np.ndarray):
        out = np.empty(np.moveaxis(items, -1, 1).shape if channels_first else items.shape, items.dtype)
    targets = None if out is None else one_each(Pictures(out, channels_first, {}), count, "out")

    jobs = []
    for index in range(count):
        with blaming(index):
            jobs.append(
                (pictures.frame(index), each[index], None if targets is None else targets.memory(index))
            )
    results = []
    for index, job in enumerate(jobs):
        with blaming(index):
            results.append(balance(*job, strength=strength))
    if stacked or out is not None:
        return out
    return [np.moveaxis(result, -1, 0) for result in results] if channels_first else results


def _one_each(lights: Any, count: int) -> Any:
    if isinstance(lights, (Light, Field)) or (hasattr(lights, "__len__") and _is_colour(lights)):
        return [lights] * count
    each = list(one_each(lights, count, "lights"))
    for index, light in enumerate(each):
        if light is None:
            raise FastccError(f"image {index} has no light; give one for each image, or none at all")
        if not isinstance(light, (Light, Field)):
            with blaming(index):
                Light.from_rgb(light)
    return each


def _is_colour(lights: Any) -> bool:
    return len(lights) == 3 and (isinstance(lights[0], Real) or getattr(lights[0], "ndim", None) == 0)
