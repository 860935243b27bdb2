"""Simulated mistakes of white balance: a scene rendered twice, with the wrong gains and the right ones."""

from typing import NamedTuple

import numpy as np

from ...colour.spaces import SRGB_CURVE, SRGB_TO_REFERENCE, to_uv
from ...kernels.rendered_training import render, undo_rendering

_CROSSTALK = SRGB_TO_REFERENCE / SRGB_TO_REFERENCE.sum(axis=1, keepdims=True) - np.eye(3)
# From daylight to tungsten in a camera's log-chroma, and across that towards green.
WARMER, GREENER = np.array([-0.62, 0.8]), np.array([0.7, 0.7])
# How far along that a mistake goes. Lamplight can be taken for daylight, but daylight only for shade.
LAMPLIGHT, DAYLIGHT = 1.5, 0.6
_GRAYS = np.geomspace(0.004, 1, 24, dtype=np.float32)[None].repeat(3, axis=0)
_MID_GRAY = float(SRGB_CURVE.encode(np.array(0.18)))


class Look(NamedTuple):
    """How a camera renders: its tone curve, and the matrices from sRGB's colours to its own and back."""

    toe: float
    bend: float
    into: np.ndarray
    back: np.ndarray

    def scene(self, codes: np.ndarray) -> np.ndarray:
        """Linear values with white at 1, from `codes` (3, ...)."""
        scene = np.empty(codes.shape, np.float32)
        undo_rendering(
            np.ascontiguousarray(codes, np.float32).reshape(3, -1), self.toe, self.bend, scene.reshape(3, -1)
        )
        return scene

    def codes(self, scene: np.ndarray) -> np.ndarray:
        codes = np.empty(scene.shape, np.float32)
        render(
            np.ascontiguousarray(scene, np.float32).reshape(3, -1), self.toe, self.bend, codes.reshape(3, -1)
        )
        return codes

    def lit(self, scene: np.ndarray, uv: np.ndarray) -> np.ndarray:
        """The scene under a light of log-chroma `uv`, in the camera's colours."""
        return mixed(self.back * np.exp([-uv[0], 0, -uv[1]]) @ self.into, scene)

    def mid_grays(self, lights: np.ndarray) -> np.ndarray:
        """The codes of a mid gray under `lights` (3, h, w), which are in the camera's colours."""
        scene = mixed(self.back, lights)
        level = self.scene(np.full((3, 1), _MID_GRAY))[1, 0]
        return self.codes(scene * (level / np.maximum(scene[1], scene.max(axis=0) / 4)))


def mixed(matrix: np.ndarray, planes: np.ndarray) -> np.ndarray:
    return (matrix.astype(np.float32) @ planes.reshape(len(planes), -1)).reshape(-1, *planes.shape[1:])


def random_look(rng: np.random.Generator, shoulder: float | None = None) -> Look:
    """Mostly a photographer's camera, and at times a machine's, which has no shoulder."""
    kind, place, toe, crosstalk = rng.random(4).tolist()
    if shoulder is None:
        shoulder = 0 if kind < 0.14 else place if kind < 0.3 else 0.7 + 0.38 * place
    into = np.eye(3) + _CROSSTALK * shoulder * (0.5 + 0.7 * crosstalk)
    return Look(0.03 + shoulder * (0.03 + 0.14 * toe), 0.21 + 0.55 * shoulder, into, np.linalg.inv(into))


def random_mistake(rng: np.random.Generator, unusual: float, warmest: float = LAMPLIGHT) -> np.ndarray:
    """Log-chroma of a wrong balance. A share of `unusual` ones lie off the axis from blue to orange."""
    if rng.random() < unusual:
        turn, size = rng.uniform(0, 2 * np.pi), rng.uniform(0.12, 0.75) * (2 if rng.random() < 0.12 else 1)
        return size * np.array([np.cos(turn), np.sin(turn)])
    warmth = (0.1 + rng.random() ** 1.3) * (warmest / 1.1 if rng.random() < 0.6 else -1.15)
    return (
        warmth * WARMER * np.exp(rng.normal(0, 0.12, 2))
        + rng.normal(0.01, 0.04 + 0.05 * abs(warmth)) * GREENER
    )


def with_headroom(scene: np.ndarray, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Brighten what is nearly white. It was brighter than a picture can say, so a cast leaves it blown."""
    whiteness = np.maximum(np.minimum(np.minimum(codes[0], codes[1]), codes[2]) - np.float32(0.92), 0)
    return scene * (1 + np.float32(rng.uniform(0, 900)) * whiteness * whiteness)


def gray_under(look: Look, uv: np.ndarray) -> np.ndarray:
    """The linear log-chroma of a mid gray, once rendered with this mistake."""
    return _mid_gray(look.codes(look.lit(_GRAYS, uv)))


def with_preset(codes: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """A colour map (9, 3), fitted to a real camera's rendering under a wrong preset."""
    products = np.concatenate([codes, codes * codes, codes[[0, 0, 1]] * codes[[1, 2, 2]]])
    return np.clip(mixed(terms.T, products), 0, 1)


def gray_under_preset(terms: np.ndarray) -> np.ndarray:
    return _mid_gray(with_preset(np.sqrt(_GRAYS), terms))


def _mid_gray(ramp: np.ndarray) -> np.ndarray:
    gray = np.array([np.interp(_MID_GRAY, ramp[1], channel) for channel in ramp])
    return to_uv(np.maximum(SRGB_CURVE.decode(gray), 0.18 / 16))
