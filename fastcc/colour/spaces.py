"""Colour maths: log-chroma, angles, transfer curves and the fixed colour spaces."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import FastccError

# IEC 61966-2-1.
XYZ_TO_SRGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])
D65_XYZ = np.array([0.95047, 1.0, 1.08883])
A_XYZ = np.array([1.09850, 1.0, 0.35585])

# A typical sensor, which calibrated frames are moved to: its daylight white, and how it mixes sRGB.
REFERENCE_WHITE = np.array([0.43, 1.0, 0.72])
SRGB_TO_REFERENCE = REFERENCE_WHITE[:, None] * np.array(
    [[0.60, 0.29, 0.11], [0.07, 0.71, 0.22], [0.02, 0.23, 0.75]]
)


# A light outside a gamut is pulled in to this share of its largest channel, so that gains stay positive.
GAMUT_EDGE = 0.02


class Curve(NamedTuple):
    """A transfer curve: linear = x / slope up to x = knee, then ((x + offset) / (1 + offset)) ** gamma."""

    gamma: float
    offset: float = 0.0
    slope: float = 1.0
    knee: float = 0.0

    def decode(self, encoded: np.ndarray) -> np.ndarray:
        curved = ((np.maximum(encoded, 0) + self.offset) / (1 + self.offset)) ** self.gamma
        return np.where(encoded <= self.knee, encoded / self.slope, curved)

    def encode(self, linear: np.ndarray) -> np.ndarray:
        curved = (1 + self.offset) * np.maximum(linear, 0) ** (1 / self.gamma) - self.offset
        return np.where(linear * self.slope <= self.knee, linear * self.slope, curved)


LINEAR_CURVE = Curve(1.0)
SRGB_CURVE = Curve(2.4, 0.055, 12.92, 0.04045)
# About mid gray, log-chroma in linear light is this many times that of sRGB's own values.
SRGB_GAMMA = 2.2


class Profile(NamedTuple):
    """An RGB space other than sRGB: its curve, and the (3, 3) matrix from its linear RGB to linear sRGB."""

    curve: Curve
    to_srgb: np.ndarray


def to_uv(rgb: ArrayLike) -> np.ndarray:
    """(..., 3) positive colours to (..., 2) log-chroma: u = ln(g / r), v = ln(g / b)."""
    logs = np.log(rgb)
    return logs[..., 1:2] - logs[..., ::2]


def to_rgb(uv: ArrayLike) -> np.ndarray:
    """(..., 2) log-chroma to (..., 3) unit vectors."""
    ratios = np.exp(-np.asarray(uv))
    rgb = np.stack([ratios[..., 0], np.ones_like(ratios[..., 0]), ratios[..., 1]], axis=-1)
    return rgb / np.linalg.norm(rgb, axis=-1, keepdims=True)


def angular_error(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """The angle in degrees between (..., 3) colours of any length."""
    a, b = np.asarray(first, np.float64), np.asarray(second, np.float64)
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1)))


def angular_metric(uv: ArrayLike) -> np.ndarray:
    """(..., 2, 2) matrices M such that a small step e from `uv` turns the light by sqrt(eᵀ M e) radians."""
    squares = to_rgb(uv)[..., ::2] ** 2
    return squares[..., None] * (np.eye(2) - squares[..., None, :])


def positive_rgb(value: ArrayLike, name: str) -> np.ndarray:
    """A user's colour or gains as a float (3,) array."""
    try:
        rgb = np.asarray(value, np.float64)
    except (TypeError, ValueError):
        rgb = np.empty(0)
    if rgb.shape != (3,) or not all(0 < channel < np.inf for channel in rgb.tolist()):
        raise FastccError(f"{name} must be three positive numbers (red, green, blue); got {value!r}")
    return rgb


def within_gamut(rgb: np.ndarray) -> np.ndarray:
    """(..., 3) lights, with no channel so weak that its gain is absurd or negative."""
    return np.maximum(rgb, GAMUT_EDGE * np.abs(rgb).max(axis=-1, keepdims=True))


def convert_uv(uv: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Log-chroma (2, ...) after a (3, 3) change of colour space."""
    rgb = to_rgb(np.moveaxis(uv, 0, -1)) @ matrix.T
    return np.moveaxis(to_uv(within_gamut(rgb)), -1, 0)
