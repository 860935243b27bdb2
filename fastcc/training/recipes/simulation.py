"""Training examples: real scenes, as simulated cameras would have recorded or rendered them."""

import bisect
import itertools
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...colour.camera import Camera
from ...colour.spaces import D65_XYZ, REFERENCE_WHITE, SRGB_TO_REFERENCE, XYZ_TO_SRGB, to_rgb, to_uv
from ...kernels.linearisation import convert
from ..augment.distortion import crop, distort, paste
from ..data.dataset import Dataset
from .rendering import render
from .synthetic import backdrop, patchwork, still_life

Example = tuple[np.ndarray, np.ndarray]

_BLENDS = 512
# The chance of pasting in one more scene under the same light, so that none is learnt by heart.
_COLLAGE = 0.6
_PATTERNS = 0.06
# A light with this much less blue than daylight, in log-chroma, is a lamp.
_LAMPLIT = 0.25
# The chance of a large plain surface, in a photograph and in a pattern.
_BACKDROPS = (0.05, 0.2)
_REFERENCE_UV = to_uv(REFERENCE_WHITE)
_REFERENCE_TO_SRGB = np.linalg.inv(SRGB_TO_REFERENCE)
# Daylight whites in log-chroma, reaching past the Raspberry Pi sensors on every side.
_WIDE_WHITES = ((0.25, 0.0), (1.3, 0.65))
# The kinds of frame that these domains meet, and how often.
_MIXTURES = {
    "camera": {"sensor": 0.88, "no-prior": 0.03, "broadband": 0.09},
    "any": {"sensor": 0.73, "no-prior": 0.03, "broadband": 0.09, "encoded": 0.12, "rendered": 0.03},
}


def choose_kind(domain: str, rng: np.random.Generator) -> str:
    """One of the kinds of frame that a domain meets. `Simulator.draw` takes a kind too."""
    if (mixture := _MIXTURES.get(domain)) is None:
        return domain
    return list(mixture)[bisect.bisect([*itertools.accumulate(mixture.values())][:-1], rng.random())]


class Simulator:
    """Draws examples from `sets`. Only their own cameras' matrices and lights are used."""

    def __init__(self, sets: Sequence[Dataset], root: Path) -> None:
        matrices = json.loads((root / "xyz_to_camera.json").read_text())
        self._planes: list[np.ndarray] = []
        self._cameras: list[Camera] = []
        lights, weights = [], []
        for data in (data.informative() for data in sets):
            self._planes += [data.samples(index).planes for index in range(len(data))]
            self._cameras += _calibrations(data, matrices)
            lights.append(data.illuminants)
            # A large set counts for more than a small one, but not in proportion.
            weights += [len(data) ** -0.5] * len(data)
        self._lights = np.concatenate(lights)
        self._shares = np.cumsum(weights) / np.sum(weights)
        self._blends = _blended_cameras(list(dict.fromkeys(self._cameras)))
        self.reference_lights = np.array(
            [camera.to_reference @ light for camera, light in zip(self._cameras, self._lights, strict=True)]
        )

    def draw(self, domain: str, rng: np.random.Generator) -> Example:
        """Planes with some usable samples, and their light. `domain` is a model's domain, or "no-prior"."""
        domain = choose_kind(domain, rng)
        while True:
            planes, light, camera = self._any_scene(rng, 0.3 if domain == "broadband" else 0.01)
            if domain in ("rendered", "encoded"):
                balanced = _REFERENCE_TO_SRGB @ self._reference_balance(camera, light)
                samples, light = render(planes, balanced, domain == "encoded", rng)
            else:
                matrix = self._to_sensor(domain, camera, light, rng)
                convert(planes, matrix.astype(np.float32))
                samples, light = distort(planes, rng), np.maximum(matrix @ light, 1e-2)
            if samples.usable >= 32:
                return samples.planes, light / np.linalg.norm(light)

    def balanced(self, rng: np.random.Generator) -> tuple[np.ndarray, bool]:
        """A scene in linear sRGB, rightly balanced, and whether it was taken by lamplight."""
        planes, light, camera = self._any_scene(rng, 0.01)
        convert(planes, (_REFERENCE_TO_SRGB @ self._reference_balance(camera, light)).astype(np.float32))
        return planes, bool(to_uv(camera.to_reference @ light)[1] > _REFERENCE_UV[1] + _LAMPLIT)

    def _any_scene(
        self, rng: np.random.Generator, still_lifes: float
    ) -> tuple[np.ndarray, np.ndarray, Camera]:
        planes, light, camera = self._scene(rng)
        if (made_up := rng.random()) < _PATTERNS:
            planes = patchwork(light, rng)
        elif made_up < _PATTERNS + still_lifes:
            planes = still_life(rng)[0] * light.astype(np.float32)[:, None, None]
        if rng.random() < _BACKDROPS[made_up < _PATTERNS]:
            planes = backdrop(planes, rng, light)
        return planes, light, camera

    def _scene(self, rng: np.random.Generator, collage: bool = True) -> tuple[np.ndarray, np.ndarray, Camera]:
        index = int(np.searchsorted(self._shares, rng.random()))
        light = self._lights[index]
        camera = self._cameras[index]
        planes = crop(self._planes[index], rng)
        while collage and rng.random() < _COLLAGE:
            other, other_light, other_camera = self._scene(rng, collage=False)
            gains = (camera.to_reference @ light) / np.maximum(other_camera.to_reference @ other_light, 1e-2)
            convert(other, (camera.from_reference * gains @ other_camera.to_reference).astype(np.float32))
            paste(planes, other, rng)
        return planes, light, camera

    @staticmethod
    def _reference_balance(camera: Camera, light: np.ndarray) -> np.ndarray:
        """To the reference sensor under daylight."""
        return (REFERENCE_WHITE / (camera.to_reference @ light))[:, None] * camera.to_reference

    def _to_sensor(
        self, domain: str, camera: Camera, light: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The matrix that relights a scene and shows it to another sensor."""
        own = np.maximum(camera.to_reference @ light, 1e-2)
        relit = own * np.exp(rng.normal(0, 0.06) * np.array([1, 0, -1]))
        if rng.random() < 0.15:
            relit = self.reference_lights[rng.integers(len(self.reference_lights))]
        matrix = (relit / own)[:, None] * camera.to_reference

        target = camera if rng.random() < 0.25 else self._blends[rng.integers(_BLENDS)]
        shift = rng.normal(0, 0.015 if domain == "calibrated" else 0.04, 2)
        if domain == "calibrated" and rng.random() < 0.8:
            return to_rgb(shift)[:, None] * matrix * np.sqrt(3)
        matrix = target.from_reference @ matrix
        white = to_uv(target.from_reference @ REFERENCE_WHITE)
        if domain == "calibrated":
            # All that a gray card can tell about a sensor is its white.
            shift += _REFERENCE_UV - white
        elif domain == "no-prior":
            shift = rng.normal(0.1, 0.45, 2) - to_uv(np.maximum(matrix @ light, 1e-2))
        elif domain == "broadband":
            # Stacked and weakly filtered sensors see pale colours, and a daylight close to neutral.
            paleness = rng.uniform(0.1, 0.6)
            matrix = ((1 - paleness) * np.eye(3) + paleness / 3) / to_rgb(white) @ matrix / np.sqrt(3)
            shift = rng.normal(0.05, 0.15, 2)
        elif rng.random() < 0.3:
            shift = rng.uniform(*_WIDE_WHITES) - white
        return to_rgb(shift)[:, None] * matrix * np.sqrt(3)


def _calibrations(data: Dataset, matrices: dict) -> list[Camera]:
    """One an image. A camera without matrices is taken to have seen the same lights as the set's others."""
    names = np.array(data.cameras)
    cameras = {name: Camera(m["D65"], m.get("A")) for name in np.unique(names) if (m := matrices.get(name))}
    known = [data.illuminants[names == name] @ camera.to_reference.T for name, camera in cameras.items()]
    usual = to_uv(np.concatenate(known)).mean(axis=0)
    for name in sorted(set(names) - cameras.keys()):
        gains = to_rgb(to_uv(data.illuminants[names == name]).mean(axis=0) - usual)
        cameras[name] = Camera(gains[:, None] / gains[1] * SRGB_TO_REFERENCE @ XYZ_TO_SRGB)
    return [cameras[name] for name in names]


def _blended_cameras(real: list[Camera]) -> list[Camera]:
    """Sensors between pairs of real ones, and a little beyond them."""
    rng = np.random.default_rng(0)
    pairs = np.array([(camera.xyz_to_camera, camera.xyz_to_camera_a) for camera in real])
    pairs /= (pairs[:, :1, 1:2] @ D65_XYZ)[..., None]
    blends = []
    for _ in range(_BLENDS):
        first, second = pairs[rng.integers(len(pairs), size=2)]
        blend = first + rng.uniform(-0.25, 1.25) * (second - first)
        white = blend[0] @ D65_XYZ
        crosstalk = rng.normal(0, 0.035, (3, 3)) + rng.normal(0, 0.035)
        crosstalk += np.diag(1 - crosstalk.sum(axis=1))
        blends.append(Camera(*(white[:, None] * crosstalk / white @ blend)))
    return blends
