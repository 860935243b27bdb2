"""The bundled `ffcc` and `iffcc`: one estimator for each domain, trained on real and simulated cameras."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...models import Estimator
from ..augment.distortion import add_noise
from ..data.dataset import Dataset
from ..ffcc.design import Design, Example
from ..ffcc.windows import FAINTEST, WINDOWS_A_SCENE, compose, windows
from .mixed_scenes import Stage
from .networks import picture_school
from .simulation import Simulator
from .synthetic import patchwork

# On an unseen camera 32 bins are as accurate as 64, in a quarter of the time.
_BINS = 32
_BATCH = 12_000
# The error on a new camera is mostly the camera's, so weights are kept as smooth as for a small set.
_PHOTOGRAPHS = 300
# Shares of the examples.
_PATTERNS, _NOISY, _REAL = 0.1, 0.3, 0.4
# The share of iffcc's scenes that are photographs under lights of any kind, beside the map network's scenes.
_RELIT = 0.7
# Chosen with NUS held out: span, lean, spread, and the share of examples under a light of any colour.
_DOMAINS = {
    "any": (3.0, 0.6, 2.1, 0.1),
    "camera": (2.5, 0.7, 2.1, 0.03),
    "calibrated": (2.5, 0.5, 2.0, 0.02),
    "rendered": (3.5, 0.5, 1.4, 0.3),
}


def recipe(name: str, sets: Sequence[Dataset], root: Path, seed: int) -> dict[str, Estimator]:
    return {domain: fit_domain(name, sets, root, domain, seed) for domain in _DOMAINS}


def fit_domain(name: str, sets: Sequence[Dataset], root: Path, domain: str, seed: int) -> Estimator:
    simulator, rng = Simulator(sets, root), np.random.default_rng(seed)
    span, lean, spread, odd_lights = _DOMAINS[domain]
    usual_lights = np.array([simulator.draw(domain, rng)[1] for _ in range(2000)])
    usual = np.percentile(usual_lights / usual_lights[:, 1:2], [0.5, 99.5], axis=0)
    design = Design(usual, _PHOTOGRAPHS, _BINS, span, faintest=FAINTEST, lean=lean, spread=spread)

    def draw() -> tuple[np.ndarray, np.ndarray]:
        if domain in ("any", "camera") and rng.random() < _REAL:
            data = sets[int(rng.integers(len(sets)))]
            index = int(rng.integers(len(data)))
            return data.samples(index).planes, data.illuminants[index]
        return simulator.draw(domain, rng)

    def photographs(_: int) -> Iterator[Example]:
        for _ in range(_BATCH):
            planes, light = _varied(*draw(), odd_lights, rng)
            yield Example(design.count(planes), light)

    def mixed_light(stage: Stage, _: int) -> Iterator[Example]:
        for _ in range(_BATCH // WINDOWS_A_SCENE):
            if rng.random() < _RELIT:
                planes, light = _varied(*draw(), odd_lights / _RELIT, rng)
                # Second lights are relative to the first. Drawn outright, they would teach a narrow prior.
                ratios = np.divide(*usual_lights[rng.integers(len(usual_lights), size=(2, 2))])
                yield from windows(compose(planes, light, light * ratios**0.7, rng), design, rng)
                continue
            planes, light, lights, _ = stage.draw(domain, rng)
            lights = np.broadcast_to(light[:, None, None], planes.shape) if lights is None else lights
            yield from windows((planes, lights), design, rng)

    if name == "ffcc":
        return design.solve(photographs, rng)
    return design.solve(
        functools.partial(mixed_light, picture_school(sets, root, seed).stage_for(simulator)), rng
    )


def _varied(
    planes: np.ndarray, light: np.ndarray, odd_lights: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """More patterns, odd lights and noise than the simulator gives: linear filters need them."""
    if rng.random() < _PATTERNS:
        planes = patchwork(light, rng)
    tint = np.exp(rng.normal(0, 0.3 if rng.random() < odd_lights else 0.03, 3)).astype(np.float32)
    planes, light = planes * tint[:, None, None], light * tint / np.linalg.norm(light * tint)
    if rng.random() < _NOISY:
        planes = add_noise(planes / (planes.max() or 1), 0.004 * 8 ** rng.random(), rng)
        planes = np.where(planes.min(axis=0) > 0, planes, 0)
    return planes / (planes.max() or 1), light
