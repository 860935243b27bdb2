"""Examples of finished pictures, with and without a mistake: real photographs and rendered sensor scenes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...balancing.correction import balance
from ...frames.frame import Frame
from ...frames.sampling import Samples
from ...light import Light
from ...posterior import Posterior
from ..augment.distortion import add_noise, blur, resample
from . import casts
from .photographs import Photographs
from .simulation import Simulator
from .synthetic import backdrop, graphic

_LUMA = np.array([0.2126, 0.7152, 0.0722])
_NO_CAST = np.zeros(2)
# Pictures with no cast say little about what a cast is. At full weight they would shrink every answer.
_UNCAST = 0.15
# The share of landscapes that are relit as by a low sun.
_LOW_SUN = 0.12
# The light that a sensor sees in daylight, when nothing balances it.
_SENSOR_GREEN = np.array([0.6, 0.45])


class Finished(NamedTuple):
    """Codes (3, h, w) as `taken` and as `wanted`, and `gray` and `known` as in `cast_loss.Targets`."""

    taken: np.ndarray
    wanted: np.ndarray
    gray: np.ndarray
    known: float = 1.0


class Verdicts(NamedTuple):
    """A row a photograph. `casts` (u, v, shoulder) are real mistakes, and `warmths` are too slight to count
    as one. `weights` say how often to draw it, and `moods` that its light is meant to stay."""

    casts: np.ndarray
    warmths: np.ndarray
    weights: np.ndarray
    moods: np.ndarray


class Studio:
    """`shares` are those of sensor scenes and of graphics, and of mistakes among the photographs."""

    def __init__(
        self,
        simulator: Simulator,
        photographs: Photographs,
        verdicts: Verdicts | None,
        presets: np.ndarray,
        shares: Sequence[float],
    ) -> None:
        count = len(photographs.codes)
        verdicts = verdicts or Verdicts(
            np.zeros((count, 3)), np.zeros((count, 3)), np.ones(count), np.zeros(count, bool)
        )
        self.simulator, self.photographs, self.verdicts = simulator, photographs, verdicts
        # Flowers, clothes and goods come in every colour. Skin, sky and food do not.
        self._any_hue = photographs.of("flowers", "clothing", "grocery", "imagenet1k")
        self._landscapes = photographs.of("intel-scenes", "pexels-day-night")
        self._daylit = self._landscapes | photographs.of("flowers", "grocery", "cid22", "clic-kodak")
        self._sensor, self._graphics, self._mistakes = shares
        self._cumulative = np.cumsum(verdicts.weights) / verdicts.weights.sum()
        self._presets = [(terms, casts.gray_under_preset(terms)) for terms in presets.reshape(-1, 9, 3)]
        # A preset that suited its scene is no mistake.
        self._presets = [preset for preset in self._presets if np.hypot(*preset[1]) > 0.15]

    def draw(self, rng: np.random.Generator) -> Finished:
        kind = rng.random()
        if kind < self._graphics:
            return Finished(picture := graphic(rng), picture, _NO_CAST, 0)
        if kind < self._graphics + self._sensor:
            return self._sensor_scene(rng)
        return self._photograph(self.choose(rng), rng)

    def choose(self, rng: np.random.Generator) -> int:
        return int(np.searchsorted(self._cumulative, rng.random()))

    def _sensor_scene(self, rng: np.random.Generator) -> Finished:
        scene, lamplit = self.simulator.balanced(rng)
        scene, look = exposed(scene, rng), casts.random_look(rng)
        # With sensor scenes alone there is no mood to be confused with.
        warmest = casts.LAMPLIGHT if lamplit or self._sensor == 1 or rng.random() < 0.2 else casts.DAYLIGHT
        if (kind := rng.random()) < 0.11:
            return _unprocessed(scene, rng)
        if kind < 0.26:
            return _filtered(look.codes(scene), casts.random_mistake(rng, 0.7, warmest), rng)
        mistaken = kind < 0.85
        return _rendered(scene, look, casts.random_mistake(rng, 0.3, warmest) if mistaken else _NO_CAST, rng)

    def _varied(self, codes: np.ndarray, index: int, rng: np.random.Generator) -> np.ndarray:
        """Other colours and contrast under the same light, so that no photograph is learnt by heart."""
        anything = self._any_hue[index] and rng.random() < 0.35
        turn = rng.uniform(-np.pi, np.pi) if anything else rng.normal(0, 0.07)
        gray = np.full((3, 3), 1 / 3)
        about_gray = np.cos(turn) * (np.eye(3) - gray) + np.sin(turn) * np.cross(
            np.eye(3), 3**-0.5 * np.ones(3)
        )
        codes = np.clip(casts.mixed(gray + 2 ** rng.normal(-0.03, 0.15) * about_gray, codes), 0, 1)
        return codes * (1 + np.float32(rng.uniform(-0.45, 0.3)) * (1 - codes))

    def _photograph(self, index: int, rng: np.random.Generator) -> Finished:
        taken = wanted = self.photographs.view(index, rng)
        cast, mood = self.verdicts.casts[index], self.verdicts.moods[index]
        if cast[:2].any():
            wanted = without_cast(taken, cast)
        elif not mood:
            taken = wanted = self._varied(taken, index, rng)
        if mood or (self._landscapes[index] and rng.random() < _LOW_SUN):
            # A sunset that is a little redder is still a sunset, and a landscape that is much redder is one.
            look, warmth = casts.random_look(rng), rng.normal(0, 0.14) if mood else rng.uniform(0.8, 1.6)
            scene = casts.with_headroom(look.scene(taken), taken, rng) * np.float32(
                2 ** rng.normal(-0.2, 0.5)
            )
            taken = look.codes(look.lit(scene, warmth * casts.WARMER + rng.normal(0, 0.05, 2)))
            return Finished(taken, taken, _NO_CAST, 0)
        if rng.random() > self._mistakes * (0.4 if cast[:2].any() else 1):
            if rng.random() < 0.04 and not cast[:2].any():
                look = casts.random_look(rng)
                taken = wanted = look.codes(backdrop(look.scene(taken), rng))
            return Finished(taken, wanted, cast[:2], 1 if cast[:2].any() else _UNCAST)
        warmest = casts.DAYLIGHT if self._daylit[index] and not cast[:2].any() else casts.LAMPLIGHT
        if (kind := rng.random()) < 0.04 and not self._daylit[index]:
            return _unprocessed(casts.random_look(rng).scene(wanted), rng)
        if kind < 0.09:
            return _filtered(wanted, casts.random_mistake(rng, 0.4, warmest), rng)
        if kind < 0.34:
            terms, gray = self._presets[rng.integers(len(self._presets))]
            return Finished(casts.with_preset(wanted, terms), wanted, gray)
        look, mistake = casts.random_look(rng), casts.random_mistake(rng, 0.14, warmest)
        # Nobody can tell a picture's own warmth from more of the same, so both are to go.
        if mistake @ casts.WARMER > 0 and (own := self.verdicts.warmths[index])[:2].any():
            wanted = without_cast(wanted, own)
        scene = casts.with_headroom(look.scene(wanted), wanted, rng)
        if rng.random() < 0.04:
            scene = backdrop(scene, rng)
        return _rendered(scene * np.float32(2 ** (0.3 - rng.gamma(2, 0.4))), look, mistake, rng)


def sampled(codes: np.ndarray, encoding: str | None = "srgb") -> Samples:
    """As an 8-bit picture would be or, with no encoding, its values as floats."""
    return resample(np.rint(codes * np.float32(255)), encoding, 255 if encoding else None)


def without_cast(codes: np.ndarray, cast: np.ndarray) -> np.ndarray:
    """`codes` (3, h, w), corrected for a (u, v, shoulder)."""
    u, v, shoulder = cast.tolist()
    light = Light(Posterior(u, v, shoulder=shoulder), "srgb")
    return balance(Frame(codes.transpose(1, 2, 0), encoding="srgb"), light).transpose(2, 0, 1)


def exposed(scene: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Linear sRGB with a camera's saturation, noise reduction and exposure, in which white is 1."""
    saturation = rng.uniform(0.9, 1.35)
    scene = np.maximum(casts.mixed(saturation * np.eye(3) + (1 - saturation) * _LUMA, scene), 0)
    if rng.random() < 0.5:
        scene = _smoother_colour(scene, rng)
    levels = np.sort(scene[1, ::3, ::3], axis=None)
    typical = max(float(levels[int(0.95 * len(levels))]), 2.5 * float(levels.mean()), 1e-4)
    return scene * np.float32(2 ** rng.uniform(-2.9, -0.1) / typical)


def _smoother_colour(scene: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    soft = blur(scene, rng)
    sharp = scene[1, : soft.shape[1], : soft.shape[2]]
    return soft * (sharp / (soft[1] + np.float32(1e-6))) if rng.random() < 0.6 else soft


def _unprocessed(scene: np.ndarray, rng: np.random.Generator) -> Finished:
    """A machine's frame: sensor values with neither balance nor colour matrix, and perhaps no gamma."""
    uv = rng.normal(_SENSOR_GREEN, 0.14) + rng.uniform(0, 0.8) * casts.WARMER
    scene, look = casts.mixed(casts.random_look(rng, 1).into, scene), casts.random_look(rng, 0)
    power = 1.0 if rng.random() < 0.5 else rng.uniform(1.5, 2.2)
    return _rendered(np.maximum(scene, 0) ** np.float32(power), look, power * uv, rng)


def _filtered(codes: np.ndarray, uv: np.ndarray, rng: np.random.Generator) -> Finished:
    """A cast put on after rendering, as by an editor, a screen or a scanner. It tints the highlights too."""
    look = casts.random_look(rng, 0)
    dimming = np.exp(min(0, *uv) * min(1, rng.uniform(0, 2)))
    return _rendered(look.scene(codes) * np.float32(dimming), look, uv, rng)


def _rendered(scene: np.ndarray, look: casts.Look, uv: np.ndarray, rng: np.random.Generator) -> Finished:
    taken, wanted = look.codes(look.lit(scene, uv)), look.codes(scene)
    if (flaw := rng.random()) < 0.08:
        black = np.float32(rng.uniform(0.01, 0.08))
        taken, wanted = black + (1 - black) * taken, black + (1 - black) * wanted
    elif flaw < 0.5:
        taken = np.clip(add_noise(taken, rng.uniform(0, 0.012), rng), 0, 1)
    return (
        Finished(taken, wanted, casts.gray_under(look, uv))
        if uv.any()
        else Finished(taken, wanted, uv, _UNCAST)
    )
