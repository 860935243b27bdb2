"""Simulated finished photographs: colour matrix, tone curve and 8 bits, well or badly balanced."""

import numpy as np

from ...colour.spaces import SRGB_CURVE, SRGB_TO_REFERENCE
from ...frames.sampling import Samples
from ..augment.distortion import blur, resample

_LUMA = np.array([0.2126, 0.7152, 0.0722])
_REFERENCE_TO_SRGB = np.linalg.inv(SRGB_TO_REFERENCE)
_WELL_BALANCED = 0.4


def random_cast(rng: np.random.Generator, degrees: float) -> np.ndarray:
    """A colour this far from white, with green 1. Most lie from blue to orange, as real mistakes do."""
    turn = rng.normal(0, 0.3) + np.pi * rng.integers(2) if rng.random() < 0.6 else rng.uniform(0, 2 * np.pi)
    direction = np.cos(turn) * np.array([1, 0, -1]) / 2**0.5 + np.sin(turn) * np.array([-1, 2, -1]) / 6**0.5
    colour = 1 / 3**0.5 + np.tan(np.radians(degrees)) * direction
    return colour / colour[1]


def render(
    planes: np.ndarray,
    to_srgb: np.ndarray,
    keep_encoded: bool,
    rng: np.random.Generator,
    degrees: float | None = None,
) -> tuple[Samples, np.ndarray]:
    """Samples of a rendering of sensor `planes`, and the colour that gray has in them.

    `to_srgb` gives rightly balanced linear sRGB. `degrees` is the size of the cast, random by default.
    With `keep_encoded`, samples and colour stay in sRGB's own values, as an undeclared array's do.
    """
    if degrees is None:
        degrees = 0 if rng.random() < _WELL_BALANCED else rng.uniform(3, 29)
    cast = random_cast(rng, degrees)
    in_camera = rng.random() < 0.5
    saturation, contrast = rng.uniform(0.85, 1.3), rng.uniform(0, 0.6)
    matrix = (saturation * np.eye(3) + (1 - saturation) * _LUMA) @ to_srgb
    if in_camera:
        gains = SRGB_TO_REFERENCE @ cast / SRGB_TO_REFERENCE.sum(axis=1)
        matrix = _REFERENCE_TO_SRGB * gains @ SRGB_TO_REFERENCE @ matrix
    if rng.random() < 0.3:
        planes = blur(planes, rng)
    linear = (matrix.astype(np.float32) @ planes.reshape(3, -1)).reshape(planes.shape)
    brightness = np.sort(linear[:, ::3, ::3].max(axis=0), axis=None)
    linear *= np.float32(rng.uniform(0.5, 1.3) / max(brightness[int(len(brightness) * 0.96)], 1e-3))

    # A tone curve bends a cast, so the label is a gray of the picture's usual level, rendered alike.
    level = np.clip(1.5 * linear[1].mean(), 0.03, 0.5 / cast.max())
    gray = (level * (cast if in_camera else np.ones(3)))[:, None, None]
    picture, gray = _tone(linear, contrast), _tone(gray, contrast)
    if degrees and not in_camera:
        filter_ = (cast / cast.max() ** rng.random()).astype(np.float32)[:, None, None]
        picture, gray = (
            SRGB_CURVE.encode(np.minimum(SRGB_CURVE.decode(x) * filter_, 1)) for x in (picture, gray)
        )
    codes = np.rint(255 * (_compressed(picture, rng) if rng.random() < 0.4 else picture))
    if keep_encoded:
        return resample(codes), gray.ravel()
    return resample(codes, "srgb", 255), SRGB_CURVE.decode(gray).ravel()


def _compressed(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Chroma as JPEG and video keep it: coarser than brightness, in space and in level."""
    luma = np.tensordot(_LUMA.astype(np.float32), picture, 1)
    chroma, bleed = picture - luma, 0.25 * rng.random() ** 2
    for view in (chroma, chroma.swapaxes(1, 2)):
        flow = bleed * (view[:, 1:] - view[:, :-1])
        view[:, :-1] += flow
        view[:, 1:] -= flow
    step = rng.uniform(0.5, 2.2) / 255
    return np.clip(luma + step * np.rint(chroma / step), 0, 1)


def _tone(linear: np.ndarray, contrast: float) -> np.ndarray:
    encoded = SRGB_CURVE.encode(np.clip(linear, 0, 1))
    return encoded + contrast * encoded * (1 - encoded) * (2 * encoded - 0.8)
