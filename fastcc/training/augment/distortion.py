"""Changes to planes (3, h, w) that leave the light alone: framing, blur, noise, clipping."""

import numpy as np

from ...frames.frame import Frame
from ...frames.sampling import Samples, sample

# Drawing fresh noise would cost more than the rest of an example.
_NOISE = np.random.default_rng(0).standard_normal((3, 128, 128), np.float32)
# Red and blue photosites sit on opposite sides of green, so they err in opposite directions.
_OPPOSED = np.array([0.8, -0.8], np.float32)[:, None, None]
_FRINGED = 0.65


def crop(planes: np.ndarray, rng: np.random.Generator, smallest: float = 0.45) -> np.ndarray:
    """A copy of a random part, often nearly all."""
    _, height, width = planes.shape
    size, aspect, top, left = rng.random(4).tolist()
    share = 1 - (1 - smallest) * size**1.5
    rows = max(1, round(height * min(1, share * (0.85 + 0.3 * aspect))))
    columns = max(1, round(width * min(1, share * (1.15 - 0.3 * aspect))))
    y, x = int(top * (height - rows + 1)), int(left * (width - columns + 1))
    return planes[:, y : y + rows, x : x + columns].copy()


def paste(planes: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> None:
    """Cover a strip along one edge of `planes` with part of `other`, at about the same exposure."""
    if rng.random() < 0.5:
        planes, other = planes.swapaxes(1, 2), other.swapaxes(1, 2)
    if rng.random() < 0.5:
        planes, other = planes[:, ::-1], other[:, ::-1]
    rows = min(other.shape[1], int(planes.shape[1] * rng.uniform(0.15, 0.6)))
    columns = min(other.shape[2], planes.shape[2])
    exposure = float(planes[1].mean() / (other[1].mean() + 1e-6)) * 2 ** rng.normal(0, 0.7)
    planes[:, :rows, :columns] = other[:, :rows, :columns] * np.float32(exposure)


def blur(planes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Average neighbours, as an area-averaged thumbnail or a soft lens does."""
    for _ in range(rng.integers(1, 3)):
        if min(planes.shape[1:]) > 2:
            planes = planes[:, 1:] + planes[:, :-1]
            planes = (planes[:, :, 1:] + planes[:, :, :-1]) * np.float32(0.25)
    return planes


def add_noise(planes: np.ndarray, level: float, rng: np.random.Generator) -> np.ndarray:
    """Shot noise whose deviation is `level` at a value of 1."""
    _, height, width = planes.shape
    y, x = rng.integers(64, size=2)
    return planes + np.sqrt(planes * np.float32(level**2)) * _NOISE[:, y : y + height, x : x + width]


def add_false_colour(planes: np.ndarray, amount: float, rng: np.random.Generator) -> np.ndarray:
    """The colour fringes that a mosaic or subsampled chroma leaves where brightness changes fast."""
    _, height, width = planes.shape
    green = planes[1] + np.float32(1e-9)
    contrast = np.zeros_like(green)
    contrast[1:] = np.abs(green[1:] - green[:-1]) / (green[1:] + green[:-1])
    contrast[:, 1:] += np.abs(green[:, 1:] - green[:, :-1]) / (green[:, 1:] + green[:, :-1])
    y, x = rng.integers(64, size=2)
    noise = _NOISE[:, y : y + height, x : x + width]
    spoilt = planes.copy()
    spoilt[::2] *= np.exp(np.float32(amount) * np.minimum(contrast, 1) * (noise[::2] - noise[1] * _OPPOSED))
    return spoilt


def resample(planes: np.ndarray, encoding: str | None = None, white: float | None = None) -> Samples:
    """Pass planes through the sampler, so that they meet the rules that real frames do."""
    return sample(Frame(planes.transpose(1, 2, 0), white=white), encoding)


def distort(planes: np.ndarray, rng: np.random.Generator) -> Samples:
    """What another lens, exposure and bit depth might have made of linear planes."""
    soft, fringed, noisy, coarse, blown, amount = rng.random(6).tolist()
    if soft < 0.25:
        planes = blur(planes, rng)
    if fringed < _FRINGED:
        planes = add_false_colour(planes, 0.25 * fringed / _FRINGED, rng)
    if noisy < 0.15:
        planes = add_noise(planes, 0.002 * 15**amount, rng)
    if coarse < 0.1:
        planes = np.rint(planes * np.float32(60 + 400 * amount))
    if blown < 0.15 and (white := float(np.quantile(planes[1, ::3, ::3], 1 - 0.4 * amount**2))) > 0:
        return resample(planes, white=white)
    return resample(planes)
