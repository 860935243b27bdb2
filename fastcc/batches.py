"""One light for each of many frames, with the networks' products shared between them."""

import collections
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .estimation import FEW_SAMPLES, light_of, locate, locate_many
from .frames.batches import Images, Pictures, blaming, one_each
from .frames.frame import Frame
from .frames.sampling import GRID, sample, sample_stack
from .light import Light
from .lights import Lights
from .models import Model, ModelLike, load_model
from .models.model import Route
from .posterior import UNKNOWN, Posterior

# Enough pictures to spread the cost of each NumPy call, and few enough to stay in the processor's cache.
_CHUNK = 32


def estimate_batch(
    images: Images,
    model: ModelLike = "default",
    masks: Sequence[ArrayLike | None] | np.ndarray | None = None,
    *,
    channels_first: bool = False,
    **declared: Any,
) -> Lights:
    """`estimate` for each of many images, about twice as fast on small ones. Threads can run it at once.

    images: an (N, H, W, 3) array or DLPack tensor, or a sequence of images and `Frame`s of any sizes.
    masks: (H, W) booleans or None, one an image.
    channels_first: arrays are (3, H, W), as PyTorch keeps them.
    declared: any keywords of `Frame`, such as `encoding` and `black`, for every array.

    >>> lights = estimate_batch(np.random.default_rng(0).random((5, 3, 48, 64)), channels_first=True)
    >>> lights.gains.shape, lights.error.shape, lights[0].valid
    ((5, 3), (5,), True)
    """
    return estimate_pictures(Pictures(images, channels_first, declared), load_model(model), masks)


def estimate_pictures(pictures: Pictures, model: Model, masks: Any = None) -> Lights:
    _keep_freed_memory()
    count = len(pictures)
    run = _Run(pictures, model, [None] * count if masks is None else one_each(masks, count, "masks"))
    for start in range(0, count, _CHUNK):
        indices = np.arange(start, min(start + _CHUNK, count))
        run.take_singly((indices if masks is not None else run.take_stacked(indices)).tolist())
    return Lights(run.posteriors, run.valid, run.patterns)


@functools.cache
def _keep_freed_memory() -> None:
    """glibc hands freed memory back beyond twice the largest block that it has freed; see mallopt(3).

    Each chunk would then fault its arrays in again, which triples its time. This block is never touched.
    """
    np.empty(8 * 2**20, np.uint8)


class _Reading(NamedTuple):
    frame: Frame
    encoding: str | None
    route: Route


class _Run:
    """The results so far. An estimator sees the usual pictures together, and `locate` settles the rest."""

    def __init__(self, pictures: Pictures, model: Model, masks: Any) -> None:
        self._pictures, self._model, self._masks = pictures, model, masks
        self.posteriors, self.valid = np.empty((len(pictures), len(UNKNOWN))), np.ones(len(pictures), bool)
        self.patterns: list[Light] = [Light(UNKNOWN)] * len(pictures)

    def take_stacked(self, indices: np.ndarray) -> np.ndarray:
        """Estimate what can be sampled as one array, and return the indices of the rest."""
        start, part = int(indices[0]), slice(indices[0], indices[-1] + 1)
        stack = self._pictures.stack(part, GRID[0] * GRID[1])
        defaults = self._model.defaults
        # A model's own levels are checked against each picture's values.
        if stack is None or (defaults and (defaults.black or defaults.white)):
            return indices
        with blaming(start):
            frame, encoding, route = self._read(self._pictures.frame(start))
            found = sample_stack(stack, frame, encoding)
        if found is None:
            return indices
        planes, usable = found
        usual = usable >= FEW_SAMPLES
        if count := np.count_nonzero(usual):
            chosen = planes if count == len(planes) else planes[usual]
            self.posteriors[indices[usual]] = locate_many(chosen, [route] * count, [frame.shot] * count)
            self.patterns[part] = [light_of(None, encoding, frame, self._model)] * len(indices)
        return indices[~usual]

    def take_singly(self, indices: list[int]) -> None:
        alike = collections.defaultdict(list)
        for index in indices:
            with blaming(index):
                frame, encoding, route = self._read(self._pictures.frame(index))
                samples = sample(frame, encoding, self._masks[index])
            self.patterns[index] = light_of(None, encoding, frame, self._model)
            if samples.flat or samples.usable < FEW_SAMPLES:
                self._settle(index, locate(samples, route, frame.shot))
            else:
                alike[id(route[0]), samples.planes.shape].append((index, samples.planes, route, frame.shot))
        for group in alike.values():
            places, planes, routes, shots = zip(*group, strict=True)
            self.posteriors[list(places)] = locate_many(np.array(planes), routes, shots)

    def _read(self, image: Frame) -> _Reading:
        frame = self._model.complete(image)
        encoding = frame.encoding_under(self._model.encoding)
        return _Reading(frame, encoding, self._model.route(encoding, frame.camera))

    def _settle(self, index: int, posterior: Posterior | None) -> None:
        self.posteriors[index], self.valid[index] = posterior or UNKNOWN, posterior is not None
