"""Training FFCC on whole photographs."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..frame import Shot
from ..models.augmented import USUAL
from ..models.ffcc import Ffcc
from .dataset import Dataset
from .distortion import crop
from .ffcc_design import Design, Example
from .shot_network import shots_of

# Each photograph gives three examples, until there are this many.
_ENOUGH = 4000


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
    return design.solve(_examples(data, shots, design, rng), rng)


def _examples(
    data: Dataset, shots: Sequence[Shot], design: Design, rng: np.random.Generator
) -> Iterator[Example]:
    """The photographs; a crop of each; then a crop with a strip of another scene under the same light."""
    for number in range(max(len(data), min(3 * len(data), _ENOUGH))):
        lap, index = divmod(number, len(data))
        planes, light = data.samples(index).planes, data.illuminants[index]
        counts = design.count(crop(planes, rng, 0.5) if lap else planes)
        if lap == 2:
            other = int(rng.integers(len(data)))
            guest = data.samples(other).planes
            strip = crop(guest, rng, 0.3)[:, : guest.shape[1] // 3 + 1]
            counts += design.count(
                strip * (light / data.illuminants[other]).astype(np.float32)[:, None, None]
            )
        yield Example(counts, light, shots[index])
