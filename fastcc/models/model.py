"""A model: estimators for the kinds of frame that it knows, and a record of its training."""

import hashlib
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..colour.camera import Camera
from ..colour.spaces import SRGB_TO_REFERENCE
from ..errors import FastccError
from ..frames.defaults import Defaults
from ..frames.frame import Frame, Image, as_frame, is_rendered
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
    `defaults` holds the levels and camera that its training frames shared.
    `trained_on` is a JSON-ready record of the data and settings.
    """

    method: str
    estimators: dict[str, Estimator] = field(repr=False)
    encoding: str | None = None
    trained_on: dict[str, Any] = field(default_factory=dict, repr=False)
    defaults: Defaults | None = field(default=None, repr=False)

    def complete(self, image: Image) -> Frame:
        """The image as a frame, with this model's levels and camera wherever it declares none."""
        frame = as_frame(image)
        if self.defaults is None or is_rendered(frame.encoding or self.encoding) != is_rendered(
            self.encoding
        ):
            return frame
        return self.defaults.fill(frame)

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
        settings = repr((kinds, self.encoding, storage.record_of(self.defaults))).encode()
        return hashlib.sha256(settings + b"".join(array.tobytes() for array in arrays)).digest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.npz` model file, atomically."""
        header: dict[str, Any] = {
            "method": self.method,
            "encoding": self.encoding,
            "trained_on": self.trained_on,
        }
        header["frames"] = storage.record_of(self.defaults)
        storage.write(path, header, self.estimators)
