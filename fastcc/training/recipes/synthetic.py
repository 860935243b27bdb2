"""Made-up scenes of kinds that the photographs lack: test patterns, and objects on a table."""

import numpy as np
from numpy.typing import ArrayLike

from ..augment.distortion import add_noise

_Y, _X = np.mgrid[-1:1:64j, -1:1:64j].astype(np.float32)


def patchwork(light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random colours under `light`, like a chart, a test pattern or a simulator's picture."""
    count = int(2 ** rng.uniform(2.3, 6.02))
    palette, shape, dominated, shaded, textured = rng.random(5).tolist()
    if palette < 0.45:
        colours = rng.uniform(rng.uniform(0.02, 0.3), rng.uniform(0.7, 1), (3, count, count))
    else:
        vividness = rng.uniform(0.1, 0.7) * rng.random((count, count)) ** rng.integers(2)
        colours = rng.uniform(0.05, 1, (count, count)) * np.exp(
            rng.normal(0, 1, (3, count, count)) * vividness
        )
    if dominated < 0.25:
        # One kind of surface, often leaves, fills much of the view.
        rows = int(count * rng.uniform(0.3, 0.8))
        tint = rng.normal((0, 0.9, -0.2), 0.35) if dominated < 0.12 else rng.normal(0, 0.7, 3)
        variety = rng.normal(0, rng.uniform(0, 0.2), (3, rows, count)) + tint[:, None, None] - tint.max()
        colours[:, :rows] = rng.uniform(0.4, 1.1) * colours[1, :rows] ** rng.random() * np.exp(variety)
    down, across = _spreading(count, shape, rng), _spreading(count, shape, rng)
    planes = down @ (colours * light[:, None, None]).astype(np.float32) @ across.T
    if shaded < 0.6:
        planes *= _shading(rng)
    if textured < 0.4:
        grain = rng.standard_normal((3 if textured < 0.15 else 1, 64, 64), np.float32)
        planes *= np.exp(0.005 * 30 ** rng.random() * grain)
    return np.ascontiguousarray(planes.swapaxes(1, 2) if rng.random() < 0.5 else planes)


def _shading(rng: np.random.Generator) -> np.ndarray:
    y, x, y2, x2 = (rng.normal(0, 1, 4) * 2 ** rng.uniform(-1, 4)).tolist()
    return 1 + rng.uniform(0.05, 0.6) * np.sin(y * _Y + x * _X) * np.cos(y2 * _Y + x2 * _X)


def _spreading(count: int, shape: float, rng: np.random.Generator) -> np.ndarray:
    """(64, count): each sample's share of each patch. Patches have hard edges, or fade into each other."""
    places = (np.arange(64) + 0.5) * (count * rng.uniform(0.7, 1) ** rng.integers(2) / 64)
    sharpness = 1 if shape < 0.15 else 64 / count * (1.5 if shape < 0.5 else 100)
    shares = np.clip((0.5 - np.abs(places[:, None] - 0.5 - np.arange(count))) * sharpness + 0.5, 0, 1)
    return (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)


def blocks(layers: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """`layers` (3, h, w) in flat squares of 4 or 8 samples. The first is a picture, and may gain shading."""
    side = 8 if rng.random() < 0.3 else 4
    rows, columns = (np.arange(length) // side * side for length in layers[0].shape[1:])
    planes, *rest = (layer.take(rows, 1).take(columns, 2) for layer in layers)
    if rng.random() < 0.7:
        planes *= _shading(rng)[: len(rows), : len(columns)]
    return [planes / max(planes.max(), np.float32(1e-12)), *rest]


def backdrop(planes: np.ndarray, rng: np.random.Generator, light: ArrayLike = (1, 1, 1)) -> np.ndarray:
    """A copy of `planes` in which paint or cloth of any one colour fills a side, or surrounds the subject."""
    _, height, width = planes.shape
    y, x = _Y[:height, :width] + (64 - height) / 63, _X[:height, :width] + (64 - width) / 63
    if rng.random() < 0.55:
        along = (y if rng.random() < 0.5 else x) * rng.choice([-1, 1])
        covered = along > along.max() * rng.uniform(-0.3, 0.6)
    else:
        down, across, size = rng.uniform(-0.5, 0.5), rng.uniform(-0.5, 0.5), rng.uniform(0.45, 1) * y.max()
        covered = np.abs(y - down) ** 3 + np.abs((x - across) * rng.uniform(0.8, 1.5)) ** 3 > size**3
    tint, level = rng.normal(0, rng.uniform(0.4, 1.3), 3), float(planes[1].mean()) + 1e-6
    shading = (
        level * (planes[1] / level + 0.01) ** max(0, rng.uniform(-0.6, 0.6)) * 2 ** rng.uniform(-0.5, 2.3)
    )
    shading *= np.exp(rng.normal(0, 0.2) * x + rng.normal(0, 0.2) * y)
    colour = (np.exp(tint - tint.max()) * light / np.asarray(light)[1]).astype(np.float32)
    paint = add_noise(colour[:, None, None] * shading, 0.04 * level**0.5 * rng.random() ** 3, rng)
    return np.where(covered, np.maximum(paint, np.float32(1e-6)), planes)


def graphic(rng: np.random.Generator) -> np.ndarray:
    """Codes (3, 64, 64) of flat shapes and speckles of text, as in a chart, a poster or a screenshot."""
    vivid = rng.random((int(rng.integers(2, 7)), 3)) ** rng.uniform(0.3, 1.5)
    palette = np.concatenate(
        [vivid, np.array([[1], [rng.uniform(0, 0.2)], [rng.uniform(0.8, 1)]]).repeat(3, 1)]
    )
    colours = palette.astype(np.float32)[
        rng.integers(len(palette), size=int(2 ** rng.uniform(2, 5))), :, None, None
    ]
    picture = colours[0] * (_shading(rng) ** 0.3 if rng.random() < 0.3 else np.ones_like(_X))
    for colour in colours[1:]:
        y, x, tall, wide, kind = rng.random(5).tolist()
        down, across = (
            np.abs(_Y + 2 * y - 1) / (0.03 + tall**2 / 2),
            np.abs(_X + 2 * x - 1) / (0.03 + wide**2),
        )
        inside = (down**2 + across**2 if kind < 0.3 else np.maximum(down, across)) < 1
        picture += (inside * rng.random((64, 64), np.float32) ** 3 if kind > 0.7 else inside) * (
            colour - picture
        )
    return np.clip(picture, 0, 1)


def still_life(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rounded objects on a dark ground, lit from two sides.

    Returns planes (3, 64, 64) under white light, and the second lamp's share of each sample.
    """
    count = int(2 ** rng.uniform(1, 4.5))
    y, x, turn = rng.uniform(-1, 1, (3, count, 1, 1)).astype(np.float32)
    tall, wide = (rng.uniform(0.35, 1.3, (2, count, 1, 1)) / count**0.4).astype(np.float32)
    down, across = (_Y - 0.7 * y) / tall, (_X - 0.7 * x) / wide
    # Some are balls, and some upright cylinders.
    curved = turn > 0
    inside = np.where(curved, down**2 + across**2 < 1, np.maximum(abs(down), abs(across)) < 1)
    front, covered = inside.argmax(axis=0)[None], inside.any(axis=0)
    ny, nx = (np.take_along_axis(slope, front, 0)[0] * covered for slope in (down * curved, across))
    nz = np.sqrt(np.maximum(1 - nx**2 - ny**2, 0.02))

    vividness = (
        rng.uniform(0.1, 0.6) * rng.random(count + 1) * np.where(rng.random(count + 1) < 0.4, 0.15, 1.5)
    )
    tints = rng.normal(0, 1, (3, count + 1)) * vividness
    colours = np.exp(tints - tints.max(axis=0) - rng.random(count + 1) * (0.7 + 3 * vividness))
    colours[:, -1] *= 10 ** rng.uniform(-2, -0.5)
    albedo = colours.astype(np.float32)[:, np.where(covered, front[0], count)]

    sides = rng.uniform(0.3, 1.5, 2) * rng.permutation([-1, 1])
    first, second = (
        (np.maximum(side * nx + rng.normal(-0.3, 0.4) * ny + nz, 0) + 0.08)
        * np.exp(side * rng.uniform(0, 1.2) * _X + rng.normal(0, 0.4))
        for side in sides.tolist()
    )
    texture = np.exp(rng.uniform(0.02, 0.25) * rng.standard_normal((64, 64), np.float32))
    gloss = np.maximum(nz - 0.985, 0) * covered * (rng.random() < 0.5) * 30
    planes = ((albedo * texture + gloss) * (first + second)).astype(np.float32)
    planes = add_noise(planes / planes.max(), rng.uniform(0.001, 0.012), rng)
    return np.maximum(planes, 0, order="C"), (second / (first + second)).astype(np.float32)
