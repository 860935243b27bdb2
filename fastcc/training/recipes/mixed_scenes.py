"""Simulated scenes for maps: one light or several, and surfaces that only look like a light."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...colour.spaces import SRGB_CURVE, to_rgb
from ..augment.distortion import add_noise, distort, resample
from ..augment.mixing import mix_lights
from . import casts
from .finished_scenes import exposed, sampled
from .furnishing import Furnisher
from .photographs import Photographs
from .rooms import Room
from .simulation import Simulator, choose_kind
from .synthetic import backdrop, blocks, patchwork, still_life

# Shares of the scenes, in sensor data and in rendered pictures.
_ROOMS = (0.18, 0.5)
# Shares of the other scenes.
_ONE_LIGHT, _STILL_LIFE, _PATTERNS, _MORE_BROADBAND = 0.33, 0.1, 0.2, 0.22
_REAL_PHOTOGRAPHS = 0.7
# The share of the scenes that are patterns of whole cells, where no cell holds an edge.
_BLOCKY = 0.07
# The chance of a painted wall, under one light and under several.
_WALLS = (0.25, 0.03)


class MixedScene(NamedTuple):
    """`light` is the scene's light, or about its mean. `lights` (3, h, w) is the unit light at each sample,
    or None for one light. `unfamiliar` marks a kind of sensor of which there are no training photographs."""

    planes: np.ndarray
    light: np.ndarray
    lights: np.ndarray | None
    unfamiliar: bool = False


class Stage:
    """`photographs` are all under one light. Real interiors hold several, so they must not be among them."""

    def __init__(
        self, simulator: Simulator, photographs: Photographs, rooms: Sequence[Room], furnisher: Furnisher
    ) -> None:
        self.simulator, self.photographs, self.rooms, self.furnisher = (
            simulator,
            photographs,
            rooms,
            furnisher,
        )

    def draw(self, domain: str, rng: np.random.Generator) -> MixedScene:
        """Draws again when clipping has left little of a scene."""
        while True:
            scene = self._rendered(rng) if domain == "rendered" else self._sensor(domain, rng)
            if np.count_nonzero(scene.planes[1]) > 64:
                return scene

    def _room(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return self.furnisher.furnish(self.rooms[int(rng.integers(len(self.rooms)))], rng)

    def _rendered(self, rng: np.random.Generator) -> MixedScene:
        look, (kind, source, lighting, walled) = casts.random_look(rng), rng.random(4).tolist()
        lights = None
        if kind < _ROOMS[True]:
            scene, lights = self._room(rng)
            scene = scene * np.float32(2 ** rng.uniform(-3.6, -1.7) / np.median(scene[1, ::3, ::3]))
        else:
            if source < _REAL_PHOTOGRAPHS:
                codes = self.photographs.view(int(rng.integers(len(self.photographs.codes))), rng)
                scene = casts.with_headroom(look.scene(codes), codes, rng)
            else:
                scene = exposed(
                    self.simulator.balanced(rng)[0] if source < 0.9 else patchwork(np.ones(3), rng), rng
                )
            one_light = lighting < (0.5 if source < _REAL_PHOTOGRAPHS else _ONE_LIGHT)
            if walled < _WALLS[not one_light] / 2:
                scene = backdrop(scene, rng)
            if not one_light:
                first, others = _about_white(rng)
                lights = mix_lights(scene, first, others, rng, least=0.05)[1]
                lights = lights / lights[1]
        mistake = (
            casts.random_mistake(rng, 0.1) * 0.7
            if rng.random() < 0.3
            else rng.normal(0.06, 0.1) * casts.WARMER
        )
        tint = np.exp([-mistake[0], 0, -mistake[1]], dtype=np.float32)[:, None, None]
        lit = tint if lights is None else lights * tint
        codes = look.codes(casts.mixed(look.back, casts.mixed(look.into, scene) * lit))
        planes = sampled(np.clip(add_noise(codes, 0.012 * rng.random() ** 2, rng), 0, 1)).planes
        grays = _unit(np.maximum(SRGB_CURVE.decode(look.mid_grays(lit)), np.float32(0.005)))
        return MixedScene(planes, grays.mean(axis=(1, 2)), None if lights is None else grays)

    def _sensor(self, domain: str, rng: np.random.Generator) -> MixedScene:
        indoors, lighting, patterned, walled, broadband = rng.random(5).tolist()
        kind = choose_kind(domain, rng)
        if kind == "sensor" and broadband < _MORE_BROADBAND:
            kind = "broadband"
        planes, light = self.simulator.draw(kind, rng)
        if indoors < _ROOMS[False]:
            scene, lights = self._room(rng)
            lights = lights * light.astype(np.float32)[:, None, None]
            planes = casts.mixed(casts.random_look(rng, 1).into, scene) * lights
            planes = distort(planes / planes.max(), rng).planes
            return MixedScene(planes, light, _unit(lights)[:, : planes.shape[1], : planes.shape[2]])
        if patterned < _PATTERNS:
            planes = distort(patchwork(light, rng), rng).planes
        one_light, blocky = lighting < _ONE_LIGHT, patterned < _BLOCKY
        if walled := walled < _WALLS[not one_light]:
            planes = backdrop(planes, rng, light)
            planes /= planes.max()
        unfamiliar = kind == "broadband" and patterned >= _PATTERNS and not walled
        if one_light:
            return MixedScene(blocks([planes], rng)[0] if blocky else planes, light, None, unfamiliar)

        first, others = _about_white(rng)
        if lighting > _ONE_LIGHT + _STILL_LIFE:
            planes, lights = mix_lights(
                planes * first.astype(np.float32)[:, None, None], light * first, light * others, rng
            )
            planes, lights = blocks([planes, lights], rng) if blocky else (planes, lights)
            return MixedScene(planes, light, lights, unfamiliar)
        planes, share = still_life(rng)
        first, second = light * first, light * first**0.4 * others[0] ** 0.6
        lights = np.multiply.outer(first / first[1], 1 - share) + np.multiply.outer(second / second[1], share)
        return MixedScene(resample(planes * lights).planes, light, _unit(lights), unfamiliar)


def _unit(lights: np.ndarray) -> np.ndarray:
    return lights / np.linalg.norm(lights, axis=0)


def _about_white(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A light, and two more (2, 3), mostly of other temperatures. White is the first, or lies past it."""
    if rng.random() < 0.15:
        steps = rng.normal(0, 0.45, (2, 2))
    else:
        steps = rng.normal(
            rng.choice([-1, 1], (2, 1)) * rng.uniform(0.15, 1.1, (2, 1)) ** 1.2 * casts.WARMER, 0.04
        )
    start = -steps[0] * max(0, rng.uniform(-0.6, 1))
    return to_rgb(start), to_rgb(start + steps)
