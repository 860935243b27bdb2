"""The small ReLU network that turns a frame's metadata into a blend of FFCC's weights."""

import math
from dataclasses import dataclass

import numpy as np

from ..errors import FastccError
from ..frames.frame import Shot
from .estimator import Arrays, checked

UNITS = 4


def encode_shot(shot: Shot, cameras: tuple[str, ...], usual: np.ndarray) -> np.ndarray:
    """(log shutter, log f-number, log ISO, 1), once for all cameras and once in the camera's own slot.

    The logs are measured from `usual`, so a missing one counts as usual. An unknown camera has no slot.
    """
    logs = [math.log(value) - mean if value else 0.0 for value, mean in zip(shot[1:], usual, strict=True)]
    slots = [True, *(camera == str(shot.camera_name) for camera in cameras)]
    return np.outer(slots, [*logs, 1.0]).ravel()


@dataclass(eq=False)
class ShotNetwork:
    """`first` is (features + 1, 4) and `hidden` is (layers, 5, 4). Each one's last row is its bias."""

    cameras: tuple[str, ...]
    usual: np.ndarray
    first: np.ndarray
    hidden: np.ndarray

    def activations(self, features: np.ndarray) -> list[np.ndarray]:
        """`features` (..., features), then each layer's output."""
        outputs = [features]
        for layer in (self.first, *self.hidden):
            outputs.append(np.maximum(outputs[-1] @ layer[:-1] + layer[-1], 0))
        return outputs

    def blend(self, shot: Shot) -> np.ndarray:
        """How much of each of five sets of weights to take. The first is the base."""
        outputs = self.activations(encode_shot(shot, self.cameras, self.usual))
        return np.array([1, *outputs[-1]], np.float32)

    def arrays(self) -> Arrays:
        layers = np.concatenate([self.first, self.hidden.reshape(-1, UNITS)])
        return {"cameras": np.array(self.cameras, str), "usual_shot": self.usual, "layers": layers}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ShotNetwork":
        cameras = tuple(map(str, arrays["cameras"]))
        layers, rows = checked(arrays, "layers", None, UNITS), 4 * (len(cameras) + 1) + 1
        if len(layers) < rows or (len(layers) - rows) % (UNITS + 1):
            raise FastccError(f"layers of shape {layers.shape} do not fit {len(cameras)} cameras")
        hidden = layers[rows:].reshape(-1, UNITS + 1, UNITS)
        return cls(cameras, checked(arrays, "usual_shot", 3), layers[:rows], hidden)
