"""The Grayness Index (Qian et al. 2019): the light is the mean colour of the grayest samples.

Across a gray surface, shading and highlights change the brightness but not the chromaticity.
"""

import numpy as np

from ..frames.frame import Shot
from ..kernels.statistics import grayness_index, sum_below
from ..posterior import Posterior
from .estimator import Arrays, Estimator, around
from .minkowski import last_resort

# The authors' 0.1% would be only four samples.
_SHARE = 0.01
# Matches the mean error on the NUS set.
_VARIANCE = 0.021


class Grayness(Estimator):
    kind = "grayness"

    def locate(self, planes: np.ndarray, shot: Shot) -> Posterior:
        index = np.empty(planes.shape[1:], np.float32)
        grayness_index(planes, index)
        last = int(_SHARE * index.size)
        rgb = sum_below(planes, index, float(np.partition(index, last, axis=None)[last]))
        return around(rgb, _VARIANCE) if rgb[1] > 0 else last_resort(planes)

    def arrays(self) -> Arrays:
        return {}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Grayness":
        return cls()
