"""Moving a trained network towards a user's labels: its head alone, or every weight."""

import copy
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...kernels.heads import OFFSET_UNIT, beliefs, judge_casts
from ...models.context_net import RENDERED_OUTPUTS, ContextNet, Head, mirrored
from ...models.layers import FORWARD
from ...models.pixel_net import SPREAD_UNIT, Layers, PixelNet
from ..optimisers import lbfgs
from . import context_gradients, pixel_gradients
from .descent import descend
from .losses import angular_loss
from .pixel_gradients import Examples
from .tape import Tape

Net = PixelNet | ContextNet
# Errors are rounded off within this many degrees of zero, since L-BFGS needs a smooth loss.
_SOFTNESS = 0.5
# Weights move in this unit, and each squared unit costs this much beside the images' summed error.
_STEP, _PENALTY = 0.02, 1.0
_FEWEST_ITERATIONS, _MOST_ITERATIONS = 20, 60
# The outputs that move a rendered picture's light, and the step over which their slopes are measured.
_JUDGED, _NUDGE = (0, 1, 6), 0.01
# For tuning every weight: the peak rate, the examples in a step, and how often each is seen.
_RATE, _BATCH, _EPOCHS = 0.002, 64, 3


class Summaries(NamedTuple):
    """What a network's `summarise` made of some pictures, and their unit lights."""

    inputs: np.ndarray
    totals: np.ndarray
    lights: np.ndarray

    def take(self, rows: np.ndarray) -> "Summaries":
        return Summaries(*(column[rows] for column in self))


def head_of(net: Net) -> Head:
    return Head(*(array.T for array in net.layers[2:])) if isinstance(net, PixelNet) else net.network.head


def with_head(net: Net, head: Head) -> Net:
    net = copy.copy(net)
    if isinstance(net, PixelNet):
        net.layers = Layers(*net.layers[:2], *(np.ascontiguousarray(array.T) for array in head))
    else:
        net.network = net.network._replace(head=head)
    return net


def part_way(net: Net, head: Head, share: float) -> Head:
    """`share` of the way from the network's own head to another."""
    return Head(
        *(own + np.float32(share) * (other - own) for own, other in zip(head_of(net), head, strict=True))
    )


def predict(net: Net, head: Head, seen: Summaries) -> np.ndarray:
    """The uv (N, 2) that the network would give with this head."""
    return _read(net, head.forward(FORWARD, seen.inputs), seen.totals)


def tuned_head(net: Net, seen: Summaries, images: int) -> Head:
    """Fit the head to `seen`, held to where it was by a penalty that more `images` outweigh."""
    start, stiffness = head_of(net), _PENALTY / images
    ends = np.cumsum([array.size for array in start])

    def moved(steps: np.ndarray) -> Head:
        pieces = np.split((_STEP * steps).astype(np.float32), ends[:-1])
        return Head(*(array + piece.reshape(array.shape) for array, piece in zip(start, pieces, strict=True)))

    def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
        loss, slopes = head_loss(net, moved(steps), seen)
        slope = np.concatenate([each.ravel() for each in slopes])
        return loss + stiffness * steps @ steps / 2, _STEP * slope + stiffness * steps

    iterations = int(np.clip(images // 4, _FEWEST_ITERATIONS, _MOST_ITERATIONS))
    return moved(lbfgs(objective, np.zeros(ends[-1]), iterations))


def head_loss(net: Net, head: Head, seen: Summaries) -> tuple[float, list[np.ndarray]]:
    """The mean angular error, and its gradient in the head's matrices."""
    tape = Tape()
    outputs = head.forward(tape, seen.inputs)
    uv, slope = _read(net, outputs, seen.totals), np.zeros_like(outputs)
    losses, pull = angular_loss(uv, seen.lights, _SOFTNESS)
    if outputs.shape[1] == RENDERED_OUTPUTS:
        for place in _JUDGED:
            nudged = outputs.copy()
            nudged[:, place] += _NUDGE
            slope[:, place] = (pull * (_read(net, nudged, seen.totals) - uv)).sum(axis=1) / _NUDGE
    else:
        slope[:, :2] = OFFSET_UNIT * pull
    return float(losses.mean()), tape.gradients(outputs, slope / len(uv), head)


def tuned_throughout(net: Net, examples: Examples, trust: float, rng: np.random.Generator) -> Net:
    """A sensor network with every weight moved `trust` of the way to a fit of `examples`."""
    tuned, count = copy.deepcopy(net), len(examples.lights)

    def gradients(rows: np.ndarray) -> tuple[float, Sequence[np.ndarray]]:
        part = examples.take(rows)
        if isinstance(tuned, PixelNet):
            return pixel_gradients.gradients(tuned.layers, part)
        loss = functools.partial(context_gradients.sensor_loss, part.means, part.lights)
        features = mirrored(part.features) if rows[0] % 2 else part.features
        return context_gradients.gradients(tuned.network, features, part.contexts, loss)

    descend(_matrices(tuned), gradients, count, _EPOCHS * count // _BATCH, rng, _RATE, _BATCH)
    for own, moved in zip(_matrices(net), _matrices(tuned), strict=True):
        moved += np.float32(1 - trust) * (own - moved)
    return tuned


def _matrices(net: Net) -> Sequence[np.ndarray]:
    return net.layers if isinstance(net, PixelNet) else net.network.matrices()


def _read(net: Net, outputs: np.ndarray, totals: np.ndarray) -> np.ndarray:
    posteriors = beliefs(outputs, totals, SPREAD_UNIT * net.doubt)
    if isinstance(net, ContextNet) and outputs.shape[1] == RENDERED_OUTPUTS:
        judge_casts(outputs, posteriors)
    return posteriors[:, :2]
