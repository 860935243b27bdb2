"""Training IFFCC: random windows, each labelled with the blend of the light inside it."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...errors import FastccError
from ...frames.frame import UNKNOWN_SHOT, Shot
from ...frames.sampling import sample
from ...kernels.histograms import count_votes
from ...models.augmented import AUGMENTED, USUAL
from ...models.ffcc import Ffcc
from ..augment.mixing import mix_lights
from ..data.dataset import Dataset
from .design import Design, Example
from .shot_network import shots_of

# Windows share the frame's scale, so a shadow has to vote at a small part of the frame's maximum.
# A faint edge is mostly sensor noise.
FAINTEST = (1 / 4096, 1 / 64)
WINDOWS_A_SCENE = 4
# In each batch a photograph gives three scenes, until there are this many.
_ENOUGH = 600
_MAP_GRID = (128, 128)
_SINGLE_LIGHT = 0.3

# Planes, and the unit light at each sample (3, h, w), which is zero where unknown.
Scene = tuple[np.ndarray, np.ndarray]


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
    """Settings are FFCC's. A photograph with no map is partly relit with the others' lights."""
    shots, layers = shots_of(data, metadata, depth)
    mapped = {index: scene for index in range(len(data)) if (scene := _mapped(data, index))}
    lights = np.concatenate([data.illuminants, *(_extremes(lights) for _, lights in mapped.values())])
    design = Design(lights, len(data), bins, span, histograms, gain, layers, FAINTEST)
    rng = np.random.default_rng(seed)
    cameras = np.unique(list(map(str, data.cameras or [""] * len(data))), return_inverse=True)[1]

    def batch(_: int) -> Iterator[Example]:
        for number in range(max(len(data), min(3 * len(data), _ENOUGH))):
            index = number % len(data)
            others = data.illuminants[cameras == cameras[index]]
            scene = mapped.get(index) or compose(
                data.samples(index).planes, data.illuminants[index], others, rng
            )
            yield from windows(scene, design, rng, shots[index])

    return design.solve(batch, rng)


def compose(planes: np.ndarray, light: np.ndarray, others: np.ndarray, rng: np.random.Generator) -> Scene:
    """A simulated scene with one, two or three lights."""
    if rng.random() < _SINGLE_LIGHT:
        return planes, np.broadcast_to(light[:, None, None], planes.shape)
    return mix_lights(planes, light, others, rng)


def windows(
    scene: Scene, design: Design, rng: np.random.Generator, shot: Shot = UNKNOWN_SHOT
) -> Iterator[Example]:
    """A few windows of any size, counted as `Ffcc.locate_windows` would count them."""
    planes, lights = scene
    images = np.stack([AUGMENTED[name](planes) for name in design.names])
    shape = np.array(planes.shape[1:])
    for share in 2 ** rng.uniform(-2, 0, WINDOWS_A_SCENE):
        height, width = size = np.ceil(shape * share).astype(int)
        top, left = rng.integers(shape - size + 1)
        inside = np.s_[..., top : top + height, left : left + width]
        blend = (lights[inside] * (planes[inside][1] > 0)).sum(axis=(1, 2))
        # Unit lights add up to about their number. A window that is mostly unknown would mislead.
        if np.linalg.norm(blend) > height * width / 4:
            counts = count_votes(np.ascontiguousarray(images[inside]), False, design.grid, design.bins)
            yield Example(counts, blend, shot)


def _mapped(data: Dataset, index: int) -> Scene | None:
    """A photograph and its own map, if it has one, sampled as `estimate_map` samples."""
    if data.maps is None or (given := data.maps[index]) is None:
        return None
    frame, given = data.images[index], np.asarray(given)
    if given.shape != (frame.height, frame.width, 3) or given.dtype.kind not in "uif":
        raise FastccError(
            f"the map of {data.names[index]} must be numbers of shape {(frame.height, frame.width, 3)}, "
            f"the light at each pixel; got {given.dtype} of shape {given.shape}"
        )
    planes = sample(frame, frame.encoding, data.mask(index), _MAP_GRID).planes
    rows, columns = (
        (2 * np.arange(count) + 1) * side // (2 * count)
        for count, side in zip(planes.shape[1:], given.shape[:2], strict=True)
    )
    lights = given[rows[:, None], columns].transpose(2, 0, 1).astype(np.float32)
    known = ((lights > 0) & np.isfinite(lights)).all(axis=0)
    return planes, np.divide(lights, np.linalg.norm(lights, axis=0), np.zeros_like(lights), where=known)


def _extremes(lights: np.ndarray) -> np.ndarray:
    """Two colours (or none) between which nearly all of a map's chroma lies."""
    known = lights[:, lights[1] > 0]
    return np.percentile(known / known[1], [2, 98], axis=1) if known.size else np.empty((0, 3))
