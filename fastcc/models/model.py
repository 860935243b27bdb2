"""A model: estimators for the kinds of frame that it knows, and a record of its training."""

import hashlib
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..colour.camera import Camera
from ..colour.spaces import SRGB_TO_REFERENCE
from ..errors import FastccError
from ..frames.frame import is_rendered
from . import storage
from .estimator import Estimator

# any: undeclared values. camera: any sensor. calibrated: the reference sensor. rendered: linear sRGB.
DOMAINS = ("any", "camera", "calibrated", "rendered")
_SRGB_VIA_REFERENCE = (SRGB_TO_REFERENCE.astype(np.float32), np.linalg.inv(SRGB_TO_REFERENCE))

# An estimator, and the matrices into its colour space and back, if it has another.
Route = tuple[Estimator, np.ndarray | None, np.ndarray | None]


@dataclass(eq=False)
class Model:
    """Weights for one method, by domain.

    A user's own model has the one domain "any", and `encoding` is what it was trained on.
    `trained_on` is a JSON-ready record of the data and settings.
    """

    method: str
    estimators: dict[str, Estimator] = field(repr=False)
    encoding: str | None = None
    trained_on: dict[str, Any] = field(default_factory=dict, repr=False)

    def route(self, encoding: str | None, camera: Camera | None) -> Route:
        """Choose the estimator that knows most about such a frame."""
        estimators = self.estimators
        if self.encoding is not None and is_rendered(self.encoding) != is_rendered(encoding):
            raise FastccError(
                f"this model was trained on {self.encoding!r} images, but the frame is {encoding!r}; "
                "use a bundled model, or one trained on such frames"
            )
        sensor = estimators.get("camera")
        if is_rendered(encoding):
            if "rendered" in estimators:
                return estimators["rendered"], None, None
            if sensor is not None:
                return sensor, *_SRGB_VIA_REFERENCE
        elif sensor is not None:
            if camera is not None:
                return estimators.get("calibrated", sensor), camera.to_reference, camera.from_reference
            if encoding == "camera" or "any" not in estimators:
                return sensor, None, None
        return estimators["any"], None, None

    def digest(self) -> bytes:
        """Differs between models whose results could. A user's own code may have changed at any time."""
        try:
            kinds = {domain: storage.kind_of(estimator) for domain, estimator in self.estimators.items()}
            arrays = [array for each in self.estimators.values() for array in each.arrays().values()]
        except FastccError:
            return os.urandom(32)
        settings = repr((kinds, self.encoding)).encode()
        return hashlib.sha256(settings + b"".join(array.tobytes() for array in arrays)).digest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.npz` model file, atomically."""
        header = {"method": self.method, "encoding": self.encoding, "trained_on": self.trained_on}
        storage.write(path, header, self.estimators)
