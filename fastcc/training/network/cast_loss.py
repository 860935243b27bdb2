"""The loss for rendered pictures. It keeps two questions apart: what is the cast, and is it a mistake?"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...colour.spaces import to_rgb
from ...kernels.rendered_training import differences_left
from ...models.pixel_net import OFFSET_UNIT
from .losses import angular_loss, spread_slopes

# The light itself, then a step each way in u, v and the shoulder. Differences through the real
# correction cost little beside the network, and need no second copy of it.
_STEP = 0.02
_PROBES = np.concatenate([np.zeros((1, 3)), _STEP * np.eye(3), -_STEP * np.eye(3)]).astype(np.float32)
# Beside the colour difference: each degree of error in the mid gray, and the answer to the second question.
_ANGLE_WEIGHT, _MISTAKE_WEIGHT = 0.35, 0.7
# A verdict weighs as much as the colour difference at stake, up to this.
_MOST_AT_STAKE, _NOTICED = 10, 4.0
# For a student: the weight of the true labels, and of the teachers' verdict, beside their cast.
_OWN_SHARE, _VERDICT_LESSON = 0.2, 6.0


class Targets(NamedTuple):
    """A row an example. `pixels` and `wanted` are codes (N, 3, n), as taken and as they should be.

    `grays` is the log-chroma of the mid gray to be removed. `known` weighs the first question. It is 0 where
    that gray is not the light's colour, as in a sunset, which is to be left alone.
    """

    means: np.ndarray
    pixels: np.ndarray
    wanted: np.ndarray
    grays: np.ndarray
    known: np.ndarray


def differences(targets: Targets, lights: np.ndarray) -> np.ndarray:
    """(N, K) for `lights` (N, K, 3)."""
    left = np.empty(lights.shape[:2], np.float32)
    differences_left(targets.pixels, targets.wanted, lights.astype(np.float32), left)
    return left


def casts_of(means: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """(N, 3): u, v and the shoulder, whether or not the cast is a mistake."""
    return np.column_stack([means + OFFSET_UNIT * outputs[:, :2], expit(outputs[:, 5])])


def cast_loss(
    targets: Targets, outputs: np.ndarray, taught: np.ndarray | None = None
) -> tuple[float, np.ndarray]:
    """The mean colour difference left, and the gradient that answers both questions.

    The second answer learns whether removing the first would help, weighted by how much. So its logit is
    positive just where correcting is expected to do more good than harm. `taught` holds teachers' outputs.
    """
    casts = casts_of(targets.means, outputs)
    left = differences(targets, np.concatenate([casts[:, None] + _PROBES, 0 * casts[:, None]], axis=1))
    d_cast = (left[:, 1:4] - left[:, 4:7]) / (2 * _STEP)
    d_cast[:, :2] += _ANGLE_WEIGHT * angular_loss(casts[:, :2], to_rgb(targets.grays))[1]
    d_cast *= targets.known[:, None]
    good, mistake, shoulder = (
        _annoyance(left[:, 7]) - _annoyance(left[:, 0]),
        expit(outputs[:, 6]),
        casts[:, 2],
    )
    d_mistake = np.minimum(np.abs(good), _MOST_AT_STAKE) * (mistake - (good > 0))
    if taught is not None:
        lesson = angular_loss(casts[:, :2], to_rgb(casts_of(targets.means, taught)[:, :2]), softness=1)[1]
        d_cast[:, :2] = _OWN_SHARE * d_cast[:, :2] + lesson
        d_mistake = _OWN_SHARE * d_mistake + _VERDICT_LESSON * (mistake - expit(taught[:, 6]))
    slopes = [
        OFFSET_UNIT * d_cast[:, :2],
        spread_slopes(outputs[:, 2:5], casts[:, :2] - targets.grays) * targets.known[:, None],
        # A slight pull towards the usual camera keeps the shoulder from sticking at either end.
        d_cast[:, 2] * shoulder * (1 - shoulder) + 0.004 * (outputs[:, 5] - 1.5),
        _MISTAKE_WEIGHT * d_mistake,
    ]
    return float(np.where(mistake > 0.5, left[:, 0], left[:, 7]).mean()), np.column_stack(slopes) / len(casts)


def _annoyance(difference: np.ndarray) -> np.ndarray:
    """A difference well under `_NOTICED` is hardly seen, and a large one counts in full."""
    return difference * difference / (difference + _NOTICED)
