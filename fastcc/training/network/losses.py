"""The losses that the networks share: angular error, and the likelihood that trains a covariance."""

import numpy as np

from ...colour.spaces import to_rgb
from ...models.pixel_net import SPREAD_UNIT

# The weight of the likelihood, which trains the covariance alone, beside the error in degrees.
SPREAD_WEIGHT = 0.15
# Under a density that falls as exp(-k r), this k gives the mean radius that a Gaussian has.
_TAIL = 2 / np.sqrt(np.pi / 2)


def angular_loss(uv: np.ndarray, lights: np.ndarray, softness: float = 0.1) -> tuple[np.ndarray, np.ndarray]:
    """Each error in degrees, rounded off within `softness` of zero, and its gradient in `uv` (..., 2)."""
    estimates = to_rgb(uv)
    gaps = (estimates - lights) * np.float32(180 / np.pi)
    losses = np.sqrt((gaps * gaps).sum(axis=-1, keepdims=True) + softness**2)
    pull = gaps * np.float32(180 / np.pi) / losses
    pull -= estimates * (pull * estimates).sum(axis=-1, keepdims=True)
    return losses[..., 0], -(pull * estimates)[..., ::2]


def spread_loss(outputs: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The negative log-likelihood of uv `errors`, and its gradient in the three covariance `outputs`."""
    log_a, log_c, slant = outputs.T
    a, c = SPREAD_UNIT * np.exp(log_a), SPREAD_UNIT * np.exp(log_c)
    first, second = errors[:, 0] / a, (errors[:, 1] - slant * errors[:, 0]) / c
    radius = np.sqrt(first**2 + second**2 + 0.01)
    pull = _TAIL / radius
    gradient = np.stack(
        [1 - pull * first**2, 1 - pull * second**2, -pull * second * errors[:, 0] / c], axis=1
    )
    return _TAIL * radius + log_a + log_c, gradient.astype(outputs.dtype)


def spread_slopes(outputs: np.ndarray, errors: np.ndarray, weight: float = SPREAD_WEIGHT) -> np.ndarray:
    """The likelihood's gradient in the covariance's three `outputs`, held in so that no outlier rules."""
    return weight * np.clip(spread_loss(np.clip(outputs, -4, 4), errors)[1], -9, 9)
