"""Adapting the default model to one camera, by L-BFGS."""

import numpy as np

from ...colour.spaces import to_rgb, to_uv
from ...errors import FastccError
from ...frames.frame import is_rendered
from ...kernels.cells import CHROMA_SCALE
from ...models import Estimator, ModelLike, load_model
from ...models.blend import Blend
from ...models.pixel_net import Layers, PixelNet
from ..augment.coverage import with_missing_lights
from ..augment.distortion import crop, distort, paste, resample
from ..data.dataset import Dataset
from ..ffcc import photographs as ffcc
from ..optimisers import lbfgs
from .pixel_gradients import Examples, gradients, head_gradients, summarise

# Errors are rounded off within this many degrees of zero, since L-BFGS needs a smooth loss.
_SOFTNESS = 0.5
# Weights move in this unit, and each squared unit costs this much beside the images' summed error.
_STEP, _PENALTY = 0.02, 0.3
_ITERATIONS = 40
_EXAMPLES_AN_IMAGE, _FEWEST_EXAMPLES, _MOST_EXAMPLES = 12, 1000, 8000
_PART = 100
# The mean light of the training photographs, on a typical sensor.
_USUAL_LIGHT = np.array([0.65, 0.55])
# FFCC learns from nothing, so it reaches its full share only with this many images.
_FFCC_SHARE, _FFCC_IMAGES = 0.3, 50
# Below this, lights may all be of one kind, and a prior centred on them would be too narrow.
_FEW_IMAGES = 10


def fit(data: Dataset, base: ModelLike = "default", seed: int = 0) -> Estimator:
    """Fine-tune `base`'s networks for this kind of image, and blend them with an FFCC trained beside them."""
    estimators = load_model(base).estimators
    domains = (
        ["rendered"]
        if is_rendered(data.encoding)
        else ["camera", "calibrated"][: 1 + (len(data) >= _FEW_IMAGES)]
    )
    nets = [net for domain in domains if isinstance(net := estimators.get(domain), PixelNet)]
    if not nets:
        raise FastccError(f"base must be the default model, or one built by its recipe; got {base!r}")
    rng = np.random.default_rng(seed)
    widened = with_missing_lights(data, rng)
    examples = _augmented(widened, rng)
    tuned: list[Estimator] = [
        PixelNet(_fine_tuned(_recentred(net.layers, examples, len(data)), examples, len(data)))
        for net in nets
    ]
    share = _FFCC_SHARE * min(1, len(data) / _FFCC_IMAGES)
    return Blend([*tuned, ffcc.fit(widened, seed=seed)], [(1 - share) / len(nets)] * len(nets) + [share])


def _augmented(data: Dataset, rng: np.random.Generator) -> Examples:
    """Crops and collages of the user's images, under slightly changed lights."""
    examples = Examples.empty(int(np.clip(_EXAMPLES_AN_IMAGE * len(data), _FEWEST_EXAMPLES, _MOST_EXAMPLES)))
    order = np.resize(rng.permutation(len(data)), len(examples.lights))
    for row, index in enumerate(order.tolist()):
        whole, light = data.samples(index).planes, data.illuminants[index]
        planes = crop(whole, rng)
        while rng.random() < 0.4:
            other = rng.integers(len(data))
            gains = (light / data.illuminants[other]).astype(np.float32)
            paste(planes, crop(data.samples(int(other)).planes, rng) * gains[:, None, None], rng)
        change = to_rgb(rng.normal(0, 0.03) * np.array([-1, 1]) + rng.normal(0, 0.005, 2))
        planes *= change.astype(np.float32)[:, None, None]
        samples = distort(planes, rng) if rng.random() < 0.3 else resample(planes)
        if samples.usable:
            whole, light = samples.planes, light * change / np.linalg.norm(light * change)
        examples.put(row, whole, light)
    return examples


def _recentred(layers: Layers, examples: Examples, images: int) -> Layers:
    """Find this camera's white: the shift of the network's prior that best explains the labels."""
    summary, _ = summarise(layers, examples)
    stiffness = 2 / images

    def objective(shift: np.ndarray) -> tuple[float, np.ndarray]:
        moved = summary.copy()
        moved[:, 1:3] += shift
        loss, _, d_summary = head_gradients(layers, moved, examples, _SOFTNESS, 0)
        return loss + stiffness * shift @ shift / 2, d_summary[:, 1:3].sum(axis=0) + stiffness * shift

    # A sensor unlike the usual ones is too far away to reach by descent alone.
    far = CHROMA_SCALE * (_USUAL_LIGHT - to_uv(examples.lights).mean(axis=0))
    shift = min((lbfgs(objective, start, 12) for start in (np.zeros(2), far)), key=lambda x: objective(x)[0])
    hidden = layers.hidden.copy()
    hidden[:, 0] += hidden[:, 1:3] @ shift
    return layers._replace(hidden=hidden)


def _fine_tuned(start: Layers, examples: Examples, images: int) -> Layers:
    """Move every weight, held to where it was by a penalty that more images outweigh."""
    ends = np.cumsum([array.size for array in start])
    parts = [examples.take(slice(first, first + _PART)) for first in range(0, len(examples.lights), _PART)]

    def moved(steps: np.ndarray) -> Layers:
        pieces = np.split((_STEP * steps).astype(np.float32), ends[:-1])
        return Layers(
            *(array + piece.reshape(array.shape) for array, piece in zip(start, pieces, strict=True))
        )

    def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
        layers, loss, gradient = (
            moved(steps),
            _PENALTY / images * steps @ steps / 2,
            _PENALTY / images * steps,
        )
        for part in parts:
            share = len(part.lights) / len(examples.lights)
            part_loss, slopes = gradients(layers, part, _SOFTNESS, spread_weight=0)
            loss += share * part_loss
            gradient += share * _STEP * np.concatenate([slope.ravel() for slope in slopes])
        return loss, gradient

    return moved(lbfgs(objective, np.zeros(ends[-1]), _ITERATIONS))
