"""The networks for sensor data: the context networks of `accurate`, and the pixel networks that they teach.

One small network's errors depend much on its random start. The mean of several does not.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...colour.spaces import to_rgb
from ...models.context_net import SENSOR_OUTPUTS, Network, fitted, mirrored
from ...models.pixel_net import CONTEXT, OFFSET_UNIT, Layers
from ..network import context_gradients, pixel_gradients
from ..network.descent import descend
from ..network.pixel_gradients import Examples
from .simulation import Simulator

DOMAINS = ("camera", "calibrated")
_CALIBRATED_SHARE = 0.4
_RATE = 0.012
# A student aims this far from the true light towards its teachers' answer.
_TEACHERS_SHARE = 0.75


class Bank(NamedTuple):
    """Examples cost more to make than to learn from, so one bank serves every network."""

    examples: Examples
    calibrated: np.ndarray

    def contexts(self, indices: np.ndarray | slice) -> np.ndarray:
        """With one more input, which tells a teacher that the sensor is the reference one."""
        return np.column_stack([self.examples.contexts[indices], self.calibrated[indices]])


def draw_bank(simulator: Simulator, count: int, rng: np.random.Generator, domain: str | None = None) -> Bank:
    """Of one `domain`, or of both. Features are float16, to halve the memory."""
    examples = Examples.empty(count)
    examples = examples._replace(features=np.zeros(examples.features.shape, np.float16))
    calibrated = rng.random(count) < (0 if domain else _CALIBRATED_SHARE)
    for index, known in enumerate(calibrated.tolist()):
        planes, light = simulator.draw(domain or DOMAINS[known], rng)
        if rng.random() < 0.25:
            planes = np.ascontiguousarray(np.rot90(planes, int(rng.integers(1, 4)), (1, 2)))
        examples.put(index, fitted(planes), light)
    return Bank(examples, calibrated)


def teacher(bank: Bank, widths: tuple[int, int, int, int], steps: int, rng: np.random.Generator) -> Network:
    """One network for both domains. `for_domain` fixes which it is in."""
    network = context_gradients.random_network(widths, True, SENSOR_OUTPUTS, rng, CONTEXT + 1)
    examples = bank.examples

    def gradients(indices: np.ndarray) -> tuple[float, list[np.ndarray]]:
        features = examples.features[indices].astype(np.float32)
        loss = functools.partial(
            context_gradients.sensor_loss, examples.means[indices], examples.lights[indices]
        )
        features = mirrored(features) if indices[0] % 2 else features
        return context_gradients.gradients(network, features, bank.contexts(indices), loss)

    descend(network.matrices(), gradients, len(bank.calibrated), steps, rng, _RATE)
    return network


def for_domain(network: Network, domain: str) -> Network:
    hidden = np.delete(network.head.hidden, CONTEXT, axis=0)
    hidden[0] += DOMAINS.index(domain) * network.head.hidden[CONTEXT]
    return network._replace(head=network.head._replace(hidden=hidden))


def take_lessons(bank: Bank, teachers: Sequence[Network]) -> None:
    """Move the bank's targets towards the teachers' mean answer."""
    examples, contexts = bank.examples, bank.contexts(slice(None))
    outputs = np.mean(
        [context_gradients.outputs_of(each, examples.features, contexts) for each in teachers], axis=0
    )
    taught = to_rgb(examples.means + OFFSET_UNIT * outputs[:, :2])
    targets = _TEACHERS_SHARE * taught + (1 - _TEACHERS_SHARE) * examples.lights
    examples.targets[:] = targets / np.linalg.norm(targets, axis=1, keepdims=True)


def student(
    bank: Bank,
    chosen: np.ndarray,
    start: Layers,
    steps: int,
    rng: np.random.Generator,
    rate: float = _RATE,
    prior: bool = True,
) -> Layers:
    """Learn the `chosen` examples. Without `prior` the mean colour is hidden, so every light is as likely."""
    layers, rows = Layers(*(array.copy() for array in start)), np.flatnonzero(chosen)

    def gradients(indices: np.ndarray) -> tuple[float, Layers]:
        examples = bank.examples.take(rows[indices])
        examples.contexts[:, 1:3] *= prior
        return pixel_gradients.gradients(
            layers, examples._replace(features=examples.features.astype(np.float32))
        )

    descend(layers, gradients, len(rows), steps, rng, rate, chunk=128)
    layers.hidden[:, 1:3] *= prior
    return layers
