"""Training FFCC on whole photographs."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...models.augmented import USUAL
from ...models.ffcc import Ffcc
from ..augment.distortion import crop
from ..data.dataset import Dataset
from .design import Design, Example
from .shot_network import shots_of

# What each batch shows of every photograph. "joined" is a crop with a strip of another scene, relit to match.
_BATCHES = (("whole",), ("whole", "crop"), ("whole", "joined"), ("crop", "joined"))
# A set this large needs one view a batch. It also gains from slight random tints, which harm a small one.
_LARGE, _TINT = 2000, 0.04


def fit(
    data: Dataset,
    bins: int = 64,
    span: float | None = None,
    histograms: Sequence[str] = USUAL,
    gain: bool = True,
    metadata: bool = False,
    depth: int = 2,
    seed: int = 0,
) -> Ffcc:
    """`span` is the grid's width in log-chroma. `depth` counts the layers of the `metadata` network."""
    shots, layers = shots_of(data, metadata, depth)
    design = Design(data.illuminants, len(data), bins, span, histograms, gain, layers)
    rng = np.random.default_rng(seed)
    large = len(data) > _LARGE

    def batch(number: int) -> Iterator[Example]:
        for view in _BATCHES[number][-1:] if large else _BATCHES[number]:
            for index, light in enumerate(data.illuminants):
                tint = np.exp(rng.normal(0, _TINT, 3)) if large else np.ones(3)
                planes = data.samples(index).planes
                counts = design.count(planes if view == "whole" else crop(planes, rng, 0.5), tint)
                if view == "joined":
                    other = int(rng.integers(len(data)))
                    guest = data.samples(other).planes
                    strip = crop(guest, rng, 0.3)[:, : guest.shape[1] // 3 + 1]
                    counts += design.count(strip, light * tint / data.illuminants[other])
                yield Example(counts, light * tint, shots[index])

    return design.solve(batch, rng)
