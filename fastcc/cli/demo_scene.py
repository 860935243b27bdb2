"""A simulated still life for the demo: balls on a table below a shelf of books, ray-traced in NumPy."""

from typing import NamedTuple

import numpy as np

_EYE = np.array([0, 2.0, -6.5], np.float32)
_WALL = 2.2
# Centre's x and z, radius, and linear sRGB reflectance.
_BALLS = (
    (-2.05, 0.3, 0.50, (0.62, 0.05, 0.04)),
    (-1.15, -0.9, 0.36, (0.85, 0.66, 0.06)),
    (-0.45, 0.7, 0.68, (0.80, 0.80, 0.80)),
    (0.35, -1.1, 0.27, (0.13, 0.05, 0.24)),
    (0.85, 0.0, 0.48, (0.88, 0.27, 0.02)),
    (1.65, -0.9, 0.38, (0.28, 0.50, 0.06)),
    (2.2, 0.9, 0.56, (0.05, 0.20, 0.55)),
)
_BINDINGS = np.array(
    [
        (0.42, 0.06, 0.05),
        (0.04, 0.12, 0.33),
        (0.72, 0.70, 0.64),
        (0.05, 0.25, 0.14),
        (0.66, 0.42, 0.08),
        (0.05, 0.05, 0.06),
        (0.12, 0.38, 0.46),
        (0.33, 0.33, 0.33),
    ],
    np.float32,
)


class StillLife(NamedTuple):
    """What each pixel sees, as (H, W, 3) arrays, but for `glossy`, which is (H, W, 1)."""

    points: np.ndarray
    normals: np.ndarray
    reflectance: np.ndarray
    glossy: np.ndarray

    def lit_from(self, position: tuple[float, float, float]) -> tuple[np.ndarray, np.ndarray]:
        """The picture (H, W, 3) under one soft white lamp, and the light (H, W, 1) on each pixel."""
        offset = np.array(position, np.float32) - self.points
        distance = np.sqrt(_dot(offset, offset))
        towards = offset / distance
        direct, ambient = _dot(self.normals, towards).clip(0), np.full_like(distance, 0.4)
        for centre, radius, _ in _spheres():
            gap = centre - self.points
            along, squared = _dot(gap, towards), _dot(gap, gap)
            miss = np.sqrt((squared - along**2).clip(0)) - radius
            direct *= np.where(along > 1e-3, (0.5 + miss / (0.3 * along.clip(1e-3))).clip(0, 1), 1)
            ambient *= 1 - _dot(self.normals, gap).clip(0) * radius**2 / squared**1.5
        falloff = 1 / distance**2
        gloss = _dot(self.normals, _unit(towards + _unit(_EYE - self.points))).clip(0) ** 90 * direct
        falling = (direct + ambient) * falloff
        return self.reflectance * falling + 0.5 * self.glossy * gloss * falloff, falling


def still_life(height: int, width: int) -> StillLife:
    y, x = np.mgrid[:height, :width].astype(np.float32)
    rays = _unit(
        np.stack([(x - width / 2) / width, (height / 2 - y) / width - 0.13, np.full_like(x, 1.1)], -1)
    )
    depth = (_WALL - _EYE[2]) / rays[..., 2]
    to_table = _EYE[1] / (-rays[..., 1]).clip(1e-6)
    on_table = (to_table < depth)[..., None]
    depth = np.minimum(depth, to_table)
    points = _EYE + rays * depth[..., None]
    normals = np.where(on_table, (0, 1, 0), (0, 0, -1)).astype(np.float32)
    reflectance = np.where(
        on_table, _table(points[..., 0], points[..., 2]), _wall(points[..., 0], points[..., 1])
    )
    glossy = np.zeros((height, width, 1), np.float32)
    for centre, radius, colour in _spheres():
        along = rays @ (centre - _EYE)
        inside = radius**2 - ((centre - _EYE) ** 2).sum() + along**2
        reach = along - np.sqrt(inside.clip(0))
        hit = (inside > 0) & (reach < depth)
        depth[hit], glossy[hit], reflectance[hit] = reach[hit], 1, colour
        points[hit] = _EYE + rays[hit] * reach[hit][:, None]
        normals[hit] = (points[hit] - centre) / radius
    return StillLife(points, normals, reflectance.astype(np.float32), glossy)


def _table(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    grain = 1 + 0.1 * np.sin(22 * z + 2 * np.sin(1.3 * x + 5 * z)) + 0.06 * np.sin(57 * z + np.sin(3 * x))
    wood = grain[..., None] * (0.33, 0.20, 0.11)
    across, along = x * 0.98 + z * 0.2, z * 0.98 - x * 0.2
    stripes = (np.sin(9 * across) > 0.75) * 0.5 + (np.sin(9 * along) > 0.75) * 0.5
    cloth = 0.72 - stripes[..., None] * (0.52, 0.42, 0.26)
    return np.where(((abs(across) < 2.35) & (abs(along + 0.2) < 1.45))[..., None], cloth, wood)


def _wall(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    rng = np.random.default_rng(3)
    edges = np.cumsum(rng.uniform(0.13, 0.3, 64)) - 5
    book = np.searchsorted(edges, x)
    across = (x - edges[book - 1]) / (edges[book] - edges[book - 1])
    up = (y - 1.95) / rng.uniform(0.62, 1.0, 64)[book]
    title = (abs(up - 0.72) < rng.uniform(-0.04, 0.09, 64)[book]) & (abs(across - 0.5) < 0.32)
    spines = np.where(title[..., None], 0.75, _BINDINGS[rng.integers(0, len(_BINDINGS), 64)[book]])
    spines *= (0.35 + 0.65 * np.sqrt(4 * across * (1 - across)))[..., None]
    shade = 1 - 0.55 * np.exp(-abs(1.85 - y) * 5) * (y < 1.9) - 0.3 * np.exp(-y.clip(0) * 5)
    wall = np.where((abs(y - 1.9) < 0.05)[..., None], (0.3, 0.19, 0.11), 0.6 * shade[..., None])
    return np.where(((up > 0) & (up < 1) & (abs(abs(x) - 1.9) < 1.5))[..., None], spines, wall)


def _spheres() -> list[tuple[np.ndarray, float, tuple[float, ...]]]:
    return [(np.array([x, radius, z], np.float32), radius, colour) for x, z, radius, colour in _BALLS]


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i", first, second)[..., None]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(_dot(vectors, vectors))
