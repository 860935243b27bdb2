"""What a network's head is told of the whole picture, and how its outputs are read."""

import math

import numpy as np

from .cells import CHROMA_SCALE
from .compilation import inline, kernel

# A head gives the light's offset from the picture's mean colour in this unit of log-chroma.
OFFSET_UNIT = 0.2
# A head also sees 1, the mean (u, v), and how many cells are usable.
CONTEXT = 4
# A variance in log-chroma, summed over both axes, at which a cast is halved: about 25° of error.
_HOPELESS = 1.2
# Even a picture that looks right is a degree or so from neutral.
_LEAST_VARIANCE = 0.001
# Past this logit either way, which is odds of two to one, a cast goes or stays whole.
_DECIDED = 0.7
# In log-chroma. A gain above 16 would only make speckle of a rendered picture's lowest codes.
LARGEST_CAST = 2.77


@kernel
def fill_contexts(totals: np.ndarray, out: np.ndarray) -> None:
    """Start each row of `out` with its picture's context. `totals` is as `cell_describer` leaves it."""
    for i in range(len(totals)):
        out[i, 0], out[i, 3] = 1, math.log(totals[i, 2] / 128)
        out[i, 1], out[i, 2] = CHROMA_SCALE * (totals[i, 0] - 0.5), CHROMA_SCALE * (totals[i, 1] - 0.5)


@inline
def _within(value: float, limit: float) -> float:
    return value if -limit < value < limit else math.copysign(limit, value)


@kernel
def beliefs(outputs: np.ndarray, totals: np.ndarray, unit: float) -> np.ndarray:
    """Posteriors (N, 6) about the mean (u, v) that starts each row of `totals`.

    A row of `outputs` starts with the offset, then the covariance's Cholesky factor, in `unit`s.
    """
    posteriors = np.zeros((len(outputs), 6))
    for i in range(len(outputs)):
        a, c = unit * math.exp(_within(outputs[i, 2], 4.0)), unit * math.exp(_within(outputs[i, 3], 4.0))
        b = a * _within(outputs[i, 4], 20.0)
        for axis in range(2):
            posteriors[i, axis] = totals[i, axis] + OFFSET_UNIT * _within(outputs[i, axis], 20.0)
        posteriors[i, 2], posteriors[i, 3], posteriors[i, 4] = a * a, a * b, b * b + c * c
    return posteriors


@inline
def _logistic(value: float) -> float:
    return 1 / (1 + math.exp(-_within(value, 12.0)))


@kernel
def judge_casts(outputs: np.ndarray, posteriors: np.ndarray) -> None:
    """Finish `beliefs` about rendered pictures, whose `outputs` end with the logits of shoulder and mistake.

    A cast counts as far as it is a mistake, and fades once the doubt about it is as large as most casts.
    The covariance then allows for a wrong verdict too.
    """
    for i in range(len(outputs)):
        u, v, doubt = posteriors[i, 0], posteriors[i, 1], (posteriors[i, 2] + posteriors[i, 4]) / _HOPELESS
        chance = _logistic(outputs[i, 6])
        share = (0.5 + _within(outputs[i, 6] / _DECIDED, 1.0) / 2) / (1 + doubt * doubt * doubt)
        missed = chance * (1 - share) ** 2 + (1 - chance) * share**2
        posteriors[i, 0], posteriors[i, 1] = (
            _within(share * u, LARGEST_CAST),
            _within(share * v, LARGEST_CAST),
        )
        posteriors[i, 2] = chance * posteriors[i, 2] + missed * u * u + _LEAST_VARIANCE
        posteriors[i, 3] = chance * posteriors[i, 3] + missed * u * v
        posteriors[i, 4] = chance * posteriors[i, 4] + missed * v * v + _LEAST_VARIANCE
        posteriors[i, 5] = _logistic(outputs[i, 5])
