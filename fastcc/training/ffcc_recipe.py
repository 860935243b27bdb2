"""The bundled `ffcc` and `iffcc`: one estimator for each domain, trained on simulated cameras."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..models import Estimator
from .dataset import Dataset
from .ffcc_design import Design, Example
from .iffcc import FAINTEST, WINDOWS_A_SCENE, compose, windows
from .simulation import Simulator

# On an unseen camera 32 bins are as accurate as 64, in a quarter of the time.
_BINS = 32
_BATCH = 12_000
# The error on a new camera is mostly the camera's, so weights are kept as smooth as for a small set.
_PHOTOGRAPHS = 200
# Each domain's span, lean and spread, chosen with NUS held out.
_DOMAINS = {
    "any": (3.0, 0.6, 1.3),
    "camera": (2.5, 0.7, 1.25),
    "calibrated": (2.5, 0.5, 1.25),
    "rendered": (4.5, 0.3, 1.2),
}


def recipe(name: str, sets: Sequence[Dataset], root: Path, seed: int) -> dict[str, Estimator]:
    simulator = Simulator(sets, root)
    return {domain: fit_domain(name, simulator, domain, seed) for domain in _DOMAINS}


def fit_domain(name: str, simulator: Simulator, domain: str, seed: int) -> Estimator:
    rng = np.random.default_rng(seed)
    span, lean, spread = _DOMAINS[domain]
    lights = np.array([simulator.draw(domain, rng)[1] for _ in range(2000)])
    usual = np.percentile(lights / lights[:, 1:2], [0.5, 99.5], axis=0)
    design = Design(usual, _PHOTOGRAPHS, _BINS, span, faintest=FAINTEST, lean=lean, spread=spread)

    def batch(_: int) -> Iterator[Example]:
        for _ in range(_BATCH // WINDOWS_A_SCENE if name == "iffcc" else _BATCH):
            planes, light = simulator.draw(domain, rng)
            if name == "iffcc":
                yield from windows(compose(planes, light, lights, rng), design, rng)
            else:
                yield Example(design.count(planes), light)

    return design.solve(batch, rng)
