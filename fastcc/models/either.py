"""For arrays that declare nothing: tell a finished picture from sensor data, and estimate it as such."""

from collections.abc import Sequence

import numpy as np

from ..colour.spaces import SRGB_GAMMA
from ..errors import FastccError
from ..frames.frame import Shot
from ..kernels.linearisation import decode_values
from ..kernels.rendered import SRGB
from .estimator import Arrays, BatchEstimator, Estimator, checked
from .layers import FORWARD, Operations
from .pixel_net import PixelNet
from .storage import arrays_of, members_of

# From a posterior in linear light to one in sRGB's own values.
_TO_CODES = SRGB_GAMMA ** -np.array([1, 1, 2, 2, 2, 0])


def decoded(planes: np.ndarray) -> np.ndarray:
    """A linear copy of planes that hold sRGB's own values."""
    linear = np.array(planes, order="C")
    decode_values(linear.reshape(-1), SRGB)
    return linear


def verdicts(do: Operations, summaries: np.ndarray, hidden: np.ndarray, output: np.ndarray) -> np.ndarray:
    """(N, 1): positive for a finished picture."""
    return do.project(do.rectify(do.project(summaries, hidden)), output)


class Either(BatchEstimator):
    """Two small layers judge the summary made by `quick`, which serves sensor data unless `sensor` does.

    A finished picture's light is in its own values, and has a shoulder, which tells `balance` what it is.
    """

    kind = "either"
    mapped = True

    def __init__(
        self,
        quick: PixelNet,
        judge: Sequence[np.ndarray],
        rendered: Estimator,
        sensor: Estimator | None = None,
    ) -> None:
        self.quick, self.judge, self.rendered, self.sensor = quick, judge, rendered, sensor

    def locate_many(self, planes: np.ndarray, shots: Sequence[Shot]) -> np.ndarray:
        summaries, totals = self.quick.summarise(planes)
        found = verdicts(FORWARD, summaries, *self.judge).tolist()
        finished = [index for index, (verdict,) in enumerate(found) if verdict > 0]
        if len(finished) == len(planes):
            return self.rendered.locate_many(decoded(planes), shots) * _TO_CODES
        sensor = self.sensor
        posteriors = (
            self.quick.conclude(summaries, totals) if sensor is None else sensor.locate_many(planes, shots)
        )
        if finished:
            own = [shots[index] for index in finished]
            posteriors[finished] = self.rendered.locate_many(decoded(planes[finished]), own) * _TO_CODES
        return posteriors

    def arrays(self) -> Arrays:
        members = [self.quick, self.rendered] + ([self.sensor] if self.sensor else [])
        return {"hidden": self.judge[0], "output": self.judge[1], **arrays_of(members)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Either":
        quick, rendered, *sensor = members_of(arrays)
        if not isinstance(quick, PixelNet):
            raise FastccError(f"a {quick.kind} cannot tell finished pictures from sensor data")
        hidden = checked(arrays, "hidden", quick.layers.hidden.shape[1], None)
        return cls(quick, (hidden, checked(arrays, "output", hidden.shape[1], 1)), rendered, *sensor)
