"""Gray world, white patch, shades of gray and gray edge: one formula (van de Weijer et al. 2007).

The light is the Minkowski norm, channel by channel, of the image or of its derivative.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..errors import FastccError
from ..frames.frame import Shot
from ..kernels.statistics import channel_norms, edge_strength
from ..posterior import VAGUE_VARIANCE, Posterior
from .estimator import Arrays, Estimator, around, checked

# Edges this weak are rounding error.
_NO_EDGE = 1e-5


@dataclass(frozen=True)
class Minkowski(Estimator):
    order: int
    power: float
    variance: float

    kind = "minkowski"

    def locate(self, planes: np.ndarray, shot: Shot) -> Posterior:
        if self.order == 0:
            return around(channel_norms(planes, self.power), self.variance)
        edges = np.empty_like(planes)
        edge_strength(planes, planes[1], self.order, edges)
        rgb = channel_norms(edges, self.power)
        return around(rgb, self.variance) if min(rgb) > _NO_EDGE else last_resort(planes)

    def arrays(self) -> Arrays:
        # The power is inverted because model files hold only finite numbers.
        return {"settings": np.array([self.order, 1 / self.power, self.variance])}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Minkowski":
        order, inverse_power, variance = checked(arrays, "settings", 3).tolist()
        if order not in (0, 1, 2) or not 0 <= inverse_power <= 1 or variance <= 0:
            raise FastccError("settings should be an order up to 2, 1 / power in 0..1 and a variance above 0")
        return cls(int(order), 1 / inverse_power if inverse_power else math.inf, variance)


def last_resort(planes: np.ndarray) -> Posterior:
    """Gray world, held loosely, for planes in which a method finds nothing to go on."""
    return around(channel_norms(planes, 1.0), VAGUE_VARIANCE)
