"""Simulated scenes for the local network: one light or several, and surfaces that only look like a light."""

from typing import NamedTuple

import numpy as np

from ...colour.spaces import to_rgb
from ..augment.distortion import distort, resample
from ..augment.mixing import mix_lights
from .simulation import Simulator, choose_kind
from .synthetic import backdrop, blocks, patchwork, still_life

# From daylight towards tungsten, in log-chroma.
_WARMER = np.array([-0.7, 0.85])
# Shares of the scenes.
_ONE_LIGHT, _STILL_LIFE, _PATTERNS, _MORE_BROADBAND = 0.35, 0.08, 0.2, 0.16
# The share of the scenes that are patterns of whole cells, where no cell holds an edge.
_BLOCKY = 0.07
# The chance of a painted wall, under one light and under several.
_WALLS = (0.3, 0.04)


class MixedScene(NamedTuple):
    """`lights` is the unit light at each sample (3, h, w), or None for one light.

    `unfamiliar` marks a kind of sensor of which there are no real training photographs.
    """

    planes: np.ndarray
    lights: np.ndarray | None
    unfamiliar: bool


def mixed_scene(simulator: Simulator, domain: str, rng: np.random.Generator) -> MixedScene:
    """Draws again when clipping has left nothing of a scene."""
    while not (scene := _draw(simulator, domain, rng)).planes.any():
        pass
    return scene


def _draw(simulator: Simulator, domain: str, rng: np.random.Generator) -> MixedScene:
    lighting, patterned, walled, broadband = rng.random(4).tolist()
    kind = choose_kind(domain, rng)
    if kind == "sensor" and broadband < _MORE_BROADBAND:
        kind = "broadband"
    planes, light = simulator.draw(kind, rng)
    if patterned < _PATTERNS and kind != "encoded":
        planes = distort(patchwork(light, rng), rng).planes
    walled = walled < _WALLS[lighting >= _ONE_LIGHT]
    if walled and planes.any():
        planes = backdrop(planes, rng, light)
    unfamiliar = kind == "broadband" and patterned >= _PATTERNS and not walled
    blocky = patterned < _BLOCKY and kind != "encoded"
    if lighting < _ONE_LIGHT:
        return MixedScene(blocks([planes], rng)[0] if blocky else planes, None, unfamiliar)

    steps = _steps(rng)
    # Half the time the scene's real light lies between the two new ones.
    back = to_rgb(-steps[0] * max(0, rng.uniform(-1, 1)))
    first = light * back
    if lighting > _ONE_LIGHT + _STILL_LIFE:
        planes = planes * back.astype(np.float32)[:, None, None]
        planes, lights = mix_lights(planes, first, first * to_rgb(steps), rng)
        if blocky:
            planes, lights = blocks([planes, lights], rng)
        return MixedScene(planes, lights, unfamiliar)
    planes, share = still_life(rng)
    second = first * to_rgb(0.6 * steps[0])
    lights = np.multiply.outer(first / first[1], 1 - share) + np.multiply.outer(second / second[1], share)
    return MixedScene(resample(planes * lights).planes, lights / np.linalg.norm(lights, axis=0), unfamiliar)


def _steps(rng: np.random.Generator) -> np.ndarray:
    """(2, 2): two more lights, relative to the first. Most differ from it in temperature."""
    if rng.random() < 0.2:
        return rng.normal(0, 0.45, (2, 2))
    lengths = rng.choice([-1, 1], (2, 1)) * rng.uniform(0.15, 1, (2, 1)) ** 1.3
    return rng.normal(lengths * _WARMER, 0.04)
