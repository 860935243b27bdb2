"""A weighted mean of estimators whose errors differ."""

from collections.abc import Sequence

import numpy as np

from ..errors import FastccError
from ..frames.frame import Shot
from ..posterior import Posterior
from .estimator import Arrays, Estimator, checked
from .storage import arrays_of, members_of


class Blend(Estimator):
    """Covariances are averaged too: the members see one picture, so agreement earns no confidence."""

    kind = "blend"

    def __init__(self, members: Sequence[Estimator], weights: Sequence[float] | np.ndarray) -> None:
        self.members, self.weights = members, np.array(weights, np.float32)
        self.mapped = members[0].mapped

    def locate(self, planes: np.ndarray, shot: Shot) -> Posterior:
        return Posterior._make(
            (self.weights @ [member.locate(planes, shot) for member in self.members]).tolist()
        )

    def locate_many(self, planes: np.ndarray, shots: Sequence[Shot]) -> np.ndarray:
        return np.tensordot(self.weights, [member.locate_many(planes, shots) for member in self.members], 1)

    def arrays(self) -> Arrays:
        return {"weights": self.weights, **arrays_of(self.members)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Blend":
        members = members_of(arrays)
        weights = checked(arrays, "weights", len(members))
        if weights.min() < 0 or abs(weights.sum() - 1) > 1e-3:
            raise FastccError(f"a blend's weights should be shares of 1, not {weights.tolist()}")
        return cls(members, weights)
