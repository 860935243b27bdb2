"""Planes of the odd shapes and sparse masks that an estimator can be handed."""

import numpy as np

SHAPES = [
    (1, 1),
    (1, 2),
    (2, 1),
    (2, 2),
    (3, 3),
    (1, 64),
    (64, 2),
    (7, 9),
    (31, 33),
    (32, 48),
    (48, 64),
    (64, 64),
]


def awkward_planes():
    rng = np.random.default_rng(0)
    for shape in SHAPES:
        for usable in (1, 0.97, 0.02):
            for tint in ((0.5, 1, 0.7), (1, 1e-5, 1e-3)):
                planes = rng.uniform(0.05, 1, (3, *shape)) ** 2 * np.reshape(tint, (3, 1, 1))
                kept = rng.random(shape) < usable
                kept.flat[rng.integers(kept.size)] = True
                yield (planes * kept / (planes * kept).max()).astype(np.float32)
        yield np.ones((3, *shape), np.float32)
