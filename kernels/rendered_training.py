"""For training on rendered pictures: a camera's rendering and its inverse, and the colour difference."""

import numpy as np

from .arithmetic import ONE, ZERO, decode, exp, larger, log, smaller
from .compilation import inline, kernel
from .rendered import (
    SRGB,
    Colour,
    corrected,
    folded,
    gains_for,
    rendered,
    times,
    to_camera,
    tone_of,
    unrendered,
)

# Linear sRGB to XYZ, with white at (1, 1, 1).
_TO_XYZ = tuple(
    tuple(np.array(row, np.float32))
    for row in ((0.4339, 0.3762, 0.1899), (0.2126, 0.7152, 0.0722), (0.0177, 0.1095, 0.8728))
)
# Lightness counts for this much beside colour, since exposure is not white balance's business.
_LIGHTNESS = np.float32(0.4)


@kernel
def undo_rendering(codes: np.ndarray, toe: float, bend: float, out: np.ndarray) -> None:
    """Scene values `out` (3, n), with white at 1, from `codes` (3, n)."""
    tone = np.float32(toe), np.float32(bend)
    scale = ONE / (ONE + tone[0]) - tone[1]
    for i in range(codes.shape[1]):
        scene, denominator = unrendered((codes[0, i], codes[1, i], codes[2, i]), tone)
        factor = scale / denominator
        out[0, i], out[1, i], out[2, i] = scene[0] * factor, scene[1] * factor, scene[2] * factor


@kernel
def render(scene: np.ndarray, toe: float, bend: float, out: np.ndarray) -> None:
    """The reverse, clipped to 0..1."""
    tone = np.float32(toe), np.float32(bend)
    scale = ONE / (ONE + tone[0]) - tone[1]
    for i in range(scene.shape[1]):
        red, green, blue = rendered((scene[0, i], scene[1, i], scene[2, i]), scale, tone)
        out[0, i], out[1, i], out[2, i] = smaller(red, ONE), smaller(green, ONE), smaller(blue, ONE)


@inline
def _compressed(value: np.float32) -> np.float32:
    root = exp(log(larger(value, np.float32(1e-6))) / np.float32(3))
    return root if value > np.float32(0.008856) else np.float32(7.787) * value + np.float32(16 / 116)


@inline
def _lab(codes: Colour) -> Colour:
    x, y, z = times(_TO_XYZ, (decode(codes[0], SRGB), decode(codes[1], SRGB), decode(codes[2], SRGB)))
    x, y, z = _compressed(x), _compressed(y), _compressed(z)
    return np.float32(116) * y, np.float32(500) * (x - y), np.float32(200) * (y - z)


@kernel
def differences_left(pixels: np.ndarray, wanted: np.ndarray, lights: np.ndarray, out: np.ndarray) -> None:
    """The mean colour difference `out` (N, K) from `wanted`, once `pixels` are corrected for each light.

    Both are codes (N, 3, n), and `lights` (N, K, 3) holds u, v and the shoulder. As in CIE94, differences
    count for less between vivid colours.
    """
    count = pixels.shape[2]
    aims = np.empty((4, count), np.float32)
    for n in range(len(pixels)):
        for i in range(count):
            lightness, a, b = _lab((wanted[n, 0, i], wanted[n, 1, i], wanted[n, 2, i]))
            aims[0, i], aims[1, i], aims[2, i] = lightness, a, b
            aims[3, i] = ONE / (ONE + np.float32(0.03) * np.sqrt(a * a + b * b))
        for k in range(lights.shape[1]):
            tone, into = tone_of(lights[n, k, 2]), to_camera(lights[n, k, 2])
            matrix, total = folded(into, gains_for(lights[n, k, 0], lights[n, k, 1], tone, into)), ZERO
            for i in range(count):
                lightness, a, b = _lab(
                    corrected((pixels[n, 0, i], pixels[n, 1, i], pixels[n, 2, i]), tone, matrix)
                )
                lightness = _LIGHTNESS * (lightness - aims[0, i])
                a, b = (a - aims[1, i]) * aims[3, i], (b - aims[2, i]) * aims[3, i]
                total += np.sqrt(lightness * lightness + a * a + b * b + np.float32(0.04))
            out[n, k] = total / np.float32(count)
