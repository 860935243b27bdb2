"""How the `default` and `no-prior` models are made.

One small network's errors depend much on its random start, and neither width nor longer training cures
that. The mean of several does, so each shipped network is taught by three.
"""

import functools
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...models import Estimator
from ...models.local_net import LocalNet
from ...models.pixel_net import Layers, PixelNet
from ..data.dataset import Dataset
from ..network import local_descent, pixel_descent
from ..network.pixel_gradients import initial_layers
from .mixed_scenes import mixed_scene
from .simulation import Simulator

_UNITS, _HEAD = 32, 128
_LOCAL_UNITS, _LOCAL_DEPTH = 40, 3
_TEACHERS = 3
# Adam steps from a random start, and from a network that has learnt another domain.
_FRESH_STEPS, _TEACHER_STEPS, _STUDENT_STEPS = 10_000, 3000, 7000
_FRESH_LOCAL_STEPS, _LOCAL_STEPS = 16_000, 1500
# The true error on unseen ColorChecker and NUS, over the one that the network expects.
_DOUBT = {"any": 1.42, "camera": 1.42, "calibrated": 1.44, "rendered": 1.05, "no-prior": 1.2}


def recipe(name: str, sets: Sequence[Dataset], root: Path, seed: int) -> dict[str, Estimator]:
    school = School(Simulator(sets, root), seed)
    if name == "no-prior":
        teachers = school.generalists("no-prior")
        student = school.teach("student", "no-prior", teachers[0], _STUDENT_STEPS, teachers)
        return {"any": PixelNet(student, doubt=_DOUBT["no-prior"])}
    return dict(school.with_local_nets(school.specialists()))


class School:
    """Each stage draws from its own stream of random numbers, so one can change and leave the others be."""

    def __init__(self, simulator: Simulator, seed: int) -> None:
        self.simulator, self.seed = simulator, seed

    def generalists(self, domain: str) -> list[Layers]:
        return [self.teach(f"generalist {n}", domain, None, _FRESH_STEPS) for n in range(_TEACHERS)]

    def specialists(self) -> dict[str, PixelNet]:
        generalists = self.generalists("camera")
        start = self.teach("student", "camera", generalists[0], _STUDENT_STEPS, generalists)
        nets = {"camera": PixelNet(start, doubt=_DOUBT["camera"])}
        for domain in ("any", "calibrated", "rendered"):
            teachers = [
                self.teach(f"teacher {n}", domain, layers, _TEACHER_STEPS)
                for n, layers in enumerate(generalists)
            ]
            student = self.teach("student", domain, start, _STUDENT_STEPS, teachers)
            nets[domain] = PixelNet(student, doubt=_DOUBT[domain])
        return nets

    def with_local_nets(self, nets: dict[str, PixelNet]) -> dict[str, PixelNet]:
        first = self._teach_local("any", nets["any"], None, _FRESH_LOCAL_STEPS)
        for domain, net in nets.items():
            net.local = first if domain == "any" else self._teach_local(domain, net, first, _LOCAL_STEPS)
        return nets

    def teach(
        self, stage: str, domain: str, start: Layers | None, steps: int, teachers: Sequence[Layers] = ()
    ) -> Layers:
        rng = self._rng(stage, domain)
        draw = functools.partial(self.simulator.draw, domain, rng)
        start, rate = (initial_layers(_UNITS, _HEAD, rng), 5e-3) if start is None else (start, 4e-3)
        return pixel_descent.descend(start, draw, steps, rng, rate, teachers, prior=domain != "no-prior")

    def _teach_local(self, domain: str, overall: PixelNet, start: LocalNet | None, steps: int) -> LocalNet:
        rng = self._rng("local", domain)
        draw = functools.partial(mixed_scene, self.simulator, domain, rng)
        rate = 5e-3 if start is None else 2e-3
        start = start or local_descent.initial_net(_LOCAL_UNITS, _LOCAL_DEPTH, rng)
        return local_descent.descend(start, overall, draw, steps, rng, rate)

    def _rng(self, stage: str, domain: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(f"{stage} {domain}".encode())])
