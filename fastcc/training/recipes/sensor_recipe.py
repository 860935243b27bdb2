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
from .school import School, scaled
from .simulation import Simulator

DOMAINS = ("camera", "calibrated")
_CALIBRATED_SHARE = 0.4
_RATE = 0.012
_EXAMPLES = 220_000
# On an unseen set, wider teachers and longer training gained nothing, while more teachers did.
_TEACHERS, _TEACHER_WIDTHS, _TEACHER_STEPS = 4, (32, 48, 64, 128), 3000
_STUDENT_WIDTHS, _STUDENT_STEPS = (32, 128), 10_000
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
    examples = Examples.empty(count := scaled(count))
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

    descend(network.matrices(), gradients, len(bank.calibrated), scaled(steps), rng, _RATE)
    return network


def for_domain(network: Network, domain: str) -> Network:
    hidden = np.delete(network.head.hidden, CONTEXT, axis=0)
    hidden[0] += DOMAINS.index(domain) * network.head.hidden[CONTEXT]
    return network._replace(head=network.head._replace(hidden=hidden))


def taught(bank: Bank, teachers: Sequence[Network]) -> np.ndarray:
    """The teachers' mean uv for each example."""
    examples, contexts = bank.examples, bank.contexts(slice(None))
    outputs = [context_gradients.outputs_of(each, examples.features, contexts) for each in teachers]
    return examples.means + OFFSET_UNIT * np.mean(outputs, axis=0)[:, :2]


def take_lessons(examples: Examples, answers: np.ndarray) -> None:
    """Move the targets towards teachers' `answers`, in uv."""
    targets = _TEACHERS_SHARE * to_rgb(answers) + (1 - _TEACHERS_SHARE) * examples.lights
    examples.targets[:] = targets / np.linalg.norm(targets, axis=1, keepdims=True)


def student(
    bank: Bank, chosen: np.ndarray, start: Layers, steps: int, rng: np.random.Generator, rate: float = _RATE
) -> Layers:
    """Learn the `chosen` examples."""
    layers, rows = Layers(*(array.copy() for array in start)), np.flatnonzero(chosen)

    def gradients(indices: np.ndarray) -> tuple[float, Layers]:
        return pixel_gradients.gradients(layers, _widened(bank.examples.take(rows[indices])))

    descend(layers, gradients, len(rows), scaled(steps), rng, rate, chunk=128)
    return layers


class SensorSchool(School):
    @functools.cached_property
    def _bank(self) -> Bank:
        return draw_bank(self.simulator, _EXAMPLES, self.rng("sensor examples"))

    def teachers(self) -> list[Network]:
        return [
            self.stage(f"teacher-{n}", lambda rng: teacher(self._bank, _TEACHER_WIDTHS, _TEACHER_STEPS, rng))
            for n in range(_TEACHERS)
        ]

    def students(self) -> dict[str, Layers]:
        """By domain."""

        def work(rng: np.random.Generator) -> dict[str, Layers]:
            bank, start = self._bank, pixel_gradients.initial_layers(*_STUDENT_WIDTHS, rng)
            take_lessons(bank.examples, taught(bank, self.teachers()))
            camera = student(bank, ~bank.calibrated, start, _STUDENT_STEPS, rng)
            calibrated = student(bank, bank.calibrated, camera, _STUDENT_STEPS // 2, rng, _RATE / 2)
            return {"camera": camera, "calibrated": calibrated}

        return self.stage("students", work)

    def unbiased(self) -> Layers:
        """The network of `no-prior`, taught by three of its own size. The mean colour is hidden from all."""

        def work(rng: np.random.Generator) -> Layers:
            bank = draw_bank(self.simulator, _EXAMPLES // 2, rng, "no-prior")
            examples = bank.examples
            examples.contexts[:, 1:3] = 0
            starts = [pixel_gradients.initial_layers(*_STUDENT_WIDTHS, rng) for _ in range(3)]
            teachers = [student(bank, ~bank.calibrated, start, _TEACHER_STEPS, rng) for start in starts]
            parts = (examples.take(slice(first, first + 256)) for first in range(0, len(examples.means), 256))
            answers = [
                np.mean([pixel_gradients.predict(each, _widened(part)) for each in teachers], 0)
                for part in parts
            ]
            take_lessons(examples, np.concatenate(answers))
            layers = student(bank, ~bank.calibrated, teachers[0], _STUDENT_STEPS // 2, rng, _RATE / 2)
            layers.hidden[:, 1:3] = 0
            return layers

        return self.stage("no-prior", work)


def _widened(examples: Examples) -> Examples:
    return examples._replace(features=examples.features.astype(np.float32))
