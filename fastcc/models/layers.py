"""The layer that the small networks are made of."""

import numpy as np

_ZERO = np.zeros((), np.float32)


def rectified(weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """A 1×1 convolution of `inputs` (..., channels, places), then ReLU."""
    outputs = weights @ inputs
    return np.maximum(outputs, _ZERO, out=outputs)
