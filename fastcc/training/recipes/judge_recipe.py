"""The judge that tells a finished picture from sensor data, in an array that declares neither."""

import numpy as np
from scipy.special import expit

from ...colour.spaces import to_rgb
from ...models.either import verdicts
from ...models.pixel_net import Layers, PixelNet
from ..augment.distortion import distort
from ..network.descent import descend, random_matrices
from ..network.tape import Tape
from .finished_scenes import Studio, sampled
from .school import scaled
from .synthetic import patchwork

_EXAMPLES, _UNITS, _STEPS = 60_000, 32, 4000
# Sensor data taken for a finished picture may stay green, which is worse than the reverse by this factor.
_SENSOR_WEIGHT = 3.0


def learn(layers: Layers, studio: Studio, rng: np.random.Generator) -> list[np.ndarray]:
    """Two matrices, on the summary that `layers` make."""
    finished, net = rng.random(scaled(_EXAMPLES)) < 0.45, PixelNet(layers)
    summaries = np.concatenate([net.summarise(_planes(studio, is_it, rng)[None])[0] for is_it in finished])
    judge = random_matrices([(summaries.shape[1], _UNITS), (_UNITS, 1)], rng)

    def gradients(indices: np.ndarray) -> tuple[float, list[np.ndarray]]:
        tape, truth = Tape(), finished[indices, None]
        logits = verdicts(tape, summaries[indices], *judge)
        slope = np.where(truth, 1, _SENSOR_WEIGHT) * (expit(logits) - truth) / len(indices)
        return float(((logits > 0) != truth).mean()), tape.gradients(logits, slope.astype(np.float32), judge)

    descend(judge, gradients, len(finished), scaled(_STEPS), rng, 0.03, batch=256, chunk=256)
    return judge


def _planes(studio: Studio, finished: bool, rng: np.random.Generator) -> np.ndarray:
    while True:
        kind = rng.random()
        if finished:
            planes = sampled(studio.draw(rng).taken, None).planes
        elif kind < 0.08:
            # Made-up values are taken to be linear, whatever their light.
            planes = distort(patchwork(to_rgb(rng.normal(0.2, 0.4, 2)), rng), rng).planes
        else:
            domain = (
                "no-prior"
                if kind < 0.2
                else "broadband"
                if kind < 0.3
                else "rendered"
                if kind < 0.36
                else "camera"
            )
            planes = studio.simulator.draw(domain, rng)[0]
        if planes.any():
            return planes
