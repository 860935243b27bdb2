"""A user's plain function as an estimator."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..colour.spaces import positive_rgb
from ..frames.frame import Shot
from ..posterior import Posterior
from .estimator import Estimator, around
from .registry import REGISTRY

LightFunction = Callable[[np.ndarray], ArrayLike]
# A function says nothing of its own error, so it is trusted as gray world is.
_VARIANCE = REGISTRY["gray-world"].arguments["variance"]


@dataclass(frozen=True)
class Function(Estimator):
    """`function` takes the samples as (h, w, 3) linear RGB, and returns the light's (r, g, b)."""

    function: LightFunction

    def locate(self, planes: np.ndarray, shot: Shot) -> Posterior:
        # A copy, since maps and trackers use the planes again.
        light = self.function(planes.transpose(1, 2, 0).copy())
        return around(positive_rgb(light, "the light that the function returns").tolist(), _VARIANCE)
