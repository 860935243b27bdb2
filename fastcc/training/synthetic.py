"""Made-up scenes of kinds that the photographs lack: test patterns, and objects on a table."""

import numpy as np

from .distortion import add_noise

_Y, _X = np.mgrid[-1:1:64j, -1:1:64j].astype(np.float32)


def patchwork(light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random flat colours under `light`, like a chart or a test pattern."""
    count = int(2 ** rng.uniform(2.5, 6))
    if rng.random() < 0.5:
        colours = rng.uniform(rng.uniform(0.02, 0.3), 1, (3, count, count))
    else:
        colours = rng.uniform(0.05, 1, (count, count)) * np.exp(
            rng.normal(0, rng.uniform(0.1, 0.6), (3, count, count))
        )
    cells = np.arange(64) * count // 64
    ramp = np.linspace(rng.uniform(0.3, 1) ** rng.integers(2), 1, 64)
    return np.ascontiguousarray(colours[:, cells][:, :, cells] * light[:, None, None] * ramp, np.float32)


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
